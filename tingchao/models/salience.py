"""How much a term can say about a subject, whatever the stream.

Posts on different subjects share openings and endings (说真的, 大家怎么看). Rarity alone cannot tell these from a
story's own words, which are just as frequent in a small or copy-heavy file.
"""

import math
import re
from collections import Counter
from functools import lru_cache

from tingchao.models.lexicon import PARTICLES, STOP_WORDS, dictionary_frequencies
from tingchao.models.text import HAN, term_id, terms

_EMPTY = 0.2
_COMMON_FROM = 1000  # in jieba's dictionary of 60 million words
_COMMON_POWER = 0.25

_PHRASES = sorted((word for word in STOP_WORDS if re.fullmatch(f"[{HAN}]{{2,}}", word)), key=len, reverse=True)
_STOP_WORD = re.compile("|".join(_PHRASES))


def weighted_terms(folded: str) -> dict[int, float]:
    """Each distinct term's id and weight.

    >>> weights = weighted_terms("大家怎么看 奶茶")
    >>> weights[term_id("奶茶")], weights[term_id("家怎")]
    (1.0, 0.2)
    """
    outside_stop_words = set(terms(_STOP_WORD.sub(" ", folded)))
    weights = {}
    for term, count in Counter(terms(folded)).items():
        identity, salience = _look_up(term)
        weights[identity] = (1 + math.log(count)) * (salience if term in outside_stop_words else _EMPTY)
    return weights


@lru_cache(maxsize=1 << 17)
def _look_up(term: str) -> tuple[int, float]:
    frequency = dictionary_frequencies().get(term)
    if term in STOP_WORDS or (frequency is None and not PARTICLES.isdisjoint(term)):
        return term_id(term), _EMPTY
    return term_id(term), (_COMMON_FROM / max(frequency or 0, _COMMON_FROM)) ** _COMMON_POWER
