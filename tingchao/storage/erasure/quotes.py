"""Finds the words that a post quotes in its cleaned text too.

`raw_text` marks the chain and the original (see text/reposts.py). `text` does not, and any release may have cleaned it,
so its parts are found by aligning it with `raw_text`. Whatever follows the aligned part is the original's, which was
added from another field.
"""

import html
import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import compress, pairwise

from tingchao.text.reposts import Span

OPENING_LETTERS = 40  # fewer than any crawler keeps of a long post
_OPENING_CHARACTERS = 2000

_MARKUP = re.compile(r"</?(?:a|span|img|br)\b[^<>]{0,2000}>|https?://[!\"$-.0-~]*(?:/(?!/[@<])[!\"$-.0-~]*)*")
_ENTITY = re.compile(r"&#?\w{1,8};")
_MENTION = re.compile(r"[@＠][\w\-]{1,30}")
_NAME_MARK = re.compile("[@＠:：]")
_EMOTICON = re.compile(r"\[\w{1,8}\]")
_TOKEN = re.compile(r"\S+")


def opening(words: str) -> str:
    """What a text is recognised by, whether it is raw or cleaned, whole or cut short.

    >>> opening("#夜市# 开了[泪] @苔痕 http://t.cn/A6")
    '夜市开了'
    """
    plain = _EMOTICON.sub("", _MENTION.sub("", _without_markup(words[:_OPENING_CHARACTERS])))
    return "".join(filter(str.isalnum, plain)).casefold()[:OPENING_LETTERS]


class Alignment:
    """Where in `raw_text` each letter of `text` came from."""

    def __init__(self, text: str, raw_text: str) -> None:
        self._text, self._raw_length = text, len(raw_text)
        plain = self._plain = _without_markup(raw_text)
        self._raw_places = _letter_places(plain)
        self._letters = "".join(plain[place] for place in self._raw_places)
        # Cleaning drops names, so a word that is also part of one did not come from there, unless it has their marks.
        nameless = _MENTION.sub(lambda name: "\0" * len(name[0]), plain)
        self._nameless = "".join(nameless[place] for place in self._raw_places)
        self._tokens: list[tuple[Span, list[int], str]] = []  # each with the places of its letters, and those letters
        for token in _TOKEN.finditer(_without_markup(text)):
            places = _letter_places(token[0])
            letters = "".join(token[0][place] for place in places)
            self._tokens.append((token.span(), [token.start() + place for place in places], letters))
        self._earliest = self._forwards()
        self._latest = self._backwards()

    @property
    def added(self) -> str:
        """The original's words, if they came from another field than `raw_text`."""
        return self._text[self._tokens[len(self._earliest)][0][0] :] if len(self._earliest) < len(self._tokens) else ""

    def words_outside(self, spans: Sequence[Span]) -> str:
        return "".join(compress(self._text, (not mark for mark in self.marks(spans, added_too=True))))

    def marks(self, spans: Sequence[Span], *, added_too: bool) -> list[bool]:
        """For each character of `text`, whether it came from those spans of `raw_text`, or may have."""
        in_raw = marked(self._raw_length, spans)
        inside = [in_raw[place] for place in self._raw_places]
        # If cleaning changed a letter, the alignment stopped early. The words that it then missed are still found.
        reached = max((sources[-1] for sources in self._earliest if sources), default=-1) + 1
        missed = "".join(compress(self._letters[reached:], inside[reached:]))
        marks: list[bool] = []
        for number, ((_, end), places, letters) in enumerate(self._tokens):
            if number >= len(self._earliest):
                marks += [added_too or (len(letters) > 1 and letters in missed)] * (end - len(marks))
            elif not places:
                marks += [bool(marks) and marks[-1]] * (end - len(marks))
            else:  # a space goes with the letter after it, and punctuation with the one before
                for first, last, until in zip(
                    self._earliest[number], self._latest[number], [*places[1:], end], strict=True
                ):
                    marks += [inside[first] or inside[last]] * (until - len(marks))
        marks += [bool(marks) and marks[-1]] * (len(self._text) - len(marks))
        if True in marks and False in marks and self._text[first_kept := marks.index(False)] == " ":
            marks[first_kept] = True
        return marks

    def _forwards(self) -> list[Sequence[int]]:
        """The earliest source of each token, up to the first that has none."""
        sources: list[Sequence[int]] = []
        cursor = 0
        for (start, end), _, letters in self._tokens:
            if not letters and self._text[start] not in self._plain:
                break
            found = self._nameless.find(letters, cursor)
            source = range(found, found + len(letters)) if found >= 0 else self._scattered(letters, cursor)
            if source is None:
                break
            is_a_name = found < 0 and all(self._nameless[place] == "\0" for place in source)
            if is_a_name and not _NAME_MARK.search(self._text, start, end):
                break
            sources.append(source)
            cursor = source[-1] + 1 if source else cursor
        return sources

    def _scattered(self, letters: str, cursor: int) -> list[int] | None:
        """For a token that cleaning took something out of."""
        source = []
        for letter in letters:
            if not (cursor := self._letters.find(letter, cursor) + 1):
                return None
            source.append(cursor - 1)
        gaps = sum(after - before > 1 for before, after in pairwise(source))
        return None if 3 * gaps > len(letters) else source

    def _backwards(self) -> list[Sequence[int]]:
        sources: list[Sequence[int]] = []
        cursor = len(self._letters)
        for earliest, (_, _, letters) in reversed(list(zip(self._earliest, self._tokens, strict=False))):
            found = self._nameless.rfind(letters, earliest[0], cursor) if letters else -1
            sources.append(range(found, found + len(letters)) if found >= 0 else earliest)
            cursor = sources[-1][0] if letters else cursor
        return sources[::-1]


def marked(length: int, spans: Iterable[Span]) -> list[bool]:
    marks = [False] * length
    for start, end in spans:
        marks[start:end] = [True] * (end - start)
    return marks


def _without_markup(text: str) -> str:
    """Of the same length, so that places hold."""
    text = _MARKUP.sub(lambda markup: "\0" * len(markup[0]), text)
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]).ljust(len(entity[0]), "\0"), text)


def _letter_places(text: str) -> list[int]:
    """Emoji count as letters."""
    return [place for place, each in enumerate(text) if each.isalnum() or unicodedata.category(each) == "So"]
