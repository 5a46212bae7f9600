"""Opens files, folders and stdin, and tells their format by content, not by name."""

import csv
import gzip
import io
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import IO, TextIO, cast

import chardet

from tingchao.errors import InputError
from tingchao.ingest.fields import Layout, Wanted
from tingchao.ingest.json_rows import json_rows
from tingchao.ingest.limits import MAX_RECORD_LENGTH, check_expansion, pieces, whole_lines
from tingchao.ingest.records import NO_HINTS, Hints, PostMaker, Row, flattened, storable
from tingchao.ingest.tables import HEADER_LINES, NoPostsError, check_columns, csv_rows
from tingchao.post import Post, Reject

SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".xlsx", ".xls", ".parquet", ".gz")

_SAMPLE_BYTES = 1 << 15
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5"]
_JSON_OPENING = re.compile(r"\s*(?:\{|\[\s*(?:[{\[\]]|$))")
_NOTE = re.compile(r"\s*(?:$|```|#|//)")
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an xls file, or a workbook with a password. Save it as plain xlsx or CSV",
    b"Rar!": "a rar archive. Unpack it first",
    b"7z\xbc\xaf": "a 7z archive. Unpack it first",
    b"\x28\xb5\x2f\xfd": "a zstd file. Unpack it first",
    b"SQLi": "an SQLite database. Export its posts as CSV",
}

Tell = Callable[[str], None]


def read_files(names: Iterable[str], hints: Hints, tell: Tell) -> Iterator[Post | Reject]:
    """`tell` hears which columns were used, and which files of a folder were passed over."""
    told: Layout = {}

    def read(name: str) -> Iterator[Post | Reject]:
        def announce(layout: Layout) -> None:
            nonlocal told
            if layout != told:
                told = layout
                tell(f"{_source(name)}: " + ", ".join(f"{field} = {found[0]}" for field, found in layout.items()))

        return read_file(name, hints, announce)

    for name in names:
        if name == "-" or not Path(name).is_dir():
            yield from read(name)
            continue
        has_posts = False
        for path in files_in(Path(name)):
            try:
                yield from read(str(path))
                has_posts = True
            except NoPostsError as error:
                tell(f"Passed over. {error}")
        if not has_posts:
            raise NoPostsError(f"The folder {name} has no file of posts. These are looked at: {' '.join(SUFFIXES)}")


def read_file(
    name: str, hints: Hints = NO_HINTS, announce: Callable[[Layout], None] = lambda _: None
) -> Iterator[Post | Reject]:
    """Posts and rejects in file order. Raises InputError when the file as a whole cannot be read."""
    maker, is_first = PostMaker(hints), True
    with open_rows(name, hints.columns) as rows:
        for record in maker.make_all(rows, _source(name), may_refuse=True):
            if is_first and isinstance(record, Post):
                is_first = False
                announce(maker.layout)
            yield record


@contextmanager
def open_rows(name: str, wanted: Wanted) -> Iterator[Iterator[Row]]:
    """Whatever goes wrong while they are read is an InputError that names the file."""
    try:
        with ExitStack() as stack:
            stream = sys.stdin.buffer if name == "-" else stack.enter_context(Path(name).open("rb"))
            yield _rows(stream, wanted, stack)
    except (OSError, EOFError, zlib.error, csv.Error, InputError) as error:
        kind = type(error) if isinstance(error, InputError) else InputError
        raise kind(f"Cannot read {_source(name)}: {getattr(error, 'strerror', None) or error}") from error


def read_json(body: bytes, source: str, hints: Hints, most_records: int) -> list[Post | Reject]:
    """The records of a request or message. Raises InputError when it is a document that cannot be read."""
    text = pieces(io.StringIO(body.decode("utf-8-sig", errors="replace"), newline=""))
    rows = islice(json_rows(_head(text), text, hints.columns), most_records + 1)
    records = list(PostMaker(hints).make_all(rows, source, may_refuse=False))
    if len(records) > most_records:
        raise InputError(f"It holds over {most_records:,} records, which is the limit.")
    return records


