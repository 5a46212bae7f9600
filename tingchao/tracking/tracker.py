"""The Tracker is a function of its log: the same entries in the same order give the same changes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from tingchao.changes import NO_TOPIC, Changes
from tingchao.config import MethodName
from tingchao.entries import Command, Describe, Edit, Erase, Gains, Merge, SetWatch, Tick, Vitals
from tingchao.models.batch import Batch
from tingchao.models.ctfidf import ClassTfidf
from tingchao.models.words import Segmenter
from tingchao.tracking import edits
from tingchao.tracking.alerting.alerter import Alerter
from tingchao.tracking.book import TopicBook
from tingchao.tracking.clock import CONFIRMING_POSTS, HOUR, MINUTE, EventClock
from tingchao.tracking.descriptions import describe_topics
from tingchao.tracking.fused.method import FusedMethod
from tingchao.tracking.glmtopic import GlmTopicMethod
from tingchao.tracking.method import Method, Proposal
from tingchao.tracking.schedule import RefitSchedule
from tingchao.tracking.topic import Member, Topic

DEFAULT_MIN_AUTHORS = 4
_SWEEP_POSTS = 2000

LogEntry = Batch | Proposal | Describe | Tick | Gains | Vitals | Command


@dataclass
class TrackerState:
    """All that the Tracker knows. Packed, it is the checkpoint."""

    method: FusedMethod | GlmTopicMethod
    book: TopicBook
    schedule: RefitSchedule
    clock: EventClock = field(default_factory=EventClock)
    alerter: Alerter = field(default_factory=Alerter)
    posts: int = 0
    swept_at: float = 0.0
    unsettled: list[tuple[int, Member]] = field(default_factory=list)  # each post with its topic

    @classmethod
    def new(cls, method: MethodName, dimensions: int, *, static_vectors: bool = True) -> "TrackerState":
        book = TopicBook(DEFAULT_MIN_AUTHORS)
        if method == "fused":
            return cls(FusedMethod.new(dimensions), book, RefitSchedule(4 * HOUR, HOUR, overlap=1.5))
        # Only a refit can find a topic here, so they come more often.
        schedule = RefitSchedule(HOUR, 5 * MINUTE, overlap=4.0)
        return cls(GlmTopicMethod.new(dimensions, whiten=static_vectors), book, schedule)


class Tracker:
    def __init__(self, state: TrackerState, segmenter: Segmenter) -> None:
        self.state = state
        self._book, self._alerter = state.book, state.alerter
        self._method: Method = state.method
        self._segmenter, self._word_weights = segmenter, ClassTfidf()

    def apply(self, entry: LogEntry) -> None:
        match entry:
            case Batch():
                self._place(entry)
            case Proposal():
                self._adopt(entry)
            case Describe(most):
                describe_topics(self._book, self._segmenter, self._word_weights, most)
            case Tick(seconds):
                self._let_pass(seconds)
            case Gains(engagement):
                self._alerter.engagement_rose(engagement, self._book)
            case Vitals():
                self._alerter.vitals_came(entry, self._book)
            case Edit(edit):
                edits.edit_topic(edit, self._book)
            case Merge(topic, into):
                edits.merge_topics(topic, into, self._method, self._book)
            case SetWatch(name, watch):
                self._alerter.set_watch(name, watch, self._book)
            case Erase():
                self.state.unsettled = [pair for pair in self.state.unsettled if pair[1].id not in entry.ids]
                edits.erase(entry, self._method, self._book)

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
        state, book = self.state, self._book
        members: list[Member] = []
        placed = self._method.place(batch, self._admit(batch, members), book)
        for post, topic in zip(batch.posts, placed, strict=True):
            state.schedule.observe(placed=topic is not None and topic.size > 1)
            self._alerter.post_arrived(post, topic, book)
            state.unsettled.append((topic.id if topic else NO_TOPIC, members.pop()))
            self._settle_arrivals()

    def _admit(self, batch: Batch, admitted: list[Member]) -> Iterator[Member]:
        """Time passes post by post, so the result does not depend on where batches are cut."""
        state, first_id = self.state, self._book.next_id
        for position, post in enumerate(batch.posts):
            # Each post uses up an id, whether it opens a candidate or not. If another CPU replays the log and rounds
            # one decision the other way, no later id shifts and none is issued twice.
            self._book.next_id = first_id + position
            now = self._book.now = state.clock.observe(post.time)
            if abs(now - state.swept_at) >= HOUR or state.posts % _SWEEP_POSTS == 0:
                self._sweep()
            state.posts += 1
            admitted.append(
                Member(state.posts, post.id, post.time, post.author, post.text, dict(post.relevance) or None)
            )
            yield admitted[-1]
        self._book.next_id = first_id + len(batch.posts)

    def _settle_arrivals(self, *, may_wait: bool = True) -> None:
        """A post far from the clock waits until the next ones confirm its time or refute it."""
        state, waiting = self.state, []
        for topic_id, member in state.unsettled:
            if may_wait and state.clock.doubts(member.time) and state.posts - member.number < CONFIRMING_POSTS - 1:
                waiting.append((topic_id, member))
                continue
            if topic := self._book.topics.get(topic_id):
                topic.touch(self._book.now, member.number)
                topic = self._settle(topic)
            self._alerter.post_settled(member, topic, self._book)
        state.unsettled = waiting

    def _let_pass(self, seconds: float) -> None:
        if self.state.posts:
            self._book.now = self.state.clock.now = self._book.now + seconds
            self._settle_arrivals(may_wait=False)
            self._sweep()
            self._alerter.time_passed(self._book)

    def _sweep(self) -> None:
        self.state.swept_at = self._book.now
        for topic in self._book.fade():
            self._method.archive(topic)
        for topic in self._book.expire(self.state.posts):
            self._method.forget(topic)

    def _adopt(self, proposal: Proposal) -> None:
        first_id, sizes = self._book.next_id, {topic.id: topic.size for topic in self._book.topics.values()}
        self._method.adopt(proposal, self._book)
        self._book.next_id = first_id + int(proposal.clusters.max(initial=-1)) + 1  # one for each cluster, as above
        self.state.schedule.restart(self._book.now)
        for topic in [topic for topic in self._book.topics.values() if topic.size != sizes.get(topic.id)]:
            self._settle(topic)

    def _settle(self, topic: Topic) -> Topic:
        """A candidate with enough authors becomes a topic, unless it is an old one come back. Returns which."""
        if self._book.is_ready(topic):
            verdict = self._method.judge(topic, self._book)
            if (kin := verdict.kin) and kin.is_same and not topic.parent:
                self._method.merge(topic, kin.topic, self._book)
                topic = kin.topic
            elif verdict.is_news or self._book.is_too_large_to_wait(topic):
                self._book.promote(topic, story=kin.topic.story if kin else topic.id)
                if verdict.is_news:
                    self._method.announce(topic)
                self._alerter.topic_born(topic, self._book, is_news=verdict.is_news)
        if topic.ended_at is not None:
            self._book.revive_if_returned(topic)
        return topic
