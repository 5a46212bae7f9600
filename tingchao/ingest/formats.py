"""Tells a file's format by its content, not by its name, and gives its rows."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, takewhile

from tingchao.errors import InputError
from tingchao.ingest.databases import database_rows
from tingchao.ingest.decoding import UNDECODED, Decoding
from tingchao.ingest.fields import Wanted
from tingchao.ingest.json_rows import json_rows
from tingchao.ingest.limits import MAX_RECORD_LENGTH, pieces, whole_lines
from tingchao.ingest.opening import DATABASE_SUFFIXES, OLE, PARQUET, SQLITE, ZIP, OpenFile, naming_failures
from tingchao.ingest.records import Row
from tingchao.ingest.tables import HEADER_LINES, NoPostsError, check_columns, csv_rows
from tingchao.ingest.values import flattened

_JSON_OPENING = re.compile(r"\s*(?:\{|\[\s*(?:[{\[\]]|$))")
_NOTE = re.compile(r"\s*(?:$|```|#|//)")
_OTHER_FORMATS = {
    b"Rar!": "a rar archive. Unpack it first",
    b"7z\xbc\xaf": "a 7z archive. Unpack it first",
    b"\x28\xb5\x2f\xfd": "a zstd file. Unpack it first",
}
_OTHER_TEXTS = {
    r"(?:(?:--|#).*\n\s*|/\*[^*]*\*/;?\s*)*(?:(?:CREATE|DROP) (?:TABLE|DATABASE)|(?:INSERT|REPLACE) INTO|SET \w+ "
    r"|PRAGMA |BEGIN TRANSACTION)|-- \w*(?:SQL|MariaDB|phpMyAdmin)": "an SQL dump. Export its posts as CSV",
    r"(?i)<(?:!doctype|html|\?xml|table)": "a web page or XML. If it shows a table, save that as xlsx or CSV",
}


@contextmanager
def open_rows(file: OpenFile, wanted: Wanted, decoding: Decoding) -> Iterator[Iterator[Row]]:
    """Whatever goes wrong while they are read is an InputError that names the file."""
    with naming_failures(file.input.name), blaming_encoding(decoding):
        yield _rows(file, wanted, decoding)


@contextmanager
def blaming_encoding(decoding: Decoding) -> Iterator[None]:
    """A header in the wrong encoding seems to name no column."""
    try:
        yield
    except csv.Error as error:
        raise InputError(str(error)) from error
    except NoPostsError as error:
        if type(error) is NoPostsError and (decoding.is_doubtful or UNDECODED in str(error) or "\0" in str(error)):
            raise NoPostsError(str(decoding.refusal("its header, in the first lines, is not"))) from error
        raise


def json_start(head: list[str]) -> int | None:
    """How many lines of notes stand above the JSON. None for a table. Raises NoPostsError for any other text."""
    opening = "".join(head)[:4000].lstrip()
    if other := next((kind for pattern, kind in _OTHER_TEXTS.items() if re.match(pattern, opening)), None):
        raise NoPostsError(f"it is {other}.")
    notes = len(list(takewhile(_NOTE.match, head)))
    return notes if head[notes:] and (_JSON_OPENING.match(head[notes]) or head[-1].startswith('{"')) else None


def decoded(file: OpenFile, decoding: Decoding) -> Iterator[str]:
    return pieces(decoding.open(io.BufferedReader(file), file.head))


def counted(rows: Iterable[Row], decoding: Decoding) -> Iterator[Row]:
    for row in rows:
        decoding.count(row.line, row.raw)
        yield row
    decoding.finish()


def head_of(text: Iterator[str]) -> list[str]:
    head = []
    for piece in text:
        head.append(piece)
        if len(head) == HEADER_LINES or len(piece) >= MAX_RECORD_LENGTH:
            break
    return head


def with_posts(rows: Iterator[Row], wanted: Wanted) -> Iterator[Row]:
    """JSON has no header, so its first records stand for one."""
    opening, keys = [], {}
    for row in rows:
        opening.append(row)
        keys.update({} if isinstance(row.record, str) else flattened(row.record))
        if len(opening) >= 200:
            break
    if keys:
        named = tuple(pair for pair in wanted.named if pair[0] in wanted.needed)
        check_columns(list(keys), wanted._replace(named=named))
    return chain(opening, rows)


def _rows(file: OpenFile, wanted: Wanted, decoding: Decoding) -> Iterator[Row]:
    if other := _OTHER_FORMATS.get(file.head[:4]):
        raise InputError(f"it is {other}.")
    if file.input.name.lower().endswith(DATABASE_SUFFIXES) and not file.head.startswith(SQLITE) and b"\0" in file.head:
        raise NoPostsError("it is no SQLite database.")
    if file.head.startswith((ZIP, PARQUET, OLE, SQLITE)):
        decoding.encoding = None
        return _binary_rows(file, wanted)
    text = decoded(file, decoding)
    head = head_of(text)
    if (notes := json_start(head)) is None:
        return counted(csv_rows(head, whole_lines(chain(head, text)), wanted), decoding)
    return counted(with_posts(json_rows(["\n"] * notes + head[notes:], text, wanted), wanted), decoding)


def _binary_rows(file: OpenFile, wanted: Wanted) -> Iterator[Row]:
    """Most of these readers take a while to import."""
    if file.head.startswith(SQLITE):
        return database_rows(file.path or file.whole(), wanted, {})
    if file.head.startswith(PARQUET):
        from tingchao.ingest.parquet import parquet_rows

        return parquet_rows(file.whole(), wanted)
    from tingchao.ingest.workbooks import xls_rows, xlsx_rows

    return (xls_rows if file.head.startswith(OLE) else xlsx_rows)(file.whole(), wanted)
