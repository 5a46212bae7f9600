"""Puts a post's text together from its columns, and finds the original that it reposts."""

import re
from typing import NamedTuple

from tingchao.ingest.fields import Layout, find_fields
from tingchao.ingest.values import PLACEHOLDERS, Record, as_name, as_text, field_values, flattened, storable

_CUT_SHORT = re.compile(r"(?:\.{2,6}|…{1,2}|。{3})?[\s?\u200b]{0,4}(?:(?:展开)?全文c?|展开c?)?[\s\u200b]{0,4}\Z")
_NAMED_FIRST = re.compile(r"RT @(\w{1,30}):|转发了\s@?([\w\-·]{1,30})\s{1,4}的微博[:：]")
_NAMED_LATER = re.compile(r"原始用户[:：] ?([\w\-·]{1,30})")
_NUMBER = re.compile(r"\d{9,20}")
_FLAGS = {"true", "false", "0", "1", "是", "否"}


class Original(NamedTuple):
    """Each is empty where the record does not say."""

    text: str = ""
    author: str = ""
    id: str = ""


_NO_ORIGINAL = Original()


def whole_text(flat: Record, layout: Layout, fields: Record, author: str) -> str | None:
    """The fullest of the record's texts, after its title. None where it has no text."""
    text = as_text(fields, "text" if "text" in fields else "raw_text")
    if "full_text" in fields and len(full := _plain(fields["full_text"])) > len(_stem(text or "")):
        text = full
    for column in layout.get("text", ())[1:]:
        if text and len(other := _plain(flat[column])) > len(_stem(text)) and _continues(other, text):
            text = other
    if "title" in fields and (title := _plain(fields["title"]).strip()) and title != author:
        body = (text or "").strip()
        if body in ("", title) or body in PLACEHOLDERS:
            body = _plain(fields.get("description"))
        text = body if body and _squeezed(_stem(title)) in _squeezed(body) else f"{title}\n{body}".rstrip()
    return text


def without_signature(text: str, author: str) -> str:
    """weibo.cn writes the author's name before the text.

    >>> without_signature("北窗:早市搬了", "北窗"), without_signature("北窗说早市搬了", "北窗")
    ('早市搬了', '北窗说早市搬了')
    """
    is_signed = author and text.startswith(author) and text.startswith((":", "：", " :"), len(author))
    return text[len(author) :].lstrip(" ")[1:] if is_signed else text


def find_original(fields: Record, raw_text: str) -> Original:
    original, author = fields.get("original"), as_name(fields, "original_author")
    if isinstance(original, dict):
        flat = flattened(original)
        layout = find_fields(tuple(flat))
        inner = field_values(flat, layout)
        is_gone = original.get("deleted") in ("1", 1) or original.get("user", "unsaid") is None
        has_text = not is_gone and isinstance(inner.get("text"), str)
        text = whole_text(flat, layout, inner, "") if has_text else ""
        return Original(_plain(text), as_name(inner, "author") or author)
    if not author and (found := _NAMED_FIRST.match(raw_text) or _NAMED_LATER.search(raw_text)):
        author = found[found.lastindex or 0]
    if original is None:
        return Original(author=author) if author else _NO_ORIGINAL
    if _NUMBER.fullmatch(str(original)):
        return Original("", author, str(original))
    text = _plain(original)
    return Original("" if text.lower() in _FLAGS else text, author)


def _plain(value: object) -> str:
    return storable(value) if isinstance(value, str) and value not in PLACEHOLDERS else ""


def _stem(text: str) -> str:
    """Without the marks of a text that was cut short."""
    return text[:-30] + _CUT_SHORT.sub("", text[-30:])


def _continues(longer: str, text: str) -> bool:
    """Not with markup: the same text as HTML is no fuller."""
    stem, whole = _squeezed(_stem(text)), _squeezed(_stem(longer))
    return (
        bool(stem) and whole != stem and whole.startswith(stem) and not whole[len(stem) :].lstrip(".").startswith("<")
    )


def _squeezed(text: str) -> str:
    return "".join(text.split())
