"""One record's fields to a Post."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping
from datetime import datetime

from tingchao.ingest.cleaning import clean
from tingchao.ingest.times import parse_time
from tingchao.post import Post

MAX_NAME_LENGTH = 200

_ROUNDED_ID = re.compile(r"\d([.,]\d+)?[eE]\+?\d\d")  # what a spreadsheet makes of 16 digits
_TIME_OF_DAY = re.compile(r"\s?(?:[上下]午 ?)?\d{1,2}:")
_COUNT = re.compile(r"(\d{1,12}(?:\.\d{1,16})?(?:[eE]\+?\d{1,2})?)(万|亿)?\+?")
_GROUPING = re.compile(r"(?<=\d)[,.'\s](?=\d{3}(?![\d万亿eE]))")
_UNITS = {None: 1, "万": 10_000, "亿": 100_000_000}
_SURROGATE = re.compile("[\ud800-\udfff]")


def storable(text: str) -> str:
    """Half an emoji, left where a crawler cut a text short, has no UTF-8 form."""
    return _SURROGATE.sub("\ufffd", text)


class PostMaker:
    """Makes the posts of one file."""

    def __init__(self) -> None:
        self._moment: datetime | None = None
        self._lookalikes: Counter[str] = Counter()

    def make(self, fields: Mapping[str, object]) -> Post:
        """Raises ValueError, with the reason, when the record has no usable text or time."""
        text, time = _string(fields, "text"), _string(fields, "created_at")
        # An empty string, unlike a missing value, says that the post has no words: a picture, or a bare repost.
        if text is None or text.isspace():
            raise ValueError("no text")
        if not time or time.isspace():
            raise ValueError("no time")
        if _TIME_OF_DAY.match(time):
            time = f"{_string(fields, 'day') or ''} {time}"
        created_at = parse_time(time)
        author, post_id = _name(fields, "author"), (_name(fields, "id") or "").removesuffix(".0")
        raw_text = _string(fields, "raw_text") or text
        if not post_id or _ROUNDED_ID.fullmatch(post_id):
            post_id = self._derive_id(created_at, author, raw_text)
        counts = (_count(fields.get(name)) for name in ("reposts", "comments", "likes"))
        return Post(post_id, created_at, clean(text), raw_text, author, _name(fields, "region"), *counts)

    def _derive_id(self, created_at: datetime, author: str | None, text: str) -> str:
        """The same on every reading. Equal rows without an author may be different people's, so they are numbered."""
        if created_at != self._moment:
            self._moment, self._lookalikes = created_at, Counter()
        identity = f"{created_at.isoformat()}\0{author or ''}\0{text}"
        if not author:
            self._lookalikes[identity] += 1
            identity += f"\0{self._lookalikes[identity]}"
        return "t" + hashlib.blake2b(identity.encode(), digest_size=10).hexdigest()


def _string(fields: Mapping[str, object], name: str) -> str | None:
    value = fields.get(name)
    if isinstance(value, bool | list | dict):
        raise ValueError(f"{name} is a {type(value).__name__}, not text")
    return None if value is None else storable(str(value))


def _name(fields: Mapping[str, object], name: str) -> str | None:
    if name != "id" and isinstance(fields.get(name), bool | list | dict):
        return None
    value = (_string(fields, name) or "").strip()
    if len(value) > MAX_NAME_LENGTH:
        raise ValueError(f"{name} is longer than {MAX_NAME_LENGTH} characters")
    return value or None


def _count(value: object) -> int | None:
    """None when unknown.

    >>> [_count(value) for value in (7, "1,204", "1.2万", "100万+", "1.204E+03", "", -1)]
    [7, 1204, 12000, 1000000, 1204, None, None]
    """
    found = _COUNT.fullmatch(_GROUPING.sub("", str(value).strip()))
    return min(round(float(found[1]) * _UNITS[found[2]]), 2**32 - 1) if found else None
