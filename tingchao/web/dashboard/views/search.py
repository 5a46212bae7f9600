"""Search: stories by their words, topics by their words or by meaning, and posts by their text."""

import math
from datetime import datetime, timedelta
from functools import cached_property
from typing import Literal

from tingchao.core.watch import Watch
from tingchao.storage.read import posts, stories, topics
from tingchao.storage.read.queries import Selection
from tingchao.storage.store import Row
from tingchao.web.dashboard.site import Site
from tingchao.web.dashboard.views.view import MOST_DOWNLOADED, POST_COLUMNS, Download, PagedView

SearchBy = Literal["words", "meaning", "posts"]

_WEIGHED_TOPICS = 2000  # the newest, in a search by meaning
_STORIES = 5
_LEAST_RELEVANCE = 0.1
_TOPIC_COLUMNS = "id label story field state posts authors first_bucket last_bucket keywords relevance"


def gist(topic: Row) -> str:
    return " ".join([topic["label"], *topic["keywords"], topic["description"]])


class SearchView(PagedView):
    template = "search"

    def __init__(self, site: Site, words: str, by: SearchBy, page: int) -> None:
        super().__init__(site, page)
        self.words, self.by = words, by
        if words:
            name, columns = ("posts", f"{POST_COLUMNS} label") if by == "posts" else ("topics", _TOPIC_COLUMNS)
            self.downloads = {name: Download(columns, lambda: self._find(MOST_DOWNLOADED, 0))}

    @cached_property
    def span(self) -> tuple[datetime, int]:
        """The end, and the hours, of a period that holds the found topics."""
        end = max(topic["last_bucket"] for topic in self.found) + timedelta(minutes=5)
        hours = (end - min(topic["born_at"] for topic in self.found)) / timedelta(hours=1)
        return end, min(max(math.ceil(hours) + 1, 1), 24 * 30)

    @cached_property
    def stories(self) -> list[Row]:
        """Above the topics, on the first page. Any other story has its only topic's words, and is found as that."""
        return stories.newest(self.store, self.words, _STORIES) if self.by == "words" and self.page == 1 else []

    @cached_property
    def story_of(self) -> dict[int, Row]:
        """Those of the found topics or posts, by their ids."""
        return stories.described(self.store, list({row["story"] for row in self.found if row["story"]}))

    def _find(self, limit: int, offset: int) -> list[Row]:
        if not self.words:
            return []
        if self.by == "posts":
            matches = posts.search(self.store, Selection(text=self.words, limit=limit, offset=offset))
            listed = topics.described(self.store, [post["topic"] for post in matches if post["topic"]])
            return [p | {key: listed.get(p["topic"], {}).get(key) for key in ("label", "story")} for p in matches]
        relevances = self._by_meaning() if self.by == "meaning" else self._by_words(offset + limit)
        found = topics.counted(self.store, list(relevances)[offset : offset + limit])
        return [topic | {"relevance": relevances[topic["id"]]} for topic in found]

    def _by_words(self, limit: int) -> dict[int, float]:
        return {topic["id"]: 1.0 for topic in topics.newest(self.store, limit, self.words)}

    def _by_meaning(self) -> dict[int, float]:
        candidates = topics.newest(self.store, _WEIGHED_TOPICS)
        scores = self.site.query_encoder.relevance([gist(topic) for topic in candidates], [Watch("", self.words)])
        ranked = sorted(zip(scores, candidates, strict=True), key=lambda pair: -pair[0][""])
        return {topic["id"]: score[""] for score, topic in ranked if score[""] >= _LEAST_RELEVANCE}
