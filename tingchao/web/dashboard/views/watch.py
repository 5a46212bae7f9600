"""One watch against its own past, or several against each other."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial

from tingchao.core.time import DAY
from tingchao.core.timeline import Timeline
from tingchao.reports import charts
from tingchao.reports.charts import theme
from tingchao.reports.voice import change
from tingchao.storage.read import alerts, stream
from tingchao.storage.read.periods import Period, moment_of
from tingchao.storage.read.scope_topics import stories_of, topics_in
from tingchao.storage.read.scopes import Scope
from tingchao.storage.read.volume import Tally, Volume, volume_of
from tingchao.storage.read.watches import stored_watch
from tingchao.storage.store import Row
from tingchao.web.dashboard.phrases import say
from tingchao.web.dashboard.site import Site
from tingchao.web.dashboard.views.alerts import annotated
from tingchao.web.dashboard.views.view import Download
from tingchao.web.dashboard.views.window import WindowView

MOST_WATCHES = 10
_STORIES, _TOPICS, _ALERTS = 8, 500, 8


@dataclass(frozen=True)
class Watched:
    name: str
    scope: Scope
    volume: Volume  # of the period
    earlier: dict[str, Volume | None]  # by what that time is called; None where the data does not reach back so far
    stories: list[Row]

    def change(self, name: str) -> str:
        return change(self.volume.total.posts, before.total.posts) if (before := self.earlier[name]) else "–"


class WatchView(WindowView):
    template = "watch"
    most_steps = 48

    def __init__(self, site: Site, names: list[str], at: datetime | None, hours: int) -> None:
        super().__init__(site, at, hours)
        self.watches = [stored_watch(self.store, name) for name in dict.fromkeys(names)]
        self.most_stories = _STORIES
        self.charts = {"curve": self._curve}
        self.downloads = {"curves": Download(" ".join(("watch", "start", *Tally._fields)), self._rows)}

    @property
    def file_name(self) -> tuple[object, ...]:
        return " ".join(watch.name for watch in self.watches), *super().file_name

    @cached_property
    def lags(self) -> dict[str, int]:
        """In seconds. None is shorter than the period, or the two would overlap."""
        length = self.period.until - self.period.since
        lags = {name: int(days * DAY) for name, days in (("day_before", 1), ("week_before", 7)) if days * DAY >= length}
        return lags or {"period_before": length}

    @cached_property
    def watched(self) -> list[Watched]:
        whole = Period(self.period.since - max(self.lags.values()), self.period.until)
        begins, found = stream.overview(self.store)["first"].timestamp() - self.timeline.step, []
        for watch in self.watches:
            scope = self.site.matcher.scope(watch, whole)
            volume, periods = (
                volume_of(self.store, scope, whole),
                {n: self.period.earlier(s) for n, s in self.lags.items()},
            )
            earlier = {
                name: volume.within(period) if begins <= period.since else None for name, period in periods.items()
            }
            stories = stories_of(self.store, topics_in(self.store, scope, self.period, _TOPICS), _STORIES)
            stories = [story for story in stories if story["tally"].posts > 1]  # one is a passing mention
            found.append(Watched(watch.name, scope, volume.within(self.period), earlier, stories))
        return found

    @cached_property
    def alerts(self) -> list[Row]:
        wanted = alerts.AlertFilter(watch=self.watches[0].name)
        return annotated(self.site, alerts.history(self.store, wanted, self.period, _ALERTS))

    def question(self, name: str) -> dict[str, str]:
        since, until = (moment_of(edge).isoformat() for edge in (self.period.since, self.period.until))
        return {"watch": name, "since": since, "until": until}

    def _curve(self, canvas: charts.Canvas) -> charts.Chart:
        draw = partial(charts.prevalence_curves, self.times, canvas=canvas)
        series = [charts.Series(0, one.name, self._posts(one.volume)) for one in self.watched]
        if len(series) > 1:
            return draw(series)
        (only,) = self.watched
        for name, volume in only.earlier.items():
            series += (
                [charts.Series(0, say(canvas.language, name), self._posts(volume, self.lags[name]))] if volume else []
            )
        chart = draw(series)
        for trace, dash in zip(chart.figure["data"][1:], ("dash", "dot"), strict=False):
            trace["line"] = {"color": theme.QUIET, "width": 1.5, "dash": dash}
        return charts.with_tones(chart, draw, only.volume.steps(self.timeline), canvas)

    def _posts(self, volume: Volume, lag: int = 0) -> list[int]:
        timeline = Timeline(self.timeline.origin - lag, self.timeline.step, self.timeline.length)
        return [step.posts for step in volume.steps(timeline)]

    def _rows(self) -> list[Row]:
        return [
            {"watch": one.name, "start": start} | step._asdict()
            for one in self.watched
            for start, step in zip(self.times, one.volume.steps(self.timeline), strict=True)
        ]
