"""How surely a candidate is one subject, and a new one. Listing it early gives a timely alert, or a false one."""

import math
from collections import defaultdict
from functools import cache

import numpy as np

from tingchao.tracking.fused.exemplars import Exemplars
from tingchao.tracking.fused.features import FEATURES
from tingchao.tracking.fused.scorer import Scorer, fitted_scorer
from tingchao.tracking.method import Verdict

# What `readiness_of` says of a candidate, and whether more of it may only help (1) or only harm (-1).
READINESS = {
    "own_score": 1,  # of its posts, each against the rest
    "least_own_score": 1,
    "rival_score": -1,  # against the nearest listed topic
    "nearest_rival_score": -1,  # for each post, whichever topic that is
    "rival_overlap": -1,
    "authors": 0,
    "terms": 1,
    "vector": 1,
    "has_vectors": 0,
    "gap": 0,
    "traffic": 1,
    "body_length": 0,
    "tagged": 0,
    "main_tag": 1,  # the trust in the tag that most of its posts lead with
    "other_tags": 0,
    "taken_tag": -1,  # how many of a listed topic's posts carry that tag
    "rival_tagged": 0,
}
FITTED_AUTHORS = 4  # and more
# The scores needed without hashtags, and with them on its own posts or its rival's. Tags leave less excuse for doubt.
_SURE, _LIKELY = (0.76, 0.95), (0.3, 0.68)
_NEARLY_COPIES, _NO_RIVAL = 0.9, 0.02  # the tuning streams hold too few such clear cases for the fit to learn them
_MEANS = [
    list(FEATURES).index(name)
    for name in ("centre_terms", "centre_vector", "has_vectors", "gap", "traffic", "body_length")
]


@cache
def fitted_readiness() -> Scorer:
    return Scorer.load("readiness.json", READINESS)


def verdict_on(readiness: np.ndarray, scorer: Scorer) -> Verdict:
    named = dict(zip(READINESS, readiness[0], strict=True))
    if named["terms"] >= _NEARLY_COPIES and named["nearest_rival_score"] <= _NO_RIVAL:
        return "sure"
    score, tagged = scorer(readiness)[0], math.sqrt(max(named["tagged"], named["rival_tagged"]))
    sure, likely = (without + tagged * (with_tags - without) for without, with_tags in (_SURE, _LIKELY))
    return "sure" if score >= sure else "likely" if score >= likely else "doubtful"


def readiness_of(candidate: int, authors: int, listed: list[int], exemplars: Exemplars) -> np.ndarray:
    """READINESS, as one row. `listed` are the topics near it."""
    slots = exemplars.slots(candidate)
    compared = np.stack([exemplars.compare(slot, [candidate, *listed]) for slot in slots])
    scores = fitted_scorer()(compared.reshape(-1, len(FEATURES))).reshape(len(slots), -1)
    own, rivals = scores[:, 0], scores[:, 1:]
    tags, trusts = exemplars.records["tags"][slots], exemplars.records["trust"][slots]
    votes = defaultdict[int, float](float)
    for tag, trust in zip(tags[:, 0].tolist(), trusts[:, 0].tolist(), strict=True):
        votes[tag] += trust
    main_tag, trust = max(votes.items(), key=lambda vote: vote[1])
    against = [0.0] * 3
    taken = rival_tagged = 0.0
    if listed:
        rival = listed[int(rivals.mean(axis=0).argmax())]
        against = [rivals.mean(axis=0).max(), rivals.max(axis=1).mean(), exemplars.overlap_of(candidate, rival)]
        rival_tagged = (exemplars.records["tags"][exemplars.slots(rival), 0] > 0).mean()
        if main_tag:
            taken = max((exemplars.records["tags"][exemplars.slots(topic)] == main_tag).sum() for topic in listed)
    other_tags = (trusts * (tags != main_tag)).sum() / len(slots)
    by_tags = (tags[:, 0] > 0).mean(), trust / len(slots), other_tags, math.log1p(taken), rival_tagged
    return np.array(
        [[own.mean(), own.min(), *against, math.log(authors), *compared[:, 0, _MEANS].mean(axis=0), *by_tags]]
    )
