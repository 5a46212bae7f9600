"""Reads what a file has gained since a bookmark, while its crawler may be in the middle of a line."""

import hashlib
import io
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import IO

import msgspec
from msgspec.structs import replace as changed

from tingchao.core.post import Post, Reject
from tingchao.errors import InputError
from tingchao.ingest.databases import LastRows, database_rows
from tingchao.ingest.decoding import SAMPLE_BYTES, Decoding
from tingchao.ingest.files import read_file, records_of
from tingchao.ingest.formats import blaming_encoding, head_of, json_start, with_posts
from tingchao.ingest.json_rows import CUT_OFF, is_document, line_rows
from tingchao.ingest.limits import MAX_RECORD_LENGTH, pieces, record_too_long
from tingchao.ingest.opening import GZIP, OLE, PARQUET, SQLITE, ZIP, naming_failures
from tingchao.ingest.records import Hints, PostMaker, Row
from tingchao.ingest.tables import HEADER_LINES, LAST_LINE_CUT_OFF, Cells, separator_of, split_cells, table_rows
from tingchao.ingest.values import storable

_PIECE_BYTES = 5 * MAX_RECORD_LENGTH
_CONTEXT_BYTES = 32_000  # that are read again, since a row without an id is numbered among those before it
_DIGESTED_BYTES = 4096  # at each end
_RECORDS_TO_JUDGE = 50  # an encoding that left damage in fewer may be a wrong guess


class Stamp(msgspec.Struct, frozen=True, array_like=True):
    """A file as it was seen. The same bookmark and stamp always give the same records."""

    size: int = 0
    modified: int = 0  # in nanoseconds
    is_finished: bool = False  # it has lain so long that a last line without its end will get none


class Bookmark(msgspec.Struct, frozen=True, omit_defaults=True):
    stamp: Stamp = Stamp()
    digest: str = ""  # of both ends of what was seen, by which the file is known under any name
    has_grown: bool = False
    is_held_back: bool = False  # its end looked half written
    # Of CSV and JSON Lines:
    lines: int = 0  # those of whole records that have been read
    offset: int = 0  # where to begin, which is some records earlier
    lines_before: int = 0  # that offset
    header: str = ""  # as it is written; empty for JSON
    encoding: str | None = None
    date_order: str | None = None
    last_rows: LastRows = {}  # of a database


Reading = Generator[Post | Reject, None, Bookmark]


def continues(path: Path, bookmark: Bookmark) -> bool:
    """Whether the file still begins with the lines that were read."""
    with path.open("rb") as file:
        return bool(bookmark.lines) and _digest(file, bookmark.stamp.size) == bookmark.digest


def read_appended(path: Path, bookmark: Bookmark, stamp: Stamp, hints: Hints) -> Reading:
    """Returns the next bookmark. Formats that cannot be appended to are read whole.

    A last record without its line break may come again. Raises InputError when the file cannot be read.
    """
    name = storable(str(path))
    with naming_failures(name), path.open("rb") as file:
        head, digest = file.read(SAMPLE_BYTES), _digest(file, stamp.size)
        if head.startswith(SQLITE):
            last_rows = dict(bookmark.last_rows)
            yield from PostMaker(hints).make_all(database_rows(path, hints.columns, last_rows), name, may_refuse=True)
            return Bookmark(stamp, last_rows=last_rows)
        if bookmark.lines and _digest(file, bookmark.stamp.size) != bookmark.digest:  # it was replaced a moment ago
            bookmark = Bookmark()
        if bookmark.lines or _has_a_record_a_line(head):
            has_grown = bookmark.has_grown or 0 < bookmark.stamp.size < stamp.size
            bookmark = changed(bookmark, stamp=stamp, digest=digest, has_grown=has_grown)
            return (yield from _read_lines(file, name, bookmark, hints))
    is_held_back = False
    for record in read_file(str(path), hints):
        if isinstance(record, Reject) and record.reason in (CUT_OFF, LAST_LINE_CUT_OFF) and not stamp.is_finished:
            is_held_back = True
        else:
            yield record
    return Bookmark(stamp, is_held_back=is_held_back)


def _digest(file: IO[bytes], size: int) -> str:
    digest = hashlib.blake2b(digest_size=8)
    for start in (0, max(size - _DIGESTED_BYTES, 0)):
        file.seek(start)
        digest.update(file.read(min(size, _DIGESTED_BYTES)))
    return digest.hexdigest()


def _has_a_record_a_line(opening: bytes) -> bool:
    if opening.startswith((GZIP, ZIP, PARQUET, OLE)) or b"\0" in opening[:_DIGESTED_BYTES]:  # as UTF-16 has
        return False
    head = head_of(pieces(io.StringIO(opening.decode(errors="replace"), newline="")))
    if (notes := json_start(head)) is None:
        return True
    lines = [line for line in head[notes:] if line.strip()]
    return len(opening) < MAX_RECORD_LENGTH if len(lines) == 1 else not is_document(lines)


