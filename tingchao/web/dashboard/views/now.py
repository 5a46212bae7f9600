"""Now: the board, the river, the latest alerts and the stream's health."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from tingchao.errors import TingchaoError
from tingchao.reports import charts
from tingchao.reports.charts import theme
from tingchao.storage.read import alerts, board, stream
from tingchao.storage.read.periods import Period
from tingchao.storage.store import Row
from tingchao.web.dashboard.site import Site
from tingchao.web.dashboard.views.alerts import ALERT_COLUMNS, annotated
from tingchao.web.dashboard.views.past_states import states_at
from tingchao.web.dashboard.views.prevalence import CURVE_COLUMNS, curve_rows, series_of
from tingchao.web.dashboard.views.view import Download
from tingchao.web.dashboard.views.window import WindowView

BOARD_ROWS = 20
_RIVER_TOPICS = 8
_BEYOND_THE_RIVER = "#8d9bab"
_FEED_ROWS = 10
_DAY = 86_400
_BOARD_COLUMNS = "rank id label state posts authors engagement earlier_rank recent_posts keywords marks"


@dataclass(frozen=True)
class Health:
    """Of this process, on the wall's clock."""

    trouble: str
    is_live: bool
    per_minute: int
    waiting: int


class NowView(WindowView):
    template = "now"

    def __init__(self, site: Site, at: datetime | None, hours: int | None, top: int) -> None:
        super().__init__(site, at, hours)
        self.top = top
        self.charts = {"river": self._river}
        self.downloads = {
            "board": Download(_BOARD_COLUMNS, lambda: self.board),
            "curves": Download(CURVE_COLUMNS, lambda: curve_rows(self.times, self._series, self.traffic)),
            "alerts": Download(ALERT_COLUMNS, lambda: self.feed),
        }

    @property
    def lag(self) -> int:
        """How far back the ranks are compared, in seconds."""
        return self.hours * 600

    @cached_property
    def board(self) -> list[Row]:
        if not self.at:
            return self._leading
        states = states_at(self.store, self._leading, self.period.until)
        return [topic | {"state": states[topic["id"]]} for topic in self._leading]

    @cached_property
    def curves(self) -> dict[int, list[int]]:
        return stream.curves(self.store, [topic["id"] for topic in self._leading], self.timeline, self.period)

    @cached_property
    def traffic(self) -> list[int]:
        return stream.traffic(self.store, self.timeline, self.period)

    @cached_property
    def feed(self) -> list[Row]:
        """The notable alerts of the period, or of the last day. Small topics' births fill any room that is left."""
        span = Period(min(self.period.since, self.period.until - _DAY), self.period.until)
        found = alerts.history(self.store, alerts.AlertFilter(notable=True), span, _FEED_ROWS)
        if len(found) < _FEED_ROWS:
            latest = alerts.history(self.store, alerts.AlertFilter(), span, _FEED_ROWS)
            found += [alert for alert in latest if alert not in found][: _FEED_ROWS - len(found)]
        return annotated(self.site, sorted(found, key=lambda alert: alert["at"], reverse=True))

    @cached_property
    def health(self) -> Health:
        tracker = self.site.tracker
        try:
            is_live = tracker.runner.is_live
        except TingchaoError:
            is_live = False
        return Health(tracker.trouble, is_live, round(60 * tracker.metrics.rate), tracker.waiting)

    def colour(self, position: int) -> str:
        """A row's sparkline has the colour of its band in the river."""
        return theme.colour(position) if position < _RIVER_TOPICS else _BEYOND_THE_RIVER

    def _river(self, canvas: charts.Canvas) -> charts.Chart:
        return charts.theme_river(self.times, self._series[: 6 if canvas.is_narrow else _RIVER_TOPICS], canvas)

    @cached_property
    def _leading(self) -> list[Row]:
        """A name that an analyst or the LLM gave holds for the past too."""
        topics = board.leading_topics(self.store, self.period, self.lag, self.top)
        unnamed = [topic["id"] for topic in topics if topic["labelled_by"] == "posts"]
        labels = board.labels_at(self.store, unnamed, self.period.until) if self.at else {}
        return [topic | {"label": labels.get(topic["id"], topic["label"])} for topic in topics]

    @property
    def _series(self) -> list[charts.Series]:
        return series_of(self._leading, self.curves)
