"""Reads a finished corpus, whose documents need no times, and the user's own labels for them."""

import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tingchao.core.post import Post, Reject
from tingchao.errors import InputError
from tingchao.ingest.cleaning import clean
from tingchao.ingest.decoding import Decoding
from tingchao.ingest.fields import Wanted
from tingchao.ingest.files import Tell, read_files, read_lines
from tingchao.ingest.formats import open_rows
from tingchao.ingest.opening import Input, files_in, opened
from tingchao.ingest.records import UNDATED, Hints, PostMaker, storable
from tingchao.ingest.tables import HEADER_LINES, NoPostsError


def read_documents(names: Iterable[str], hints: Hints, tell: Tell) -> Iterator[Post | Reject]:
    """As `read_files`, but a document without a time has the time UNDATED, and `.txt` files may be plain text."""
    hints = replace(hints, keeps_undated=True)
    for name in names:
        if name != "-":
            yield from _read(Path(name), hints, tell)
            continue
        with tempfile.TemporaryDirectory() as folder:  # it may have to be read twice
            with Path(folder, "stdin").open("wb") as copy:
                shutil.copyfileobj(sys.stdin.buffer, copy)
            yield from _read(Path(copy.name), hints, tell)


def read_labels(name: str, hints: Hints, column: str | None = None) -> dict[str, str]:
    """Each document's label by its id, from a table of both or from the corpus itself. Blank labels are left out."""
    named = (*hints.columns.named, ("label", column)) if column else hints.columns.named
    hints = replace(hints, columns=Wanted(named, ("label",)), keeps_undated=True)
    maker, labels = PostMaker(hints), dict[str, str]()
    with opened(Input.named(name)) as file, open_rows(file, hints.columns, Decoding(hints.encoding)) as rows:
        for line, _, record in rows:
            try:
                if isinstance(record, str):
                    raise ValueError(record)
                post_id, label = maker.label(record)
            except ValueError as reason:
                raise InputError(f"line {line}: {reason}.") from reason
            if post_id and label and labels.setdefault(post_id, label) != label:
                raise InputError(f"line {line}: {post_id} is labelled both {labels[post_id]!r} and {label!r}.")
    if not labels:
        raise InputError(f"{name} has no row with an id and a label. If it has ids, name them with --id-column.")
    return labels


def _read(path: Path, hints: Hints, tell: Tell) -> list[Post | Reject]:
    """Dated posts are tried first, so that a crawl is read as `run` reads it, without its cards and account lists."""
    with suppress(NoPostsError):
        return _read_whole(path, hints, tell)
    files = list(files_in(path)) if path.is_dir() else [path]
    if files and not hints.columns.named and all(file.suffix.lower() == ".txt" for file in files):
        texts = {file: read_lines(file, hints.encoding) for file in files}
        if path.is_dir():
            tell(f"{path}: plain text, a document to a file")
            return [_plain(file.relative_to(path).as_posix(), "".join(lines)) for file, lines in texts.items()]
        lines = {number: line.strip() for number, line in enumerate(texts[path], 1) if line.strip()}
        opening = list(lines.values())[:HEADER_LINES]
        if not all("\t" in line or line.startswith("{") for line in opening):
            tell(f"{path}: plain text, a document to a line")
            return [_plain(f"{path.name}:{number}", line) for number, line in lines.items()]
    return _read_whole(path, replace(hints, columns=hints.columns._replace(needed=("text",))), tell)


def _read_whole(path: Path, hints: Hints, tell: Tell) -> list[Post | Reject]:
    """Says nothing of an attempt that fails."""
    notes: list[str] = []
    records = list(read_files([str(path)], hints, notes.append))
    for message in notes:
        tell(message)
    return records


def _plain(name: str, text: str) -> Post:
    return Post(storable(name), UNDATED, clean(text), text)
