"""Format 1 did not keep these, so they are unknown for its posts."""

from tingchao.storage.migrations.migration import Migration
from tingchao.storage.store import DirectStore


def _add_columns(store: DirectStore) -> None:
    store.execute(
        """ALTER TABLE post_rows ADD COLUMN IF NOT EXISTS parent Nullable(String) AFTER repost_of,
        ADD COLUMN IF NOT EXISTS original_author String AFTER parent"""
    )


MIGRATION = Migration(2, "a post's parent, and its original's author", tables=_add_columns)
