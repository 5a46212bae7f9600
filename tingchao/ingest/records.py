"""One record, from a file, a request or a message, to a Post."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain, islice
from typing import NamedTuple

from tingchao.core.post import Post, Reject
from tingchao.core.settings import Settings
from tingchao.errors import InputError
from tingchao.ingest.cleaning import clean, with_original
from tingchao.ingest.counts import parse_count
from tingchao.ingest.decoding import UNDECODED
from tingchao.ingest.fields import POSTS, Layout, Layouts, Wanted, find_fields, find_layouts
from tingchao.ingest.ids import best_id, time_in
from tingchao.ingest.made_ids import IdMaker, ids_by_ends, ids_by_minute
from tingchao.ingest.own_columns import with_columns
from tingchao.ingest.texts import find_original, whole_text, without_signature
from tingchao.ingest.times import (
    Clues,
    DateOrder,
    UndecidedTimeError,
    UnknownOrderError,
    parse_time,
    plain_time,
    relative_unit,
)
from tingchao.ingest.values import Record, as_name, as_text, field_values, flattened, is_blank, storable
from tingchao.ingest.verification import is_verified
from tingchao.ingest.written_ids import other_id, url_in, written_ids
from tingchao.text.reposts import links

__all__ = ["NO_HINTS", "UNDATED", "Hints", "PostMaker", "Row", "storable"]

UNDATED = datetime.fromtimestamp(0, UTC)  # no reader accepts so early a time

_TIME_OF_DAY = re.compile(r"\s?(?:[上下]午 ?)?\d{1,2}:")
_MIDNIGHT = re.compile(r"[ T]0?0:00(?::00)?$")  # what a spreadsheet adds to a date
_REGION_LEAD = re.compile(r"^(?:发布于|来自|IP属地[:：]?)\s?")
_ROWS_AHEAD = 50_000  # that are held while a date's order is looked for
_MOST_LAYOUTS = 200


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
    encoding: str | None = None
    keeps_columns: bool = False  # each post is then a PostWithColumns

    @classmethod
    def of(cls, settings: Settings) -> "Hints":
        try:
            reference = parse_time(settings.reference_time) if settings.reference_time else None
        except ValueError as error:
            raise InputError(f"--reference-time must be a full date and time: {error}") from error
        try:
            "a".encode(settings.encoding or "utf-8")
        except (LookupError, ValueError) as error:
            raise InputError(f"--encoding {settings.encoding!r} is not known. Try utf-8, gb18030 or big5.") from error
        named = settings.model_dump().items()
        columns = [(name.removesuffix("_column"), value) for name, value in named if name.endswith("_column") and value]
        fields = tuple(("created_at" if name == "time" else name, column) for name, column in columns)
        return cls(Wanted(fields), reference, settings.date_order, encoding=settings.encoding)


NO_HINTS = Hints()


class PostMaker:
    """Makes the posts of one file, request or message."""

    def __init__(self, hints: Hints = NO_HINTS) -> None:
        self.layout: Layout = {}  # of the latest record
        self.hints = hints
        self._seen: dict[Layouts, None] = {}
        self._ids, self._format_1_ids = IdMaker(), IdMaker()
        self._order = DateOrder()

    def make_all(self, rows: Iterable[Row], source: str, *, may_refuse: bool) -> Iterator[Post | Reject]:
        """With `may_refuse`, a time that only the user can settle raises InputError, and is not a reject."""
        remaining, may_look_ahead = iter(rows), True
        while row := next(remaining, None):
            line, raw, record = row
            try:
                if isinstance(record, str):
                    raise ValueError(record)
                post = self.make(record)
                yield with_columns(post, record, self.layout) if self.hints.keeps_columns else post
            except ValueError as reason:
                if isinstance(reason, UnknownOrderError) and may_look_ahead:
                    remaining, may_look_ahead = chain([row], self._until_order_shows(remaining), remaining), False
                elif may_refuse and isinstance(reason, UndecidedTimeError):
                    raise InputError(f"line {line}, column {self.layout['created_at'][0]}: {reason}") from reason
                else:
                    yield Reject(source, line, storable(str(reason)), storable(raw.rstrip("\r\n")))

    @property
    def columns(self) -> list[str]:
        """Of the records so far."""
        return list(dict.fromkeys(column for seen in self._seen for column in seen.columns))

    @property
    def date_order(self) -> str | None:
        """The one that their dates have shown."""
        return self._order.only

    def unused_columns(self) -> list[str]:
        """Of the records so far. A nested object counts as one column."""
        layouts = (layout for seen in self._seen for layout in (seen.usual, seen.of_post if seen.reply_columns else {}))
        used = {column for layout in layouts for columns in layout.values() for column in columns}
        used |= {column.partition(".")[0] for column in used}
        columns = dict.fromkeys(self.columns)
        outer = (name for name in columns if "." not in name or name.partition(".")[0] not in columns)
        return [name for name in outer if name.strip() and name not in used]

    def label(self, record: Record) -> tuple[str, str]:
        """The id of a record, which may have nothing else, and its label. Either is empty where there is none."""
        flat = flattened(record)
        fields = field_values(flat, find_fields(tuple(flat), self.hints.columns), blanks=frozenset())
        post_id = self.make(record).id if "text" in fields else best_id(as_name(fields, "id"), "", "")
        return post_id, storable(str(fields.get("label", ""))).strip()

    def make(self, record: Record) -> Post:
        """Raises ValueError, with the reason, when the record has no usable text or time."""
        flat = flattened(record)
        layouts = find_layouts(tuple(flat), self.hints.columns)
        if len(self._seen) < _MOST_LAYOUTS:
            self._seen[layouts] = None
        is_beside = layouts.reply_columns and all(is_blank(flat[column]) for column in layouts.reply_columns)
        self.layout = layout = layouts.of_post if is_beside else layouts.usual
        fields = field_values(flat, layout)
        author = as_name(fields, "author")
        text = whole_text(flat, layout, fields, author)
        # An empty string, unlike a missing value, says that the post has no words: a picture, or a bare repost.
        if text is None or text.isspace():
            raise ValueError("no text")
        post_id, parent = written_ids(flat, layout, fields)
        try:
            created_at, crawled_at = self._times(fields, post_id)
        except ValueError as error:
            if isinstance(error, UndecidedTimeError) or not self.hints.keeps_undated:
                raise
            created_at, crawled_at = UNDATED, None
        raw_text, aliases = as_text(fields, "raw_text"), list[str]()
        if not post_id:
            post_id, *aliases = self._made_ids(fields, created_at, crawled_at, author, raw_text or text)
        if layouts.of_format_1:
            aliases += self._format_1_id(flat, layouts.of_format_1, created_at, fields)
        text = without_signature(text, author)
        raw_text = raw_text or text
        original = find_original(fields, raw_text)
        repost_of = ("repost_of" in fields and other_id(fields["repost_of"])) or original.id
        if repost_of and not parent and "parent" not in layout:
            parent = other_id(fields.get("previous_repost")) or ("" if links(raw_text) else repost_of)
        is_own_name = original.author == author and not (original.text or repost_of)
        return Post(
            post_id,
            created_at,
            with_original(clean(text), clean(original.text)) if original.text else clean(text),
            raw_text,
            author or None,
            _REGION_LEAD.sub("", as_name(fields, "region")) or None if "region" in fields else None,
            parse_count(fields.get("reposts")),
            parse_count(fields.get("comments")),
            parse_count(fields.get("likes")),
            repost_of or None,
            parent or None,
            None if is_own_name else original.author or None,
            parse_count(fields["followers"]) if "followers" in fields else None,
            is_verified(fields) if "verified" in fields or "verified_type" in fields else None,
            tuple(alias for alias in dict.fromkeys(aliases) if alias != post_id) if aliases else (),
        )

    def _times(self, fields: Record, post_id: str) -> tuple[datetime, datetime | None]:
        """When it was posted, and when crawled."""
        time = _written_time(fields)
        if not time or time.isspace():
            raise ValueError("no time")
        crawled_at, doubt = self.hints.reference_time, None
        if "crawled_at" in fields:
            try:
                crawled_at = self._order.parse(str(fields["crawled_at"]), Clues(date_order=self.hints.date_order))
            except ValueError as error:
                doubt = error if isinstance(error, UndecidedTimeError) else None
        if moment := plain_time(time):
            return moment, crawled_at
        try:
            return self._order.parse(time, Clues(time_in(post_id), crawled_at, self.hints.date_order)), crawled_at
        except UndecidedTimeError as error:
            raise (type(doubt)(f"{error}. Its crawl {doubt}") if doubt else error) from None

    def _until_order_shows(self, rows: Iterator[Row]) -> list[Row]:
        ahead = []
        for row in islice(rows, _ROWS_AHEAD):
            ahead.append(row)
            flat = {} if isinstance(row.record, str) else flattened(row.record)
            fields = field_values(flat, find_fields(tuple(flat), self.hints.columns))
            for name in ("created_at", "day", "crawled_at"):
                self._order.observe(str(fields.get(name)))
            if self._order.is_settled:
                break
        return ahead

    def _made_ids(
        self, fields: Record, created_at: datetime, crawled_at: datetime | None, author: str, text: str
    ) -> list[str]:
        """The id of a post that has none, and then its aliases."""
        exact = self._ids.exact(created_at, author, text)
        if crawled_at and (unit := relative_unit(_written_time(fields))):
            rough = self._ids.rough(created_at, unit, author, text, crawled_at)
            return [rough, exact, *(ids_by_minute(created_at, author, text) if author and unit == "m" else ())]
        written = str(fields.get("text", text))
        ends = ids_by_ends(created_at, written)
        if UNDECODED in f"{written}{fields.get('author')}":
            return [*ends[:1], exact]
        return [exact, *ends, *([self._ids.rough(created_at, "m", author, text, crawled_at)] if crawled_at else ())]

    def _format_1_id(self, flat: Record, layout: Layout, created_at: datetime, own_fields: Record) -> list[str]:
        fields = field_values(flat, layout, blanks=frozenset())
        try:
            if post_id := best_id(as_name(fields, "id"), as_name(fields, "bid"), url_in(fields)):
                return [post_id]
            text = as_text(own_fields, "raw_text") or as_text(fields, "text") or ""
            return [self._format_1_ids.exact(created_at, as_name(fields, "author"), text)]
        except ValueError:  # it was a reject
            return []


def _written_time(fields: Record) -> str:
    time = as_text(fields, "created_at") or ""
    return f"{_MIDNIGHT.sub('', as_text(fields, 'day') or '')} {time}" if _TIME_OF_DAY.match(time) else time
