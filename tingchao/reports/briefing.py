"""The briefing for a period. It quotes stored posts only, and needs no LLM."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from typing import Any, Literal

import jinja2

from tingchao.core.settings import Settings
from tingchao.core.timeline import Timeline, sparkline
from tingchao.reports.briefing_charts import BriefingCharts
from tingchao.reports.plain_text import harmless
from tingchao.reports.wording import post_link, words
from tingchao.storage.read import figures, posts, stream
from tingchao.storage.read.digest import digest
from tingchao.storage.read.periods import Period
from tingchao.storage.read.queries import Reader, Selection
from tingchao.storage.read.topics import described
from tingchao.storage.store import Row, Store
from tingchao.text.display import excerpt, one_line

Form = Literal["md", "html", "txt"]

TOP_STORIES = 10
_LISTED = 8
_HITS = 20
_LEAST_CHANGE = 5  # posts
_EXCERPT = 160
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$]")


@dataclass(frozen=True)
class Briefing:
    values: dict[str, Any]
    settings: Settings

    def render(self, form: Form) -> str:
        """Every value is escaped for its form, so no template can forget to."""
        escapes = {"md": _markdown_text, "txt": lambda value: harmless(str(value)), "html": lambda value: value}
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("tingchao.reports"),
            autoescape=form == "html",
            finalize=escapes[form],
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        zone, language = self.settings.timezone, self.settings.language
        environment.filters |= {
            "minute": lambda moment: f"{moment.astimezone(zone):%m-%d %H:%M}",
            "dated": lambda moment: f"{moment.astimezone(zone):%Y-%m-%d %H:%M}",
            "number": "{:,}".format,
            "excerpt": lambda text: excerpt(text, _EXCERPT),
            "sparkline": sparkline,
            "link": post_link,
            "reason": lambda alert: alert["reason_zh" if language == "zh" else "reason"],
        }
        template = environment.get_template(f"briefing.{form}")
        return template.render(self.values, say=words(language), language=language, draw=BriefingCharts(self.settings))


def prepare_briefing(store: Store, period: Period, settings: Settings) -> Briefing:
    since, until = (datetime.fromtimestamp(edge, UTC) for edge in (period.since, period.until))
    timeline = Timeline.within(period.since, period.until, most_steps=24)
    totals, topics = figures.of_stream(store, period), figures.of_topics(store, period)
    for topic in topics:
        topic["is_new"] = since <= topic["born_at"] and topic["posts_before"] < _LEAST_CHANGE
    stories = figures.of_stories(store, period, TOP_STORIES)
    for story in stories:
        lead, *story["related"] = (topic for topic in topics if topic["story"] == story["story"] and topic["posts"])
        story |= {"lead": lead, "quotes": _quotes(store, lead, period)}
    lists = _movers(topics, totals, shown={story["story"] for story in stories})
    shown = [topic for story in stories for topic in (story["lead"], *story["related"])]
    both_periods = Timeline.within(period.doubled.since, period.until, most_steps=24)
    _draw_curves(store, shown, "curve", timeline, period)
    _draw_curves(store, list(chain(*lists.values())), "long_curve", both_periods, period.doubled)
    _add_up_curves(stories, timeline)
    overview, say = stream.overview(store), words(settings.language)
    # An alert is raised at the stream's own time, which is past its last post when that alert is about silence.
    is_latest = period.until > overview["last"].timestamp()
    is_before_whole = overview["first"].timestamp() <= period.doubled.since + timeline.step
    for story in stories:
        story["figures"] = _story_figures(story, totals, say)
    health = list(Reader(store).export("alerts", Selection(since, None if is_latest else until, kind="health")))
    values = {
        "since": since,
        "until": until,
        "summary": _summary(totals, topics, say, is_before_whole=is_before_whole),
        "timeline": timeline,
        "both_periods": both_periods,
        "traffic": stream.traffic(store, timeline, period) if totals["posts"] else [],
        "stories": stories,
        "lists": lists,
        "health": health,
        "hits": _watch_hits(store, since, until),
        "most_hits": _HITS,
    }
    return Briefing(values, settings)


def _summary(totals: Row, topics: list[Row], say: Mapping[str, str], *, is_before_whole: bool) -> str:
    if not totals["posts"]:
        return say["no_posts"]
    present = [topic for topic in topics if topic["posts"]]
    counts = {"topics": len(present), "new": sum(topic["is_new"] for topic in present), **totals}
    summary = say["summary"].format(**{name: f"{count:,}" for name, count in counts.items()})
    if not totals["posts_before"]:
        return summary + say["nothing_before"]
    if not is_before_whole:
        return summary + say["partly_before"]
    change = f"{totals['posts'] / totals['posts_before'] - 1:+.0%}"
    return summary + say["against_before"].format(posts=f"{totals['posts_before']:,}", change=change)


def _story_figures(story: Row, totals: Row, say: Mapping[str, str]) -> str:
    share = f"{story['posts'] / totals['posts']:.1%}"
    text = say["story_figures"].format(posts=f"{story['posts']:,}", share=share, authors=f"{story['authors']:,}")
    if story["engagement"]:
        text += say["story_engagement"].format(count=f"{story['engagement']:,}")
    if story["posts_before"] >= _LEAST_CHANGE:
        return text + say["story_before"].format(posts=f"{story['posts_before']:,}")
    return text + (say["story_is_new"] if story["lead"]["is_new"] and totals["posts_before"] else "")


def _quotes(store: Store, topic: Row, period: Period) -> list[Row]:
    """Its first post, and its most shared one, or else its most typical."""
    ranked = digest(store, topic, period, most_posts=1)
    if not ranked.first:
        return []
    found = posts.by_id(store, [ranked.first[0], ranked.leading[0]])
    first, leading = found.get(ranked.first[0]), found.get(ranked.leading[0])
    quotes = [first | {"role": "first_post"}] if first else []
    if first and leading and leading["text"] != first["text"]:
        quotes.append(leading | {"role": "most_shared" if ranked.shared else "typical"})
    return quotes


def _movers(topics: list[Row], totals: Row, shown: set[int]) -> dict[str, list[Row]]:
    """A topic rises or fades only if both its count and its share do, so a busier day alone moves nothing."""
    growth = totals["posts"] / max(totals["posts_before"], 1)

    def change(topic: Row) -> int:
        return int(topic["posts"] - topic["posts_before"])

    known = [topic for topic in topics if not topic["is_new"] and totals["posts_before"] and totals["posts"]]
    rising = [t for t in known if change(t) >= _LEAST_CHANGE and t["posts"] >= 1.5 * max(growth, 1) * t["posts_before"]]
    rising = [topic for topic in rising if 3 * topic["recent_posts"] >= topic["posts"]]  # and is not over already
    fading = [
        t for t in known if -change(t) >= _LEAST_CHANGE and t["posts"] <= 0.5 * min(growth, 1) * t["posts_before"]
    ]
    return {
        "new_heading": [t for t in topics if t["is_new"] and t["posts"] and t["story"] not in shown][:_LISTED],
        "rising_heading": sorted(rising, key=change, reverse=True)[:_LISTED],
        "fading_heading": sorted(fading, key=change)[:_LISTED],
    }


def _draw_curves(store: Store, topics: list[Row], name: str, timeline: Timeline, period: Period) -> None:
    curves = stream.curves(store, [topic["id"] for topic in topics], timeline, period)
    for topic in topics:
        topic[name] = curves[topic["id"]]


def _add_up_curves(stories: list[Row], timeline: Timeline) -> None:
    for story in stories:
        parts = [topic["curve"] for topic in (story["lead"], *story["related"])]
        curve = story["curve"] = [sum(step) for step in zip(*parts, strict=True)]
        story["peak"] = timeline.start(curve.index(max(curve)), UTC)


def _watch_hits(store: Store, since: datetime, until: datetime) -> list[Row]:
    alerts = list(Reader(store).export("alerts", Selection(since, until, kind="watch")))
    listed = described(store, [alert["topic"] for alert in alerts if alert["topic"]])
    hits = [alert for alert in alerts if not listed.get(alert["topic"], {}).get("muted")]
    first_posts = posts.by_id(store, [hit["first_post"] for hit in hits[:_HITS]])
    return [hit | {"post": first_posts.get(hit["first_post"])} for hit in hits]


def _markdown_text(value: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(str(value)))
