"""What people tell the Tracker. A topic that has left memory is changed in storage alone."""

from tingchao.changes import LineageEvent, TopicEdit
from tingchao.entries import Erase
from tingchao.tracking.book import TopicBook
from tingchao.tracking.erasure import Erasure
from tingchao.tracking.method import Method


def edit_topic(edit: TopicEdit, book: TopicBook) -> None:
    book.changes.edits.append(edit)
    if topic := book.topics.get(edit.topic):
        topic.is_pinned = True
        topic.is_muted = topic.is_muted if edit.muted is None else edit.muted


def merge_topics(absorbed_id: int, survivor_id: int, method: Method, book: TopicBook) -> None:
    absorbed, survivor = book.topics.get(absorbed_id), book.topics.get(survivor_id)
    for topic in filter(None, (absorbed, survivor)):
        topic.is_pinned = True
    if absorbed and survivor:
        is_live = not absorbed.has_ended
        method.merge(absorbed, survivor, book)
        if is_live and survivor.has_ended:
            book.revive(survivor)
    else:
        book.changes.merges[absorbed_id] = survivor_id
        book.changes.lineage.append(LineageEvent(book.now, "merged", absorbed_id, survivor_id))


def erase(entry: Erase, method: Method, book: TopicBook) -> None:
    if entry.is_empty:
        return
    erasure = Erasure(entry)
    method.erase(erasure, book)
    for topic in (*book.topics.values(), *book.departed.values()):
        if erasure.apply_to(topic) and topic.is_listed:
            topic.description = None
            book.undescribed.setdefault(topic.id, [])
    for members in book.undescribed.values():
        members[:] = map(erasure.applied_to, members)
