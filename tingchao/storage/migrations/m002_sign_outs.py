from tingchao.storage.migrations.migration import Migration
from tingchao.storage.schema import create_table
from tingchao.storage.store import DirectStore


def _add_table(store: DirectStore) -> None:
    statement = """CREATE TABLE IF NOT EXISTS sign_outs (session String, expires_at DateTime('UTC'))
        ENGINE = MergeTree ORDER BY session TTL expires_at"""
    create_table(store, statement, is_embedded=store.is_embedded)


MIGRATION = Migration(2, "a table of the sessions that have signed out", tables=_add_table)
