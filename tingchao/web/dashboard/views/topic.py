"""One topic: its curve, words, posts, authors, kin and past."""

from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from functools import cached_property

from tingchao.reports import charts
from tingchao.storage.read import merges, stories, story_lineage, stream, topics
from tingchao.storage.read.digest import Digest, digest
from tingchao.storage.read.keywords import keyword_weights
from tingchao.storage.read.queries import Selection
from tingchao.storage.store import Row
from tingchao.web.dashboard.site import Site
from tingchao.web.dashboard.views.life import RANKED_POSTS, LifeView
from tingchao.web.dashboard.views.prevalence import curves_download, series_of
from tingchao.web.dashboard.views.view import EVERY_ROW, POST_COLUMNS, Download
from tingchao.web.reading import found_topic

_WORDS = 45
_REGIONS = 12


class TopicView(LifeView):
    template = "topic"

    def __init__(
        self, site: Site, topic_id: int, since: datetime | None, until: datetime | None, is_share: bool, is_smooth: bool
    ) -> None:
        super().__init__(site, topic_id, since, until, is_share, is_smooth)
        self.topic, self.most_regions = self.subject, _REGIONS
        self.charts = {
            "curve": self._curve,
            "keywords": lambda canvas: charts.bars(self._weights, canvas, measure="weight", most=12),
            "cloud": lambda canvas: charts.word_cloud(self._weights, canvas),
            "regions": lambda canvas: charts.bars(dict(self.digest.regions), canvas, most=_REGIONS),
            "lineage": self._lineage,
        }
        self.downloads = {
            "curves": curves_download("topic", lambda: (self._times, self._series, self._traffic)),
            "posts": Download(POST_COLUMNS, lambda: self._newest_posts(Selection(topic=self.topic["id"]))),
            "keywords": _listing("word weight", lambda: self._weights.items()),
            "regions": _listing("region posts", lambda: self.digest.regions),
            "authors": _listing("author posts engagement", lambda: self._digest(EVERY_ROW).authors),
            "lineage": Download("at event topic other", lambda: self.events),
        }

    @cached_property
    def digest(self) -> Digest:
        return self._digest(authors=10)

    @cached_property
    def merged(self) -> list[Row]:
        """The topics that an analyst can take out again."""
        return merges.undoable(self.store, self.topic["id"])

    @cached_property
    def posts(self) -> dict[str, list[Row]]:
        """By why they are shown."""
        return self._distinct(first=self.digest.first, typical=self.digest.typical, shared=self.digest.shared)

    @cached_property
    def story(self) -> Row:
        return stories.described(self.store, [self.topic["story"]])[self.topic["story"]]

    @cached_property
    def can_undo(self) -> bool:
        return bool(story_lineage.standing_edits(self.store, self.topic["id"]))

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

    def _digest(self, authors: int) -> Digest:
        return digest(self.store, self.topic, self._scope, RANKED_POSTS, authors)

    def _find(self, asked_id: int) -> Row:
        return found_topic(self.reader, asked_id, UTC)

    @cached_property
    def _series(self) -> list[charts.Series]:
        return series_of([self.topic], stream.curves(self.store, [self.topic["id"]], self.timeline, self._steps))

    @cached_property
    def _weights(self) -> dict[str, float]:
        return keyword_weights(self.store, self.topic["id"], self._scope, _WORDS)

    def _lineage(self, canvas: charts.Canvas) -> charts.Chart:
        events = [charts.LineageRow(e["at"], e["event"], e["topic"], e["other"]) for e in self.events]
        return charts.lineage(events, self.kin_labels, canvas, focus=self.topic["id"])


def _listing(columns: str, fetch: Callable[[], Iterable[Sequence[object]]]) -> Download:
    return Download(columns, lambda: (dict(zip(columns.split(), row, strict=True)) for row in fetch()))
