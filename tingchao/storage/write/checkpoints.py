"""Stores the Tracker's state in pieces, since the client and the engine each copy a value several times over.

A checkpoint has the number of its commit. Its first piece is its row in `checkpoints`, which is written last. The
others open its segment of the log, under that same number; the log's own entries there have later ones.
"""

import io

from tingchao.storage.store import Store

PIECE_BYTES = 8 << 20

_PIECES = "FROM tracker_log WHERE segment = {n:UInt64} AND commit = {n:UInt64}"


def last_checkpoint(store: Store) -> int:
    return int(store.rows("SELECT max(commit) AS last FROM checkpoints")[0]["last"])


def read_checkpoint(store: Store, number: int) -> bytes:
    """Empty if there is none."""
    state = io.BytesIO()
    for row in store.rows("SELECT state AS blob FROM checkpoints WHERE commit = {n:UInt64} LIMIT 1", n=number):
        state.write(row["blob"])
    query = f"SELECT entry AS blob {_PIECES} AND position = {{position:UInt32}} LIMIT 1"
    for piece in store.rows(f"SELECT DISTINCT position {_PIECES} ORDER BY position", n=number):
        state.writelines(row["blob"] for row in store.rows(query, n=number, **piece))
    return state.getvalue()


def store_checkpoint(store: Store, number: int, state: bytes) -> None:
    """May run beside later commits. Drops the log and the checkpoints that it replaces."""
    for position, start in enumerate(range(PIECE_BYTES, len(state), PIECE_BYTES)):
        store.insert("tracker_log", [(number, position, state[start : start + PIECE_BYTES], number)])
    store.insert("checkpoints", [(state[:PIECE_BYTES], number)])
    for table, column in (("tracker_log", "segment"), ("checkpoints", "commit")):
        query = f"SELECT DISTINCT {column} AS part FROM {table} WHERE {column} < {{number:UInt64}}"
        for row in store.rows(query, number=number):
            store.execute(f"ALTER TABLE {table} DROP PARTITION {{part:UInt64}}", part=row["part"])
