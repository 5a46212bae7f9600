"""Work on old posts that a migration cannot do by itself, and so leaves to the next writer."""

from tingchao.storage.store import Store


def due_backfills(store: Store) -> set[str]:
    return {row["name"] for row in store.rows("SELECT name FROM backfills GROUP BY name HAVING NOT max(is_done)")}


def finish_backfill(store: Store, name: str) -> None:
    store.insert("backfills", [(name, True)])
