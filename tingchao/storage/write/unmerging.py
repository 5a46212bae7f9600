"""Reads back what a merge changed, so that a commit can undo it."""

from tingchao.core.changes import NO_TOPIC, Assignment
from tingchao.storage.store import Store

_MERGED_IN = "(SELECT merged_in FROM analyst_merges WHERE topic = {topic:UInt64})"
_RETURNING = f"""SELECT id, toUnixTimestamp64Milli(created_at) / 1000 AS time FROM placements
    WHERE is_listed AND topic = {{survivor:UInt64}} AND id IN (
        SELECT id FROM placement_rows WHERE topic = {{topic:UInt64}} AND sign < 0 AND commit IN {_MERGED_IN})"""


def former_parts(store: Store, topic: int) -> list[int]:
    """The topic, and those that had merged into it."""
    return [
        row["topic"] for row in store.rows(f"SELECT topic FROM merge_rows WHERE commit IN {_MERGED_IN}", topic=topic)
    ]


def returning_posts(store: Store, topic: int, survivor: int) -> dict[str, Assignment]:
    """Those that the topic had, and that the survivor still has."""
    rows = store.stream(_RETURNING, topic=topic, survivor=survivor)
    return {row["id"]: Assignment(row["id"], row["time"], topic, NO_TOPIC) for row in rows}
