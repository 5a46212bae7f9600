"""How surely two groups are on one subject. Many posts together show what each alone cannot."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from tingchao.tracking.parameters import LISTING
from tingchao.tracking.placement.exemplars import Exemplars
from tingchao.tracking.placement.features import FEATURES
from tingchao.tracking.placement.records import LARGEST
from tingchao.tracking.scorer import FeatureSet, Scorer
from tingchao.tracking.topic import Topic

_OWN = ("centre_terms", "centre_vector", "traffic")

# What `sameness_of` says of a group and a listed topic. Each placement feature is the mean over the group's posts.
SAMENESS = FeatureSet(
    "score",
    **FEATURES.directions,
    score=1,  # of the group's posts, against the topic
    median_score=1,
    own_score=0,  # and each against the rest of the group
    **{f"own_{name}": 0 for name in _OWN},
    overlap=1,
    vector_cosine=1,
    own_posts=0,
    is_listed=0,
    is_offshoot=0,  # it left that topic, as a branch or a turn
)


class Comparison(NamedTuple):
    """A group's latest exemplars against the group itself, which comes first, and against some listed topics."""

    group: Topic
    near: list[Topic]
    slots: list[int]
    features: np.ndarray  # by exemplar, topic and feature
    scores: np.ndarray

    @classmethod
    def of(cls, group: Topic, near: list[Topic], exemplars: Exemplars, scorer: Scorer) -> "Comparison":
        slots = exemplars.slots(group.id)[-LISTING.judged_posts :]
        features = exemplars.compare(slots, [topic.id for topic in (group, *near)])
        scores = scorer(features.reshape(-1, features.shape[-1])).reshape(len(slots), -1)
        return cls(group, near, slots, features, scores)


@cache
def fitted_sameness() -> Scorer:
    return Scorer.load("placement/sameness.json", SAMENESS)


def sameness_of(comparison: Comparison, exemplars: Exemplars) -> np.ndarray:
    """SAMENESS, as a row for each of the near topics."""
    group, near, slots, features, scores = comparison
    own, *others = (dict(zip(FEATURES.directions, row, strict=True)) for row in features.mean(axis=0).tolist())
    means, medians = scores.mean(axis=0), np.sort(scores, axis=0)[(len(slots) - 1) // 2]
    rows = [
        SAMENESS.row(
            **against,
            score=math.sqrt(means[place]),
            median_score=math.sqrt(medians[place]),
            own_score=means[0],
            **{f"own_{name}": own[name] for name in _OWN},
            overlap=math.sqrt(exemplars.overlap_of(group.id, topic.id)),
            vector_cosine=exemplars.vector_cosine(group.id, topic.id),
            own_posts=math.log(min(group.size, LARGEST)),
            is_listed=group.is_listed,
            is_offshoot=group.parent == topic.id,
        )
        for place, (topic, against) in enumerate(zip(near, others, strict=True), 1)
    ]
    return np.vstack(rows)
