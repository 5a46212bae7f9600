"""The watches that are set."""

import msgspec

from tingchao.core.watch import Watch
from tingchao.storage.store import Store


def stored_watches(store: Store) -> dict[str, Watch]:
    """By name."""
    rows = store.rows("SELECT * FROM watches ORDER BY name")
    return {row["name"]: msgspec.json.decode(row["definition"], type=Watch) for row in rows}
