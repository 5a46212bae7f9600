"""Words for keywords: jieba's cut, with names joined and stop words left out."""

import math
import re
from collections.abc import Collection, Iterable
from functools import lru_cache

from tingchao.text.folding import fold
from tingchao.text.lexicon import PARTICLES, STOP_WORDS, dictionary_text, jieba
from tingchao.text.proper_names import find_names, join_names
from tingchao.text.word_table import WordTable, dictionary_table

_CLAUSE = re.compile(r"[^\W_]+(?:[.+][0-9]+[a-z]*)?")
_NUMBERED_NAME = re.compile(r"((?:\d{1,3}|[一二三四五六七八九十]{1,3})号[线楼馆])")
_NUMBER_OR_LAUGHTER = re.compile(
    r"(.)\1{2,}|[\d.]+|[\d一二两三四五六七八九十几半多]+[个位名次天年月日点分岁条种件张句下些]?"
)
_LONE = rf" [^\s{''.join(sorted(PARTICLES))}] "
_LONE_RUN = re.compile(f"{_LONE}(?:{_LONE})+")


class Segmenter:
    def __init__(self, user_words: Iterable[str] = (), stop_words: Iterable[str] = ()) -> None:
        own_words = {word: _count_to_stay_whole(word) for word in map(fold, user_words) if len(word.split()) == 1}
        self._table = WordTable.of(own_words, dictionary_text()) if own_words else dictionary_table()
        self.own_words = frozenset(own_words)
        self._stop_words = STOP_WORDS | set(map(fold, stop_words))
        # A topic's sample is read again each time that it gains a post.
        self.spaced = lru_cache(maxsize=16_384)(self._cut)
        self.is_content = lru_cache(maxsize=65_536)(self._has_content)

    def find_names(self, texts: Iterable[str]) -> list[str]:
        """
        >>> Segmenter().find_names(["#屈橹笙退赛#", "心疼屈橹笙", "等屈橹笙回来"])
        ['屈橹笙']
        """
        return find_names(clause for text in texts for clause in self.spaced(text).split("\n"))

    def words(self, text: str, names: Collection[str] = ()) -> list[str]:
        """The distinct content words of a text, simplified and in lower case."""
        spaced = join_names(self.spaced(text), names) if names else self.spaced(text)
        tokens = _LONE_RUN.sub(lambda run: _guess_words(run[0]), spaced).split()
        return list(filter(self.is_content, dict.fromkeys(tokens)))

    def _cut(self, text: str) -> str:
        """A line for each clause, and a space on either side of each token."""
        clauses = "\n".join(_CLAUSE.findall(fold(text)))
        pieces = _NUMBERED_NAME.split(clauses) if "号" in clauses else [clauses]
        pieces[::2], pieces[1::2] = map(self._table.cut, pieces[::2]), [f"{name} " for name in pieces[1::2]]
        return " " + "".join(pieces).replace(" ", "  ")[:-1]

    def _has_content(self, word: str) -> bool:
        return 1 < len(word) <= 20 and word not in self._stop_words and not _NUMBER_OR_LAUGHTER.fullmatch(word)


def _count_to_stay_whole(word: str) -> int:
    table = dictionary_table()
    chance_in_pieces = math.prod((table.count(piece) or 1) / table.total for piece in table.cut(word).split())
    return max(int(chance_in_pieces * table.total) + 1, table.count(word))


@lru_cache(maxsize=65_536)
def _guess_words(lone_characters: str) -> str:
    """jieba's hidden Markov model, for the characters that neither its dictionary nor a name took."""
    return f" {' '.join(jieba.finalseg.cut(lone_characters.replace(' ', '')))} "
