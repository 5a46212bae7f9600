"""What the pages of a topic and of a story have in common: a period of its life, with its curve and its posts."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property, partial

from tingchao.core.timeline import Timeline
from tingchao.errors import ParameterError
from tingchao.reports import charts
from tingchao.storage.read import posts, stream
from tingchao.storage.read.periods import BUCKET_SECONDS, Period, moment_of
from tingchao.storage.read.queries import Selection
from tingchao.storage.read.scopes import Scope
from tingchao.storage.read.volume import Volume, figures_of, volume_of
from tingchao.storage.store import Row
from tingchao.text.folding import body
from tingchao.web.dashboard.site import Site
from tingchao.web.dashboard.views.view import View
from tingchao.web.dashboard.views.window import MOST_HOURS

RANKED_POSTS = 20  # more than are shown, since some are copies
_SHOWN_POSTS = 4
_BUCKET = timedelta(seconds=BUCKET_SECONDS)
_HOUR, _DAY = timedelta(hours=1), timedelta(days=1)


class LifeView(View, ABC):
    def __init__(
        self, site: Site, asked_id: int, since: datetime | None, until: datetime | None, is_share: bool, is_smooth: bool
    ) -> None:
        super().__init__(site)
        self.subject = self._find(asked_id)
        if since and until and until <= since:
            raise ParameterError("The period must end after it begins.", "since", "until")
        self.asked_id, self.since, self.until = asked_id, since, until
        self.is_share, self.is_smooth = is_share, is_smooth

    @abstractmethod
    def _find(self, asked_id: int) -> Row: ...

    @property
    @abstractmethod
    def _series(self) -> list[charts.Series]: ...

    @cached_property
    def period(self) -> Period:
        """Of the curve. By default its whole life, without stray posts from long before it or from the future."""
        subject, end = self.subject, self.clock + timedelta(seconds=1)
        first = max(subject["first_bucket"], min(subject["born_at"], subject["last_bucket"]) - 2 * _DAY)
        last = min(subject["last_bucket"] + _BUCKET, max(end, subject["born_at"] + _DAY))
        margin = max((last - first) / 20, 3 * _BUCKET)
        since, until = self.since or first - margin, self.until or max(min(last + margin, end), last)
        if until <= since:
            since, until = (since, since + _HOUR) if self.since else (until - _HOUR, until)
        return Period.ending(until, since)

    @property
    def edges(self) -> tuple[datetime, datetime]:
        return moment_of(self.period.since), moment_of(self.period.until)

    @property
    def hours(self) -> int:
        return min(math.ceil((self.period.until - self.period.since) / 3600), MOST_HOURS)

    @property
    def presets(self) -> dict[str, tuple[datetime | None, datetime | None]]:
        first, last = self.subject["first_bucket"], self.subject["last_bucket"] + _BUCKET
        return {
            "whole_life": (None, None),
            "first_hour": (first, first + _HOUR),
            "last_hours": (last - 6 * _HOUR, last),
        }

    @cached_property
    def timeline(self) -> Timeline:
        if self.is_period_chosen:
            return Timeline.within(self.period.since, self.period.until, 72)
        return Timeline.over(self.edges[0], self.edges[1] - _BUCKET, self.settings.timezone, 72)

    @property
    def _scope(self) -> Period:
        """Of the posts and the words. With no period chosen, it takes in every post."""
        if self.is_period_chosen:
            return self.period
        return Period.ending(self.subject["last_bucket"] + _BUCKET, self.subject["first_bucket"])

    @property
    def _times(self) -> list[datetime]:
        return self.timeline.starts(self.settings.timezone)

    @property
    def _steps(self) -> Period:
        return Period(self.timeline.origin, self.period.until)

    @cached_property
    def _traffic(self) -> list[int]:
        return stream.traffic(self.store, self.timeline, self._steps)

    def _curve(self, canvas: charts.Canvas) -> charts.Chart:
        totals = self._traffic if self.is_share else None
        draw = partial(charts.prevalence_curves, self._times, canvas=canvas, totals=totals, smooth=self.is_smooth)
        return charts.with_tones(draw(self._series), draw, self.volume.steps(self.timeline), canvas)

    @property
    def is_period_chosen(self) -> bool:
        return bool(self.since or self.until)

    @property
    def _members(self) -> Scope:
        return Scope.of_topics(self.subject.get("topics") or [self.subject["id"]])

    @cached_property
    def volume(self) -> Volume:
        return volume_of(self.store, self._members, self._scope)

    @cached_property
    def figures(self) -> Row:
        return figures_of(self.store, self._members, self._scope)

    @property
    def file_name(self) -> tuple[object, ...]:
        return self.subject["id"], *(self.edges if self.is_period_chosen else [self.clock])

    @property
    def question(self) -> dict[str, object]:
        """The parameters of its viewpoints, its spread and its report."""
        chosen = dict(zip(("since", "until"), map(datetime.isoformat, self.edges), strict=True))
        return {self.template: self.subject["id"]} | (chosen if self.is_period_chosen else {})

    def _newest_posts(self, whose: Selection) -> Iterator[Row]:
        since, until = moment_of(self._scope.since), moment_of(self._scope.until)
        return posts.every(self.store, replace(whose, since=since, until=until))

    def _distinct(self, **ids: list[str]) -> dict[str, list[Row]]:
        """The first few posts of each list. Copies of one text are shown once."""
        found = posts.by_id(self.store, list({post for group in ids.values() for post in group}))
        shown = {}
        for role, group in ids.items():
            distinct: dict[str, Row] = {}
            for post in map(found.__getitem__, group):
                distinct.setdefault(body(post["text"])[:30], post)
            shown[role] = list(distinct.values())[:_SHOWN_POSTS]
        return shown
