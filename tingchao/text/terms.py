"""A text's terms, and how much each can say about a subject, whatever the stream.

Posts on different subjects share openings and endings (说真的, 大家怎么看). Rarity alone cannot tell these from a
story's own words, which are just as frequent in a small or copy-heavy file.
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from tingchao.core.compiled import compiled
from tingchao.text.lexicon import PARTICLES, STOP_WORDS
from tingchao.text.word_table import ABSENT, EMPTY_HASH, WordTable, code_points, dictionary_table, extended, place_of

# A term is one uint32: its hash, then the part of the post that it is in, then its salience.
TERM_SPACE = 1 << 20  # terms are hashed, so that no vocabulary grows with the stream
TERM_SHIFT, PART_SHIFT = 12, 8
MAX_PARTS = 16
SALIENCE_SCALE = 50

_RECALLED = 4096
_EMPTY = 0.2
_COMMON_FROM = 1000  # in jieba's dictionary of 60 million words
_COMMON_POWER = 0.25
_OTHER, _LETTER, _HAN, _PARTICLE = range(4)


def packed_terms(posts: Sequence[Sequence[str]]) -> tuple[np.ndarray, np.ndarray]:
    """Of posts that are given as folded parts: each part's distinct terms in one array, and the posts' bounds in it.

    >>> ((packed_terms([["大家怎么看 奶茶"]])[0] & 0xFF) / SALIENCE_SCALE).tolist()
    [0.2, 0.2, 0.2, 0.2, 1.0]
    """
    parts = [part for post in posts for part in post]
    part_ends, post_ends = np.cumsum([0, *map(len, parts)]), np.cumsum([0, *map(len, posts)])
    stop_words, kinds = _tables()
    tables = *dictionary_table()[:2], *stop_words[:2], kinds
    return _find_terms(code_points("".join(parts)), part_ends, post_ends, *tables)


@cache
def _tables() -> tuple[WordTable, np.ndarray]:
    kinds = np.array([chr(point).isalnum() for point in range(1 << 16)], np.uint8)
    kinds[0x3400:0xA000] = _HAN
    kinds[[point for point in map(ord, PARTICLES) if kinds[point] == _HAN]] = _PARTICLE
    return WordTable.of(dict.fromkeys(sorted(STOP_WORDS), 1)), kinds


@compiled(nogil=True)
def _find_terms(
    text: np.ndarray,
    part_ends: np.ndarray,
    post_ends: np.ndarray,
    word_hashes: np.ndarray,
    word_counts: np.ndarray,
    stop_hashes: np.ndarray,
    stop_counts: np.ndarray,
    kinds: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    terms, ends, length = np.empty(len(text), np.uint32), np.zeros(len(post_ends), np.int64), 0
    uses, saliences = np.empty(len(text), np.int32), np.empty(len(text))
    kind = np.zeros(len(text) + 1, np.uint8)
    for position, character in enumerate(text):
        kind[position] = kinds[character] if character < len(kinds) else _OTHER
    last_use = np.full(_RECALLED, -1, np.int32)  # tells at once that most terms are new to their part
    is_stop = np.zeros(len(text), np.bool_)
    for post in range(len(post_ends) - 1):
        for part in range(post_ends[post], post_ends[post + 1]):
            position, end, first = part_ends[part], part_ends[part + 1], length
            _mark_stop_words(text, position, end, kind, stop_hashes, stop_counts, is_stop)
            while position < end:
                start, position = position, position + 1
                term_hash, has_particle = extended(EMPTY_HASH, text[start]), False
                if kind[start] >= _HAN and position < end and kind[position] >= _HAN:
                    term_hash = extended(term_hash, text[position])
                    has_particle = kind[start] == _PARTICLE or kind[position] == _PARTICLE
                    is_empty = is_stop[start] or is_stop[position]
                elif kind[start] == _LETTER:
                    while position < end and kind[position] == _LETTER:
                        term_hash, position = extended(term_hash, text[position]), position + 1
                    is_empty = stop_counts[place_of(term_hash, stop_hashes)] > 0
                else:
                    continue
                count = 0 if is_empty else word_counts[place_of(term_hash, word_hashes)]
                salience = _EMPTY if is_empty or (count == ABSENT and has_particle) else 1.0
                if count > _COMMON_FROM:
                    salience = (_COMMON_FROM / count) ** _COMMON_POWER
                term = np.uint32(term_hash >> np.uint64(44))
                held = first if last_use[term % _RECALLED] >= first else length
                while held < length and terms[held] != term:
                    held += 1
                last_use[term % _RECALLED] = held
                if held == length:
                    terms[held], uses[held], saliences[held], length = term, 0, 0.0, length + 1
                uses[held] += 1
                saliences[held] = max(saliences[held], salience)
            for held in range(first, length):
                weight = saliences[held] * (1 + math.log(uses[held]) if uses[held] > 1 else 1.0)
                scaled = min(round(weight * SALIENCE_SCALE), 0xFF)
                terms[held] = terms[held] << TERM_SHIFT | (part - post_ends[post]) << PART_SHIFT | scaled
        ends[post + 1] = length
    return terms[:length], ends


@compiled(inline="always")
def _mark_stop_words(
    text: np.ndarray, start: int, end: int, kind: np.ndarray, hashes: np.ndarray, counts: np.ndarray, marks: np.ndarray
) -> None:
    """Marks the Chinese stop words of two characters or more, the longest first."""
    while start < end:
        word_hash, longest = EMPTY_HASH, start
        for last in range(start, end):
            word_hash = extended(word_hash, text[last])
            count = counts[place_of(word_hash, hashes)]
            if count == ABSENT or kind[last] < _HAN:
                break
            if count:
                longest = last
        if longest > start:
            marks[start : longest + 1] = True
        start = longest + 1
