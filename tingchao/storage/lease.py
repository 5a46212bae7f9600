"""Elects the one writer of a database, and fences off those before it.

ClickHouse has no transactions, but creating and dropping a table are atomic. The writer of epoch N is whoever creates
the table `writer_N`, and every commit's row is inserted through that table. A successor drops it, which waits for any
insert that still uses it. From then on a paused writer can wake and write rows, but it cannot commit them.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from tingchao.errors import BusyError, StorageError
from tingchao.storage.store import DirectStore, Store

BEAT_SECONDS = 1
EXPIRY_SECONDS = 5


class HeldError(BusyError):
    def __init__(self, address: str, message: str = "Another tingchao process is writing to this database.") -> None:
        super().__init__(message)
        self.address = address  # empty unless the holder is `serve`


@dataclass
class Lease:
    epoch: int
    is_lost: bool = False

    @property
    def gate(self) -> str:
        return _gate(self.epoch)


@contextmanager
def take_lease(database: DirectStore, address: str = "", *, after: Lease | None = None) -> Iterator[Lease]:
    """Raises HeldError while another writer's is alive. One's own last lease, `after`, need not expire first."""
    database.check_writable()  # first, or a reader would be sent on to the holder, who would write for them
    lease = _claim(database, address, after)
    is_over = threading.Event()

    def beat() -> None:
        while not is_over.wait(BEAT_SECONDS):
            try:
                _beat(database, lease, address)
            except StorageError:
                lease.is_lost = True

    if not database.is_embedded:  # there the directory's lock does this
        threading.Thread(target=beat, name="lease", daemon=True).start()
    try:
        yield lease
    except StorageError:
        lease.is_lost = True
        raise
    finally:
        is_over.set()
        if not lease.is_lost:
            with suppress(StorageError):  # it then expires
                _drop(database, lease.epoch)


def _claim(database: DirectStore, address: str, after: Lease | None) -> Lease:
    gates, committed = _gates(database), _last_epoch(database)
    if gates and not database.is_embedded and (after is None or after.epoch != max(gates)):
        query = """SELECT argMax(address, beat) AS holder, dateDiff('ms', max(beat), now64(3)) / 1000 AS age
            FROM {gate:Identifier}"""
        latest = database.rows(query, gate=_gate(max(gates)))[0]
        if min(latest["age"], gates[max(gates)]) <= EXPIRY_SECONDS:
            raise HeldError(latest["holder"])
    lease = Lease(max(committed, *gates, 0) + 1)
    try:
        database.execute(
            f"CREATE TABLE {lease.gate} (beat DateTime64(3, 'UTC') MATERIALIZED now64(3), address String) "
            "ENGINE = ReplacingMergeTree(beat) ORDER BY tuple() SETTINGS old_parts_lifetime = 0"
        )
    except StorageError:
        if lease.epoch in _gates(database):
            raise HeldError("") from None
        raise
    # A claimant that was paused before it created its table may have been overtaken.
    gates = _gates(database)
    if max(gates, default=0) != lease.epoch or _last_epoch(database) >= lease.epoch:
        _drop(database, lease.epoch)
        raise HeldError("")
    for epoch in gates.keys() - {lease.epoch}:
        _drop(database, epoch)
    _beat(database, lease, address)
    return lease


def _gate(epoch: int) -> str:
    return f"writer_{epoch}"


def _gates(store: Store) -> dict[int, int]:
    """The epochs that have a table, with its age in seconds."""
    query = """SELECT name, now() - metadata_modification_time AS age FROM system.tables
        WHERE database = currentDatabase() AND match(name, '^writer_[0-9]+$')"""
    return {int(row["name"].removeprefix("writer_")): row["age"] for row in store.rows(query)}


def _last_epoch(store: Store) -> int:
    return int(store.rows("SELECT max(epoch) AS last FROM commits")[0]["last"])


def _beat(store: Store, lease: Lease, address: str) -> None:
    store.insert(lease.gate, [(address,)])  # not as a parameter, which errors and logs quote: it holds a key


def _drop(store: Store, epoch: int) -> None:
    store.execute(f"DROP TABLE IF EXISTS {_gate(epoch)} SYNC")
