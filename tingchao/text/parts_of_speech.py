"""What jieba's dictionary says of a word: how common it is, and its part of speech."""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from tingchao.core.compiled import compiled
from tingchao.text.lexicon import dictionary_text
from tingchao.text.word_table import EMPTY_HASH, code_points, dictionary_table, extended, place_of

_SPACE, _NEWLINE = ord(" "), ord("\n")


class Entry(NamedTuple):
    frequency: int  # 0 for a word that the dictionary lacks
    tag: str  # the first two letters of its ICTCLAS tag: n for a noun, nr a person, ns a place, v a verb


@lru_cache(maxsize=65_536)
def entry_of(word: str) -> Entry:
    """
    >>> entry_of("武汉").tag, entry_of("茶满川")
    ('ns', Entry(frequency=0, tag=''))
    """
    table = dictionary_table()
    place = _place(code_points(word), table.hashes)
    return Entry(max(int(table.counts[place]), 0), _tags()[place].tobytes().rstrip(b"\0").decode())


@cache
def _tags() -> np.ndarray:
    """By each word's place in the dictionary's table."""
    return _read_tags(code_points(dictionary_text()), dictionary_table().hashes)


@compiled()
def _place(word: np.ndarray, hashes: np.ndarray) -> int:
    word_hash = EMPTY_HASH
    for character in word:
        word_hash = extended(word_hash, character)
    return place_of(word_hash, hashes)


@compiled(nogil=True)
def _read_tags(lines: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    tags, word_hash, column, letters = np.zeros((len(hashes), 2), np.uint8), EMPTY_HASH, 0, 0
    for character in lines:
        if character == _NEWLINE:
            word_hash, column, letters = EMPTY_HASH, 0, 0
        elif character == _SPACE:
            column += 1
        elif column == 0:
            word_hash = extended(word_hash, character)
        elif column == 2 and letters < 2:
            tags[place_of(word_hash, hashes), letters] = character
            letters += 1
    return tags
