"""The registry of topics: who holds which post, and each id's life from candidate to archive."""

import math
import sys
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Protocol

import msgspec

from tingchao.core.changes import NO_TOPIC, Assignment, Changes, LineageEvent
from tingchao.tracking.parameters import LIFECYCLE, REFITS
from tingchao.tracking.stories.registry import StoryRegistry
from tingchao.tracking.stories.story import Story
from tingchao.tracking.topic import Member, Topic


class MemberIndex(Protocol):
    """Keeps something for each post that a group holds, such as its exemplar. The registry keeps it in step."""

    def moved(self, members: list[Member], source: Topic | None, target: Topic) -> None:
        """A source that has no post left is gone from the registry."""

    def merged(self, absorbed: Topic, survivor: Topic) -> None: ...

    def answered(self, topic: Topic) -> None:
        """It has gained a reply, and so perhaps an author, but no exemplar."""

    def ended(self, topic: Topic) -> None:
        """The topic keeps only its last few posts, which are enough to know it again."""

    def dropped(self, *topics: Topic) -> None:
        """These groups have left memory."""


@dataclass
class TopicRegistry:
    """The one place where a placed post changes its group. Its lane gives it an `index`."""

    min_authors: int
    now: float = 0.0
    next_id: int = 1
    topics: dict[int, Topic] = field(default_factory=dict)
    undescribed: dict[int, list[Member]] = field(default_factory=dict)  # changed topics, with their new posts
    departed: dict[int, Topic] = field(default_factory=dict)  # out of the archive, and waiting for a last description
    received_at: float = 0.0  # on the wall clock, when the latest posts came; 0 if that is not known
    is_history: bool = False  # then all its topics are over, whatever its own clock says
    stories: StoryRegistry = field(default_factory=StoryRegistry)

    def __post_init__(self) -> None:
        self.changes = Changes()
        self.index: MemberIndex
        self.stories.owner = self

    def open(self, first: Member, parent: int = NO_TOPIC) -> Topic:
        """An empty candidate, under an id that was never used."""
        topic = Topic(self.next_id, first, min(self.now, first.time), first.number, parent=parent)
        self.topics[topic.id] = topic
        self.next_id += 1
        return topic

    def arrive(self, member: Member, topic: Topic | None) -> None:
        topic_id = topic.id if topic else NO_TOPIC
        self.changes.assignments[member.id] = Assignment(member.id, member.time, topic_id, topic_id)
        if topic:
            topic.add(member)
            if topic.born_at is not None:
                self._note_change(topic, [member])

    def attach(self, reply: Member, topic_id: int) -> Topic | None:
        """Counts a reply in the group that its anchor is in, if that is still in memory."""
        topic_id = self.changes.survivor_of(topic_id)
        self.changes.assignments[reply.id] = Assignment(reply.id, reply.time, topic_id, topic_id)
        if topic := self.topics.get(topic_id):
            topic.add(reply, is_reply=True)
            self._note_change(topic, [reply])
            self.index.answered(topic)
        return topic

    def move(self, members: list[Member], source: Topic | None, target: Topic) -> None:
        """Moves those that the source can spare."""
        moved = []
        for member in members:
            if source is None or source.can_spare(member):
                self._move(member, source, target)
                moved.append(member)
        if moved:
            self.index.moved(moved, source, target)

    def split(self, members: list[Member], parent: Topic) -> Topic:
        """These posts leave as a candidate."""
        child = self.open(members[0], parent=parent.id if parent.is_listed else parent.parent)
        self.move(members, parent, child)
        return child

    def _move(self, member: Member, source: Topic | None, target: Topic) -> None:
        target.touch(min(self.now, member.time), member.number)
        target.add(member)
        self._reassign(member, target)
        self._note_change(target, [member])
        if source:
            source.remove(member)
            if source.id in self.undescribed:
                self.undescribed[source.id] = [m for m in self.undescribed[source.id] if m.number != member.number]
            self._note_change(source, [])
            if not source.size:
                del self.topics[source.id]

    def merge(self, absorbed: Topic, survivor: Topic) -> None:
        if not absorbed.is_listed and absorbed.size == len(absorbed.recent):
            # Moving a small candidate's posts keeps the table of merged ids as small as the list of topics.
            for member in absorbed.recent:
                self._reassign(member, survivor)
        else:
            self.changes.merges[absorbed.id] = survivor.id
        survivor.absorb(absorbed)
        self._note_change(survivor, absorbed.held)
        if absorbed.is_listed:
            self.changes.lineage.append(LineageEvent(self.now, "merged", absorbed.id, survivor.id))
            self.stories.topic_merged(absorbed, survivor.story)
        del self.topics[absorbed.id]
        self.undescribed.pop(absorbed.id, None)
        self.index.merged(absorbed, survivor)

    def hand_over(self, absorbed: Topic, survivor: Topic, at: float) -> None:
        """A merge into a topic of another lane, which takes effect in storage alone."""
        self.changes.merges[absorbed.id] = survivor.id
        self.changes.lineage.append(LineageEvent(at, "merged", absorbed.id, survivor.id))
        self.stories.topic_merged(absorbed, survivor.story)
        self.release(absorbed.id)

    def release(self, topic_id: int) -> Topic:
        """It leaves this lane for another."""
        self.undescribed.pop(topic_id, None)
        self.index.dropped(topic := self.topics.pop(topic_id))
        self.stories.release(topic)
        return topic

    def take_in(self, topic: Topic) -> None:
        """From another lane, to be merged into. Its posts are numbered in that lane, so it holds none."""
        topic.recent, topic.earlier, topic.touched_number = [], [], 0
        topic.first = msgspec.structs.replace(topic.first, number=0)
        self.topics[topic.id] = topic
        self.stories.hold(topic, topic.story)

    def is_ready(self, topic: Topic) -> bool:
        return topic.born_at is None and topic.size >= self.min_authors and topic.authors >= self.min_authors

    def routine_posts(self, topic: Topic) -> int:
        """How many posts can join it before one might list or revive it."""
        if topic.is_listed:
            return 0 if topic.has_ended else sys.maxsize
        return self.min_authors - 1 - topic.size

    def is_too_large_to_wait(self, topic: Topic) -> bool:
        """Then even a candidate is listed that is loose, or much like a listed topic. Most such stop short of it."""
        return topic.authors >= min(3 * self.min_authors - 2, self.min_authors + 6)

    def promote(self, topic: Topic, story: Story | None) -> None:
        """Lists a candidate, in that story or in a new one."""
        topic.born_at = self.now
        topic.active_since = min(self.now, topic.touched_at)  # a refit can find a story after it is over
        if story:
            self.stories.join(topic, story)
        else:
            self.stories.found(topic)
        self.changes.lineage.append(LineageEvent(self.now, "born", topic.id))
        if topic.parent:
            self.changes.lineage.append(LineageEvent(self.now, "split", topic.id, topic.parent))
        self._note_change(topic, topic.held)

    def story_of(self, topic: Topic) -> list[Topic]:
        return self.stories.topics_of(self.stories.of(topic)) if topic.is_listed else [topic]

    def revive_if_returned(self, topic: Topic) -> None:
        """A stray post on an old subject is counted, but it takes several authors to bring the story back."""
        needed = min(LIFECYCLE.reviving_authors, self.min_authors)
        if topic.ended_at is not None and topic.authors_since(topic.ended_at) >= needed:
            self.revive(topic)

    def revive(self, topic: Topic) -> None:
        topic.ended_at, topic.active_since = None, self.now
        self.changes.lineage.append(LineageEvent(self.now, "revived", topic.id))

    def fade(self) -> None:
        """Ends the topics that fell silent, and the stalest ones beyond the cap."""
        live = _stalest_first([t for t in self.topics.values() if t.born_at is not None and t.ended_at is None])
        excess = len(live) - LIFECYCLE.max_live_topics
        faded = [
            t for rank, t in enumerate(live) if rank < excess or abs(self.now - t.touched_at) >= LIFECYCLE.fade_after
        ]
        for topic in faded:
            is_silent = abs(self.now - topic.touched_at) >= LIFECYCLE.fade_after
            at = max(topic.touched_at + LIFECYCLE.fade_after if is_silent else self.now, topic.born_at or 0.0)
            topic.end(at)
            self.changes.lineage.append(LineageEvent(at, "faded", topic.id))
            self.index.ended(topic)

    def expire(self, posts_seen: int) -> None:
        """Drops from memory the candidates that nobody joined, and the archive beyond its cap."""
        candidates = _stalest_first([t for t in self.topics.values() if t.born_at is None])
        excess, now, window = max(len(candidates) - LIFECYCLE.max_candidates, 0), self.now, REFITS.window
        expired = candidates[:excess] + [
            topic
            for topic in candidates[excess:]
            if not -window <= now - topic.touched_at <= window
            and posts_seen - topic.touched_number > LIFECYCLE.candidate_posts
        ]
        archived = sorted([topic for topic in self.topics.values() if topic.ended_at], key=_claim_to_archive)
        oldest = archived[: -LIFECYCLE.max_archived_topics]
        self.departed |= {topic.id: topic for topic in oldest}
        for topic in expired + oldest:
            del self.topics[topic.id]
        self.index.dropped(*expired, *oldest)
        if oldest:
            self.stories.expire()

    def _reassign(self, member: Member, target: Topic) -> None:
        revision = Assignment(member.id, member.time, target.id, NO_TOPIC)
        self.changes.assignments.setdefault(member.id, revision).topic = target.id

    def _note_change(self, topic: Topic, new_members: list[Member]) -> None:
        if topic.is_listed:
            self.undescribed.setdefault(topic.id, []).extend(new_members)


def _claim_to_archive(topic: Topic) -> float:
    for_size = LIFECYCLE.archived_per_doubling * math.log2(max(topic.size, 1))
    return topic.touched_at + for_size + LIFECYCLE.archived_if_pinned * topic.is_pinned


def _stalest_first(topics: list[Topic]) -> list[Topic]:
    return sorted(topics, key=attrgetter("touched_number"))
