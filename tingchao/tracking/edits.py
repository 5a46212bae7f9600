"""What people tell the Tracker. A topic that has left memory is changed in storage alone."""

from tingchao.changes import LineageEvent, TopicEdit
from tingchao.entries import Erase
from tingchao.tracking.book import TopicBook
from tingchao.tracking.method import Method
from tingchao.tracking.topic import Member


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
    ids, quoting = set(entry.ids), set(entry.topics)

    def is_due(member: Member) -> bool:
        return member.id in ids or member.time < entry.before

    method.erase(is_due, book, terms_too=bool(ids))
    for topic in (*book.topics.values(), *book.departed.values()):
        if ((topic.erase(is_due) and ids) or topic.id in quoting) and topic.is_listed:
            topic.description = None
            book.undescribed.setdefault(topic.id, [])
    for members in book.undescribed.values():
        members[:] = [member.erased() if is_due(member) else member for member in members]