def _read_lines(file: IO[bytes], name: str, bookmark: Bookmark, hints: Hints) -> Reading:
    while True:
        file.seek(bookmark.offset)
        data = file.read(min(_PIECE_BYTES, bookmark.stamp.size - bookmark.offset))
        piece = _Piece(data, bookmark, hints, is_last=len(data) < _PIECE_BYTES)
        with blaming_encoding(piece.decoding):
            following = yield from piece.records(name)
        if piece.is_last:
            return following
        if following.offset == bookmark.offset:
            raise record_too_long(following.lines + 1)
        bookmark = following


class _Piece:
    """Some lines from a bookmark's offset on. They are numbered as in the file."""

    def __init__(self, data: bytes, bookmark: Bookmark, hints: Hints, *, is_last: bool) -> None:
        self._bookmark, self.is_last = bookmark, is_last
        self._hints = replace(hints, date_order=hints.date_order or bookmark.date_order)
        self._is_finished = is_last and bookmark.stamp.is_finished
        written = data.splitlines(keepends=True)
        self._ends = list(accumulate(map(len, written), initial=0))
        self._whole = len(written) - (bool(written) and not data.endswith(b"\n"))  # the lines that have their end
        self._is_ascii = data[: self._ends[self._whole]].isascii()
        self.decoding = Decoding(hints.encoding or bookmark.encoding)
        self.decoding.judge(data[: min(self._ends[self._whole] or len(data), SAMPLE_BYTES)])
        self._lines = [self.decoding.decode(line).removeprefix("\ufeff") for line in written]
        self._header, self._starts = bookmark.header, list(range(self._whole))  # where each record begins

    def records(self, name: str) -> Reading:
        bookmark, maker = self._bookmark, PostMaker(self._hints)
        if long := next((number for number, line in enumerate(self._lines, 1) if len(line) >= MAX_RECORD_LENGTH), 0):
            raise record_too_long(bookmark.lines_before + long)
        notes = (None if bookmark.header else 0) if bookmark.lines else json_start(self._lines[:HEADER_LINES])
        found = list(self._table_rows() if notes is None else self._json_rows(notes))
        rows = [row._replace(line=row.line + bookmark.lines_before) for row in found]
        for _ in maker.make_all((row for row in rows if row.line <= bookmark.lines), name, may_refuse=False):
            pass
        yield from records_of(self._checked(r for r in rows if r.line > bookmark.lines), name, maker, self.decoding)
        if not rows and not self._header:  # too little to tell its format by
            return changed(bookmark, is_held_back=bool(self._lines))
        end = self._ends[self._whole]
        start = next((line for line in self._starts if end - self._ends[line] <= _CONTEXT_BYTES), self._whole)
        is_sure = not self._is_ascii and rows and (not self.decoding.damaged or len(rows) > _RECORDS_TO_JUDGE)
        return changed(
            bookmark,
            is_held_back=self._whole < len(self._lines) and not self._is_finished,
            lines=max(bookmark.lines_before + self._whole, bookmark.lines),
            offset=bookmark.offset + self._ends[start],
            lines_before=bookmark.lines_before + start,
            header=self._header,
            encoding=self.decoding.encoding if is_sure else bookmark.encoding,
            date_order=maker.date_order or bookmark.date_order,
        )

    def _json_rows(self, notes: int) -> Iterator[Row]:
        """JSON that decodes is whole, with or without a line break."""
        lines = ["\n"] * notes + self._lines[notes : None if self.is_last else self._whole]
        rows = line_rows(iter(lines), self._hints.columns)
        rows = (row for row in rows if row.line <= self._whole or self._is_finished or not isinstance(row.record, str))
        return rows if self._bookmark.lines else with_posts(rows, self._hints.columns)

    def _table_rows(self) -> Iterator[Row]:
        """A quoted cell may hold line breaks, so whole lines may still be half a record."""
        lines, known = self._lines[: None if self._is_finished else self._whole], [self._header] * bool(self._header)
        separator = separator_of([*known, *lines[:HEADER_LINES]], self._hints.columns)
        table = list(split_cells(iter(lines), separator, may_grow=not self._is_finished))
        whole = [cells for cells in table if cells.raw.endswith(("\n", "\r")) and cells.line <= self._whole]
        self._whole = whole[-1].line - 1 + len(io.StringIO(whole[-1].raw, newline="").readlines()) if whole else 0
        self._starts = [cells.line - 1 for cells in whole]

        def note(header: Cells) -> None:
            if header.line <= self._whole:
                self._header = storable(header.raw)
                self._starts = [start for start in self._starts if start >= header.line]

        earlier = [cells._replace(line=0) for cells in split_cells(iter(known), separator)]
        return table_rows(iter([*earlier, *table]), self._hints.columns, note)

    def _checked(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Once a file's encoding is known, a row in another one holds up no later row."""
        for row in rows:
            try:
                self.decoding.count(row.line, row.raw)
            except InputError:
                if not self._bookmark.encoding:
                    raise
                row = row._replace(record=f"it is not in the encoding {self.decoding.encoding}")
            yield row
        if not self._bookmark.encoding:
            self.decoding.finish()
