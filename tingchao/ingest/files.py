"""Reads JSON Lines and CSV, plain or gzipped, from a file or stdin, as a stream."""

import csv
import gzip
import io
import json
import sys
import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, TextIO, cast

import chardet

from tingchao.errors import InputError
from tingchao.ingest.fields import FIELD_NAMES, REQUIRED_FIELDS, find_fields
from tingchao.ingest.records import PostMaker, storable
from tingchao.post import Post, Reject

MAX_RECORD_LENGTH = 1_000_000
HEADER_LINES = 20  # titles and notes may stand above the header

_SAMPLE_BYTES = 1 << 15
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5"]
_OTHER_FORMATS = {b"PK\x03\x04": "an xlsx or zip file", b"\xd0\xcf\x11\xe0": "an xls file", b"PAR1": "a Parquet file"}

csv.field_size_limit(MAX_RECORD_LENGTH)

Row = tuple[int, str, Mapping[str, object] | str]  # line number, raw text, and the fields or why there are none


def read_file(name: str) -> Iterator[Post | Reject]:
    """Posts and rejects in file order. Raises InputError when the file as a whole cannot be read."""
    source = "stdin" if name == "-" else storable(name)
    maker = PostMaker()
    try:
        with ExitStack() as stack:
            stream = sys.stdin.buffer if name == "-" else stack.enter_context(Path(name).open("rb"))
            for line, raw, fields in _rows(_lines(_decoded(stream))):
                try:
                    if isinstance(fields, str):
                        raise ValueError(fields)
                    yield maker.make(fields)
                except ValueError as reason:
                    yield Reject(source, line, str(reason), raw.rstrip("\r\n"))
    except (OSError, EOFError, zlib.error, csv.Error, InputError) as error:
        raise InputError(f"Cannot read {source}: {getattr(error, 'strerror', None) or error}") from error


def read_lines(path: Path) -> list[str]:
    """A small text file, in whichever encoding it was saved."""
    with path.open("rb") as stream:
        return list(_lines(_decoded(stream)))


class _Rewound(io.RawIOBase):
    """A stream whose first bytes can be looked at and then read again, even from a pipe."""

    def __init__(self, stream: BinaryIO) -> None:
        self.head = stream.read(_SAMPLE_BYTES)
        self._parts = (io.BytesIO(self.head), stream)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self._parts[0].read(len(buffer)) or self._parts[1].read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def _decoded(stream: BinaryIO) -> TextIO:
    raw = _Rewound(stream)
    if raw.head.startswith(b"\x1f\x8b"):
        raw = _Rewound(cast(BinaryIO, gzip.GzipFile(fileobj=io.BufferedReader(raw))))
    if other := _OTHER_FORMATS.get(raw.head[:4]):
        raise InputError(f"it is {other}. Save it as CSV or JSON Lines.")
    encoding = chardet.detect(raw.head, include_encodings=_ENCODINGS, no_match_encoding="gb18030")["encoding"]
    return io.TextIOWrapper(io.BufferedReader(raw), encoding or "utf-8", errors="replace", newline="")


def _lines(text: TextIO) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: text.readline(MAX_RECORD_LENGTH + 1), ""), 1):
        if len(line) > MAX_RECORD_LENGTH:
            raise InputError(f"line {number} is longer than {MAX_RECORD_LENGTH:,} characters, the limit for a record.")
        yield line.removeprefix("\ufeff")  # files that were joined carry one each


def _rows(lines: Iterator[str]) -> Iterator[Row]:
    head = list(islice(lines, HEADER_LINES))
    opening = [line.strip() for line in head if line.strip()]
    if opening and (opening[0] in ("[", "{") or opening[0].startswith("[{")):
        raise InputError("it is one JSON document. Tingchao reads JSON Lines: one object on each line.")
    for position, line in enumerate(head):
        if line.lstrip().startswith("{"):
            break
        for delimiter in ",\t;|":
            header = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if find_fields(tuple(header)).keys() >= set(REQUIRED_FIELDS):
                return _csv_rows(chain(head[position + 1 :], lines), header, delimiter, position + 1)
    if not opening or any(line.startswith("{") for line in opening):
        return _json_rows(chain(head, lines))
    text, time = (", ".join(FIELD_NAMES[field]) for field in REQUIRED_FIELDS)
    raise InputError(
        f"no header names both a text column ({text}) and a time column ({time}). It begins: {opening[0][:120]!r}"
    )


def _json_rows(lines: Iterable[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line, strict=False, parse_float=str)
        except RecursionError:
            yield number, line, "JSON nested too deeply"
        except ValueError as error:
            yield number, line, f"broken JSON: {getattr(error, 'msg', error)}"
        else:
            if isinstance(record, dict):
                values = list(record.values())
                yield number, line, {field: values[i] for field, i in find_fields(tuple(record)).items()}
            else:
                yield number, line, "not a JSON object"


def _csv_rows(lines: Iterator[str], header: list[str], delimiter: str, header_line: int) -> Iterator[Row]:
    positions = find_fields(tuple(header))
    number = header_line + 1
    for row_lines, cells in _split_csv(lines, delimiter):
        raw = "".join(row_lines)
        if cells is None:
            yield number, raw, "a quote is not closed"
        elif any(cell.strip() for cell in cells[len(header) :]):
            yield number, raw, f"{len(cells)} cells under {len(header)} columns; is a quote missing?"
        elif cells != header and any(cell.strip() for cell in cells):
            yield number, raw, {field: cells[i] or None for field, i in positions.items() if i < len(cells)}
        number += len(row_lines)


def _split_csv(lines: Iterator[str], delimiter: str) -> Iterator[tuple[list[str], list[str] | None]]:
    """Each row's lines and cells. A line that opens a quote in vain has no cells, and swallows no later row."""
    unread: deque[str] = deque()
    taken: list[str] = []

    def take() -> str:
        taken.append(unread.popleft() if unread else next(lines))
        return taken[-1]

    def read(source: Iterable[str], *, strict: bool) -> Iterator[list[str]]:
        return csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=strict)

    while True:
        try:
            for cells in read(iter(take, ""), strict=True):
                yield taken[:], cells
                taken.clear()
            return
        except csv.Error:
            # An even number of quotes is a text that merely begins with a quotation.
            yield taken[:1], None if taken[0].count('"') % 2 else next(read(taken[:1], strict=False))
            unread.extendleft(reversed(taken[1:]))
            taken.clear()
