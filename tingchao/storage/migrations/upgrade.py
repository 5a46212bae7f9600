"""Runs the migrations that a database or a checkpoint has not been through.

`schema_version` holds the format, which is raised before the first migration so that an older release refuses data
that is half upgraded. `migrations` holds the number of each migration that is done.
"""

import logging
from dataclasses import dataclass

from tingchao.core.packing import repack, unpack
from tingchao.errors import InputError, ReadOnlyError, StorageError
from tingchao.storage.lease import HeldError, take_lease
from tingchao.storage.migrations import FORMAT_VERSION, MIGRATIONS
from tingchao.storage.migrations.migration import Arrays, Document, Migration
from tingchao.storage.schema import create_table, create_tables, create_views, table_names
from tingchao.storage.store import COMMITTED, DirectStore, Store

logger = logging.getLogger(__name__)

_COUNTERS = {"schema_version": "version", "migrations": "number"}


@dataclass(frozen=True)
class _Heading:
    migrations: int = 0  # format 1 had none


def stored_format(store: Store) -> int:
    """0 if the database is empty, or its creation was cut short."""
    return _highest(store, "schema_version")


def pending_migrations(store: Store, place: str) -> list[tuple[int, Migration]]:
    """Each with its number. Raises InputError if the data is of a format that this release cannot read."""
    version, done = stored_format(store), _highest(store, "migrations")
    if version > FORMAT_VERSION or done > len(MIGRATIONS):
        raise InputError(
            f"{place} is in format {version}, written by a newer Tingchao; this one reads format {FORMAT_VERSION}."
        )
    return list(enumerate(MIGRATIONS, 1))[done:]


def create_schema(store: DirectStore) -> None:
    """The format is written last, so a kill part-way is finished by the next run."""
    if "commits" not in table_names(store):
        _record(store, "migrations", len(MIGRATIONS))
    create_tables(store, is_embedded=store.is_embedded)
    if _highest(store, "migrations") == len(MIGRATIONS):  # or an older release began it, and `upgrade` finishes it
        create_views(store, replace=False)
    _record(store, "schema_version", FORMAT_VERSION)


def upgrade(store: DirectStore, place: str) -> None:
    """Raises HeldError while another process writes to data that needs it."""
    if not pending_migrations(store, place):
        return
    try:
        with take_lease(store) as lease:
            for number, migration in pending_migrations(store, place):  # another process may have just done them
                if stored_format(store) < FORMAT_VERSION:
                    _record(store, "schema_version", FORMAT_VERSION)
                step = f"step {number} of {len(MIGRATIONS)}"
                logger.info("Upgrading %s to format %d, %s: %s.", place, FORMAT_VERSION, step, migration.title)
                migration.tables(store)
                if lease.is_lost:
                    raise StorageError("The lease was lost during the upgrade. The next start goes on with it.")
                if number == len(MIGRATIONS):
                    create_views(store, replace=True)
                _record(store, "migrations", number)
    except ReadOnlyError:
        raise ReadOnlyError(
            f"{place} must be upgraded to format {FORMAT_VERSION}, and this ClickHouse user may only read. "
            "Run any command once, such as `tingchao topics`, as a user who may write."
        ) from None
    except HeldError:
        why = f"{place} must be upgraded to format {FORMAT_VERSION}, and another process is writing to it."
        raise HeldError("", f"{why} If that is an older Tingchao, stop it.") from None


def awaits_stories(store: Store) -> bool:
    """Whether all the topics are still as format 1 described them. The next writer gives them their stories."""
    query = f"SELECT field != '' AS is_new FROM topic_rows WHERE {COMMITTED} AND NOT is_history"
    return not store.rows(f"{query} AND is_new LIMIT 1") and bool(store.rows(f"{query} LIMIT 1"))


def upgraded_state(checkpoint: bytes, log: list[bytes]) -> tuple[bytes, list[bytes]] | None:
    """A checkpoint and the log after it. None if they are of the present format."""
    pending = MIGRATIONS[unpack(checkpoint, _Heading).migrations :]
    if not pending:
        return None

    def change_checkpoint(document: Document, arrays: Arrays) -> None:
        for migration in pending:
            migration.checkpoint(document, arrays)
        document["migrations"] = len(MIGRATIONS)

    def change_entry(document: Document, arrays: Arrays) -> None:
        for migration in pending:
            migration.log_entry(document, arrays)

    logger.info("Upgrading the tracker's checkpoint to format %d.", FORMAT_VERSION)
    return repack(checkpoint, change_checkpoint), [repack(entry, change_entry) for entry in log]


def _highest(store: Store, table: str) -> int:
    if table not in table_names(store):
        return 0
    return int(store.rows(f"SELECT max({_COUNTERS[table]}) AS highest FROM {table}")[0]["highest"])


def _record(store: DirectStore, table: str, number: int) -> None:
    column = _COUNTERS[table]
    statement = f"CREATE TABLE IF NOT EXISTS {table} ({column} UInt32) ENGINE = MergeTree ORDER BY {column}"
    create_table(store, statement, is_embedded=store.is_embedded)
    store.insert(table, [[number]])
