"""Posts gain their tone and their authors' reach. The next writer judges the old posts, since that takes a model."""

from tingchao.storage.migrations.migration import Arrays, Document, Migration
from tingchao.storage.mutations import await_mutations, mutate
from tingchao.storage.schema import create_table
from tingchao.storage.store import DirectStore

_TABLES = (
    """CREATE TABLE IF NOT EXISTS reply_rows (anchor String, id String, created_at DateTime64(3, 'UTC'), commit UInt64)
    ENGINE = MergeTree ORDER BY anchor SETTINGS index_granularity = 512""",
    "CREATE TABLE IF NOT EXISTS backfills (name String, is_done Bool) ENGINE = MergeTree ORDER BY name",
)


def _add_columns(store: DirectStore) -> None:
    for statement in _TABLES:
        create_table(store, statement, is_embedded=store.is_embedded)
    store.execute("INSERT INTO backfills SELECT 'tone', false FROM post_rows LIMIT 1")
    store.execute(
        """ALTER TABLE post_rows ADD COLUMN IF NOT EXISTS followers Int64 DEFAULT -1 AFTER original_author,
        ADD COLUMN IF NOT EXISTS verified Int8 DEFAULT -1 AFTER followers"""
    )
    # The projection is a copy of every column, and an old one would lack the new ones.
    await_mutations(store)
    mutate(store, "placement_rows", "DROP PROJECTION IF EXISTS by_topic")
    store.execute(
        """ALTER TABLE placement_rows ADD COLUMN IF NOT EXISTS emotion LowCardinality(String) AFTER likes,
        ADD COLUMN IF NOT EXISTS tone LowCardinality(String) AFTER emotion,
        ADD COLUMN IF NOT EXISTS mark LowCardinality(String) AFTER tone"""
    )
    store.execute("ALTER TABLE placement_rows ADD PROJECTION by_topic (SELECT * ORDER BY is_listed, topic, created_at)")
    mutate(store, "placement_rows", "MATERIALIZE PROJECTION by_topic")


def _widen_waiting_posts(document: Document, arrays: Arrays) -> None:
    if name := document["state"].get("router", {}).get("waiting"):
        _widen(name, arrays)


def _widen_logged_posts(document: Document, arrays: Arrays) -> None:
    if document["type"] == "posts":
        _widen(document["batch"], arrays)


def _widen(name: str, arrays: Arrays) -> None:
    import numpy as np
    import pyarrow as pa  # commands that only read should not wait for it

    (batch,), sink = pa.ipc.open_stream(pa.py_buffer(arrays[name])), pa.BufferOutputStream()
    for column, kind in {"tone": "string", "mark": "string", "anchor": "string", "anchor_topic": "int64"}.items():
        batch = batch.append_column(column, pa.nulls(len(batch), pa.type_for_alias(kind)))
    names = ["id", "time", "author_key", "engagement", "excerpt", "terms", "vector", "tone", "mark", "relevance"]
    batch = batch.select([*names, "anchor", "anchor_topic", *{"reserved_id"}.intersection(batch.schema.names)])
    with pa.ipc.new_stream(sink, batch.schema) as stream:
        stream.write_batch(batch)
    arrays[name] = np.frombuffer(sink.getvalue(), np.uint8)


MIGRATION = Migration(2, "tone, followers and replies", _add_columns, _widen_waiting_posts, _widen_logged_posts)