def read_lines(path: Path) -> list[str]:
    """A small text file, in whichever encoding it was saved."""
    try:
        with path.open("rb") as stream:
            return list(whole_lines(pieces(_decoded(_Rewound(stream)))))
    except (OSError, InputError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}") from error


def read_words(path: Path | None) -> list[str]:
    """The first word of each line: jieba's dictionaries add a frequency and a part of speech."""
    return [line.split()[0] for line in read_lines(path) if line.strip()] if path else []


def _source(name: str) -> str:
    return "stdin" if name == "-" else storable(name)


def files_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$", "tingchao.", "__MACOSX")):
            continue
        if path.is_dir() and not path.is_symlink():
            yield from files_in(path)
        elif path.is_file() and path.suffix.lower() in SUFFIXES:
            yield path


class _Rewound(io.RawIOBase):
    """A stream whose first bytes can be looked at and then read again, even from a pipe."""

    def __init__(self, stream: IO[bytes], packed: "_Rewound | None" = None) -> None:
        self.head, self.count = stream.read(_SAMPLE_BYTES), 0
        self._parts, self.packed = (io.BytesIO(self.head), stream), packed

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self._parts[0].read(len(buffer)) or self._parts[1].read(len(buffer))
        buffer[: len(data)] = data
        self.count += len(data)
        if self.packed:
            check_expansion(self.packed.count, self.count)
        return len(data)


def _rows(stream: IO[bytes], wanted: Wanted, stack: ExitStack) -> Iterator[Row]:
    raw = _Rewound(stream)
    if raw.head.startswith(b"\x1f\x8b"):
        raw = _Rewound(cast(IO[bytes], gzip.GzipFile(fileobj=io.BufferedReader(raw))), packed=raw)
    if other := _OTHER_FORMATS.get(raw.head[:4]):
        raise InputError(f"it is {other}.")
    if raw.head[:4] in (b"PK\x03\x04", b"PAR1"):
        if raw.packed or not stream.seekable():  # both are read from their end
            stream = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(raw, stream)
        return _binary_rows(stream, raw.head, wanted)
    text = pieces(_decoded(raw))
    head = _head(text)
    notes = len(list(takewhile(_NOTE.match, head)))
    if head[notes:] and (_JSON_OPENING.match(head[notes]) or head[-1].startswith('{"')):
        return _with_posts(json_rows(["\n"] * notes + head[notes:], text, wanted), wanted)
    return csv_rows(head, whole_lines(chain(head, text)), wanted)


def _binary_rows(file: IO[bytes], head: bytes, wanted: Wanted) -> Iterator[Row]:
    """Both readers take a while to import."""
    if head.startswith(b"PAR1"):
        from tingchao.ingest.parquet import parquet_rows

        return parquet_rows(file, wanted)
    from tingchao.ingest.workbooks import workbook_rows

    return workbook_rows(file, wanted)


def _decoded(raw: _Rewound) -> TextIO:
    encoding = chardet.detect(raw.head, include_encodings=_ENCODINGS, no_match_encoding="gb18030")["encoding"]
    return io.TextIOWrapper(io.BufferedReader(raw), encoding or "utf-8", errors="replace", newline="")


def _head(text: Iterator[str]) -> list[str]:
    head = []
    for piece in text:
        head.append(piece)
        if len(head) == HEADER_LINES or len(piece) >= MAX_RECORD_LENGTH:
            break
    return head


def _with_posts(rows: Iterator[Row], wanted: Wanted) -> Iterator[Row]:
    """JSON has no header, so its first records stand for one."""
    opening, keys = [], {}
    for row in rows:
        opening.append(row)
        keys.update({} if isinstance(row.record, str) else flattened(row.record))
        if len(opening) >= 200:
            break
    if keys:
        named = tuple(pair for pair in wanted.named if pair[0] in wanted.needed)
        check_columns(list(keys), replace(wanted, named=named))
    return chain(opening, rows)
