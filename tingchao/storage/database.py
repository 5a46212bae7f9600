"""Opens a data directory: its lock, its embedded ClickHouse, and its schema."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.resources import files
from pathlib import Path

import clickhouse_connect
from clickhouse_connect.driver import Client
from filelock import FileLock, Timeout

from tingchao.errors import InputError, TingchaoError

FORMAT_VERSION = 1
DATABASE = "tingchao"


@contextmanager
def open_database(directory: Path, *, create: bool = False) -> Iterator[Client]:
    """One process at a time. Raises InputError if there is no data and `create` is not set."""
    engine_folder = directory.resolve() / "tingchao.db"
    if "?" in str(engine_folder):
        raise InputError(f"The embedded database cannot live under a path with a question mark: {directory}")
    if not create and not engine_folder.is_dir():
        raise _no_data(directory)
    with ExitStack() as stack:
        try:
            engine_folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(directory / "tingchao.lock", blocking=False))
        except Timeout as error:
            raise TingchaoError(f"Another tingchao process is using {directory}. Try again when it ends.") from error
        except OSError as error:
            raise InputError(f"Cannot use {directory} as a data directory: {error.strerror}") from error
        stack.enter_context(_temporary_files_in(directory.resolve() / "tingchao.tmp"))
        client = stack.enter_context(
            clickhouse_connect.get_client(interface="chdb", path=str(engine_folder), tz_mode="aware")
        )
        client.command(f"CREATE DATABASE IF NOT EXISTS {DATABASE}")
        client.database = DATABASE
        if not _has_schema(client, directory):
            if not create:
                raise _no_data(directory)
            _create_schema(client)
        yield client


def _no_data(directory: Path) -> InputError:
    return InputError(f"No Tingchao data in {directory}. Name the directory of a run with --data.")


def _has_schema(client: Client, directory: Path) -> bool:
    if not client.command("EXISTS TABLE schema_version"):
        return False
    version = client.query("SELECT max(version) FROM schema_version").result_rows[0][0]
    if version > FORMAT_VERSION:
        raise InputError(
            f"{directory} is in format {version}, written by a newer Tingchao; this one reads format {FORMAT_VERSION}."
        )
    return bool(version)


def _create_schema(client: Client) -> None:
    """The version is written last, so a kill part-way is finished by the next run."""
    schema = files("tingchao.storage").joinpath("schema.sql").read_text(encoding="utf-8")
    version_table = "CREATE TABLE IF NOT EXISTS schema_version (version UInt32) ENGINE = MergeTree ORDER BY version"
    for statement in [*re.sub(r"--.*", "", schema).split(";")[:-1], version_table]:
        if "ENGINE" in statement:
            # Otherwise a power cut could keep a commit's row and lose the rows that it stands for.
            statement += ", " if "SETTINGS" in statement else " SETTINGS "
            statement += "fsync_after_insert = 1, fsync_part_directory = 1"
        client.command(statement.strip())
    client.insert("schema_version", [[FORMAT_VERSION]])


@contextmanager
def _temporary_files_in(folder: Path) -> Iterator[None]:
    """Inserts pass through temporary files. A kill must not leave posts in the machine's shared folder."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    usual, tempfile.tempdir = tempfile.tempdir, str(folder)
    try:
        yield
    finally:
        tempfile.tempdir = usual
