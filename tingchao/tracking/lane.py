"""One stretch of the stream with all that tracks it: a clock reading, topics, a method, refits and alerts."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tingchao.changes import LineageEvent
from tingchao.tracking.alerting.alerter import Alerter
from tingchao.tracking.book import TopicBook
from tingchao.tracking.clock import DAY, HOUR
from tingchao.tracking.fused.method import FusedMethod
from tingchao.tracking.glmtopic import GlmTopicMethod
from tingchao.tracking.method import Proposal
from tingchao.tracking.routing import Arrival, batch_of
from tingchao.tracking.schedule import RefitSchedule
from tingchao.tracking.topic import Member, Topic

_SWEEP_POSTS = 2000
_LEAD_TIME = 3 * DAY  # an older post on the same subject is more likely about another event


@dataclass
class Lane:
    """The present is one lane and history another, so that old posts cannot disturb the live stories."""

    method: FusedMethod | GlmTopicMethod
    book: TopicBook
    schedule: RefitSchedule
    alerter: Alerter = field(default_factory=Alerter)
    number: int = 0  # by which a refit finds its way back
    posts: int = 0
    swept_at: float = 0.0

    def new_history(self) -> "Lane":
        schedule = RefitSchedule(self.schedule.period, self.schedule.busy_period, self.schedule.overlap)
        book = TopicBook(self.book.min_authors, is_history=True)
        book.changes = self.book.changes
        return Lane(self.method.emptied(), book, schedule, Alerter(dict(self.alerter.watches)), self.number + 1)

    @property
    def is_refit_due(self) -> bool:
        return self.schedule.is_due(self.book.now)

    @property
    def awaits_refit(self) -> bool:
        """Whether the latest posts can find their topics only through another refit."""
        return isinstance(self.method, GlmTopicMethod) and self.schedule.posts > 0

    def place(self, arrivals: list[Arrival]) -> None:
        book = self.book
        members: list[Member] = []
        placed = self.method.place(batch_of(arrivals), self._admit(arrivals, members), book)
        for arrival, topic in zip(arrivals, placed, strict=True):
            member = members.pop()
            self.schedule.observe(placed=topic is not None and topic.size > 1)
            self.alerter.post_arrived(arrival.post, topic, book)
            if topic:
                topic.rewind(book.now)
                topic.touch(book.now, member.number)
                topic = self._settle(topic, member.time)
            self.alerter.post_settled(arrival, topic, book)

    def match(self, arrivals: list[Arrival]) -> list[Topic | None]:
        """The listed topic that each of these posts from another time is about. Changes nothing."""
        topics = map(self.book.topics.get, self.method.match(batch_of(arrivals)))
        return [
            topic if topic and topic.is_listed and arrival.post.time >= topic.first.time - _LEAD_TIME else None
            for arrival, topic in zip(arrivals, topics, strict=True)
        ]

    def hand_over(self, topic: Topic, present: "Lane") -> None:
        """If a topic of this lane is the beginning of that new one, its posts are counted there from now on."""
        own = self.book.topics.get(self.method.same_as(topic, present.method, self.book))
        if own and not own.is_pinned and abs(topic.first.time - own.touched_at) <= _LEAD_TIME:
            self.book.changes.merges[own.id] = topic.id
            self.book.changes.lineage.append(LineageEvent(present.book.now, "merged", own.id, topic.id))
            self.method.forget(own)
            del self.book.topics[own.id]
            self.book.undescribed.pop(own.id, None)

    def let_pass(self, now: float) -> None:
        self.book.now = now
        self._sweep()
        self.alerter.time_passed(self.book)

    def adopt(self, proposal: Proposal) -> None:
        sizes = {topic.id: topic.size for topic in self.book.topics.values()}
        self.method.adopt(proposal, self.book)
        self.schedule.restart(self.book.now)
        for topic in [topic for topic in self.book.topics.values() if topic.size != sizes.get(topic.id)]:
            self._settle(topic, self.book.now)

    def _admit(self, arrivals: list[Arrival], admitted: list[Member]) -> Iterator[Member]:
        """Time passes post by post, so the result does not depend on where batches are cut."""
        for arrival in arrivals:
            post, self.book.next_id, self.book.now = arrival.post, arrival.id, arrival.now
            if abs(arrival.now - self.swept_at) >= HOUR or self.posts % _SWEEP_POSTS == 0:
                self._sweep()
            self.posts += 1
            admitted.append(
                Member(self.posts, post.id, post.time, post.author, post.text, dict(post.relevance) or None)
            )
            yield admitted[-1]

    def _sweep(self) -> None:
        self.swept_at = self.book.now
        for topic in self.book.fade():
            self.method.archive(topic)
        for topic in self.book.expire(self.posts):
            self.method.forget(topic)

    def _settle(self, topic: Topic, at: float) -> Topic:
        """A candidate with enough authors becomes a topic, unless it is an old one come back. Returns which."""
        if self.book.is_ready(topic):
            verdict = self.method.judge(topic, self.book)
            if (kin := verdict.kin) and kin.is_same and not topic.parent:
                kin.topic.rewind(self.book.now)
                self.method.merge(topic, kin.topic, self.book)
                topic = kin.topic
            elif verdict.is_news or self.book.is_too_large_to_wait(topic):
                self.book.promote(topic, story=kin.topic.story if kin else topic.id)
                if verdict.is_news:
                    self.method.announce(topic)
                self.alerter.topic_born(topic, at, self.book, is_news=verdict.is_news)
        if topic.ended_at is not None:
            self.book.revive_if_returned(topic)
        return topic
