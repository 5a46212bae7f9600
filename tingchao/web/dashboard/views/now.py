"""Now: the board, the river, the latest alerts and the stream's health."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from tingchao.core.changes import FIELDS, Field
from tingchao.errors import TingchaoError
from tingchao.reports import charts
from tingchao.reports.charts import theme
from tingchao.storage.read import alerts, board, stream
from tingchao.storage.read.periods import Period
from tingchao.storage.store import Row
from tingchao.web.dashboard.site import Site
from tingchao.web.dashboard.views.alerts import ALERT_COLUMNS, notable_first
from tingchao.web.dashboard.views.past_board import as_they_stood
from tingchao.web.dashboard.views.prevalence import curves_download, series_of
from tingchao.web.dashboard.views.view import Download
from tingchao.web.dashboard.views.window import WindowView

BOARD_ROWS = 20
_RIVER_STORIES = 8
_FEED_ROWS = 10
_DAY = 86_400
_BOARD_COLUMNS = (
    "rank id label field state posts authors engagement earlier_rank recent_posts summary keywords marks topics"
    " negative positive with_tone"
)


@dataclass(frozen=True)
class Health:
    """Of this process, on the wall's clock."""

    trouble: str
    is_live: bool
    per_minute: int
    waiting: int


class NowView(WindowView):
    template = "now"

    def __init__(self, site: Site, at: datetime | None, hours: int | None, top: int, fields: list[Field]) -> None:
        super().__init__(site, at, hours)
        self.top, self.fields, self.all_fields = top, fields, FIELDS
        self.charts = {"river": self._river}
        self.downloads = {
            "board": Download(_BOARD_COLUMNS, lambda: (s | {"topics": _ids(s["topics"])} for s in self.stories)),
            "topics": Download(
                "story id label state posts summary marks",
                lambda: (topic | {"story": story["id"]} for story in self.stories for topic in story["topics"]),
            ),
            "curves": curves_download("story", lambda: (self.times, self._series, self.traffic)),
            "alerts": Download(ALERT_COLUMNS, lambda: self.feed),
        }

    @property
    def lag(self) -> int:
        """How far back the ranks are compared, in seconds."""
        return self.hours * 600

    @cached_property
    def board(self) -> board.Board:
        return board.leading_stories(self.store, self.period, self.lag, self.top, self.fields)

    @cached_property
    def stories(self) -> list[Row]:
        return as_they_stood(self.store, self.board.stories, self.period.until) if self.at else self.board.stories

    @cached_property
    def curves(self) -> dict[int, list[int]]:
        groups = {story["id"]: _ids(story["topics"]) for story in self.board.stories}
        return stream.summed_curves(self.store, groups, self.timeline, self.period)

    @cached_property
    def traffic(self) -> list[int]:
        return stream.traffic(self.store, self.timeline, self.period)

    @cached_property
    def feed(self) -> list[Row]:
        """Of the period, or of the last day."""
        span = Period(min(self.period.since, self.period.until - _DAY), self.period.until)
        return notable_first(self.site, alerts.AlertFilter(unmuted=True), span, _FEED_ROWS)

    @cached_property
    def health(self) -> Health:
        tracker = self.site.tracker
        try:
            is_live = tracker.runner.is_live
        except TingchaoError:
            is_live = False
        return Health(tracker.trouble, is_live, round(60 * tracker.metrics.rate), tracker.waiting)

    @cached_property
    def failing_channels(self) -> list[Row]:
        return alerts.failing_channels(self.store, list(self.settings.channels))

    @property
    def unread_files(self) -> int:
        folder = self.site.folder
        return sum(not problem.has_no_posts for problem in folder.problems) if folder else 0

    @property
    def file_name(self) -> tuple[object, ...]:
        return *self.fields, *super().file_name

    def colour(self, position: int) -> str:
        """A row's sparkline has the colour of its band in the river."""
        return theme.colour(position) if position < _RIVER_STORIES else theme.OTHERS

    def _river(self, canvas: charts.Canvas) -> charts.Chart:
        return charts.theme_river(self.times, self._series[: 6 if canvas.is_narrow else _RIVER_STORIES], canvas)

    @property
    def _series(self) -> list[charts.Series]:
        return series_of(self.stories, self.curves)


def _ids(topics: list[Row]) -> list[int]:
    return [topic["id"] for topic in topics]
