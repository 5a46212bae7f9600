"""Adds the table for the LLM's names of stories."""

from tingchao.storage.migrations.migration import Migration
from tingchao.storage.schema import create_table
from tingchao.storage.store import DirectStore

_TABLE = """CREATE TABLE IF NOT EXISTS story_label_rows (
    story UInt64, at DateTime64(3, 'UTC'), outcome LowCardinality(String), why String, model String, name String,
    description String, keywords Array(String), topics Array(UInt64), sizes Array(UInt64)
) ENGINE = MergeTree ORDER BY (story, at)"""


def _add_table(store: DirectStore) -> None:
    create_table(store, _TABLE, is_embedded=store.is_embedded)


MIGRATION = Migration(2, "an LLM's names of stories", tables=_add_table)
