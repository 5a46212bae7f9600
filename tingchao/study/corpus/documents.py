"""The documents of a study, from files, texts or a DataFrame, and what was left out of them."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TypeAlias

import pandas as pd

from tingchao.core.batch import Batch
from tingchao.core.post import Cell, Post, PostWithColumns, Reject
from tingchao.core.settings import Settings, load_settings
from tingchao.errors import InputError
from tingchao.ingest.cleaning import clean
from tingchao.ingest.documents import read_documents
from tingchao.ingest.duplicates import deduplicate
from tingchao.ingest.records import UNDATED, Hints, PostMaker, Row, storable
from tingchao.ingest.spool import Spool
from tingchao.ingest.tables import check_columns
from tingchao.models.annotators import Annotator, Emotions, Marks, annotate
from tingchao.models.emotion.judging import load_classifier
from tingchao.study.progress import QUIET, Progress
from tingchao.text.folding import fold

_NO_LETTER = re.compile(r"[\W_]+")
_JUDGED_AT_ONCE = 2000


@dataclass(frozen=True)
class Document:
    id: str
    text: str
    created_at: datetime | None = None
    author: str | None = None
    is_bare_repost: bool = False
    copy_of: int | None = None  # the position of the document that it was collapsed into
    tone: str | None = None
    mark: str | None = None
    columns: dict[str, Cell] = field(default_factory=dict)  # the user's own


@dataclass(frozen=True)
class Exclusion:
    kind: str
    where: str  # an id, or a file and line
    detail: str


@dataclass(frozen=True)
class Corpus:
    documents: list[Document]
    excluded: list[Exclusion] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)


Documents: TypeAlias = Corpus | pd.DataFrame | Iterable[str]


def read_corpus(*files: str | os.PathLike[str], settings: Settings | None = None, progress: Progress = QUIET) -> Corpus:
    """Files and folders, as `tingchao study` reads them. Raises InputError when one cannot be read."""
    names = [os.fspath(file) for file in files]
    settings = settings or load_settings()
    records = read_documents(names, replace(Hints.of(settings), keeps_columns=True), progress.note)
    return replace(_sifted(records, settings), sources=list(map(storable, names)))


def as_corpus(documents: Documents, settings: Settings) -> Corpus:
    """Plain texts take their positions as ids. A DataFrame's columns are recognised as a file's are."""
    if isinstance(documents, Corpus):
        return documents
    if isinstance(documents, pd.DataFrame):
        return _sifted(_records_of(documents, Hints.of(settings)), settings)
    if isinstance(documents, str | os.PathLike):
        raise InputError("Pass a list of texts, or for a file, read_corpus(FILE).")
    texts = (storable(text) if isinstance(text, str) else "" for text in documents)  # pandas has NaN for no text
    posts = [Post(str(position), UNDATED, clean(text), text) for position, text in enumerate(texts)]
    return Corpus(list(_documents(posts, [{} for _ in posts], settings)))


def collapsed(documents: list[Document]) -> list[Document]:
    """Of those with the same letters, the earliest that is no bare repost stands for the rest."""

    def seniority(position: int) -> tuple[bool, datetime]:
        return documents[position].is_bare_repost, documents[position].created_at or UNDATED

    first: dict[str, int] = {}
    marked = list(documents)
    for position in sorted(range(len(documents)), key=seniority):
        original = first.setdefault(_NO_LETTER.sub("", fold(documents[position].text)), position)
        if original != position:
            marked[position] = replace(documents[position], copy_of=original)
    return marked


def _records_of(frame: pd.DataFrame, hints: Hints) -> Iterator[Post | Reject]:
    hints = replace(hints, columns=hints.columns._replace(needed=("text",)), keeps_undated=True, keeps_columns=True)
    cells = frame.rename(columns=str).astype(object)
    try:
        check_columns(list(cells.columns), hints.columns)
    except InputError as error:
        raise InputError(f"Cannot read the DataFrame: {error}") from error
    records = cells.where(cells.notna(), None).to_dict("records")
    rows = (Row(position, str(record), record) for position, record in enumerate(records))
    return PostMaker(hints).make_all(rows, "DataFrame", may_refuse=True)


def _sifted(records: Iterable[Post | Reject], settings: Settings) -> Corpus:
    columns: list[dict[str, Cell]] = []  # which the spool does not keep

    def noted(record: Post | Reject) -> Post | Reject:
        if isinstance(record, Post):
            columns.append(record.columns if isinstance(record, PostWithColumns) else {})
        return record

    with closing(Spool(map(noted, records))) as spool:
        deduplicated = deduplicate(list(spool.in_file_order()), lambda _: {})
        excluded = [Exclusion("unreadable", f"{r.source}, line {r.line}", r.reason) for r in spool.rejects()]
    excluded += [Exclusion("repeated id", post.id, post.text) for post in deduplicated.recrawls]
    excluded += [Exclusion("clashing id", clash.reason, clash.raw) for clash in deduplicated.clashes]
    of_new = [own for own, verdict in zip(columns, deduplicated.verdicts, strict=True) if isinstance(verdict, Post)]
    return Corpus(list(_documents(deduplicated.new, of_new, settings)), excluded)


def _documents(posts: list[Post], columns: list[dict[str, Cell]], settings: Settings) -> Iterator[Document]:
    annotators: list[Annotator] = [Emotions(load_classifier(settings)), Marks()]
    for start in range(0, len(posts), _JUDGED_AT_ONCE):
        rows = slice(start, start + _JUDGED_AT_ONCE)
        batch = annotate(Batch.of(posts[rows]), annotators)
        for post, tone, mark, own in zip(posts[rows], batch["tone"], batch["mark"], columns[rows], strict=True):
            is_bare = post.text not in ("", post.raw_text) and not clean(post.raw_text.partition("//@")[0])
            created_at = None if post.created_at == UNDATED else post.created_at
            yield Document(post.id, post.text, created_at, post.author, is_bare, None, tone, mark, own)
