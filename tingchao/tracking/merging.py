"""An analyst's merge of two topics, and its undoing."""

from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np

from tingchao.core.changes import LineageEvent
from tingchao.core.entries import Merge, StoredTopic, Unmerge
from tingchao.tracking.erasure import Erasure
from tingchao.tracking.method import Method
from tingchao.tracking.parameters import LIFECYCLE
from tingchao.tracking.registry import TopicRegistry
from tingchao.tracking.topic import Member, Topic


@dataclass
class Snapshot:
    """A topic as it was before a merge, with what the method kept for it."""

    topic: Topic
    arrays: dict[str, np.ndarray]


Snapshots = dict[int, tuple[Snapshot, Snapshot]]  # of the absorbed topic and of the survivor, by the former's id


def merge(entry: Merge, method: Method, registry: TopicRegistry, snapshots: Snapshots) -> None:
    """Where the lane lacks the absorbed topic, only storage merges them."""
    absorbed, survivor = registry.topics.get(entry.topic), registry.topics.get(entry.into)
    registry.changes.analyst_merges[entry.topic] = entry.into
    if absorbed and not survivor and entry.survivor:
        registry.take_in(survivor := _recalled(entry.survivor))
    if not (absorbed and survivor):
        registry.changes.merges[entry.topic] = entry.into
        registry.changes.lineage.append(LineageEvent(registry.now, "merged", entry.topic, entry.into))
        if survivor:
            survivor.is_pinned = True
        if not absorbed and entry.survivor and (story := registry.stories.stories.get(entry.survivor.story)):
            registry.stories.strike(entry.topic, story)
        return
    absorbed.is_pinned = survivor.is_pinned = True
    before = [Snapshot(deepcopy(topic), method.snapshot(topic)) for topic in (absorbed, survivor)]
    snapshots[absorbed.id] = before[0], before[1]
    for oldest in list(snapshots)[: -LIFECYCLE.undoable_merges]:
        del snapshots[oldest]
    new_posts = list(registry.undescribed.get(survivor.id, []))
    registry.merge(absorbed, survivor)
    registry.undescribed[survivor.id] = new_posts  # each hour's keywords stay as they are stored
    # Together they are no news, and have ended only if both had.
    survivor.keeps_label, survivor.active_since = True, min(survivor.active_since, absorbed.active_since)
    if survivor.ended_at is not None and absorbed.ended_at is None:
        registry.changes.lineage.append(LineageEvent(registry.now, "revived", survivor.id))
    survivor.ended_at = survivor.ended_at and absorbed.ended_at and max(survivor.ended_at, absorbed.ended_at)


def unmerge(entry: Unmerge, method: Method, registry: TopicRegistry, snapshots: Snapshots) -> None:
    """The posts that came after the merge stay with the survivor. A topic without a snapshot comes back as ended."""
    changes, survivor = registry.changes, registry.topics.get(entry.survivor)
    changes.unmerges[entry.topic] = entry.survivor
    changes.lineage.append(LineageEvent(registry.now, "split", entry.topic, entry.survivor))
    if entry.has_other_story:
        registry.stories.publish("joined", entry.story, entry.topic)
    if (before := snapshots.pop(entry.topic, None)) and survivor:
        _part(*before, survivor, method, registry)
        if not before[0].topic.has_ended:
            return
    elif entry.topic in registry.topics:  # of another lane than the survivor, so it never left
        return
    elif entry.description:
        changes.topics[entry.topic] = replace(entry.description, state="ended")
        if (story := registry.stories.stories.get(entry.story)) and entry.topic not in story.topics:
            story.topics.append(entry.topic)
    changes.lineage.append(LineageEvent(registry.now, "faded", entry.topic))


def drop_snapshots(erasure: Erasure, snapshots: Snapshots) -> None:
    for topic_id, pair in list(snapshots.items()):
        if any(erasure.may_have_fed(one.topic) or erasure.takes_summary_of(one.topic) for one in pair):
            del snapshots[topic_id]


def _recalled(stored: StoredTopic) -> Topic:
    """A topic that has left memory, without its posts."""
    first, born_at = Member(0, stored.first_post, stored.first_at, 0, ""), stored.description.born_at
    topic = Topic(stored.description.id, first, stored.last_at, 0, stored.posts, story=stored.story, born_at=born_at)
    topic.active_since, topic.ended_at = born_at, stored.last_at + LIFECYCLE.fade_after
    topic.description, topic.is_muted = stored.description, stored.is_muted
    return topic


def _part(absorbed: Snapshot, earlier: Snapshot, survivor: Topic, method: Method, registry: TopicRegistry) -> None:
    topic, was, arrays = absorbed.topic, earlier.topic, method.snapshot(survivor)
    taken = {m.number for other in registry.topics.values() if other is not survivor for m in other.recent}
    for own in (topic, was):  # some may have moved on since
        own.recent = [member for member in own.recent if member.number not in taken]
    is_unchanged = survivor.size == topic.size + was.size
    survivor.give_back(topic, was, is_unchanged=is_unchanged)
    method.dropped(survivor)
    method.restore(survivor, [arrays, earlier.arrays])
    method.restore(topic, [absorbed.arrays])
    registry.topics[topic.id] = topic
    registry.stories.hold(topic, survivor.story)
    if not is_unchanged:
        registry.undescribed.setdefault(survivor.id, [])
    elif survivor.description:
        registry.changes.topics[survivor.id] = survivor.description
        if survivor.has_ended and not topic.has_ended:
            registry.changes.lineage.append(LineageEvent(registry.now, "faded", survivor.id))
    if not survivor.held:  # it was recalled only for the merge
        registry.undescribed.pop(survivor.id, None)
        del registry.topics[survivor.id]
    registry.fade()
