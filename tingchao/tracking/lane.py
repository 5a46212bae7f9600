"""One stretch of the stream with all that tracks it: a clock reading, topics, a method, refits and alerts."""

from dataclasses import dataclass, field
from itertools import pairwise

from tingchao.core.batch import Batch
from tingchao.core.changes import NO_TOPIC
from tingchao.core.time import HOUR
from tingchao.tracking.alerting.alerter import Alerter
from tingchao.tracking.alerting.watching import Watching
from tingchao.tracking.glmtopic import GlmTopicMethod
from tingchao.tracking.merging import Snapshots
from tingchao.tracking.method import Proposal, Verdict
from tingchao.tracking.new_posts import members_of
from tingchao.tracking.parameters import CLOCK, LIFECYCLE
from tingchao.tracking.placement.method import FusedMethod
from tingchao.tracking.registry import TopicRegistry
from tingchao.tracking.schedule import RefitSchedule
from tingchao.tracking.stories.linker import StoryLinker
from tingchao.tracking.topic import Member, Topic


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
    linker: StoryLinker = field(default_factory=StoryLinker)
    snapshots: Snapshots = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.registry.index = self.method

    def new_history(self) -> "Lane":
        schedule = RefitSchedule(self.schedule.period, self.schedule.busy_period, self.schedule.overlap)
        registry = TopicRegistry(self.registry.min_authors, received_at=self.registry.received_at, is_history=True)
        registry.changes = self.registry.changes
        return Lane(
            self.method.emptied(),
            registry,
            schedule,
            Alerter(Watching(dict(self.alerter.watching.watches))),
            self.number + 1,
        )

    @property
    def is_refit_due(self) -> bool:
        return self.schedule.is_due(self.registry.now)

    @property
    def awaits_refit(self) -> bool:
        """Whether the latest posts can find their topics only through another refit."""
        return isinstance(self.method, GlmTopicMethod) and self.schedule.posts > 0

    def place(self, batch: Batch) -> None:
        """The batch is as `Routes.present` describes it. Where batches are cut makes no difference to the result."""
        registry, members = self.registry, members_of(batch, self.posts + 1)
        nows, ids, engagements, waited = (batch[name] for name in ("now", "reserved_id", "engagement", "has_waited"))
        placement, sweeps = self.method.start(batch, members, registry), self._sweeps(nows)
        anchors, anchor_topics = batch["anchor"], batch["anchor_topic"]
        replies = [position for position, anchor in enumerate(anchors) if anchor]
        placed = {member.id for member in members} if replies else set()
        for start, stop in pairwise(sorted({0, *sweeps, *replies, len(batch)})):
            if start in sweeps:
                self._sweep(nows[start])
            if anchor := anchors[start]:
                member, registry.now, registry.next_id = members[start], nows[start], ids[start]
                known = registry.changes.assignments.get(anchor) if anchor in placed else None
                topic = registry.attach(member, known.topic if known else anchor_topics[start] or NO_TOPIC)
                topic = self._arrived(member, topic, engagements[start])
                self.alerter.post_settled(member, ids[start], topic, registry, is_checked=waited[start])
                start += 1
            while start < stop:
                routine = placement.place_routine(start, stop)
                for position in range(start, min(start + len(routine) + 1, stop)):
                    member, registry.now, registry.next_id = members[position], nows[position], ids[position]
                    is_routine = position - start < len(routine)
                    topic = (
                        self._record(member, routine[position - start]) if is_routine else placement.place_one(position)
                    )
                    topic = self._arrived(member, topic, engagements[position])
                    self.alerter.post_settled(member, ids[position], topic, registry, is_checked=waited[position])
                start += len(routine) + 1

    def match(self, batch: Batch) -> list[Topic | None]:
        """The listed topic that each of these posts from another time is about. Changes nothing."""
        topics = map(self.registry.topics.get, self.method.match(batch))
        return [
            topic if topic and topic.is_listed and time >= topic.first.time - CLOCK.lead_time else None
            for time, topic in zip(batch["time"], topics, strict=True)
        ]

    def hand_over(self, topic: Topic, present: "Lane") -> None:
        """If a topic of this lane is the beginning of that new one, its posts are counted there from now on."""
        own = self.registry.topics.get(self.method.same_as(topic, present.method, self.registry))
        if own and not own.is_edited and abs(topic.first.time - own.touched_at) <= CLOCK.lead_time:
            self.registry.hand_over(own, topic, present.registry.now)

    def let_pass(self, now: float) -> None:
        self._sweep(now)
        self.alerter.time_passed(self.registry)

    def adopt(self, proposal: Proposal) -> None:
        sizes = {topic.id: topic.size for topic in self.registry.topics.values()}
        self.method.adopt(proposal, self.registry)
        self.schedule.restart(self.registry.now)
        for topic in [topic for topic in self.registry.topics.values() if topic.size != sizes.get(topic.id)]:
            self._settle(topic, self.registry.now)

    def _record(self, member: Member, topic_id: int) -> Topic | None:
        topic = (self.registry.topics.get(topic_id) or self.registry.open(member)) if topic_id else None
        self.registry.arrive(member, topic)
        return topic

    def _arrived(self, member: Member, topic: Topic | None, engagement: int) -> Topic | None:
        """Returns the topic that holds the post once its arrival has had its effects."""
        self.posts += 1
        self.schedule.observe(placed=topic is not None and topic.size > 1)
        self.alerter.post_arrived(member, engagement, topic, self.registry)
        if topic is None:
            return None
        topic.rewind(self.registry.now)
        topic.touch(self.registry.now, member.number)
        return self._settle(topic, member.time)

    def _sweeps(self, nows: list[float]) -> set[int]:
        """The positions of the posts before which a sweep is due."""
        positions, swept_at = set(), self.swept_at
        for position, now in enumerate(nows):
            if abs(now - swept_at) >= HOUR or (self.posts + position) % LIFECYCLE.sweep_posts == 0:
                positions.add(position)
                swept_at = now
        return positions

    def _sweep(self, now: float) -> None:
        self.swept_at = self.registry.now = now
        self.registry.fade()
        self.registry.expire(self.posts)
        self.linker.prune(self.registry)

    def _settle(self, topic: Topic, at: float) -> Topic:
        """A candidate with enough authors becomes a topic, unless it is more of a listed one. Returns which."""
        if self.registry.is_ready(topic):
            verdict = self._judge(topic)
            if (related := verdict.related) and related.is_same:
                related.topic.rewind(self.registry.now)
                self.registry.merge(topic, related.topic)
                topic = related.topic
            elif verdict.is_news or self.registry.is_too_large_to_wait(topic):
                self.registry.promote(topic, self.linker.story_for(topic, self.registry))
                if verdict.is_news:
                    self.method.announce(topic)
                self.alerter.topic_born(topic, at, self.registry, is_news=verdict.is_news)
        if topic.ended_at is not None:
            self.registry.revive_if_returned(topic)
        if 0 < topic.review_size <= topic.size:
            self.linker.review(topic, self.registry)
        return topic

    def _judge(self, candidate: Topic) -> Verdict:
        """One that has its authors from replies has too few exemplars to judge. It is news once many have answered."""
        if len(candidate.recent) < min(self.registry.min_authors, candidate.size):
            return Verdict(self.registry.is_too_large_to_wait(candidate))
        return self.method.judge(candidate, self.registry)
