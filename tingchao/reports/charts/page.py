"""Puts charts into a page that is one file and loads nothing."""

import base64
import hashlib
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from importlib.resources import files
from pathlib import Path

from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from tingchao.reports.charts.chart import Canvas, Chart

_SMALLER_WIDTHS = (320, 600)  # a phone, and a tablet or half a window


def plotly_js_path() -> Path:
    """The bundle inside the plotly package, for a server to serve."""
    return Path(str(files("plotly") / "package_data" / "plotly.min.js"))


def plotly_config() -> dict[str, bool]:
    """The last argument of `Plotly.newPlot`."""
    return {"displayModeBar": False, "showTips": False, "doubleClick": False, "typesetMath": False}


def embed(draw: Callable[[Canvas], Chart], canvas: Canvas, description: str, fallback: str = "") -> Markup:
    """A chart's place in a page, laid out for the canvas and for smaller screens. The page ends with `page_scripts`.

    `description` is for screen readers. `fallback` shows where no script runs, and is escaped unless it is Markup.
    """
    widths = [*(width for width in _SMALLER_WIDTHS if width < canvas.width), canvas.width]
    layouts = [{"width": width, "figure": draw(replace(canvas, width=width)).figure} for width in widths]
    return Markup(
        '<div class="chart" role="figure" aria-label="{}"><div class="chart-fallback">{}</div>'
        '<script type="application/json">{}</script></div>'
    ).format(description, fallback, _json(layouts))


def page_scripts() -> Markup:
    """Plotly itself (about 5 MB), and what draws the embedded charts. It goes at the end of the body."""
    config = Markup('<script type="application/json" id="chart-config">{}</script>').format(_json(plotly_config()))
    return config + Markup("".join(f"<script>{script}</script>" for script in _scripts()))


@cache
def page_policy() -> str:
    """A Content-Security-Policy under which those scripts run, no others do, and nothing is fetched."""
    digests = (base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in _scripts())
    allowed = " ".join(f"'sha256-{digest}'" for digest in digests)
    return f"default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src {allowed}"


@cache
def _scripts() -> tuple[str, str]:
    drawing = files("tingchao.reports.charts").joinpath("page.js").read_text(encoding="utf-8")
    return plotly_js_path().read_text(encoding="utf-8"), drawing


def _json(value: object) -> Markup:
    return htmlsafe_json_dumps(value, ensure_ascii=True, allow_nan=False, separators=(",", ":"))
