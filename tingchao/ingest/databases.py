"""Reads every table of posts in an SQLite database, without changing it or holding up its crawler."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import IO, Any

from tingchao.errors import InputError
from tingchao.ingest.decoding import Decoding
from tingchao.ingest.fields import Wanted, find_fields
from tingchao.ingest.limits import MAX_RECORD_LENGTH, MAX_UNSTREAMED_BYTES, record_too_long
from tingchao.ingest.records import Row
from tingchao.ingest.tables import NoPostsError, check_columns

LastRows = dict[str, tuple[int, str]]  # by table: the rowid of the last row that was read, and a digest of that row

_PAGE_ROWS = 200  # a crawler cannot write while a query runs
_TABLES = """SELECT name, sql LIKE '%WITHOUT ROWID%' FROM sqlite_master
    WHERE type = 'table' AND rootpage > 0 AND name NOT LIKE 'sqlite_%' ORDER BY rowid"""
_JOURNAL_MODE = slice(18, 20)  # in the file's header. A database in memory cannot have a write-ahead log.


def database_rows(file: Path | IO[bytes], wanted: Wanted, last_rows: LastRows) -> Iterator[Row]:
    """A row's line is its rowid. It goes on after `last_rows`, which it brings up to date."""
    refusals, has_posts = [NoPostsError("it has no table.")], False
    try:
        with closing(_connect(file)) as database:
            for table, lacks_rowid in database.execute(_TABLES).fetchall():
                columns = _columns(database, table, wanted)
                try:
                    check_columns(list(columns), wanted)
                except NoPostsError as refusal:
                    refusals.append(refusal)
                    continue
                has_posts, select = True, f"{', '.join(map(_quoted, columns.values()))} FROM {_quoted(table)}"
                if lacks_rowid:
                    rows: Iterator[Any] = enumerate(database.execute(f"SELECT {select}"), 1)
                else:
                    rows = _pages(database, select, table, last_rows)
                yield from (_row(number, dict(zip(columns, values, strict=True))) for number, values in rows)
    except sqlite3.Error as error:
        raise InputError(f"it is an SQLite database that is damaged or locked ({error}).") from error
    if not has_posts:
        raise max(refusals, key=lambda refusal: len(find_fields(tuple(refusal.columns))) + bool(refusal.columns))


def _connect(file: Path | IO[bytes]) -> sqlite3.Connection:
    if isinstance(file, Path):
        database = sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)
    elif len(content := bytearray(file.read(MAX_UNSTREAMED_BYTES + 1))) > MAX_UNSTREAMED_BYTES:
        raise InputError(
            f"it passes {MAX_UNSTREAMED_BYTES // 10**6} MB, the limit for a database that is packed, piped or "
            "uploaded. Give its own file to `tingchao run`."
        )
    else:
        content[_JOURNAL_MODE] = b"\1\1"
        database = sqlite3.connect(":memory:")
        database.deserialize(content)
    database.execute("PRAGMA trusted_schema = OFF")
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 4 * MAX_RECORD_LENGTH)
    database.text_factory = Decoding("utf-8").decode
    return database


def _columns(database: sqlite3.Connection, table: str, wanted: Wanted) -> dict[str, str]:
    """Each by the name under which it is read. Pictures and computed columns are left out."""
    described = database.execute("SELECT name, lower(type), pk FROM pragma_table_info(?)", [table]).fetchall()
    columns = {name: name for name, kind, _ in described if kind != "blob"}
    if table.endswith("reposts") and "weibo_id" in columns:  # weibo-crawler's, which look like its comments
        columns["repost_of"] = columns.pop("weibo_id")
    if ("id", "integer", 1) in described and "id" not in dict(wanted.named).values():
        # MediaCrawler numbers its rows, beside the posts' own ids.
        unnumbered = {name: column for name, column in columns.items() if name != "id"}
        (highest,) = database.execute(f"SELECT coalesce(max(id), 0) FROM {_quoted(table)}").fetchone()
        return unnumbered if "id" in find_fields(tuple(unnumbered)) and len(str(highest)) < 9 else columns
    return columns


def _pages(database: sqlite3.Connection, select: str, table: str, last_rows: LastRows) -> Iterator[tuple[int, Any]]:
    """If the last row is not what it was, the table has been filled anew."""
    last, digest = last_rows.get(table, (0, ""))
    if _digest(database.execute(f"SELECT _rowid_, {select} WHERE _rowid_ = ?", [last]).fetchone()) != digest:
        last = -(2**63)
    query = f"SELECT _rowid_, {select} WHERE _rowid_ > ? ORDER BY _rowid_ LIMIT {_PAGE_ROWS}"
    while page := database.execute(query, [last]).fetchall():
        yield from ((max(rowid, 0), values) for rowid, *values in page)
        last = page[-1][0]
        last_rows[table] = last, _digest(page[-1])


def _row(number: int, cells: dict[str, object]) -> Row:
    """As in any table, an empty cell is a missing value."""
    record = {name: None if value == "" or isinstance(value, bytes) else value for name, value in cells.items()}
    if len(raw := json.dumps(record, ensure_ascii=False)) > MAX_RECORD_LENGTH:
        raise record_too_long(number)
    return Row(number, raw, record)


def _digest(row: object) -> str:
    return hashlib.blake2b(ascii(row).encode(), digest_size=8).hexdigest()


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
