"""Reads the posts of files, folders, zips and stdin."""

import io
from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import islice
from pathlib import Path

from tingchao.core.post import Post, Reject
from tingchao.errors import InputError
from tingchao.ingest.decoding import Decoding
from tingchao.ingest.formats import counted, decoded, head_of, open_rows
from tingchao.ingest.json_rows import json_rows
from tingchao.ingest.limits import pieces, whole_lines
from tingchao.ingest.opening import (
    DATABASE_SUFFIXES,
    SUFFIXES,
    Input,
    OpenFile,
    archived_files,
    files_in,
    naming_failures,
    opened,
)
from tingchao.ingest.records import NO_HINTS, Hints, PostMaker, Row
from tingchao.ingest.tables import NoPostsError
from tingchao.ingest.values import storable

_SHOWN_COLUMNS = 60

Tell = Callable[[str], None]
_Reading = Generator[Post | Reject, None, str]  # it returns why it gave no post, if so


class EmptyInputError(NoPostsError):
    """Some of the input gave no post. It is raised after all the records, so none is lost."""


def read_files(names: Iterable[str | Input], hints: Hints, tell: Tell) -> Iterator[Post | Reject]:
    """`tell` hears which columns were used and which not, of damaged bytes, and of files that were passed over."""
    reader, failures = _Reader(hints, tell), []
    for name in names:
        if isinstance(name, str) and name != "-" and Path(name).is_dir():
            failures.append((yield from reader.group(f"folder {name}", map(Input.named, files_in(Path(name))))))
        else:
            failures.append((yield from reader.file(Input.named(name) if isinstance(name, str) else name)))
    if any(failures):
        raise EmptyInputError(" ".join(filter(None, failures)))


def read_file(name: str, hints: Hints = NO_HINTS) -> Iterator[Post | Reject]:
    """Posts and rejects in file order. Raises InputError when the file as a whole cannot be read."""
    yield from _Reader(hints, lambda _: None).file(Input.named(name))


def records_in(file: OpenFile, maker: PostMaker, decoding: Decoding) -> Generator[Post | Reject, None, None]:
    with open_rows(file, maker.hints.columns, decoding) as rows:
        yield from records_of(rows, file.input.name, maker, decoding)


def records_of(rows: Iterable[Row], source: str, maker: PostMaker, decoding: Decoding) -> Iterator[Post | Reject]:
    is_first = True
    for record in maker.make_all(rows, source, may_refuse=True):
        if is_first and isinstance(record, Post):
            is_first = False
            decoding.confirm(found[0] for found in maker.layout.values())
        yield record


def read_json(body: bytes, source: str, hints: Hints, most_records: int) -> list[Post | Reject]:
    """The records of a request or message. Raises InputError when it is a document that cannot be read."""
    text = pieces(io.StringIO(body.decode(errors="replace"), newline=""))
    rows = islice(json_rows(head_of(text), text, hints.columns), most_records + 1)
    records = list(PostMaker(hints).make_all(rows, source, may_refuse=False))
    if len(records) > most_records:
        raise InputError(f"It holds over {most_records:,} records, which is the limit.")
    return records


def read_lines(path: Path, encoding: str | None = None) -> list[str]:
    """A small text file, in whichever encoding it was saved."""
    with opened(Input.named(path)) as file, naming_failures(str(path)):
        decoding = Decoding(encoding, has_columns=False)
        lines = enumerate(whole_lines(decoded(file, decoding)), 1)
        return [storable(row.raw) for row in counted((Row(*line, {}) for line in lines), decoding)]


def read_words(path: Path | None) -> list[str]:
    """The first word of each line: jieba's dictionaries add a frequency and a part of speech."""
    return [line.split()[0] for line in read_lines(path) if line.strip()] if path else []


class _Reader:
    def __init__(self, hints: Hints, tell: Tell) -> None:
        self._hints, self._tell = hints, tell
        self._told: dict[str, str] = {}

    def group(self, name: str, files: Iterable[Input]) -> _Reading:
        """A folder or a zip, in which a file without posts is passed over."""
        has_posts = False
        for file in files:
            try:
                if lack := (yield from self.file(file)):
                    self._tell(lack)
                has_posts = has_posts or not lack
            except NoPostsError as error:
                self._tell(f"Passed over. {error}")
        suffixes = " ".join(SUFFIXES + DATABASE_SUFFIXES)
        return "" if has_posts else f"The {name} has no file of posts. These are looked at: {suffixes}"

    def file(self, given: Input) -> _Reading:
        with opened(given) as file:
            members = archived_files(file)
            return (yield from self._posts(file) if members is None else self.group(f"zip {given.name}", members))

    def _posts(self, file: OpenFile) -> _Reading:
        name, maker, decoding = file.input.name, PostMaker(self._hints), Decoding(self._hints.encoding)
        has_posts, rejects, lack = False, 0, "it holds no record"
        for record in records_in(file, maker, decoding):
            if isinstance(record, Reject) and (rejects := rejects + 1) == 1:
                lack = f"line {record.line}: {record.reason}"
            elif isinstance(record, Post) and not has_posts:
                has_posts = True
                self._announce(name, "used", ", ".join(f"{key} = {found[0]}" for key, found in maker.layout.items()))
            yield record
        unused = maker.unused_columns()
        more = f", and {len(unused) - _SHOWN_COLUMNS} more" if len(unused) > _SHOWN_COLUMNS else ""
        kind = "other" if self._hints.keeps_columns else "unused"
        self._announce(name, "unused", f"{kind} columns: {', '.join(unused[:_SHOWN_COLUMNS])}{more}" if unused else "")
        self._announce(name, "damage" if decoding.damaged else "encoding", decoding.summary())
        lack = f"all {rejects:,} records were rejected, such as {lack}" if rejects > 1 else lack
        return "" if has_posts else f"{name} gave no post: {lack}."

    def _announce(self, name: str, subject: str, message: str) -> None:
        """A folder's files are mostly alike."""
        if message and (self._told.get(subject) != message or subject == "damage"):
            self._tell(f"{name}: {storable(message)}")
        self._told[subject] = message
