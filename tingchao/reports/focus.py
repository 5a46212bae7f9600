"""What an analyst asks about: a story, a topic, a watch, some words, or one post."""

from dataclasses import dataclass
from typing import Literal

from tingchao.core.text_filter import TextFilter
from tingchao.core.watch import Watch
from tingchao.errors import InputError
from tingchao.reports.matching import Matcher
from tingchao.storage.read import stories, topics
from tingchao.storage.read.periods import Period
from tingchao.storage.read.queries import Reader
from tingchao.storage.read.scopes import Scope
from tingchao.storage.read.watches import stored_watch
from tingchao.storage.store import Store

FocusKind = Literal["story", "topic", "watch", "words", "post"]


@dataclass(frozen=True)
class Focus:
    kind: FocusKind
    key: str  # the id, the name or the words
    title: str
    scope: Scope
    watch: Watch | None = None


@dataclass(frozen=True)
class Question:
    """Exactly one is given."""

    story: int | None = None
    topic: int | None = None
    watch: str | None = None
    words: str | None = None
    post: str | None = None

    def focus(self, store: Store, matcher: Matcher, period: Period) -> Focus:
        """A subject is judged by the topics of the period. Raises InputError if there is no such thing."""
        if sum(value is not None for value in vars(self).values()) != 1:
            raise InputError("Name exactly one thing to look at: a story, a topic, a watch, words or a post.")
        if self.story is not None:
            story = stories.by_id(store, self.story)
            return Focus("story", str(story["id"]), story["label"], Scope.of_topics(story["topics"]))
        if self.topic is not None:
            topic = Reader(store).listed_id(self.topic)
            return Focus(
                "topic", str(topic), topics.described(store, [topic])[topic]["label"], Scope.of_topics([topic])
            )
        if self.watch is not None:
            watch = stored_watch(store, self.watch)
            return Focus("watch", watch.name, watch.name, matcher.scope(watch, period), watch)
        if self.post is not None:
            return Focus("post", self.post, self.post, Scope.of_post(self.post))
        if not (words := " ".join((self.words or "").split())):
            raise InputError("Give at least one word.")
        return Focus("words", words, words, Scope.of_texts(store, TextFilter.of_words(words)))
