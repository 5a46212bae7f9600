"""The Tracker is a function of its log: the same entries in the same order give the same changes."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import msgspec
import numpy as np

from tingchao.core.batch import Batch
from tingchao.core.changes import NO_TOPIC, Assignment, Changes
from tingchao.core.entries import (
    Command,
    Describe,
    Edit,
    Erase,
    Gains,
    HealthSample,
    Loss,
    Merge,
    NameStory,
    Regroup,
    Relink,
    SetWatch,
    SubjectHits,
    Tick,
    Unmerge,
)
from tingchao.core.settings import MethodName
from tingchao.core.time import DAY, HOUR
from tingchao.core.watch import Watch
from tingchao.models.clustering import import_umap_for_refits
from tingchao.text.words import Segmenter
from tingchao.tracking import edits, merging
from tingchao.tracking.clock import EventClock
from tingchao.tracking.descriptions import Vocabulary, describe_topics
from tingchao.tracking.erasure import Erasure
from tingchao.tracking.glmtopic import GlmTopicMethod
from tingchao.tracking.lane import Lane
from tingchao.tracking.method import Proposal
from tingchao.tracking.new_posts import NewPosts, members_of, without_watch
from tingchao.tracking.parameters import CLOCK, LIFECYCLE, REFITS
from tingchao.tracking.placement.method import FusedMethod
from tingchao.tracking.registry import TopicRegistry
from tingchao.tracking.routing import Router
from tingchao.tracking.schedule import RefitSchedule
from tingchao.tracking.stories.descriptions import describe_stories
from tingchao.tracking.topic import Member, Topic

LogEntry = NewPosts | Proposal | Describe | Relink | Tick | Gains | HealthSample | Loss | Command


@dataclass
class TrackerState:
    """All that the Tracker knows. Packed, it is the checkpoint."""

    present: Lane
    history: Lane | None = None  # made when the first late post needs it
    router: Router = field(default_factory=Router)
    posts: int = 0

    @classmethod
    def new(cls, method: MethodName, dimensions: int, *, static_vectors: bool = True) -> "TrackerState":
        registry = TopicRegistry(LIFECYCLE.min_authors)
        if method == "fused":
            return cls(Lane(FusedMethod.new(dimensions), registry, RefitSchedule(*REFITS.fused)))
        schedule = RefitSchedule(*REFITS.glmtopic)
        return cls(Lane(GlmTopicMethod.new(dimensions, whiten=static_vectors), registry, schedule))

    @property
    def lanes(self) -> list[Lane]:
        return [self.present, self.history] if self.history else [self.present]

    @property
    def min_authors(self) -> int:
        return self.present.registry.min_authors

    @min_authors.setter
    def min_authors(self, authors: int) -> None:
        for lane in self.lanes:
            lane.registry.min_authors = authors


class Tracker:
    def __init__(self, state: TrackerState, segmenter: Segmenter) -> None:
        self.state, self._segmenter = state, segmenter
        self._vocabularies = defaultdict[int, Vocabulary](Vocabulary)  # by lane
        self._publish_to(state.present.registry.changes)

    def apply(self, entry: LogEntry) -> None:
        state, present, events = self.state, self.state.present, len(self.changes.lineage)
        story_events = len(self.changes.story_lineage)
        match entry:
            case NewPosts():
                self._place(entry)
            case Proposal():
                self._adopt(entry)
            case Describe(most):
                for lane in state.lanes:
                    describe_topics(lane.registry, self._segmenter, self._vocabularies[lane.number], most)
                    describe_stories(lane.registry, self._vocabularies[lane.number])
            case Relink():
                for lane in state.lanes:
                    lane.linker.relink(lane.registry)
            case Tick(seconds):
                self._let_pass(seconds)
            case Gains(engagement):
                present.alerter.engagement_rose(engagement, present.registry)
            case HealthSample():
                present.alerter.health_sampled(entry, present.registry)
            case Loss():
                present.alerter.messages_lost(entry, present.registry)
            case Edit(edit):
                edits.edit_topic(edit, self._lane_of(edit.topic).registry)
            case Merge():
                self._merge(entry)
            case Unmerge():
                lane = self._lane_of(entry.topic, entry.survivor)
                merging.unmerge(entry, lane.method, lane.registry, lane.snapshots)
            case Regroup():
                edits.regroup(entry, [lane.registry for lane in state.lanes])
            case NameStory(story_id, name):
                self.changes.story_names[story_id] = name
                for lane in state.lanes:
                    lane.registry.stories.name(story_id, is_named=bool(name))
            case SetWatch():
                for lane in state.lanes:
                    lane.alerter.watching.set(entry, lane.registry)
                if state.router.waiting:
                    state.router.waiting = without_watch(state.router.waiting, entry.renames or entry.name)
            case SubjectHits(watch, relevances):
                for topic, relevance in relevances.items():
                    lane = self._lane_of(topic)
                    if topic in lane.registry.topics:
                        lane.alerter.watching.subject_hit(watch, lane.registry.topics[topic], relevance, lane.registry)
            case Erase():
                self._erase(entry)
        if state.history:
            for lane in state.lanes:
                lane.registry.stories.follow(self.changes.story_lineage[story_events:])
            for event in self.changes.lineage[events:]:
                if event.event == "born" and (born := state.present.registry.topics.get(event.topic)):
                    state.history.hand_over(born, state.present)

    def take_changes(self) -> Changes:
        """What there is to publish since the last call."""
        changes = self.changes
        self._publish_to(Changes())
        return changes

    @property
    def now(self) -> float:
        return self.state.present.registry.now

    @property
    def posts(self) -> int:
        return self.state.posts

    @property
    def present_posts(self) -> int:
        """Without those that came late, or that wait. Only these show that the stream is alive."""
        return self.state.present.posts

    @property
    def waiting_posts(self) -> int:
        return len(self.state.router.waits)

    @property
    def unplaced_posts(self) -> int:
        """Since the last refit."""
        return sum(lane.schedule.unplaced for lane in self.state.lanes)

    @property
    def undescribed_topics(self) -> int:
        return sum(len(lane.registry.undescribed) for lane in self.state.lanes)

    @property
    def has_unlinked_topics(self) -> bool:
        return any(lane.linker.unlinked(lane.registry) for lane in self.state.lanes)

    @property
    def watches(self) -> dict[str, Watch]:
        return self.state.present.alerter.watching.watches

    def batch_size(self, times: Sequence[float], every: int) -> int:
        """How many of the next posts to place so as to miss no chance of `lane_to_refit(every)`."""
        state = self.state
        undue = 0 if state.history or state.router.waits else state.present.schedule.undue_posts(self.now, times)
        return max(undue, state.router.batch_size(times, self.present_posts, every))

    def lane_to_refit(self, every: int = 1) -> Lane | None:
        """The present is refitted only at multiples of `every` of its own posts, which no other posts can shift."""
        lanes = self.state.lanes[bool(self.present_posts % every) :]
        return next((lane for lane in lanes if lane.is_refit_due), None)

    @property
    def stranded_lane(self) -> Lane | None:
        """One that needs a last refit, now that no more posts are coming."""
        return next((lane for lane in self.state.lanes if lane.awaits_refit), None)

    def plan_refit(self, lane: Lane) -> Callable[[], Proposal]:
        """Changes nothing. The job's result is an entry for `apply`."""
        return partial(_refit, lane.method.plan_refit(lane.schedule, lane.registry.now), lane.number)

    def _publish_to(self, changes: Changes) -> None:
        self.changes = changes
        for lane in self.state.lanes:
            lane.registry.changes = changes

    def _lane_of(self, *topics: int) -> Lane:
        """That of the first which is in memory."""
        lanes = (lane for topic in topics for lane in self.state.lanes if topic in lane.registry.topics)
        return next(lanes, self.state.present)

    def _place(self, entry: NewPosts) -> None:
        # Each post uses up an id, whether it opens a candidate or not. If another CPU replays the log and rounds one
        # decision the other way, no later id shifts and none is issued twice.
        state, first_id, count = self.state, self.state.present.registry.next_id, len(entry.batch)
        batch = entry.batch.with_columns(reserved_id=first_id + np.arange(count))
        for lane in state.lanes:
            lane.registry.received_at = entry.received_at
        routes = state.router.route(batch, entry.received_at)
        if routes.present:
            state.present.place(routes.present)
        if routes.early:
            self._hold(routes.early)
        if routes.late:
            self._place_late(routes.late, entry.received_at)
        state.posts, state.present.registry.next_id = state.posts + count, first_id + count

    def _hold(self, batch: Batch) -> None:
        present, router, new = self.state.present, self.state.router, set(batch["id"])
        if not router.clock.posts:  # the stream has no time of its own yet
            present.registry.now = present.registry.received_at
        waiting = members_of(router.waiting, 0) if router.waiting and self.watches else []
        held = [member for member in waiting if member.id not in new and present.alerter.watching.matched_by(member)]
        self._count_aside(batch, present.match(batch), held)

    def _count_aside(self, batch: Batch, topics: list[Topic | None], held: list[Member] | None) -> None:
        """Counts posts from another time under those topics of the present, which they do not change."""
        present = self.state.present
        for member, serial, topic in zip(members_of(batch, 0), batch["reserved_id"], topics, strict=True):
            topic_id = topic.id if topic else NO_TOPIC
            self.changes.assignments[member.id] = Assignment(member.id, member.time, topic_id, topic_id)
            present.alerter.watching.post_passed(member, serial, topic, present.registry, held)
            if held is not None and present.alerter.watching.matched_by(member):
                held.append(member)

    def _place_late(self, batch: Batch, received: float) -> None:
        state, present = self.state, self.state.present
        topics = present.match(batch)
        matched = batch.take([row for row, topic in enumerate(topics) if topic])
        self._count_aside(matched, list(filter(None, topics)), None)
        if not (batch := batch.take([row for row, topic in enumerate(topics) if not topic])):
            return
        history = state.history = state.history or present.new_history()
        now = history.registry.now
        # History comes in any order, so its clock needs no witnesses.
        nows = [now := now if now - CLOCK.longest_delay <= time <= now else time for time in batch["time"]]
        history.place(batch.with_columns(now=nows, has_waited=[False] * len(batch)))
        if self._began_with_wrong_dates(history, received):
            present.registry.is_history, history.registry.is_history = True, False
            history.alerter.health = replace(present.alerter.health, last_post_at=now)
            state.present, state.history = history, present
            state.router.clock = EventClock(now, now, posts=history.posts)

    def _began_with_wrong_dates(self, history: Lane, received: float) -> bool:
        """The first post sets the clock, since nothing can contradict it yet. Then "history" is the real stream."""
        present = self.state.present
        if received and present.registry.now - DAY > received >= history.registry.now - HOUR:
            return True
        if self.state.router.clock.keeps_pace(received):
            return False
        is_outvoted = present.posts <= CLOCK.false_start_posts and history.posts > 2 * present.posts
        return is_outvoted and not any(topic.is_listed for topic in present.registry.topics.values())

    def _let_pass(self, seconds: float) -> None:
        present, router = self.state.present, self.state.router
        if router.clock.posts:
            next_id = present.registry.next_id
            if released := router.let_pass(seconds):
                present.place(released)
            present.registry.next_id = next_id
            present.let_pass(router.clock.now)

    def _adopt(self, proposal: Proposal) -> None:
        lane = next(lane for lane in self.state.lanes if lane.number == proposal.lane)
        first_id = lane.registry.next_id = self.state.present.registry.next_id
        lane.adopt(proposal)
        # One id for each cluster, used or not, as for each post.
        self.state.present.registry.next_id = first_id + int(proposal.clusters.max(initial=-1)) + 1

    def _merge(self, entry: Merge) -> None:
        """A topic of history that a live one joins comes into the present. The other way, only storage merges them."""
        present, source, target = self.state.present, self._lane_of(entry.topic), self._lane_of(entry.into)
        if topic := source.registry.topics.get(entry.topic):
            topic.is_pinned = True
            if source is present and target is not present:
                present.registry.take_in(target.registry.release(entry.into))
        lane = self._lane_of(entry.into, entry.topic)
        merging.merge(entry, lane.method, lane.registry, lane.snapshots)

    def _erase(self, entry: Erase) -> None:
        self.state.router.drop(set(entry.ids), entry.before)
        for lane in self.state.lanes:
            edits.erase(entry, lane.method, lane.linker, lane.registry)
            merging.drop_snapshots(Erasure(entry), lane.snapshots)


def _refit(job: Callable[[], Proposal], lane: int) -> Proposal:
    import_umap_for_refits()
    return msgspec.structs.replace(job(), lane=lane)
