"""Reads back the topic that each post of a run was given on arrival."""

from tingchao.core.post import Copy, Post, Reject
from tingchao.ingest.duplicates import deduplicate
from tingchao.storage.read.posts import by_id
from tingchao.storage.store import COMMITTED, Row, Store, ticks

_NEW = f"""SELECT DISTINCT id, nullIf(first_topic, 0) AS topic FROM placement_rows
    WHERE created_at BETWEEN fromUnixTimestamp64Milli({{first:Int64}}) AND fromUnixTimestamp64Milli({{last:Int64}})
        AND {COMMITTED} LIMIT {{most:UInt64}}"""


def first_topics(store: Store, posts: list[Post], *, were_all_new: bool) -> list[int | Reject | None]:
    """For posts that have been tracked: each one's topic or None, or the reject that it became for a clash of ids."""
    if not (posts and were_all_new):
        return _of_first_copies(store, posts)
    times, ids = [ticks(post.created_at) for post in posts], {post.id for post in posts}
    topics = {
        row["id"]: row["topic"] for row in store.rows(_NEW, first=min(times), last=max(times), most=len(posts) + 1)
    }
    are_alone = topics.keys() == ids and len(ids) == len(posts)  # in their stretch of time, and under their own ids
    return [topics[post.id] for post in posts] if are_alone else _of_first_copies(store, posts)


def _of_first_copies(store: Store, posts: list[Post]) -> list[int | Reject | None]:
    """A post may be stored under another id than its own. The rule that found its first copy then finds it again."""
    stored: dict[str, Row] = {}

    def look_up(ids: list[str]) -> dict[str, Copy]:
        stored.update(by_id(store, ids))
        return {key: Copy(*(row[name] for name in Copy._fields)) for key, row in stored.items()}

    found = deduplicate(posts, look_up)
    copies = iter(found.recrawls)
    outcomes = (verdict or next(copies) for verdict in found.verdicts)
    return [each if isinstance(each, Reject) else stored.get(each.id, {}).get("first_topic") for each in outcomes]
