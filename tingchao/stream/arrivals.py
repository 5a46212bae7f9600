"""Reads back the topic that each post of a run was given on arrival."""

from tingchao.core.post import Copy, Post, Reject
from tingchao.ingest.duplicates import deduplicate
from tingchao.storage.read.posts import by_id
from tingchao.storage.store import Row, Store


def first_topics(store: Store, posts: list[Post]) -> list[int | Reject | None]:
    """For posts that have been tracked: each one's topic or None, or the reject that it became for a clash of ids.

    A post may be stored under another id than its own, and the rule that found its first copy then finds it again.
    """
    stored: dict[str, Row] = {}

    def look_up(ids: list[str]) -> dict[str, Copy]:
        stored.update(by_id(store, ids))
        return {key: Copy(*(row[name] for name in Copy._fields)) for key, row in stored.items()}

    found = deduplicate(posts, look_up)
    copies = iter(found.recrawls)
    outcomes = (verdict or next(copies) for verdict in found.verdicts)
    return [each if isinstance(each, Reject) else stored.get(each.id, {}).get("first_topic") for each in outcomes]
