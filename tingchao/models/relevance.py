"""How relevant a post is to a watch, from 0 to 1. It uses nothing of the stream, so a trial gives what live would."""

import heapq
import random
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from tingchao.core.watch import Watch
from tingchao.models.encoders import Encoder
from tingchao.models.whitening import Whitening
from tingchao.text.folding import abridge, fold
from tingchao.text.lexicon import dictionary_frequencies
from tingchao.text.words import Segmenter

_NEAREST_WORDS = 3
_WORDS_SHARE = 2 / 3
_COMMON_WORDS = 5000
_ORDINARY_TEXTS, _ORDINARY_LENGTH = 200, 25
_CACHED_WORDS = 30_000

_folded = lru_cache(maxsize=16_384)(fold)


class Relevance:
    """The cosine to the seed phrase: of the whole post and, as in KeyNMF, of its nearest words.

    A post that has the phrase's own words, or one of the watch's listed words, scores 1.
    """

    def __init__(self, encoder: Encoder, segmenter: Segmenter) -> None:
        self._encoder, self._segmenter = encoder, segmenter
        self._word_vectors: dict[str, np.ndarray] = {}

    def of(self, texts: Sequence[str], watches: Sequence[Watch]) -> list[dict[str, float]]:
        """For each text, by watch."""
        folded = [fold(text) for text in texts]
        scores: list[dict[str, float]] = [{} for _ in texts]
        for watch in watches:
            seed_words = self._segmenter.words(watch.phrase) or [fold(watch.phrase)] * bool(watch.phrase)
            by_words = [_by_words(text, watch, seed_words) for text in folded]
            open_texts = [text for text, score in zip(texts, by_words, strict=True) if score is None]
            by_meaning = iter(self._by_meaning(open_texts, "".join(seed_words)))
            for found, score in zip(scores, by_words, strict=True):
                found[watch.name] = round(next(by_meaning), 3) if score is None else score
        return scores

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


def _by_words(text: str, watch: Watch, seed_words: list[str]) -> float | None:
    """None if the words leave it to the meaning."""

    def has(choices: str) -> bool:
        return any(_folded(word) in text for word in choices.split("|") if word)

    if any(map(has, watch.excluded)) or not all(map(has, watch.required)):
        return 0.0
    if any(map(has, watch.words)) or (seed_words and all(word in text for word in seed_words)):
        return 1.0
    return None if seed_words else float(not watch.words)
