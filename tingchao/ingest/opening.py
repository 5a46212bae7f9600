"""Finds the files in a folder or a zip, and opens each so that its first bytes can tell its format."""

import gzip
import io
import re
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, cast

from tingchao.core.settings import LOCK_FILE
from tingchao.errors import InputError
from tingchao.ingest.decoding import SAMPLE_BYTES, Decoding
from tingchao.ingest.limits import MAX_ARCHIVED_FILES, check_expansion
from tingchao.ingest.tables import NoPostsError
from tingchao.ingest.values import storable

SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".xlsx", ".xls", ".parquet", ".gz", ".zip")
DATABASE_SUFFIXES = (".db", ".sqlite", ".sqlite3")
GZIP, ZIP, PARQUET, OLE, SQLITE = b"\x1f\x8b", b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0", b"SQLite format 3\0"

_HIDDEN = (".", "~$", "tingchao.", "__MACOSX")
_ROTATED = re.compile(r"[._-]\d[\d._-]*$")  # as in posts.csv.1 and posts.csv-20260815
_ENCRYPTED, _UTF_8_NAME = 0x1, 0x800  # flags of a zip's member
_MOST_REPACKING = 10  # how far a zip may shrink what is compressed already, or two limits would multiply


@dataclass(frozen=True)
class Input:
    name: str  # as messages and rejects give it
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    path: Path | None = None
    shrinkage: float | None = None  # by its zip; None outside one

    @classmethod
    def named(cls, name: str | Path) -> "Input":
        if name == "-":
            return cls("stdin", lambda: nullcontext(sys.stdin.buffer))
        return cls(storable(str(name)), lambda: Path(name).open("rb"), Path(name))


class OpenFile(io.RawIOBase):
    """A stream whose first bytes can be looked at and then read again, even from a pipe."""

    def __init__(self, given: Input, stream: IO[bytes], stack: ExitStack, packed: "OpenFile | None" = None) -> None:
        self.input, self.head, self._count = given, stream.read(SAMPLE_BYTES), 0
        self.path = given.path if not packed and stream.seekable() else None
        self._parts, self._packed, self._stack = (io.BytesIO(self.head), stream), packed, stack
        self._whole = stream if not packed and given.shrinkage is None and stream.seekable() else None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self._parts[0].read(len(buffer)) or self._parts[1].read(len(buffer))
        buffer[: len(data)] = data
        self._count += len(data)
        if self._packed:
            check_expansion(self._packed._count, self._count)
        return len(data)

    def whole(self) -> IO[bytes]:
        """For the formats that are read from their end."""
        if self._whole is None:
            self._whole = self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(self, self._whole)
        self._whole.seek(0)
        return self._whole


@contextmanager
def opened(given: Input) -> Iterator[OpenFile]:
    """Unpacked, if it is gzipped."""
    with ExitStack() as stack:
        with naming_failures(given.name):
            file = OpenFile(given, stack.enter_context(given.open()), stack)
            if file.head.startswith((GZIP, ZIP)) and (given.shrinkage or 0) > _MOST_REPACKING:
                raise InputError(f"it is compressed, and its zip shrinks it over {_MOST_REPACKING} times, the limit.")
            if file.head.startswith(GZIP):
                file = OpenFile(given, cast(IO[bytes], gzip.GzipFile(fileobj=io.BufferedReader(file))), stack, file)
        yield file


@contextmanager
def naming_failures(name: str) -> Iterator[None]:
    """Whatever goes wrong with a file is an InputError that names it."""
    try:
        yield
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, NotImplementedError, UnicodeError, InputError) as error:
        kind = type(error) if isinstance(error, InputError) else InputError
        failure = kind(storable(f"Cannot read {name}: {getattr(error, 'strerror', None) or error}"))
        vars(failure).update(vars(error) if isinstance(error, InputError) else {})
        raise failure from error


def files_in(folder: Path) -> Iterator[Path]:
    """At any depth, but not in a data directory of Tingchao's own."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith(_HIDDEN):
            continue
        if path.is_dir() and not path.is_symlink():
            yield from () if (path / LOCK_FILE).exists() else files_in(path)
        elif _may_hold_posts(path.name) and path.is_file():
            yield path


def archived_files(file: OpenFile) -> list[Input] | None:
    """The members of a zip that `files_in` would find in a folder. None for any other file, a workbook included."""
    if not file.head.startswith(ZIP):
        return None
    with naming_failures(file.input.name):
        try:
            archive = zipfile.ZipFile(file.whole())
        except zipfile.BadZipFile as error:
            raise InputError(f"it is a damaged zip file or xlsx workbook ({error}).") from error
        if "[Content_Types].xml" in archive.namelist():
            return None
        if file.input.shrinkage is not None:
            raise InputError("it is a zip inside a zip. Unpack the outer one first.")
        members = {
            name: member
            for name, member in sorted(zip(_names_in(archive), archive.infolist(), strict=True), key=lambda m: m[0])
            if _may_hold_posts(name) and not any(part.startswith(_HIDDEN) for part in PurePosixPath(name).parts)
        }
        if len(members) > MAX_ARCHIVED_FILES:
            raise InputError(f"it holds over {MAX_ARCHIVED_FILES:,} files, which is the limit.")
        if any(member.flag_bits & _ENCRYPTED for member in members.values()):
            raise NoPostsError("it is a zip with a password. Unpack it first.")
        # zipfile never gives more than a member's stated size, so that size can be trusted.
        check_expansion(file.whole().seek(0, io.SEEK_END), sum(member.file_size for member in members.values()))
    return [
        Input(f"{file.input.name}/{name}", partial(archive.open, m), None, m.file_size / max(m.compress_size, 1))
        for name, m in members.items()
    ]


def _may_hold_posts(name: str) -> bool:
    name = _ROTATED.sub("", name.lower())
    return name.endswith((*SUFFIXES, *DATABASE_SUFFIXES)) and not name.endswith("thumbs.db")


def _names_in(archive: zipfile.ZipFile) -> list[str]:
    """Windows writes them in its own code page, and macOS in UTF-8, both without saying so."""
    unmarked = [member.filename.encode("cp437") for member in archive.infolist() if not member.flag_bits & _UTF_8_NAME]
    decoding = Decoding(has_columns=False)
    decoding.judge(b"\n".join(unmarked))
    decoded = (storable(decoding.decode(name)) for name in unmarked)
    return [member.filename if member.flag_bits & _UTF_8_NAME else next(decoded) for member in archive.infolist()]
