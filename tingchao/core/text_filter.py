"""Which texts are wanted, as patterns that Python and ClickHouse both understand. So a rule is written only once."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, count

from tingchao.core.emotions import JUDGED_LENGTH

_SPECIAL = re.compile(r"[\\.^$*+?()\[\]{}|]")
_TERM = re.compile(r'["“”＂「『]([^"“”＂」』]+)["“”＂」』]|([^\s"“”＂「」『』]+)')
_INVISIBLE = re.compile("[\u200b-\u200f\u2060\ufeff]")


@dataclass(frozen=True)
class TextFilter:
    """The patterns are matched against a text in lower case.

    >>> TextFilter(wanted=("面.{0,3}过期",), blanked="没过期").search("这面没过期，那面已过期")[0]
    '面已过期'
    """

    wanted: tuple[str, ...]  # all must occur
    unwanted: str = ""
    blanked: str = ""  # what is taken out before `wanted` is looked for
    unless_tone: str = ""  # which says nothing of a match beyond the part of a post that is judged
    unless_negative: str = ""  # must occur too, in a post whose tone is not negative
    clues: tuple[str, ...] = ()  # every such text has one of these, which lets the index of words rule posts out

    @classmethod
    def of_words(cls, text: str) -> "TextFilter":
        """All of the words, as they are typed."""
        words = search_words(text)
        return cls(tuple(escaped(word.lower()) for word in words), clues=(" ".join(words),))

    def search(self, text: str, tone: str | None = None) -> re.Match[str] | None:
        """Where the first pattern matched, if the text is wanted."""
        wanted, (unwanted, blanked, stricter) = self._compiled
        lowered = text.lower()
        if not wanted[0].search(lowered) or (unwanted and unwanted.search(lowered)):
            return None
        if tone == self.unless_tone and not wanted[0].search(lowered, JUDGED_LENGTH):
            return None
        left = blanked.sub(lambda found: " " * len(found[0]), lowered) if blanked else lowered
        others = [*wanted[1:], *([stricter] if stricter and tone != "negative" else [])]
        return wanted[0].search(left) if all(pattern.search(left) for pattern in others) else None

    def search_all(
        self, lowered: Sequence[str], tones: Sequence[str | None] | None = None
    ) -> Iterator[tuple[int, re.Match[str]]]:
        """As `search`, with the place of each text that is wanted. Nearly all of them fail at the first pattern."""
        for row in compress(count(), map(self._compiled[0][0].search, lowered)):
            if found := self.search(lowered[row], tones[row] if tones else None):
                yield row, found

    @property
    def has_case(self) -> bool:
        """Whether any pattern has a letter that has a capital form."""
        patterns = "".join([*self.wanted, self.unwanted, self.blanked, self.unless_negative])
        return patterns != patterns.upper()

    @cached_property
    def _compiled(self) -> tuple[list[re.Pattern[str]], list[re.Pattern[str] | None]]:
        optional = (self.unwanted, self.blanked, self.unless_negative)
        wanted = [re.compile(pattern, re.ASCII) for pattern in self.wanted]
        return wanted, [re.compile(pattern, re.ASCII) if pattern else None for pattern in optional]


def search_words(text: str) -> list[str]:
    """Any kind of space parts them, except within quotation marks.

    >>> search_words("降价\u3000“Model\xa0Y”")
    ['降价', 'Model Y']
    """
    terms = (" ".join((phrase or word).split()) for phrase, word in _TERM.findall(_INVISIBLE.sub("", text)))
    return list(filter(None, terms)) or text.split()


def escaped(word: str) -> str:
    """Python's own escaping is more than RE2 accepts."""
    return _SPECIAL.sub(r"\\\g<0>", word)


def any_of(patterns: Iterable[str]) -> str:
    """The longest is tried first."""
    return f"(?:{'|'.join(sorted(set(patterns), key=lambda pattern: (-len(pattern), pattern)))})"
