"""Turns a post into the weighted terms that it is compared by, using only the posts before it."""

from dataclasses import dataclass, field

import numpy as np

from tingchao.models.batch import EncodedPost
from tingchao.models.encoders import unit_rows
from tingchao.models.rarity import Rarity
from tingchao.tracking.fused.hashtags import HashtagTrust
from tingchao.tracking.fused.kernels import EXEMPLAR, TAGS, TERMS

_LEADING_TAG_WEIGHT = 2.5
_LATER_TAG_PENALTY = 0.8


@dataclass
class Weighting:
    rarity: Rarity = field(default_factory=Rarity)
    hashtags: HashtagTrust = field(default_factory=HashtagTrust)

    def exemplar(self, post: EncodedPost, number: int) -> np.ndarray:
        """One EXEMPLAR record. Also learns from the post."""
        record = np.zeros((), EXEMPLAR)
        terms = np.array(post.terms, np.int64)
        saliences = np.array(post.saliences, np.float64)
        if post.hashtags:
            terms, saliences = self._with_hashtags(post, number, terms, saliences, record)
        heaviest, weights = self._heaviest(terms, saliences)
        self.rarity.observe(terms)
        record["terms"][: len(heaviest)] = heaviest
        record["weights"][: len(heaviest)] = weights
        record["length"], record["body_length"] = len(heaviest), len(post.terms)
        record["time"], record["number"], record["author"] = post.time, number, post.author
        return record

    def _heaviest(self, terms: np.ndarray, saliences: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weights = saliences * self.rarity.of(terms)
        order = np.argsort(-weights, kind="stable")[:TERMS]
        return terms[order], unit_rows(weights[order])

    def _with_hashtags(
        self, post: EncodedPost, number: int, terms: np.ndarray, saliences: np.ndarray, record: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Adds each tag's terms in proportion to its trust, and notes the best tags in `record`."""
        body_terms, body_weights = self._heaviest(terms, saliences)
        body = dict(zip(body_terms.tolist(), body_weights.tolist(), strict=True))
        trusts = self.hashtags.observe(post.hashtags, body, number)
        ranking = sorted(range(len(trusts)), key=lambda i: -trusts[i] * (_LATER_TAG_PENALTY if i else 1))
        boosts: dict[int, float] = {}
        for rank, position in enumerate(ranking):
            tag, trust = post.hashtags[position], trusts[position]
            if rank < TAGS:
                record["tags"][rank], record["trust"][rank] = tag.key, trust
            boost = trust * _LEADING_TAG_WEIGHT / (2 if rank else 1)
            for term in tag.terms:
                boosts[term] = max(boosts.get(term, 0), boost)
        for term, salience in zip(post.terms, saliences.tolist(), strict=True):
            boosts[term] = boosts.get(term, 0) + salience
        return np.fromiter(boosts, np.int64), np.fromiter(boosts.values(), np.float64)
