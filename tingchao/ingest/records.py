"""One record, from a file, a request or a message, to a Post."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from tingchao.config import Settings
from tingchao.errors import InputError
from tingchao.ingest.cleaning import clean, with_original
from tingchao.ingest.counts import parse_count
from tingchao.ingest.fields import POSTS, Layout, Wanted, find_fields
from tingchao.ingest.ids import best_id, time_in
from tingchao.ingest.times import Clues, UndecidedTimeError, parse_time
from tingchao.post import Post, Reject

MAX_NAME_LENGTH = 200
UNDATED = datetime.fromtimestamp(0, UTC)  # no reader accepts so early a time

Record = Mapping[str, object]

_TIME_OF_DAY = re.compile(r"\s?(?:[上下]午 ?)?\d{1,2}:")
_MIDNIGHT = re.compile(r"[ T]0?0:00(?::00)?$")  # what a spreadsheet adds to a date
_SURROGATE = re.compile("[\ud800-\udfff]")
_REGION_LEAD = re.compile(r"^(?:发布于|来自|IP属地[:：]?)\s?")
_PLACEHOLDERS = {"无", "null", "NULL", "None", "nan", "NaN", "N/A", "NA", "-", r"\N"}
_NOT_TEXT = (bool, list, dict)
_WHOLE_VALUES = {"original"}  # the fields that may hold a record


class Row(NamedTuple):
    line: int
    raw: str
    record: Record | str  # or why there is none


@dataclass(frozen=True)
class Hints:
    """What the user says of the input."""

    columns: Wanted = POSTS
    reference_time: datetime | None = None
    date_order: str | None = None
    keeps_undated: bool = False  # a record without a usable time is then a post of the time UNDATED, and no reject

    @classmethod
    def of(cls, settings: Settings) -> "Hints":
        try:
            reference = parse_time(settings.reference_time) if settings.reference_time else None
        except ValueError as error:
            raise InputError(f"--reference-time must be a full date and time: {error}") from error
        named = settings.model_dump().items()
        columns = [(name.removesuffix("_column"), value) for name, value in named if name.endswith("_column") and value]
        fields = tuple(("created_at" if name == "time" else name, column) for name, column in columns)
        return cls(Wanted(fields), reference, settings.date_order)


NO_HINTS = Hints()


def storable(text: str) -> str:
    """Half an emoji, left where a crawler cut a text short, has no UTF-8 form."""
    return _SURROGATE.sub("\ufffd", text)


def flattened(record: Record) -> dict[str, object]:
    """Adds the keys of nested objects, as `user.name`."""
    flat = dict(record)
    for key, value in record.items():
        if isinstance(value, dict):
            flat[key] = value = unwrapped(value)
        if isinstance(value, dict):
            flat.update((f"{key}.{inner}", item) for inner, item in value.items())
    return flat


def unwrapped(value: object) -> object:
    """MongoDB exports a plain value as `{"$oid": value}`."""
    while isinstance(value, dict) and len(value) == 1 and str(key := next(iter(value))).startswith("$"):
        value = value[key]
    return value


class PostMaker:
    """Makes the posts of one file, request or message."""

    def __init__(self, hints: Hints = NO_HINTS) -> None:
        self.layout: Layout = {}  # of the latest record
        self._hints = hints
        self._moment: datetime | None = None
        self._lookalikes: Counter[str] = Counter()

    def make_all(self, rows: Iterable[Row], source: str, *, may_refuse: bool) -> Iterator[Post | Reject]:
        """With `may_refuse`, a time that only the user can settle raises InputError, and is not a reject."""
        for line, raw, record in rows:
            try:
                if isinstance(record, str):
                    raise ValueError(record)
                yield self.make(record)
            except ValueError as reason:
                if may_refuse and isinstance(reason, UndecidedTimeError):
                    raise InputError(f"line {line}, column {self.layout['created_at'][0]}: {reason}") from reason
                yield Reject(source, line, storable(str(reason)), storable(raw.rstrip("\r\n")))

    def label(self, record: Record) -> tuple[str, str]:
        """The id of a record, which may have nothing else, and its label. Either is empty where there is none."""
        flat = flattened(record)
        fields = _values(flat, find_fields(tuple(flat), self._hints.columns))
        post_id = self.make(record).id if "text" in fields else best_id(_name(fields, "id"), "", "")
        return post_id, str(fields.get("label", "")).strip()

    def make(self, record: Record) -> Post:
        """Raises ValueError, with the reason, when the record has no usable text or time."""
        flat = flattened(record)
        self.layout = find_fields(tuple(flat), self._hints.columns)
        fields = _values(flat, self.layout)
        text = _string(fields, "text" if "text" in fields else "raw_text")
        # An empty string, unlike a missing value, says that the post has no words: a picture, or a bare repost.
        if text is None or text.isspace():
            raise ValueError("no text")
        post_id = best_id(_name(fields, "id"), _name(fields, "bid"), str(fields.get("url", ""))[:MAX_NAME_LENGTH])
        try:
            created_at = self._time(fields, post_id)
        except ValueError as error:
            if isinstance(error, UndecidedTimeError) or not self._hints.keeps_undated:
                raise
            created_at = UNDATED
        author, region = _name(fields, "author"), _REGION_LEAD.sub("", _name(fields, "region"))
        raw_text = _string(fields, "raw_text") or text
        return Post(
            post_id or self._derive_id(created_at, author, raw_text),
            created_at,
            with_original(clean(text), clean(_original_text(fields.get("original")))),
            raw_text,
            author or None,
            region or None,
            parse_count(fields.get("reposts")),
            parse_count(fields.get("comments")),
            parse_count(fields.get("likes")),
            best_id(_name(fields, "repost_of"), "", "") or None,
        )

    def _time(self, fields: Record, post_id: str) -> datetime:
        time = _string(fields, "created_at")
        if not time or time.isspace():
            raise ValueError("no time")
        if _TIME_OF_DAY.match(time):
            time = f"{_MIDNIGHT.sub('', _string(fields, 'day') or '')} {time}"
        crawled_at = self._hints.reference_time
        order, doubt = self._hints.date_order, None
        try:
            crawled_at = parse_time(str(fields["crawled_at"]), Clues(date_order=order))
        except (KeyError, ValueError) as error:
            doubt = error if isinstance(error, UndecidedTimeError) else None
        try:
            return parse_time(time, Clues(time_in(post_id), crawled_at, order))
        except UndecidedTimeError as error:
            raise UndecidedTimeError(f"{error}. Its crawl {doubt}" if doubt else error) from None

    def _derive_id(self, created_at: datetime, author: str, text: str) -> str:
        """The same on every reading. Equal rows without an author may be different people's, so they are numbered."""
        if created_at != self._moment:
            self._moment, self._lookalikes = created_at, Counter()
        identity = f"{created_at.isoformat()}\0{author}\0{' '.join(text.split())}"
        if not author:
            self._lookalikes[identity] += 1
            identity += f"\0{self._lookalikes[identity]}"
        return "t" + hashlib.blake2b(identity.encode(), digest_size=10).hexdigest()


