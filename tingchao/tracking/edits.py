"""What people tell the Tracker. A topic that has left memory is changed in storage alone."""

from dataclasses import replace

from tingchao.core.changes import Cause, LineageEvent, TopicEdit
from tingchao.core.entries import Erase, Regroup
from tingchao.tracking.erasure import Erasure
from tingchao.tracking.method import Method
from tingchao.tracking.registry import TopicRegistry
from tingchao.tracking.stories.linker import StoryLinker
from tingchao.tracking.stories.story import Story


def edit_topic(edit: TopicEdit, registry: TopicRegistry) -> None:
    registry.changes.edits.append(edit)
    if topic := registry.topics.get(edit.topic):
        topic.is_pinned = True
        topic.is_muted = topic.is_muted if edit.muted is None else edit.muted


def merge_topics(absorbed_id: int, survivor_id: int, registry: TopicRegistry) -> None:
    absorbed, survivor = registry.topics.get(absorbed_id), registry.topics.get(survivor_id)
    for topic in filter(None, (absorbed, survivor)):
        topic.is_pinned = True
    if absorbed and survivor:
        is_live = not absorbed.has_ended
        registry.merge(absorbed, survivor)
        if is_live and survivor.has_ended:
            registry.revive(survivor)
    else:
        registry.changes.merges[absorbed_id] = survivor_id
        registry.changes.lineage.append(LineageEvent(registry.now, "merged", absorbed_id, survivor_id))


def regroup(entry: Regroup, registry: TopicRegistry, present: TopicRegistry) -> None:
    """`registry` is that of the topic's lane. The present's has the ids, and the time that the edit is dated by."""
    stories, story_id = registry.stories, entry.story
    if not story_id:
        story_id, present.next_id = present.next_id, present.next_id + 1
    if left := stories.stories.get(entry.leaves):
        stories.strike(entry.topic, left)
    if topic := registry.topics.get(entry.topic):
        topic.is_grouped, topic.kept_from = entry.stays, entry.kept_from
        stories.hold(topic, story_id)
        if left and not left.topics:
            stories.of(topic).absorb(left)
    elif story := stories.stories.get(story_id):
        story.topics.append(entry.topic)
    cause: Cause = "undo" if entry.is_undo else "analyst"
    present.stories.publish("joined" if entry.story else "born", story_id, entry.topic, entry.leaves, cause)
    if entry.leaves_it_empty:
        present.stories.publish("merged", entry.leaves, other=story_id, cause=cause)


def erase(entry: Erase, method: Method, linker: StoryLinker, registry: TopicRegistry) -> None:
    if entry.is_empty:
        return
    erasure = Erasure(entry)
    method.erase(erasure, registry)
    fed = list(filter(erasure.may_have_fed, registry.topics.values()))
    for topic in (*registry.topics.values(), *registry.departed.values()):
        if erasure.takes_summary_of(topic) and topic.description:
            topic.description, topic.quoted = replace(topic.description, summary=""), None
            registry.changes.topics[topic.id] = topic.description
        if erasure.apply_to(topic) and topic.is_listed:
            topic.description = topic.quoted = None
            registry.undescribed.setdefault(topic.id, [])
    quoting = set(entry.topics)
    for story in registry.stories.stories.values():
        _erase_description(story, quoting, registry)
    linker.erase(fed, registry)
    for members in registry.undescribed.values():
        members[:] = map(erasure.applied_to, members)


def _erase_description(story: Story, quoting: set[int], registry: TopicRegistry) -> None:
    """A story's words are those of its topics, some of which may have left memory."""
    if not story.description:
        return
    described = [topic.description for topic in registry.stories.topics_of(story)]
    if not all(described) or not quoting.isdisjoint(story.topics):
        story.description = None
    elif story.description.summary not in {"", *(topic.summary for topic in filter(None, described))}:
        registry.changes.stories[story.id] = story.description = replace(story.description, summary="")
    else:
        return
    registry.stories.undescribed[story.id] = None
