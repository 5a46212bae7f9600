"""Explore: how a period's topics lie to each other, and chosen ones side by side."""

import math
from collections import Counter
from datetime import datetime, timedelta
from functools import cached_property

from tingchao.errors import ParameterError
from tingchao.reports import charts
from tingchao.reports.charts.curves import MOST_SERIES
from tingchao.storage.read import board, stories, stream, topics
from tingchao.storage.store import Row
from tingchao.web.dashboard.site import Site
from tingchao.web.dashboard.views.past_board import labels_then, story_names_then
from tingchao.web.dashboard.views.prevalence import curves_download, series_of
from tingchao.web.dashboard.views.view import EVERY_ROW, Download
from tingchao.web.dashboard.views.window import MOST_HOURS, WindowView

MOST_COMPARED = MOST_SERIES
_COMPARED_UNASKED = 4
_OFFERED = 16
_MAPPED = 60
_TOPICS = 2000
_STORIES = 25


class ExploreView(WindowView):
    template = "explore"
    choices = (6, 24, 72, 168)
    most_steps = 72

    def __init__(
        self, site: Site, at: datetime | None, hours: int | None, chosen: list[int], is_share: bool, is_smooth: bool
    ) -> None:
        super().__init__(site, at, hours)
        chosen = list(dict.fromkeys(chosen))
        self.chosen, self.left_out = chosen[:MOST_COMPARED], len(chosen[MOST_COMPARED:])
        self.is_share, self.is_smooth = is_share, is_smooth
        if self.chosen and not (at or hours):
            self._span_the_chosen()
        self.most_compared = MOST_COMPARED
        self.charts = {
            "comparison": self._comparison,
            "map": self._map,
            "tree": lambda canvas: charts.story_tree(self._drawn, canvas, names=self.story_names, most_rows=_STORIES),
            "graph": lambda canvas: charts.topic_word_graph(self._drawn, canvas),
        }
        self.downloads = {
            "topics": Download("id label story posts authors engagement keywords", lambda: self._leading(EVERY_ROW)),
            "curves": curves_download("topic", lambda: (self.times, self._series, self._traffic)),
        }

    @cached_property
    def topics(self) -> list[Row]:
        return self._leading(_TOPICS)

    @cached_property
    def story_names(self) -> dict[int, str]:
        """Of the largest, in that order."""
        sizes = Counter[int]()
        for topic in self.topics:
            sizes[topic["story"]] += topic["posts"]
        ids = [story for story, _ in sizes.most_common(_STORIES + 1)]
        found = stories.described(self.store, ids)
        named = [found[story] for story in ids if story in found]
        if self.at:
            return story_names_then(self.store, named, self.topics, self.period.until)
        return {story["id"]: story["label"] for story in named}

    @property
    def mapped(self) -> list[Row]:
        return self.topics[:_MAPPED]

    @cached_property
    def compared(self) -> list[Row]:
        if not self.chosen:
            return self.topics[:_COMPARED_UNASKED]
        found = topics.described(self.store, self.chosen)
        if unknown := [str(topic) for topic in self.chosen if topic not in found]:
            raise ParameterError(f"No topic has the id {', '.join(unknown)}.", "compare")
        return self._labelled(list({topic["id"]: topic for topic in found.values()}.values()))

    @property
    def offered(self) -> list[Row]:
        return list({topic["id"]: topic for topic in (*self.topics[:_OFFERED], *self.compared)}.values())

    def _leading(self, limit: int) -> list[Row]:
        return self._labelled(board.leading_topics(self.store, self.period, limit))

    def _labelled(self, found: list[Row]) -> list[Row]:
        labels = labels_then(self.store, found, self.period.until) if self.at else {}
        return [topic | {"label": labels.get(topic["id"], topic["label"])} for topic in found]

    def _span_the_chosen(self) -> None:
        """Topics from a search may be of any time. The period reaches to now if any of them is still live."""
        ids = [topic["id"] for topic in topics.described(self.store, self.chosen).values()]
        if found := topics.counted(self.store, ids):
            if all(topic["state"] == "ended" for topic in found):
                self.at = min(max(topic["last_bucket"] for topic in found) + timedelta(hours=1), self.clock)
            first = min(max(topic["first_bucket"], topic["born_at"] - timedelta(days=2)) for topic in found)
            hours = math.ceil(((self.at or self.clock) - first) / timedelta(hours=1) + 0.1)
            self._hours = min(max(hours, 1), MOST_HOURS)

    @cached_property
    def _drawn(self) -> list[charts.Topic]:
        """A topic's keywords are stored in order and without weights, so each weighs by its rank."""
        return [
            charts.Topic(
                topic["id"],
                topic["label"],
                topic["posts"],
                {word: rank**-0.5 for rank, word in enumerate(topic["keywords"], 1)},
                topic["story"],
            )
            for topic in self.topics
        ]

    @cached_property
    def _series(self) -> list[charts.Series]:
        ids = [topic["id"] for topic in self.compared]
        return series_of(self.compared, stream.curves(self.store, ids, self.timeline, self.period))

    @cached_property
    def _traffic(self) -> list[int]:
        return stream.traffic(self.store, self.timeline, self.period)

    def _comparison(self, canvas: charts.Canvas) -> charts.Chart:
        totals = self._traffic if self.is_share else None
        return charts.prevalence_curves(self.times, self._series, canvas, totals=totals, smooth=self.is_smooth)

    def _map(self, canvas: charts.Canvas) -> charts.Chart:
        count = min(_MAPPED, canvas.width // 10)
        vectors = self.site.matcher.vectors([_gist(topic) for topic in self.topics[:count]])
        return charts.distance_map(self._drawn[:count], canvas, vectors=vectors, among=self._drawn)


def _gist(topic: Row) -> str:
    return " ".join([topic["label"], *topic["keywords"], topic["description"]])
