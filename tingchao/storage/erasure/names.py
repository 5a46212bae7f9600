"""Finds erased names in a text. Chinese puts no space after a mention, so a name may run on into other words."""

import json
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from tingchao.storage.erasure.tombstones import Tombstones
from tingchao.text.reposts import Span

_LONGEST = 30
_BEFORE = r"(?:[@＠]|/n/|原始用户[:：]\s?|转发了\s)"
_AFTER = "的..(?:视频|直播)"
_STARTS_WITH_NAME = re.compile(rf"{_BEFORE}(?=([^\s@＠:：，。<>]{{1,{_LONGEST}}}))")
_ENDS_WITH_NAME = re.compile(rf"(\S{{1,{_LONGEST}}}){_AFTER}")
_IS_BEFORE, _IS_AFTER = re.compile(rf"{_BEFORE}\Z"), re.compile(_AFTER)
_WHOLE_NAME = re.compile(r"(?://|回复)\s?@([\w\-·]+)\s?[:：]|>@([\w\-·]+)</a>|原始用户[:：]\s?([\w\-·]+)\s")
_SAME_RUN = re.compile(r"[0-9]{2}|[A-Za-z]{2}|.[_\-]")


def spellings(text: str) -> set[str]:
    """Plain, and as JSON and URLs escape it."""
    escaped = json.dumps(text)[1:-1]
    in_capitals = re.sub(r"(?<=\\u)\w{4}", lambda digits: digits[0].upper(), escaped)
    return {text, escaped, in_capitals, escaped.replace("\\", "\\\\"), quote(text)}


def whole_names(raw_text: str) -> list[str]:
    """Those whose end the text marks.

    >>> whole_names("祝福@苔痕早日康复//@北窗:同问")
    ['北窗']
    """
    return ["".join(found) for found in _WHOLE_NAME.findall(raw_text)]


def note_namesakes(known_names: Iterable[str], tombstones: Tombstones) -> None:
    for name in known_names:
        if any(tombstones.has("author", start) for start in _starts(name[:-1])):
            tombstones.add("namesake", name)


def erased_names(text: str, tombstones: Tombstones) -> set[str]:
    """Those that stand where Weibo puts a name: in a mention, a profile's link, a heading or a video's caption."""
    found = [start for run in _STARTS_WITH_NAME.findall(text) for start in _starts(run)]
    if _IS_AFTER.search(text):
        found += [run[start:] for run in _ENDS_WITH_NAME.findall(text) for start in range(len(run))]
    return {name for name in found if tombstones.has("author", name)}


def is_distinctive(name: str) -> bool:
    """Whether it cannot be an ordinary word or number.

    >>> is_distinctive("半糖_472"), is_distinctive("半糖去冰")
    (True, False)
    """
    return len(name) >= 4 and not name.isalpha() and not name.isdigit()


def places_of(names: Iterable[str], text: str, tombstones: Tombstones) -> Iterator[Span]:
    """A name that is not distinctive counts only where Weibo puts a name."""
    for name in names:
        for found in re.finditer(f"{re.escape(name)}|{re.escape(quote(name))}", text):
            start, end = found.span()
            is_marked = _IS_BEFORE.search(text, max(start - 8, 0), start) or _IS_AFTER.match(text, end)
            if (is_marked or is_distinctive(name)) and not _is_anothers(name, text[end : end + _LONGEST], tombstones):
                yield start, end


def _is_anothers(name: str, following: str, tombstones: Tombstones) -> bool:
    """The longest known name wins. Nor does a name end in the middle of a number or a Latin word."""
    longer = (name + more for more in _starts(following))
    return bool(_SAME_RUN.match(name[-1] + following)) or any(tombstones.has("namesake", each) for each in longer)


def _starts(text: str) -> list[str]:
    return [text[:end] for end in range(1, len(text) + 1)]
