"""One stretch of the stream with all that tracks it: a clock reading, topics, a method, refits and alerts."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tingchao.core.changes import LineageEvent
from tingchao.tracking.alerting.alerter import Alerter
from tingchao.tracking.clock import DAY, HOUR
from tingchao.tracking.glmtopic import GlmTopicMethod
from tingchao.tracking.method import Proposal
from tingchao.tracking.placement.method import FusedMethod
from tingchao.tracking.registry import TopicRegistry
from tingchao.tracking.routing import Arrival, batch_of
from tingchao.tracking.schedule import RefitSchedule
from tingchao.tracking.topic import Member, Topic

_SWEEP_POSTS = 2000
_LEAD_TIME = 3 * DAY  # an older post on the same subject is more likely about another event


@dataclass
class Lane:
    """The present is one lane and history another, so that old posts cannot disturb the live stories."""

    method: FusedMethod | GlmTopicMethod
    registry: TopicRegistry
    schedule: RefitSchedule
    alerter: Alerter = field(default_factory=Alerter)
    number: int = 0  # by which a refit finds its way back
    posts: int = 0
    swept_at: float = 0.0

    def new_history(self) -> "Lane":
        schedule = RefitSchedule(self.schedule.period, self.schedule.busy_period, self.schedule.overlap)
        registry = TopicRegistry(self.registry.min_authors, is_history=True)
        registry.changes = self.registry.changes
        return Lane(self.method.emptied(), registry, schedule, Alerter(dict(self.alerter.watches)), self.number + 1)

    @property
    def is_refit_due(self) -> bool:
        return self.schedule.is_due(self.registry.now)

    @property
    def awaits_refit(self) -> bool:
        """Whether the latest posts can find their topics only through another refit."""
        return isinstance(self.method, GlmTopicMethod) and self.schedule.posts > 0

    def place(self, arrivals: list[Arrival]) -> None:
        registry = self.registry
        members: list[Member] = []
        placed = self.method.place(batch_of(arrivals), self._admit(arrivals, members), registry)
        for arrival, topic in zip(arrivals, placed, strict=True):
            member = members.pop()
            self.schedule.observe(placed=topic is not None and topic.size > 1)
            self.alerter.post_arrived(arrival.post, topic, registry)
            if topic:
                topic.rewind(registry.now)
                topic.touch(registry.now, member.number)
                topic = self._settle(topic, member.time)
            self.alerter.post_settled(arrival, topic, registry)

    def match(self, arrivals: list[Arrival]) -> list[Topic | None]:
        """The listed topic that each of these posts from another time is about. Changes nothing."""
        topics = map(self.registry.topics.get, self.method.match(batch_of(arrivals)))
        return [
            topic if topic and topic.is_listed and arrival.post.time >= topic.first.time - _LEAD_TIME else None
            for arrival, topic in zip(arrivals, topics, strict=True)
        ]

    def hand_over(self, topic: Topic, present: "Lane") -> None:
        """If a topic of this lane is the beginning of that new one, its posts are counted there from now on."""
        own = self.registry.topics.get(self.method.same_as(topic, present.method, self.registry))
        if own and not own.is_pinned and abs(topic.first.time - own.touched_at) <= _LEAD_TIME:
            self.registry.changes.merges[own.id] = topic.id
            self.registry.changes.lineage.append(LineageEvent(present.registry.now, "merged", own.id, topic.id))
            self.method.forget(own)
            del self.registry.topics[own.id]
            self.registry.undescribed.pop(own.id, None)

    def let_pass(self, now: float) -> None:
        self.registry.now = now
        self._sweep()
        self.alerter.time_passed(self.registry)

    def adopt(self, proposal: Proposal) -> None:
        sizes = {topic.id: topic.size for topic in self.registry.topics.values()}
        self.method.adopt(proposal, self.registry)
        self.schedule.restart(self.registry.now)
        for topic in [topic for topic in self.registry.topics.values() if topic.size != sizes.get(topic.id)]:
            self._settle(topic, self.registry.now)

    def _admit(self, arrivals: list[Arrival], admitted: list[Member]) -> Iterator[Member]:
        """Time passes post by post, so the result does not depend on where batches are cut."""
        for arrival in arrivals:
            post, self.registry.next_id, self.registry.now = arrival.post, arrival.id, arrival.now
            if abs(arrival.now - self.swept_at) >= HOUR or self.posts % _SWEEP_POSTS == 0:
                self._sweep()
            self.posts += 1
            admitted.append(
                Member(self.posts, post.id, post.time, post.author, post.text, dict(post.relevance) or None)
            )
            yield admitted[-1]

    def _sweep(self) -> None:
        self.swept_at = self.registry.now
        for topic in self.registry.fade():
            self.method.archive(topic)
        for topic in self.registry.expire(self.posts):
            self.method.forget(topic)

    def _settle(self, topic: Topic, at: float) -> Topic:
        """A candidate with enough authors becomes a topic, unless it is an old one come back. Returns which."""
        if self.registry.is_ready(topic):
            verdict = self.method.judge(topic, self.registry)
            if (related := verdict.related) and related.is_same and not topic.parent:
                related.topic.rewind(self.registry.now)
                self.method.merge(topic, related.topic, self.registry)
                topic = related.topic
            elif verdict.is_news or self.registry.is_too_large_to_wait(topic):
                self.registry.promote(topic, story=related.topic.story if related else topic.id)
                if verdict.is_news:
                    self.method.announce(topic)
                self.alerter.topic_born(topic, at, self.registry, is_news=verdict.is_news)
        if topic.ended_at is not None:
            self.registry.revive_if_returned(topic)
        return topic
