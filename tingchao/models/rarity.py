"""How rare each term is in the stream so far: IDF that starts from general Chinese and forgets slowly."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np

from tingchao.models.lexicon import dictionary_frequencies
from tingchao.models.text import TERM_SPACE, term_id, terms

PRIOR_POSTS = 2000.0  # general Chinese counts as this many posts, so a story that fills a small file stays rare
MEMORY_POSTS = 200_000
_WORDS_PER_POST = 25
_SHARPNESS = 1.5  # above plain IDF: events differ by their rarest terms


@cache
def _prior_counts() -> np.ndarray:
    """In how many of PRIOR_POSTS ordinary posts each bigram would occur, inside a word or across two."""
    frequencies = dictionary_frequencies()
    total = sum(frequencies.values())
    shares = {word: count / total for word, count in frequencies.items() if count >= 100}
    chance = np.zeros(TERM_SPACE, np.float32)
    as_last: dict[str, float] = {}
    as_first: dict[str, float] = {}
    for word, share in shares.items():
        if len(word) > 1:
            chance[[term_id(term) for term in terms(word)]] += share
        as_first[word[0]] = as_first.get(word[0], 0) + share
        as_last[word[-1]] = as_last.get(word[-1], 0) + share
    starters = [(character, share) for character, share in as_first.items() if share > 5e-4]
    for last, last_share in as_last.items():
        if last_share > 5e-4:
            for first, first_share in starters:
                chance[term_id(last + first)] += last_share * first_share
    return np.minimum(chance * _WORDS_PER_POST, 0.5) * PRIOR_POSTS


@dataclass
class Rarity:
    counts: np.ndarray = field(default_factory=lambda: _prior_counts().copy())
    posts: float = PRIOR_POSTS

    def of(self, term_ids: np.ndarray) -> np.ndarray:
        return np.asarray(np.log((self.posts + 2) / (self.counts[term_ids] + 1)) ** _SHARPNESS)

    def observe(self, distinct_terms: np.ndarray) -> None:
        self.counts[distinct_terms] += 1
        self.posts += 1
        if self.posts >= MEMORY_POSTS:
            self.counts /= 2
            self.posts /= 2
