"""One topic: its curve, words, posts, authors, kin and past."""

import math
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from functools import cached_property

from tingchao.core.timeline import Timeline
from tingchao.errors import InputError
from tingchao.reports import charts
from tingchao.storage.read import posts, stream, topics
from tingchao.storage.read.digest import Digest, digest
from tingchao.storage.read.keywords import keyword_weights
from tingchao.storage.read.periods import BUCKET_SECONDS, Period
from tingchao.storage.read.queries import Selection
from tingchao.storage.store import Row
from tingchao.text.folding import body
from tingchao.web.dashboard.site import Site
from tingchao.web.dashboard.views.prevalence import CURVE_COLUMNS, curve_rows, series_of
from tingchao.web.dashboard.views.view import MOST_DOWNLOADED, POST_COLUMNS, Download, View, moment_of
from tingchao.web.dashboard.views.window import MOST_HOURS
from tingchao.web.reading import found_topic

_SHOWN_POSTS = 4
_RANKED_POSTS = 20  # more than are shown, since some are copies
_WORDS = 45
_BUCKET = timedelta(seconds=BUCKET_SECONDS)
_HOUR, _DAY = timedelta(hours=1), timedelta(days=1)


class TopicView(View):
    template = "topic"

    def __init__(
        self, site: Site, topic_id: int, since: datetime | None, until: datetime | None, is_share: bool, is_smooth: bool
    ) -> None:
        super().__init__(site)
        topic = found_topic(self.reader, topic_id, UTC)
        if since and until and until <= since:
            raise InputError("The period must end after it begins.")
        self.asked_id, self.topic, self.since, self.until = topic_id, topic, since, until
        self.is_share, self.is_smooth = is_share, is_smooth
        self.charts = {
            "curve": self._curve,
            "keywords": lambda canvas: charts.bars(self._weights, canvas, measure="weight", most=12),
            "cloud": lambda canvas: charts.word_cloud(self._weights, canvas),
            "regions": lambda canvas: charts.bars(dict(self.digest.regions), canvas),
            "lineage": self._lineage,
        }
        self.downloads = {
            "curves": Download(CURVE_COLUMNS, lambda: curve_rows(self._times, self._series, self._traffic)),
            "posts": Download(POST_COLUMNS, self._newest_posts),
            "keywords": _listing("word weight", lambda: self._weights.items()),
            "regions": _listing("region posts", lambda: self.digest.regions),
            "authors": _listing("author posts engagement", lambda: self.digest.authors),
            "lineage": Download("at event topic other", lambda: self.events),
        }

    @cached_property
    def period(self) -> Period:
        """Of the curve. By default the topic's life, without stray posts from long before it or from the future."""
        topic, end = self.topic, self.clock + timedelta(seconds=1)
        first = max(topic["first_bucket"], min(topic["born_at"], topic["last_bucket"]) - 2 * _DAY)
        last = min(topic["last_bucket"] + _BUCKET, max(end, topic["born_at"] + _DAY))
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
        first, last = self.topic["first_bucket"], self.topic["last_bucket"] + _BUCKET
        return {
            "whole_life": (None, None),
            "first_hour": (first, first + _HOUR),
            "last_hours": (last - 6 * _HOUR, last),
        }

    @cached_property
    def timeline(self) -> Timeline:
        if self.since or self.until:
            return Timeline.within(self.period.since, self.period.until, 72)
        return Timeline.over(self.edges[0], self.edges[1] - _BUCKET, self.settings.timezone, 72)

    @cached_property
    def digest(self) -> Digest:
        return digest(self.store, self.topic, self._scope, _RANKED_POSTS)

    @cached_property
    def posts(self) -> dict[str, list[Row]]:
        """By why they are shown. Copies of one text are shown once."""
        ids = {"first": self.digest.first, "typical": self.digest.typical, "shared": self.digest.shared}
        found = posts.by_id(self.store, list({post for group in ids.values() for post in group}))
        shown = {}
        for role, group in ids.items():
            distinct: dict[str, Row] = {}
            for post in map(found.__getitem__, group):
                distinct.setdefault(body(post["text"])[:30], post)
            shown[role] = list(distinct.values())[:_SHOWN_POSTS]
        return shown

    @cached_property
    def related(self) -> list[Row]:
        return topics.related(self.store, self.topic, 8)

    @cached_property
    def namings(self) -> list[Row]:
        """By the LLM and by analysts, the latest first."""
        labels = self.reader.export("labels", Selection(topic=self.topic["id"], limit=100), newest_first=True)
        return [label for label in labels if label["outcome"] == "labelled"][:10]

    @cached_property
    def labels_from_posts(self) -> list[Row]:
        return topics.labels_from_posts(self.store, self.topic["id"])

    @cached_property
    def events(self) -> list[Row]:
        return list(self.reader.export("lineage", Selection(topic=self.topic["id"])))

    @cached_property
    def kin_labels(self) -> dict[int, str]:
        ids = {topic for event in self.events for topic in (event["topic"], event["other"]) if topic}
        others = topics.own_descriptions(self.store, list(ids - {self.topic["id"]}))
        known = {topic["id"]: topic["label"] for topic in (*others.values(), self.topic)}
        return {topic: known.get(topic, f"#{topic}") for topic in ids}  # one may merge before it is first described

    @property
    def _scope(self) -> Period:
        """Of the posts and the words. With no period chosen, it takes in every post."""
        if self.since or self.until:
            return self.period
        return Period.ending(self.topic["last_bucket"] + _BUCKET, self.topic["first_bucket"])

    @property
    def _times(self) -> list[datetime]:
        return self.timeline.starts(self.settings.timezone)

    @property
    def _steps(self) -> Period:
        return Period(self.timeline.origin, self.period.until)

    @cached_property
    def _series(self) -> list[charts.Series]:
        return series_of([self.topic], stream.curves(self.store, [self.topic["id"]], self.timeline, self._steps))

    @cached_property
    def _traffic(self) -> list[int]:
        return stream.traffic(self.store, self.timeline, self._steps)

    @cached_property
    def _weights(self) -> dict[str, float]:
        return keyword_weights(self.store, self.topic["id"], self._scope, _WORDS)

    def _curve(self, canvas: charts.Canvas) -> charts.Chart:
        totals = self._traffic if self.is_share else None
        return charts.prevalence_curves(self._times, self._series, canvas, totals=totals, smooth=self.is_smooth)

    def _lineage(self, canvas: charts.Canvas) -> charts.Chart:
        events = [charts.LineageRow(e["at"], e["event"], e["topic"], e["other"]) for e in self.events]
        return charts.lineage(events, self.kin_labels, canvas, focus=self.topic["id"])

    def _newest_posts(self) -> list[Row]:
        since, until = moment_of(self._scope.since), moment_of(self._scope.until)
        return posts.search(self.store, Selection(since, until, self.topic["id"], limit=MOST_DOWNLOADED))


def _listing(columns: str, fetch: Callable[[], Iterable[Sequence[object]]]) -> Download:
    return Download(columns, lambda: (dict(zip(columns.split(), row, strict=True)) for row in fetch()))