def _values(flat: Record, layout: Layout) -> dict[str, object]:
    """Each field from its best column that holds a plain value, or else whatever the best one holds."""
    values: dict[str, object] = {}
    for name, columns in layout.items():
        if isinstance(best := flat[columns[0]], str) and best:
            values[name] = best
            continue
        present = [value for column in columns if (value := flat[column]) is not None and value == value]  # not NaN
        if present:
            plain = (v for v in present if v != "" and (name in _WHOLE_VALUES or not isinstance(v, _NOT_TEXT)))
            values[name] = next(plain, present[0])
    return values


def _original_text(original: object) -> str:
    if isinstance(original, dict):
        flat = flattened(original)
        is_gone = original.get("deleted") in ("1", 1) or original.get("user", "unsaid") is None
        original = None if is_gone else _values(flat, find_fields(tuple(flat))).get("text")
    return storable(original) if isinstance(original, str) and original not in _PLACEHOLDERS else ""


def _string(fields: Record, name: str) -> str | None:
    value = fields.get(name)
    if isinstance(value, _NOT_TEXT):
        raise ValueError(f"{name} is a {type(value).__name__}, not text")
    return None if value is None else storable(str(value))


def _name(fields: Record, name: str) -> str:
    if name != "id" and isinstance(fields.get(name), _NOT_TEXT):
        return ""
    value = (_string(fields, name) or "").strip()
    if len(value) > MAX_NAME_LENGTH:
        raise ValueError(f"{name} is longer than {MAX_NAME_LENGTH} characters")
    return "" if value in _PLACEHOLDERS else value
