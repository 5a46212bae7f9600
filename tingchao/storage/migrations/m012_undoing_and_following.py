"""Adds the tables for an analyst's merges, and for the positions of a followed folder's files."""

from tingchao.storage.migrations.migration import Migration
from tingchao.storage.schema import create_table
from tingchao.storage.store import DirectStore

_TABLES = (
    """CREATE TABLE IF NOT EXISTS analyst_merge_rows (topic UInt64, survivor UInt64, commit UInt64)
    ENGINE = MergeTree ORDER BY topic""",
    """CREATE TABLE IF NOT EXISTS position_rows (
    source LowCardinality(String), key String, slot UInt8, position String, commit UInt64
    ) ENGINE = ReplacingMergeTree(commit) ORDER BY (source, key, slot)""",
)


def _add_tables(store: DirectStore) -> None:
    for statement in _TABLES:
        create_table(store, statement, is_embedded=store.is_embedded)


MIGRATION = Migration(2, "merges that can be undone, and followed files", tables=_add_tables)
