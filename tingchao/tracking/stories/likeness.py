"""How surely two groups of topics are one event."""

import math
from functools import cache

import numpy as np

from tingchao.core.compiled import compiled
from tingchao.core.time import HOUR
from tingchao.tracking.parameters import PROFILES
from tingchao.tracking.scorer import FeatureSet, Scorer
from tingchao.tracking.stories.profiles import TERMS, TopicProfiles, topic_idf
from tingchao.tracking.topic import Topic

LIKENESS = FeatureSet(
    "terms",
    terms=1,  # the cosine between the groups' pooled profiles
    beyond_a_name=0,  # the same without its three heaviest terms, which a shared celebrity gives
    subject_known=1,  # how widely one group uses the terms that lead the other, at best
    subjects_known=1,  # and at worst
    first_shared=0,  # the weight of the heaviest term that both use widely
    fourth_shared=1,  # a name has fewer terms than this
    twelfth_shared=1,
    best_pair=1,  # of two single topics
    near_pairs=1,  # the mean over the smaller group's topics, each with its nearest few in the other
    all_pairs=1,
    fewer_posts=0,  # of the two groups' samples
    more_posts=0,
    fewer_topics=0,
    more_topics=0,
    gap=-1,  # between the nearest beginnings of their topics
)
_RECORD = LIKENESS.record


@cache
def fitted_likeness() -> Scorer:
    return Scorer.load("stories/likeness.json", LIKENESS)


def likeness_features(topics: list[Topic], others: list[Topic], profiles: TopicProfiles) -> np.ndarray:
    few, many = sorted((topics, others), key=len)
    rows = np.array([profiles.row_of[topic.id] for topic in few + many])
    return _compare(profiles.rows, rows, len(few), profiles.scratch, *profiles.rarity).view(np.float32)[None]


@compiled(inline="always")
def _keep_largest(value: float, largest: np.ndarray) -> None:
    """`largest` is in falling order."""
    for k in range(len(largest)):
        if value > largest[k]:
            largest[k], value = value, largest[k]


@compiled(inline="always")
def _compare_pooled(own: np.ndarray, other: np.ndarray, weights: np.ndarray, limit: float, found: np.record) -> None:
    products, shared = np.zeros(3), np.zeros(12)
    product = own_mass = other_mass = own_lead = other_lead = own_known = other_known = 1e-12
    for k in range(len(weights)):
        square, a, b = weights[k] ** 2, own[k], other[k]
        own_mass, other_mass = own_mass + a * square, other_mass + b * square
        own_lead, other_lead = own_lead + a**3 * square, other_lead + b**3 * square
        if a and b:
            product += math.sqrt(a * b) * square
            own_known, other_known = (
                own_known + a**3 * square * math.sqrt(b),
                other_known + b**3 * square * math.sqrt(a),
            )
            _keep_largest(math.sqrt(a * b) * square, products)
            _keep_largest(min(a, b) * weights[k] / limit, shared)
    if shared[0]:
        norm = math.sqrt(own_mass * other_mass)
        found.terms, found.beyond_a_name = math.sqrt(product / norm), math.sqrt(max(product - products.sum(), 0) / norm)
        found.subject_known = max(own_known / own_lead, other_known / other_lead)
        found.subjects_known = min(own_known / own_lead, other_known / other_lead)
        found.first_shared, found.fourth_shared, found.twelfth_shared = (
            shared[0],
            math.sqrt(shared[3]),
            math.sqrt(shared[11]),
        )


@compiled(inline="always")
def _compare_pairs(
    profiles: np.ndarray, rows: np.ndarray, few: int, columns: np.ndarray, weights: np.ndarray, found: np.record
) -> None:
    units, many = np.zeros((len(rows), TERMS)), len(rows) - few
    for place in range(len(rows)):
        profile, mass = profiles[rows[place]], 1e-12
        for k in range(profile.length):
            units[place, k] = math.sqrt(profile.shares[k]) * weights[columns[place, k]]
            mass += units[place, k] ** 2
        for k in range(profile.length):
            units[place, k] /= math.sqrt(mass)
    for place in range(few):
        spread, nearest = np.zeros(len(weights)), np.zeros(round(math.sqrt(many)))
        for k in range(profiles[rows[place]].length):
            spread[columns[place, k]] = units[place, k]
        for other in range(few, len(rows)):
            cosine = 0.0
            for k in range(profiles[rows[other]].length):
                cosine += spread[columns[other, k]] * units[other, k]
            _keep_largest(math.sqrt(cosine), nearest)
            found.all_pairs += math.sqrt(cosine) / (few * many)
        found.best_pair = max(found.best_pair, nearest[0])
        found.near_pairs += nearest.sum() / (few * len(nearest))


@compiled(inline="always")
def _compare_sizes(profiles: np.ndarray, rows: np.ndarray, few: int, found: np.record) -> None:
    posts, other_posts, gap = 0, 0, math.inf
    for row in rows[:few]:
        posts += profiles[row].posts
        for other in rows[few:]:
            gap = min(gap, abs(profiles[row].began_at - profiles[other].began_at))
    for other in rows[few:]:
        other_posts += profiles[other].posts
    found.fewer_posts, found.more_posts = math.log1p(min(posts, other_posts)), math.log1p(max(posts, other_posts))
    found.fewer_topics, found.more_topics = math.log1p(few), math.log1p(len(rows) - few)
    found.gap = math.log1p(gap / HOUR)


@compiled(error_model="numpy")
def _compare(
    profiles: np.ndarray,
    rows: np.ndarray,
    few: int,
    scratch: np.ndarray,
    counts: np.ndarray,
    prior: np.ndarray,
    topics: int,
) -> np.ndarray:
    """The first `few` rows are one group, and the rest are the other."""
    # Each distinct term gets a column, which `scratch` holds meanwhile.
    terms, columns, width = np.empty(len(rows) * TERMS, np.uint32), np.empty((len(rows), TERMS), np.int64), 0
    weights, pooled = np.empty(len(terms)), np.zeros((2, len(terms)))
    for place in range(len(rows)):
        profile = profiles[rows[place]]
        for k in range(profile.length):
            term = profile.terms[k]
            if not scratch[term]:
                terms[width], weights[width] = term, profile.saliences[k] * topic_idf(term, counts, prior, topics)
                scratch[term] = width = width + 1
            column = columns[place, k] = int(scratch[term]) - 1
            pooled[int(place >= few), column] += profile.shares[k] / (few if place < few else len(rows) - few)
    for column in range(width):
        scratch[terms[column]] = 0
    features = np.zeros(1, _RECORD)
    found = features[0]
    _compare_pooled(pooled[0], pooled[1], weights[:width], math.log(topics + PROFILES.prior_topics + 2), found)
    _compare_pairs(profiles, rows, few, columns, weights[:width], found)
    _compare_sizes(profiles, rows, few, found)
    return features
