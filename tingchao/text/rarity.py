"""How rare each term is in the stream so far: IDF that starts from general Chinese and forgets slowly."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from tingchao.core.compiled import compiled
from tingchao.text.lexicon import dictionary_text
from tingchao.text.terms import TERM_SHIFT, TERM_SPACE, packed_terms
from tingchao.text.word_table import dictionary_table

PRIOR_POSTS = 2000.0  # general Chinese counts as this many posts, so a story that fills a small file stays rare
MEMORY_POSTS = 200_000
_WORDS_PER_POST = 25
_COMMON_WORD = re.compile(r"\n(\S+) (\d{3,})")


@cache
def prior_counts() -> np.ndarray:
    """In how many of PRIOR_POSTS ordinary posts each bigram would occur, inside a word or across two."""
    total = dictionary_table().total
    shares = [(word, int(count) / total) for word, count in _COMMON_WORD.findall(dictionary_text())]
    as_last, as_first = defaultdict[str, float](float), defaultdict[str, float](float)
    for word, share in shares:
        as_first[word[0]] += share
        as_last[word[-1]] += share
    enders, starters = ([pair for pair in side.items() if pair[1] > 5e-4] for side in (as_last, as_first))
    shares += [(last + first, share * other) for last, share in enders for first, other in starters]
    terms, ends = packed_terms([[word] for word, _ in shares])
    chance = np.bincount(terms >> TERM_SHIFT, np.repeat([share for _, share in shares], np.diff(ends)), TERM_SPACE)
    return (np.minimum(chance * _WORDS_PER_POST, 0.5) * PRIOR_POSTS).astype(np.float32)


@dataclass
class Rarity:
    counts: np.ndarray = field(default_factory=lambda: prior_counts().copy())
    posts: float = PRIOR_POSTS

    def of(self, terms: np.ndarray) -> np.ndarray:
        return np.array([rarity_of(count, self.posts) for count in self.counts[terms].tolist()], np.float32)


@compiled(inline="always")
def rarity_of(count: float, posts: float) -> float:
    """IDF to the power of 1.5: events differ by their rarest terms."""
    idf = math.log(np.float32((posts + 2) / (count + 1)))
    return idf * math.sqrt(idf)


@compiled(inline="always")
def observe(distinct_terms: np.ndarray, counts: np.ndarray, posts: float) -> float:
    """Counts one post. Returns the new number of posts."""
    for term in distinct_terms:
        counts[term] += 1
    if posts + 1 < MEMORY_POSTS:
        return posts + 1
    for term in range(len(counts)):
        counts[term] /= 2
    return (posts + 1) / 2
