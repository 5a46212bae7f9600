"""The Tracker is a function of its log: the same entries in the same order give the same changes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import msgspec

from tingchao.changes import Changes
from tingchao.config import MethodName
from tingchao.models.batch import Batch
from tingchao.models.words import Segmenter
from tingchao.tracking.book import TopicBook
from tingchao.tracking.clock import CONFIRMING_POSTS, HOUR, EventClock
from tingchao.tracking.descriptions import describe_topics
from tingchao.tracking.fused.method import FusedMethod
from tingchao.tracking.glmtopic import GlmTopicMethod
from tingchao.tracking.method import Method, Proposal
from tingchao.tracking.schedule import RefitSchedule
from tingchao.tracking.topic import Member, Topic

DEFAULT_MIN_AUTHORS = 5
_SWEEP_POSTS = 2000


class Describe(msgspec.Struct, frozen=True, tag="describe"):
    """Brings keywords, labels and states up to date. Without it, now and then, new posts pile up undescribed."""


LogEntry = Batch | Proposal | Describe


@dataclass
class TrackerState:
    """All that the Tracker knows. Packed, it is the checkpoint."""

    method: FusedMethod | GlmTopicMethod
    book: TopicBook
    schedule: RefitSchedule
    clock: EventClock = field(default_factory=EventClock)
    posts: int = 0
    swept_at: float = 0.0
    unsettled: list[tuple[int, int, float]] = field(default_factory=list)  # a post's topic, number and time

    @classmethod
    def new(cls, method: MethodName, dimensions: int, *, static_vectors: bool = True) -> "TrackerState":
        book = TopicBook(DEFAULT_MIN_AUTHORS)
        if method == "fused":
            return cls(FusedMethod.new(dimensions), book, RefitSchedule(period=4 * HOUR))
        # Only a refit can find a topic here, so they come more often.
        return cls(GlmTopicMethod.new(dimensions, whiten=static_vectors), book, RefitSchedule(period=HOUR))


class Tracker:
    def __init__(self, state: TrackerState, segmenter: Segmenter) -> None:
        self.state = state
        self._book = state.book
        self._method: Method = state.method
        self._segmenter = segmenter

    def apply(self, entry: LogEntry) -> None:
        match entry:
            case Batch():
                self._place(entry)
            case Proposal():
                self._adopt(entry)
            case Describe():
                describe_topics(self._book, self._segmenter)

    def take_changes(self) -> Changes:
        """What there is to publish since the last call."""
        changes, self._book.changes = self._book.changes, Changes()
        return changes

    @property
    def is_refit_due(self) -> bool:
        return self.state.schedule.is_due(self._book.now)

    @property
    def awaits_refit(self) -> bool:
        """Whether the latest posts can find their topics only through another refit."""
        return isinstance(self._method, GlmTopicMethod) and self.state.schedule.posts > 0

    def plan_refit(self) -> Callable[[], Proposal]:
        """Changes nothing. The job's result is an entry for `apply`."""
        return self._method.plan_refit(self.state.schedule, self._book.now)

    def _place(self, batch: Batch) -> None:
        state = self.state
        for topic in self._method.place(batch, self._admit(batch), self._book):
            state.schedule.observe(placed=topic is not None and topic.size > 1)
            if topic:
                state.unsettled.append((topic.id, state.posts, state.clock.latest[-1]))
            self._settle_arrivals()

    def _settle_arrivals(self) -> None:
        """A post ahead of the clock waits until the next ones confirm its time or refute it."""
        state, waiting = self.state, []
        for topic_id, number, time in state.unsettled:
            if time > self._book.now and state.posts - number < CONFIRMING_POSTS - 1:
                waiting.append((topic_id, number, time))
            elif topic := self._book.topics.get(topic_id):
                topic.touch(self._book.now, number)
                self._settle(topic)
        state.unsettled = waiting

    def _admit(self, batch: Batch) -> Iterator[Member]:
        """Time passes post by post, so the result does not depend on where batches are cut."""
        state = self.state
        for post in batch.posts:
            now = self._book.now = state.clock.observe(post.time)
            if abs(now - state.swept_at) >= HOUR or state.posts % _SWEEP_POSTS == 0:
                self._sweep()
            state.posts += 1
            yield Member(state.posts, post.id, post.time, post.author, post.text)

    def _sweep(self) -> None:
        self.state.swept_at = self._book.now
        for topic in self._book.fade():
            self._method.archive(topic)
        for topic in self._book.expire(self.state.posts):
            self._method.forget(topic)

    def _adopt(self, proposal: Proposal) -> None:
        self._method.adopt(proposal, self._book)
        self.state.schedule.restart(self._book.now)
        for topic in [topic for topic in self._book.topics.values() if topic.size > 1]:
            self._settle(topic)

    def _settle(self, topic: Topic) -> None:
        """A candidate with enough authors becomes a topic, unless it is an old one come back."""
        if self._book.is_ready(topic):
            kin = self._method.nearest_kin(topic, self._book)
            if kin and kin.is_same and not topic.parent:
                self._method.merge(topic, kin.topic, self._book)
                topic = kin.topic
            else:
                self._book.promote(topic, story=kin.topic.story if kin else topic.id)
        self._book.revive_if_returned(topic)
