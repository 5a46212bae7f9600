"""A study as one HTML page that loads nothing."""

import jinja2
from markupsafe import Markup

from tingchao.core.wording import wording
from tingchao.reports import charts
from tingchao.study.findings import Findings
from tingchao.study.output.figures import Drawing
from tingchao.study.output.manifest import manifest
from tingchao.study.prevalence import LEAST_DENOMINATOR
from tingchao.study.quality import LEAST_FIT, LEAST_STABILITY, MOST_MARKED

_EXCERPT_LENGTH = 280


def report(study: Findings, drawings: dict[str, Drawing]) -> str:
    language, zone = study.settings.language, study.settings.timezone
    say = wording("tingchao.study", language)

    def chart(name: str, description: str, width: int = 900) -> Markup:
        return charts.embed(drawings[name], charts.Canvas(width, language, zone), description, say["needs_script"])

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tingchao.study.output"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": "{:,}".format,
        "percent": "{:.1%}".format,
        "figure": lambda value, form: "" if value != value else format(value, form),  # NaN where it is not known
        "minute": lambda moment: f"{moment.astimezone(zone):%Y-%m-%d %H:%M}" if moment else "",
        "excerpt": lambda text: text if len(text) <= _EXCERPT_LENGTH else text[: _EXCERPT_LENGTH - 1] + "…",
    }
    rows = zip(study.topic_list(), study.topics.to_dict("records"), strict=True)
    return environment.get_template("report.html").render(
        manifest(study),
        say=say,
        language=language,
        topics=sorted(rows, key=lambda pair: -pair[1]["documents"]),
        documents=study.fitted.corpus.documents,
        drawings=drawings,
        clusters=study.clusters.reset_index().to_dict("records"),
        limits={"stability": LEAST_STABILITY, "fit": LEAST_FIT, "marked": MOST_MARKED},
        chart=chart,
        thin=int(study.over_time().is_thin.sum()),
        least_denominator=LEAST_DENOMINATOR,
        policy=charts.page_policy(),
        scripts=charts.page_scripts(),
    )
