"""The watches that are set."""

import msgspec

from tingchao.core.watch import Watch
from tingchao.errors import InputError
from tingchao.storage.store import Store


def stored_watches(store: Store) -> dict[str, Watch]:
    """By name."""
    rows = store.rows("SELECT * FROM watches ORDER BY name")
    return {row["name"]: msgspec.json.decode(row["definition"], type=Watch) for row in rows}


def stored_watch(store: Store, name: str) -> Watch:
    """Raises InputError if there is none."""
    watches = stored_watches(store)
    if name not in watches:
        raise InputError(f"No watch is named {name}. There are: {', '.join(watches) or 'none'}")
    return watches[name]


def by_any_name(watches: dict[str, Watch]) -> dict[str, Watch]:
    """Also under their former names, by which older alerts go."""
    return {name: watch for watch in watches.values() for name in watch.former_names} | watches
