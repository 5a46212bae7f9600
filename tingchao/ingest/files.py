"""Opens files, folders and stdin, and tells their format by content, not by name."""

import csv
import gzip
import io
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import IO, cast

from tingchao.core.post import Post, Reject
from tingchao.errors import InputError
from tingchao.ingest.decoding import SAMPLE_BYTES, UNDECODED, Decoding
from tingchao.ingest.fields import Wanted
from tingchao.ingest.json_rows import json_rows
from tingchao.ingest.limits import MAX_RECORD_LENGTH, check_expansion, pieces, whole_lines
from tingchao.ingest.records import NO_HINTS, Hints, PostMaker, Row
from tingchao.ingest.tables import HEADER_LINES, NoPostsError, check_columns, csv_rows
from tingchao.ingest.values import flattened, storable

SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".xlsx", ".xls", ".parquet", ".gz")

_SHOWN_COLUMNS = 60
_JSON_OPENING = re.compile(r"\s*(?:\{|\[\s*(?:[{\[\]]|$))")
_NOTE = re.compile(r"\s*(?:$|```|#|//)")
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an xls file, or a workbook with a password. Save it as plain xlsx or CSV",
    b"Rar!": "a rar archive. Unpack it first",
    b"7z\xbc\xaf": "a 7z archive. Unpack it first",
    b"\x28\xb5\x2f\xfd": "a zstd file. Unpack it first",
    b"SQLi": "an SQLite database. Export its posts as CSV",
}
_OTHER_TEXTS = {
    r"(?:(?:--|#).*\n\s*|/\*[^*]*\*/;?\s*)*(?:(?:CREATE|DROP) (?:TABLE|DATABASE)|(?:INSERT|REPLACE) INTO|SET \w+ "
    r"|PRAGMA |BEGIN TRANSACTION)|-- \w*(?:SQL|MariaDB|phpMyAdmin)": "an SQL dump. Export its posts as CSV",
    r"(?i)<(?:!doctype|html|\?xml|table)": "a web page or XML. If it shows a table, save that as xlsx or CSV",
}

Tell = Callable[[str], None]


class EmptyInputError(NoPostsError):
    """Some of the input gave no post. It is raised after all the records, so none is lost."""


def read_files(names: Iterable[str], hints: Hints, tell: Tell) -> Iterator[Post | Reject]:
    """`tell` hears which columns were used and which not, of damaged bytes, and of files that were passed over."""
    told: dict[str, str] = {}

    def read(name: str) -> Generator[Post | Reject, None, str]:
        """Returns why it gave no post, if so."""

        def announce(subject: str, message: str) -> None:
            if message and (told.get(subject) != message or subject == "damage"):  # a folder's files are mostly alike
                tell(f"{_source(name)}: {storable(message)}")
            told[subject] = message

        has_posts, rejects, lack = False, 0, "it holds no record"
        for record in read_file(name, hints, announce):
            yield record
            if isinstance(record, Post):
                has_posts = True
            elif (rejects := rejects + 1) == 1:
                lack = f"line {record.line}: {record.reason}"
        lack = f"all {rejects:,} records were rejected, such as {lack}" if rejects > 1 else lack
        return "" if has_posts else f"{_source(name)} gave no post: {lack}."

    failures = []
    for name in names:
        if name == "-" or not Path(name).is_dir():
            failures.append((yield from read(name)))
            continue
        has_posts = False
        for path in files_in(Path(name)):
            try:
                if lack := (yield from read(str(path))):
                    tell(lack)
                has_posts = has_posts or not lack
            except NoPostsError as error:
                tell(f"Passed over. {error}")
        if not has_posts:
            failures.append(f"The folder {name} has no file of posts. These are looked at: {' '.join(SUFFIXES)}")
    if any(failures):
        raise EmptyInputError(" ".join(filter(None, failures)))


