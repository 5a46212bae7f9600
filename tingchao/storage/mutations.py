"""Changes stored rows. A mutation can outlast any request's timeout, so it is started and then polled."""

import time

from tingchao.errors import StorageError
from tingchao.storage.store import Store

_SWEEP_SECONDS = 120
_FIRST_PAUSE, _LONGEST_PAUSE = 0.005, 1.0


def mutate(store: Store, table: str, change: str, /, **parameters: object) -> None:
    """Returns when every row is changed. Once it has started, ClickHouse finishes it even if this process dies."""
    store.execute(f"ALTER TABLE {table} {change} SETTINGS mutations_sync = 0", **parameters)
    await_mutations(store)


def await_mutations(store: Store) -> None:
    """Those that a killed process left too. Raises StorageError while one of them keeps failing."""
    query = """SELECT table, mutation_id, latest_fail_reason FROM system.mutations
        WHERE database = currentDatabase() AND NOT is_done"""
    pause = _FIRST_PAUSE
    while unfinished := store.rows(query):
        for mutation in unfinished:
            if reason := mutation["latest_fail_reason"]:
                raise StorageError(
                    f"ClickHouse cannot finish {mutation['mutation_id']} of {mutation['table']}, and goes on trying. "
                    f"Run the command again once the cause is mended: {reason[:400]}"
                )
        time.sleep(pause)
        pause = min(1.5 * pause, _LONGEST_PAUSE)


def sweep(store: Store) -> None:
    """A finished mutation's file holds its statement, and a replaced part stays on disk until it is cleaned up."""
    is_finished = "database = currentDatabase() AND is_done"
    if store.rows(f"SELECT 1 FROM system.mutations WHERE {is_finished}"):  # killing none is an error
        store.execute(f"KILL MUTATION WHERE {is_finished}")
    query = "SELECT table, name FROM system.parts WHERE database = currentDatabase() AND NOT active"
    replaced = store.rows(query)
    deadline = time.monotonic() + _SWEEP_SECONDS
    while replaced := [part for part in store.rows(query) if part in replaced]:
        if time.monotonic() > deadline:
            raise StorageError("The text is erased, but a running query keeps old copies on disk until it ends.")
        time.sleep(0.2)
