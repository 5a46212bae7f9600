"""Connects to ClickHouse: embedded in a data directory, or a server."""

import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from clickhouse_connect.driver import Client
from clickhouse_connect.driver.exceptions import ClickHouseError, StreamFailureError
from filelock import FileLock, Timeout

from tingchao.core.settings import LOCK_FILE, Settings
from tingchao.errors import BusyError, InputError, StorageError
from tingchao.storage import compatibility
from tingchao.storage.migrations.upgrade import create_schema, stored_format, upgrade
from tingchao.storage.store import Row, quoted

if TYPE_CHECKING:
    from tingchao.core.batch import Batch

DEFAULT_DATABASE = "tingchao"
SCRATCH_FOLDER = "tingchao.tmp"

_BLOBS: dict[str, str | dict[str, str]] = {"blob": "bytes"}


class Database:
    """A Store. A column named `blob` comes back as bytes."""

    def __init__(self, connect: Callable[[], Client], name: str, settings: Settings) -> None:
        self.is_embedded = settings.clickhouse is None
        self._connect, self._name, self._settings = connect, name, settings
        self._is_writable = self.is_embedded  # as far as is known
        self._idle: list[Client] = []
        self._columns: dict[str, dict[str, Any]] = {}

    def rows(self, query: str, /, **parameters: object) -> list[Row]:
        with self._client() as client:
            return list(client.query(query, parameters, column_formats=_BLOBS).named_results())

    def stream(self, query: str, /, **parameters: object) -> Iterator[Row]:
        with self._client() as client, client.query_rows_stream(query, parameters) as stream:
            names = stream.source.column_names
            for row in stream:
                yield dict(zip(names, row, strict=True))

    def execute(self, statement: str, /, **parameters: object) -> None:
        self.check_writable()
        with self._client() as client:
            client.command(statement, parameters)

    def insert(self, table: str, rows: "Sequence[Sequence[object]] | Batch") -> None:
        self.check_writable()
        token = {"insert_deduplication_token": uuid.uuid4().hex}
        with self._client() as client:
            if not isinstance(rows, Sequence):
                # Not with `insert_arrow`, which does not send it again when a connection was lost.
                client.raw_insert(table, rows.names, rows.to_plain().tobytes(), token, "ArrowStream")
                return
            if table not in self._columns:  # or the client asks for them at every insert
                context = client.create_insert_context(table)
                self._columns[table] = {"column_names": context.column_names, "column_types": context.column_types}
            client.insert(table, rows, **self._columns[table], settings=token)

    def prepare(self, *, create: bool) -> None:
        """Upgrades data of an older format. Raises InputError if there is no data and `create` is not set.

        `create` is for writers. An unfit server or user is refused before anything is written, and not with a
        StorageError, since trying again would not help.
        """
        with self._errors(), closing(self._connect()) as client:
            compatibility.check_reader(client, self._settings.place)
            if create:
                self.check_writable()
            name = {"name": self._name}
            exists = client.command("SELECT count() FROM system.databases WHERE name = {name:String}", name)
            if create and not exists:
                client.command(f"CREATE DATABASE IF NOT EXISTS {quoted(self._name)}")
        if not (exists and stored_format(self)):
            if not create:
                raise _no_data(self._settings)
            create_schema(self)
        upgrade(self, self._settings.place)

    def check_writable(self) -> None:
        if not self._is_writable:
            with self._errors(), closing(self._connect()) as client:
                compatibility.check_writer(client, self._name, self._settings.place)
            self._is_writable = True

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _client(self) -> Iterator[Client]:
        """A client serves one query at a time."""
        with self._errors():
            try:
                client = self._idle.pop()
            except IndexError:
                client = self._connect()
                client.database = self._name
            try:
                yield client
            finally:
                self._idle.append(client)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (ClickHouseError, StreamFailureError, OSError) as error:
            cause = self._settings.without_secrets(str(error))[:400]
            raise StorageError(f"ClickHouse at {self._settings.place} failed: {cause}") from None


@contextmanager
def open_database(settings: Settings, *, create: bool = False) -> Iterator[Database]:
    """Raises BusyError if another process holds the directory, or writes to data that must be upgraded."""
    with connect(settings, create=create) as database:
        database.prepare(create=create)
        yield database


@contextmanager
def connect(settings: Settings, *, create: bool) -> Iterator[Database]:
    """As `open_database`, but it leaves `prepare` to the caller, so a server may be down."""
    with ExitStack() as stack:
        client = partial(compatibility.new_client, settings.place, tz_mode="aware")
        name = DEFAULT_DATABASE
        if settings.clickhouse:
            url = urlsplit(settings.clickhouse.get_secret_value())
            name = unquote(url.path.strip("/")) or name
            options = {"interface": url.scheme, "autogenerate_session_id": False, "send_receive_timeout": 60}
            client = partial(client, dsn=url._replace(path="").geturl(), **options)
        else:
            client = partial(client, interface="chdb", path=str(_hold_directory(settings, stack, create=create)))
            try:
                stack.enter_context(client())  # the engine lives as long as one client does
            except ClickHouseError as error:
                raise StorageError(f"Cannot open the database in {settings.data}: {error}") from error
        yield stack.enter_context(closing(Database(client, name, settings)))


def _hold_directory(settings: Settings, stack: ExitStack, *, create: bool) -> Path:
    directory = settings.data.resolve()
    engine_folder = directory / "tingchao.db"
    if "?" in str(engine_folder):
        raise InputError(f"The embedded database cannot live under a path with a question mark: {settings.data}")
    if not create and not engine_folder.is_dir():
        raise _no_data(settings)
    try:
        engine_folder.mkdir(parents=True, exist_ok=True)
        stack.enter_context(FileLock(directory / LOCK_FILE, blocking=False))
    except Timeout as error:
        raise BusyError(f"Another tingchao process is using {settings.data}.") from error
    except OSError as error:
        raise InputError(f"Cannot use {settings.data} as a data directory: {error.strerror}") from error
    stack.enter_context(_temporary_files_in(directory / SCRATCH_FOLDER))
    return engine_folder


def _no_data(settings: Settings) -> InputError:
    return InputError(f"No Tingchao data in {settings.place}. Name that of a run with --data or --clickhouse.")


@contextmanager
def _temporary_files_in(folder: Path) -> Iterator[None]:
    """Inserts pass through temporary files. A kill must not leave posts in the machine's shared folder."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700)
    usual, tempfile.tempdir = tempfile.tempdir, str(folder)
    try:
        yield
    finally:
        tempfile.tempdir = usual
