"""How a command reaches the data: by itself, or through the `serve` that holds it. It waits for any other holder."""

import logging
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count
from typing import TYPE_CHECKING

from tingchao.core.entries import Command
from tingchao.core.settings import Settings
from tingchao.errors import BusyError, ReadOnlyError, TingchaoError
from tingchao.storage.backfills import due_backfills
from tingchao.storage.database import Database, open_database
from tingchao.storage.lease import EXPIRY_SECONDS, HeldError, take_lease
from tingchao.storage.migrations.upgrade import awaits_stories, pending_migrations
from tingchao.stream.remote import Remote, address_file

if TYPE_CHECKING:
    from tingchao.stream.durable import DurableTracker

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.3


@contextmanager
def open_store(settings: Settings, *, create: bool = False) -> Iterator[Database | Remote]:
    with ExitStack() as stack:
        for attempt in count():
            try:
                store: Database | Remote | None = stack.enter_context(open_database(settings, create=create))
            except BusyError as error:
                address = "" if settings.clickhouse else served_at(settings)
                store = _reach_or_wait(address, attempt, error, stack)
                if store and pending_migrations(store, settings.place):
                    raise TingchaoError(
                        f"An older Tingchao serves {settings.place}. Stop it, so that this one can upgrade the data."
                    ) from None
            if isinstance(store, Database) and not create and (awaits_stories(store) or due_backfills(store)):
                with suppress(ReadOnlyError), open_writer(store, settings, keep_settings=True):
                    pass  # loading the Tracker gives old data its stories and its tone, which a reader should see too
            if store:
                yield store
                return


@contextmanager
def open_writer(
    store: Database | Remote, settings: Settings, *, keep_settings: bool = False
) -> Iterator["DurableTracker | Remote"]:
    started = time.monotonic()
    with ExitStack() as stack:
        for attempt in count():
            if isinstance(store, Remote):
                yield store
                return
            try:
                lease = stack.enter_context(take_lease(store))
                break
            except HeldError as error:
                store = _reach_or_wait(error.address, attempt, error, stack) or store
                if error.address and isinstance(store, Database) and time.monotonic() - started > 6 * EXPIRY_SECONDS:
                    url = error.address.partition("#")[0]
                    raise TingchaoError(f"The tracker cannot be reached at {url}. Run this where it can.") from None
        from tingchao.storage.write.writer import Writer
        from tingchao.stream.durable import DurableTracker  # takes seconds

        assert isinstance(store, Database)
        durable = DurableTracker(Writer(store, lease), settings, keep_settings=keep_settings)
        yield durable
        durable.close()


def run_command(store: Database | Remote, settings: Settings, command: Command) -> None:
    with open_writer(store, settings, keep_settings=True) as writer:
        writer.run_command(command)


def served_at(settings: Settings) -> str:
    with suppress(OSError):
        return address_file(settings.data).read_text(encoding="utf-8")
    return ""


def _reach_or_wait(address: str, attempt: int, error: BusyError, stack: ExitStack) -> Remote | None:
    if address:
        remote = Remote(address)
        if remote.is_up():
            return stack.enter_context(closing(remote))
        remote.close()
    if not attempt:
        logger.warning("%s Waiting for it.", error)
    time.sleep(_POLL_SECONDS)
    return None
