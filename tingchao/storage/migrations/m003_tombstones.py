"""Format 1 left the vectors of erased posts in the checkpoint, and the hashes of their authors' names.

Mending that takes the tables and the Tracker together, so this only leaves word for the next writer.
"""

from tingchao.storage.migrations.migration import Migration
from tingchao.storage.schema import create_table
from tingchao.storage.store import DirectStore

_TABLES = (
    """CREATE TABLE IF NOT EXISTS tombstones (salt String, digest UInt64)
        ENGINE = ReplacingMergeTree ORDER BY (salt, digest)""",
    """CREATE TABLE IF NOT EXISTS erasure_operands (job UInt64, value String)
        ENGINE = MergeTree PARTITION BY job ORDER BY job""",
)


def _add_tables(store: DirectStore) -> None:
    for statement in _TABLES:
        create_table(store, statement, is_embedded=store.is_embedded)
    is_erased = "(raw_text = '' AND author = '') OR match(raw_text, '原始用户: ?…')"
    if store.rows(f"SELECT 1 FROM post_rows WHERE {is_erased} LIMIT 1"):
        store.insert("tombstones", [("", 0)])


MIGRATION = Migration(2, "tombstones, which keep erased words from coming back", tables=_add_tables)
