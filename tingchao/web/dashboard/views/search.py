"""Search: stories by their words, topics by their words or by meaning, and posts by their text."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Literal

from tingchao.core.emotions import Tone
from tingchao.core.text_filter import TextFilter, search_words
from tingchao.core.timeline import Timeline
from tingchao.core.watch import Watch
from tingchao.reports import charts
from tingchao.reports.hits import Hit
from tingchao.reports.matching import JUDGED_TOPICS
from tingchao.storage.read import posts, stories, topics
from tingchao.storage.read.periods import ALL_TIME, moment_of
from tingchao.storage.read.queries import Selection
from tingchao.storage.read.saying import topics_saying
from tingchao.storage.read.scopes import Scope
from tingchao.storage.read.volume import Volume, volume_of
from tingchao.storage.store import Row
from tingchao.web.dashboard.site import Site
from tingchao.web.dashboard.views.explore import MOST_COMPARED
from tingchao.web.dashboard.views.view import EVERY_ROW, POST_COLUMNS, Download, PagedView

SearchBy = Literal["words", "meaning", "posts"]

_STORIES = 5
_TOPIC_COLUMNS = "id label story field state posts authors first_bucket last_bucket keywords relevance"


class SearchView(PagedView):
    template = "search"
    most_compared, most_judged = MOST_COMPARED, JUDGED_TOPICS

    def __init__(self, site: Site, words: str, by: SearchBy, tone: Tone | None, page: int, compared: list[int]) -> None:
        super().__init__(site, page)
        self.words, self.by, self.tone, self._compared = words, by, tone, compared
        self.question, self.terms = {"words": words}, search_words(words)
        if words and by == "posts":
            self.charts, self.downloads = {"curve": self._curve}, {"posts": Download(POST_COLUMNS, self._every_post)}
        elif words:
            self.downloads = {"topics": Download(_TOPIC_COLUMNS, lambda: self._find(EVERY_ROW, 0))}

    @property
    def file_name(self) -> tuple[object, ...]:
        return self.words, *filter(None, [self.tone, self.by == "meaning" and self.by]), self.clock

    @cached_property
    def compared(self) -> dict[int, Row]:
        """Those of the comparison that the search began from."""
        return {topic["id"]: topic for topic in topics.described(self.store, self._compared[:MOST_COMPARED]).values()}

    @cached_property
    def saying(self) -> dict[int, int]:
        return topics_saying(self.store, self.words)

    @cached_property
    def volume(self) -> Volume:
        """Of the posts with the words, whatever their tone."""
        return volume_of(self.store, Scope.of_texts(self.store, TextFilter.of_words(self.words)), ALL_TIME)

    @cached_property
    def timeline(self) -> Timeline:
        starts = self.volume.buckets or [int(self.clock.timestamp())]
        return Timeline.over(moment_of(min(starts)), moment_of(max(starts)), self.settings.timezone, 72)

    @cached_property
    def hits(self) -> dict[int, Hit]:
        """Of a search by meaning, the best first. Those that a watch would not take are weak."""
        trial = self.site.matcher.trial(Watch("", self.words, kind="subject"), ALL_TIME, JUDGED_TOPICS)
        return {hit.topic["id"]: hit for hit in trial.ranked if hit.topic}

    def _curve(self, canvas: charts.Canvas) -> charts.Chart:
        steps = self.volume.steps(self.timeline)
        draw = partial(charts.prevalence_curves, self.timeline.starts(canvas.zone), canvas=canvas)
        return charts.with_tones(
            draw([charts.Series(0, self.words, [step.posts for step in steps])]), draw, steps, canvas
        )

    def _every_post(self) -> Iterator[Row]:
        return posts.every(self.store, Selection(text=self.words, tone=self.tone))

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
            matches = posts.search(self.store, Selection(text=self.words, tone=self.tone, limit=limit, offset=offset))
            return posts.with_topics(self.store, matches)
        relevances = self._by_meaning() if self.by == "meaning" else self._by_words(offset + limit)
        found = topics.counted(self.store, list(relevances)[offset : offset + limit])
        return [topic | {"relevance": relevances[topic["id"]]} for topic in found]

    def _by_words(self, limit: int) -> dict[int, float]:
        return {topic["id"]: 1.0 for topic in topics.newest(self.store, limit, self.words, self.saying)}

    def _by_meaning(self) -> dict[int, float]:
        return {topic: hit.relevance for topic, hit in self.hits.items()}
