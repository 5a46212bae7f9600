"""Words and their counts in a hash table that compiled loops can read, and jieba's cut of a text by such a table."""

import math
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from tingchao.core.compiled import compiled
from tingchao.text.lexicon import dictionary_text

EMPTY_HASH = np.uint64(0xCBF29CE484222325)
ABSENT = -1  # a count of 0 is for the beginning of a longer word
_SPACE, _NEWLINE = ord(" "), ord("\n")


class WordTable(NamedTuple):
    hashes: np.ndarray
    counts: np.ndarray
    total: int

    @classmethod
    def of(cls, counts: Mapping[str, int], base: str = "") -> "WordTable":
        """`base` holds more words, as the lines of a jieba dictionary."""
        lines = code_points(base + "".join(f"{word} {count}\n" for word, count in counts.items()))
        size = 1 << (len(base) // 5 + 2 * sum(map(len, counts)) + 1).bit_length()
        hashes, found = np.zeros(size, np.uint64), np.full(size, ABSENT, np.int32)
        return cls(hashes, found, _fill(lines, hashes, found))

    def count(self, word: str) -> int:
        return max(_count_of(code_points(word), self.hashes, self.counts), 0)

    def cut(self, text: str) -> str:
        """The text with a space after each word, as jieba cuts it without its hidden Markov model.

        >>> dictionary_table().cut("暴雨导致gt3停运").split()
        ['暴雨', '导致', 'gt3', '停运']
        """
        return _cut(code_points(text), self.hashes, self.counts, math.log(self.total)).tobytes().decode("utf-32-le")


@cache
def dictionary_table() -> WordTable:
    return WordTable.of({}, dictionary_text())


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)


@compiled(inline="always")
def extended(word_hash: np.uint64, character: int) -> np.uint64:
    mixed = (word_hash ^ np.uint64(character)) * np.uint64(0x9E3779B97F4A7C15)
    return mixed ^ (mixed >> np.uint64(32))


@compiled(inline="always")
def place_of(word_hash: np.uint64, hashes: np.ndarray) -> int:
    """Where the word is, or else would be."""
    place = int(np.int64(word_hash & np.uint64(len(hashes) - 1)))
    while hashes[place] != word_hash and hashes[place] != 0:
        place = (place + 1) & (len(hashes) - 1)
    return place


@compiled(nogil=True)
def _fill(lines: np.ndarray, hashes: np.ndarray, counts: np.ndarray) -> int:
    word_hash, column, place, count, total = EMPTY_HASH, 0, 0, 0, 0
    for character in lines:
        if character == _NEWLINE:
            counts[place] = count
            total += count
            word_hash, column, count = EMPTY_HASH, 0, 0
        elif character == _SPACE:
            column += 1
        elif column == 0:
            word_hash = extended(word_hash, character)
            place = place_of(word_hash, hashes)
            hashes[place], counts[place] = word_hash, max(counts[place], 0)
        elif column == 1:
            count = 10 * count + character - ord("0")
    return total


@compiled()
def _count_of(word: np.ndarray, hashes: np.ndarray, counts: np.ndarray) -> int:
    word_hash = EMPTY_HASH
    for character in word:
        word_hash = extended(word_hash, character)
    return int(counts[place_of(word_hash, hashes)])


@compiled(nogil=True)
def _cut(text: np.ndarray, hashes: np.ndarray, counts: np.ndarray, log_total: float) -> np.ndarray:
    likelihood, ends = np.zeros(len(text) + 1), np.arange(1, len(text) + 2)
    for start in range(len(text) - 1, -1, -1):
        likelihood[start], word_hash, is_known = likelihood[start + 1] - log_total, EMPTY_HASH, False
        for last in range(start, len(text)):
            word_hash = extended(word_hash, text[last])
            count = counts[place_of(word_hash, hashes)]
            if count == ABSENT:
                break
            with_word = math.log(max(count, 1)) - log_total + likelihood[last + 1]
            if count and (with_word >= likelihood[start] or not is_known):
                likelihood[start], ends[start], is_known = with_word, last + 1, True
    spaced, length, start = np.empty(2 * len(text), np.uint32), 0, 0
    while start < len(text):
        end = ends[start]
        if end == start + 1 and _is_latin(text[start]):
            while end < len(text) and ends[end] == end + 1 and _is_latin(text[end]):
                end += 1
        for position in range(start, end):
            spaced[length] = text[position]
            length += 1
        spaced[length] = _SPACE
        length, start = length + 1, end
    return spaced[:length]


@compiled(inline="always")
def _is_latin(character: int) -> bool:
    return 48 <= character <= 57 or 97 <= (character | 32) <= 122