def read_file(
    name: str, hints: Hints = NO_HINTS, announce: Callable[[str, str], None] = lambda *_: None
) -> Iterator[Post | Reject]:
    """Posts and rejects in file order. Raises InputError when the file as a whole cannot be read."""
    maker, decoding, is_first = PostMaker(hints), Decoding(hints.encoding), True
    with open_rows(name, hints.columns, decoding) as rows:
        for record in maker.make_all(rows, _source(name), may_refuse=True):
            if is_first and isinstance(record, Post):
                is_first = False
                decoding.confirm(found[0] for found in maker.layout.values())
                announce("used", ", ".join(f"{field} = {found[0]}" for field, found in maker.layout.items()))
            yield record
    unused = maker.unused_columns()
    more = f", and {len(unused) - _SHOWN_COLUMNS} more" if len(unused) > _SHOWN_COLUMNS else ""
    announce("unused", f"unused columns: {', '.join(unused[:_SHOWN_COLUMNS])}{more}" if unused else "")
    announce("damage" if decoding.damaged else "encoding", decoding.summary())


@contextmanager
def open_rows(name: str, wanted: Wanted, decoding: Decoding) -> Iterator[Iterator[Row]]:
    """Whatever goes wrong while they are read is an InputError that names the file."""
    try:
        with ExitStack() as stack:
            stream = sys.stdin.buffer if name == "-" else stack.enter_context(Path(name).open("rb"))
            yield _rows(stream, wanted, decoding, stack)
    except (OSError, EOFError, zlib.error, csv.Error, UnicodeError, InputError) as error:
        kind = type(error) if isinstance(error, InputError) else InputError
        cause = str(getattr(error, "strerror", None) or error)
        if kind is NoPostsError and (decoding.is_doubtful or UNDECODED in cause or "\0" in cause):
            cause = str(decoding.refusal("its header, in the first lines, is not"))
        raise kind(storable(f"Cannot read {_source(name)}: {cause}")) from error


def read_json(body: bytes, source: str, hints: Hints, most_records: int) -> list[Post | Reject]:
    """The records of a request or message. Raises InputError when it is a document that cannot be read."""
    text = pieces(io.StringIO(body.decode("utf-8-sig", errors="replace"), newline=""))
    rows = islice(json_rows(_head(text), text, hints.columns), most_records + 1)
    records = list(PostMaker(hints).make_all(rows, source, may_refuse=False))
    if len(records) > most_records:
        raise InputError(f"It holds over {most_records:,} records, which is the limit.")
    return records


def read_lines(path: Path, encoding: str | None = None) -> list[str]:
    """A small text file, in whichever encoding it was saved."""
    try:
        with path.open("rb") as stream:
            decoding = Decoding(encoding, has_columns=False)
            lines = enumerate(whole_lines(_decoded(_Rewound(stream), decoding)), 1)
            return [storable(row.raw) for row in _counted((Row(*line, {}) for line in lines), decoding)]
    except (OSError, UnicodeError, InputError) as error:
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
        self.head, self.count = stream.read(SAMPLE_BYTES), 0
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


def _rows(stream: IO[bytes], wanted: Wanted, decoding: Decoding, stack: ExitStack) -> Iterator[Row]:
    raw = _Rewound(stream)
    if raw.head.startswith(b"\x1f\x8b"):
        raw = _Rewound(cast(IO[bytes], gzip.GzipFile(fileobj=io.BufferedReader(raw))), packed=raw)
    if other := _OTHER_FORMATS.get(raw.head[:4]):
        raise InputError(f"it is {other}.")
    if raw.head[:4] in (b"PK\x03\x04", b"PAR1"):
        if raw.packed or not stream.seekable():  # both are read from their end
            stream = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(raw, stream)
        decoding.encoding = None
        return _binary_rows(stream, raw.head, wanted)
    return _counted(_text_rows(_decoded(raw, decoding), wanted), decoding)


def _text_rows(text: Iterator[str], wanted: Wanted) -> Iterator[Row]:
    head = _head(text)
    opening = "".join(head)[:4000].lstrip()
    if other := next((kind for pattern, kind in _OTHER_TEXTS.items() if re.match(pattern, opening)), None):
        raise NoPostsError(f"it is {other}.")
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


def _decoded(raw: _Rewound, decoding: Decoding) -> Iterator[str]:
    return pieces(decoding.open(io.BufferedReader(raw), raw.head))


def _counted(rows: Iterable[Row], decoding: Decoding) -> Iterator[Row]:
    for row in rows:
        decoding.count(row.line, row.raw)
        yield row
    decoding.finish()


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
