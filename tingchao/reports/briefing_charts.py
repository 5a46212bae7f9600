"""The charts of the briefing's page. Mail clients run no scripts, so every curve is there as a plain sparkline too."""

from collections.abc import Sequence
from functools import partial

from markupsafe import Markup

from tingchao.core.settings import Settings
from tingchao.core.timeline import Timeline
from tingchao.reports import charts
from tingchao.reports.wording import words
from tingchao.storage.store import Row

_PAGE_WIDTH = 672  # as in the template; it fits A4


class BriefingCharts:
    policy = staticmethod(charts.page_policy)
    scripts = staticmethod(charts.page_scripts)

    def __init__(self, settings: Settings) -> None:
        self._canvas = charts.Canvas(_PAGE_WIDTH, settings.language, settings.timezone)
        self._say = words(settings.language)

    def sparkline(self, curve: list[int], timeline: Timeline, height: int) -> Markup:
        times = timeline.starts(self._canvas.zone)
        titles = [f"{at:%Y-%m-%d %H:%M} · {count:,}" for at, count in zip(times, curve, strict=True)]
        return charts.sparkline(curve, self._say["curve"], height=height, titles=titles)

    def river(self, stories: Sequence[Row], timeline: Timeline) -> Markup:
        series = [charts.Series(s["id"], s["label"], s["curve"]) for s in stories]
        draw = partial(charts.theme_river, timeline.starts(self._canvas.zone), series)
        return charts.embed(draw, self._canvas, self._say["top_heading"], self._say["needs_browser"])
