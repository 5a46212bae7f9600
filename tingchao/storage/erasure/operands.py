"""Lets a statement use names and words without holding them.

They go into the table `erasure_operands` as the data of an insert, which is not logged, and are dropped after use.
"""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from tingchao.errors import StorageError
from tingchao.storage.mutations import await_mutations
from tingchao.storage.store import Row, Store

SALT_JOB, STAYING_JOB = 0, 1  # see pseudonyms.py
_NEEDLES_AT_ONCE = 250  # multiSearchAny takes fewer than 256


@contextmanager
def operands(store: Store, values: Iterable[str]) -> Iterator[str]:
    """Gives the SQL for an array of the values, of which there must be some."""
    job = 2 + secrets.randbits(62)
    store.insert("erasure_operands", [(job, value) for value in values])
    array = f"(SELECT groupArray(value) FROM erasure_operands WHERE job = {job})"
    yield array
    if store.rows(f"SELECT empty({array}) AS is_gone")[0]["is_gone"]:
        raise StorageError("Another `forget` began while this one was running. Run this one again.")
    drop_operands(store, job)


def search(store: Store, query: str, needles: Iterable[str]) -> list[Row]:
    """In the query, `$needles` is an array of them. A row may come more than once."""
    ordered, rows = sorted(set(needles) - {""}), list[Row]()
    for start in range(0, len(ordered), _NEEDLES_AT_ONCE):
        with operands(store, ordered[start : start + _NEEDLES_AT_ONCE]) as array:
            rows += store.stream(query.replace("$needles", array))
    return rows


def drop_operands(store: Store, job: int) -> None:
    store.execute("ALTER TABLE erasure_operands DROP PARTITION {job:UInt64}", job=job)


def drop_leftovers(store: Store) -> None:
    """Those of an erasure that was killed, once the mutations that it left are done with them."""
    await_mutations(store)
    for row in store.rows(f"SELECT DISTINCT job FROM erasure_operands WHERE job > {STAYING_JOB}"):
        drop_operands(store, row["job"])
