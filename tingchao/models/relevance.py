"""How relevant a post is to a watch, from 0 to 1. It uses nothing of the stream, so a trial gives what live would."""

import heapq
import random
from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from tingchao.core.watch import Watch
from tingchao.models.encoders import Encoder
from tingchao.models.whitening import Whitening
from tingchao.text.folding import abridge, fold
from tingchao.text.lexicon import dictionary_frequencies
from tingchao.text.watch_rules import rules_of
from tingchao.text.words import Segmenter

FEWEST_POSTS = 3  # of a topic, to judge it by
_OPENING, _IN_PASSING = 140, 0.6  # characters, and the score of a name that comes only after them
_NEAREST_WORDS = 3
_WORDS_SHARE = 2 / 3
_COMMON_WORDS = 5000
_ORDINARY_TEXTS, _ORDINARY_LENGTH = 200, 25
_CACHED_WORDS = 30_000


def topic_relevance(watch: Watch, post_relevances: Sequence[float]) -> float:
    """A topic is about a name if about half of its posts open with it. Words need a quarter, and one post is too few.

    >>> topic_relevance(Watch("", words=["涨价"]), [0, 1, 1, 0]), topic_relevance(Watch("", "茶小屿"), [0, 1, 1, 1, 0])
    (1, 0.25)
    """
    if len(post_relevances) < FEWEST_POSTS:
        return 0.0
    if rules_of(watch).kind == "name" and not rules_of(watch).are_risks:
        naming = list(post_relevances).count(1.0)
        return ((naming - 1) / (len(post_relevances) - 1)) ** 2 if naming >= FEWEST_POSTS else 0.0
    return sorted(post_relevances)[-1 - max(len(post_relevances) // 4, 1)]


class Relevance:
    """A post that has the name, or one of the listed words, scores 1, and a little less for a name in passing.

    For a subject, a watch on single posts takes the cosine to its phrase: of the whole post and, as in KeyNMF, of its
    nearest words. A watch on topics leaves the meaning to models/subjects.py.
    """

    def __init__(self, encoder: Encoder, segmenter: Segmenter) -> None:
        self._encoder, self._segmenter = encoder, segmenter
        self._word_vectors: dict[str, np.ndarray] = {}

    def of(
        self, texts: Sequence[str], watches: Sequence[Watch], tones: Sequence[str | None] | None = None
    ) -> list[dict[str, float]]:
        """For each text, by watch."""
        names = [watch.name for watch in watches]
        return [dict(zip(names, row, strict=True)) for row in self.matrix(texts, watches, tones).tolist()]

    def matrix(
        self, texts: Sequence[str], watches: Sequence[Watch], tones: Sequence[str | None] | None = None
    ) -> np.ndarray:
        """A row for each text, and a column for each watch."""
        lowered, folded = list(map(str.lower, texts)), cache(lambda: list(map(fold, texts)))
        scores = np.zeros((len(watches), len(texts)))
        for watch, own in zip(watches, scores, strict=True):
            rules = rules_of(watch)
            for row, found in rules.literal.search_all(lowered, tones) if rules.literal else ():
                own[row] = _IN_PASSING if rules.kind == "name" and found.start() >= _OPENING else 1.0
            if rules.subjects:
                allowed = [row for row, _ in rules.allowed.search_all(lowered)] if rules.allowed else range(len(texts))
                self._add_subjects(watch, texts, folded(), allowed, own)
        return scores.T

    def _add_subjects(
        self, watch: Watch, texts: Sequence[str], folded: list[str], allowed: Sequence[int], scores: np.ndarray
    ) -> None:
        for subject in rules_of(watch).subjects:
            seed_words, rows = self._segmenter.words(subject) or [fold(subject)], allowed
            for word in seed_words:
                rows = [row for row in rows if word in folded[row]]
            scores[list(rows)] = 1.0
            if watch.on_posts and (rows := [row for row in allowed if scores[row] < 1]):
                for row, score in zip(
                    rows, self._by_meaning([texts[row] for row in rows], "".join(seed_words)), strict=True
                ):
                    scores[row] = max(scores[row], round(score, 3))

    def _by_meaning(self, texts: list[str], seed: str) -> list[float]:
        seed_vector = self._encoder.encode([seed])[0]
        if not texts or not len(seed_vector):
            return [0.0] * len(texts)
        word_space, text_space = self._spaces
        openings = [fold(abridge(text)).replace("#", " ") for text in texts]
        wholes = text_space.apply(self._encoder.encode(openings)) @ text_space.apply(seed_vector)
        words = [self._segmenter.words(abridge(text)) for text in texts]
        cosine_of = self._cosines({word for found in words for word in found}, word_space.apply(seed_vector))
        nearest = [sum(heapq.nlargest(_NEAREST_WORDS, map(cosine_of.__getitem__, found))) for found in words]
        return [
            max(_WORDS_SHARE * near / _NEAREST_WORDS + (1 - _WORDS_SHARE) * whole, 0.0) if found else 0.0
            for near, whole, found in zip(nearest, wholes.tolist(), words, strict=True)
        ]

    def _cosines(self, words: set[str], seed: np.ndarray) -> dict[str, float]:
        if len(self._word_vectors) > _CACHED_WORDS:
            self._word_vectors.clear()
        if missing := sorted(words - self._word_vectors.keys()):
            self._word_vectors.update(zip(missing, self._spaces[0].apply(self._encoder.encode(missing)), strict=True))
        return {word: float(self._word_vectors[word] @ seed) for word in words}

    @cached_property
    def _spaces(self) -> tuple[Whitening, Whitening]:
        """What words, and what texts, have in common, taken from general Chinese."""
        frequencies = dictionary_frequencies()
        common = heapq.nlargest(
            _COMMON_WORDS, (word for word in frequencies if len(word) > 1), key=frequencies.__getitem__
        )
        drawn = random.Random(0).choices(
            list(frequencies), list(frequencies.values()), k=_ORDINARY_TEXTS * _ORDINARY_LENGTH
        )
        ordinary = ["".join(drawn[start::_ORDINARY_TEXTS]) for start in range(_ORDINARY_TEXTS)]
        return Whitening.fit(self._encoder.encode(common)), Whitening.centring(self._encoder.encode(ordinary))
