"""Format 1 stored Kafka's topics as the positions, with a topic named `http:` once live posts had come over HTTP."""

import json

from tingchao.storage.migrations.migration import Migration
from tingchao.storage.store import DirectStore


def _by_source(store: DirectStore) -> None:
    store.execute("ALTER TABLE commits ADD COLUMN IF NOT EXISTS is_live Bool AFTER positions")
    # A writer starts from the last commit, and nothing reads the positions of an earlier one.
    for last in store.rows("SELECT commit, positions, is_live FROM commits ORDER BY commit DESC LIMIT 1"):
        topics = json.loads(last["positions"])
        is_live = topics.pop("http:", None) is not None or bool(last["is_live"])
        # A real topic may be named `kafka` too, but its values are lists.
        is_done = any(isinstance(value, dict) for value in topics.get("kafka", {}).values())
        store.execute(
            """ALTER TABLE commits UPDATE positions = {positions:String}, is_live = {is_live:Bool}
            WHERE commit = {last:UInt64} SETTINGS mutations_sync = 1""",
            positions=json.dumps({"kafka": topics} if topics and not is_done else topics, separators=(",", ":")),
            is_live=is_live,
            last=last["commit"],
        )


MIGRATION = Migration(2, "a position for each source", tables=_by_source)
