"""What people tell the Tracker. A topic that has left memory is changed in storage alone."""

from tingchao.core.changes import LineageEvent, TopicEdit
from tingchao.core.entries import Erase
from tingchao.tracking.erasure import Erasure
from tingchao.tracking.method import Method
from tingchao.tracking.registry import TopicRegistry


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


def erase(entry: Erase, method: Method, registry: TopicRegistry) -> None:
    if entry.is_empty:
        return
    erasure = Erasure(entry)
    method.erase(erasure, registry)
    for topic in (*registry.topics.values(), *registry.departed.values()):
        if erasure.apply_to(topic) and topic.is_listed:
            topic.description = None
            registry.undescribed.setdefault(topic.id, [])
    for members in registry.undescribed.values():
        members[:] = map(erasure.applied_to, members)
