"""What people tell the Tracker. A topic that has left memory is changed in storage alone."""

from dataclasses import replace

from tingchao.core.changes import Cause, StoryDescription, TopicEdit
from tingchao.core.entries import Erase, Regroup
from tingchao.tracking.erasure import Erasure
from tingchao.tracking.method import Method
from tingchao.tracking.registry import TopicRegistry
from tingchao.tracking.stories.linker import StoryLinker
from tingchao.tracking.stories.registry import StoryRegistry
from tingchao.tracking.stories.story import Story


def edit_topic(edit: TopicEdit, registry: TopicRegistry) -> None:
    registry.changes.edits.append(edit)
    if topic := registry.topics.get(edit.topic):
        topic.is_pinned = True
        topic.is_muted = topic.is_muted if edit.muted is None else edit.muted
        if edit.name == "" and topic.keeps_label:
            topic.keeps_label = False
            registry.undescribed.setdefault(topic.id, [])


def regroup(entry: Regroup, registries: list[TopicRegistry]) -> None:
    """The first registry is the present's, which has the ids, and the time that the edit is dated by."""
    present, story_id = registries[0], entry.story
    if not story_id:
        story_id, present.next_id = present.next_id, present.next_id + 1
    for registry in registries:
        _move_in_memory(entry, story_id, registry.stories)
    cause: Cause = "undo" if entry.is_undo else "analyst"
    present.stories.publish("joined" if entry.story else "born", story_id, entry.topic, entry.leaves, cause)
    if entry.leaves_it_empty:
        present.stories.publish("merged", entry.leaves, other=story_id, cause=cause)
    lefts = ((registry.stories, registry.stories.stories.get(entry.leaves)) for registry in registries)
    if not any(left and stories.topics_of(left) for stories, left in lefts):
        # Nothing will describe it again, and its stored description may be that of the topic that left.
        present.changes.stories[entry.leaves] = StoryDescription(entry.leaves, "", [])


def _move_in_memory(entry: Regroup, story_id: int, stories: StoryRegistry) -> None:
    topic = stories.owner.topics.get(entry.topic)
    if topic:
        topic.is_grouped, topic.kept_from = entry.stays, entry.kept_from
    # Memory and storage can differ on a story that has topics in both lanes.
    leaves = topic.story if topic else entry.leaves
    if leaves == story_id:
        return
    if left := stories.stories.get(leaves):
        stories.strike(entry.topic, left)
    if topic:
        peers = [other for other in entry.joins if other not in stories.owner.topics]
        stories.stories.setdefault(story_id, Story(story_id, peers, is_named=entry.is_named))
        stories.hold(topic, story_id)
    elif story_id in stories.stories:
        stories.stories[story_id].topics.append(entry.topic)
        stories.undescribed[story_id] = None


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
