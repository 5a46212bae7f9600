"""Without hashtags, a story's new turn shows as a run of posts that share words which the topic did not have."""

import math
from functools import cache

import numpy as np

from tingchao.core.compiled import compiled
from tingchao.core.time import DAY, MINUTE
from tingchao.tracking.parameters import TURNS
from tingchao.tracking.placement.exemplars import Exemplars
from tingchao.tracking.placement.prefetch import prefetch
from tingchao.tracking.placement.records import LARGEST, WEIGHT_SCALE, term_of, weight_of
from tingchao.tracking.placement.sketches import uses_of
from tingchao.tracking.scorer import FeatureSet, Scorer
from tingchao.tracking.topic import Topic

# What `turn_features` says of a topic's latest posts.
TURN = FeatureSet(
    "new_terms",
    new_terms=1,  # what they share that the earlier posts lack
    new_term_spread=1,  # the part of them that has the commonest such term
    own_terms=1,
    earlier_terms=-1,
    founding_terms=-1,
    earlier_cohesion=0,
    own_vector=1,
    earlier_vector=-1,
    span=0,
    lull=0,
    traffic=0,
    tagged=0,
    earlier_tagged=0,
    body_length=0,
    earlier_body_length=0,
    earlier_traffic=0,
    age=0,
    size=0,
)
_PAIRS = TURNS.posts * (TURNS.posts - 1)
_UNIT = float(WEIGHT_SCALE**2)
_ROW, _FEATURE_COUNT = TURN.record, len(TURN.directions)
_TABLE = 4096  # places for the latest posts' terms


@cache
def fitted_turn() -> Scorer:
    return Scorer.load("placement/turn.json", TURN)


def may_turn(topic: Topic, now: float, exemplars: Exemplars) -> bool:
    """A story that has only just returned stays one topic, and so does one that an analyst has touched."""
    if not topic.is_listed or topic.is_pinned or topic.has_ended:
        return False
    slots = np.array(exemplars.slots(topic.id))
    return could_turn(slots, exemplars.records) and now - topic.recent[-TURNS.posts - TURNS.founders].time <= DAY


@compiled()
def could_turn(slots: np.ndarray, records: np.ndarray) -> bool:
    """Whether a group's latest exemplars are by different authors, and came well after its oldest."""
    earlier = len(slots) - TURNS.posts
    if earlier < TURNS.founders or records[slots[earlier]].time - records[slots[0]].time < TURNS.least_age:
        return False
    for one in range(earlier, len(slots)):
        for other in range(earlier, one):
            if records[slots[one]].author == records[slots[other]].author:
                return False
    return True


def is_turn(features: np.ndarray, scorer: Scorer) -> bool:
    """More of the same words is a surge, however sudden."""
    named = TURN.by_name(features[0])
    spread = named["new_term_spread"]
    if spread == 1 and named["new_terms"] >= TURNS.plain_new_terms:
        return True
    return bool(spread >= TURNS.least_spread and scorer(features)[0] >= TURNS.score)


def turn_features(topic: Topic, now: float, exemplars: Exemplars) -> np.ndarray:
    """TURN, as one row."""
    slots = np.array(exemplars.slots(topic.id))
    age = math.log1p(max(now - topic.active_since, 0) / MINUTE)
    size, older = math.log(min(topic.size, LARGEST)), exemplars.sketched_terms(topic.id)
    return _measure(slots, exemplars.records, exemplars.vectors, older, exemplars.mass(topic.id), age, size)


@compiled(fastmath=True, error_model="numpy")
def _measure(
    slots: np.ndarray, records: np.ndarray, vectors: np.ndarray, older: np.ndarray, mass: int, age: float, size: float
) -> np.ndarray:
    earlier = len(slots) - TURNS.posts
    for slot in slots:
        prefetch(records, slot)
        prefetch(vectors, slot)
    table = np.zeros((4, _TABLE), np.int32)
    terms, sums, pairs, uses = table[0], table[1], table[2], table[3]
    tagged = earlier_tagged = body_length = own = 0.0
    for position in range(earlier, len(slots)):
        record = records[slots[position]]
        tagged += record.trust[0]
        body_length += math.log1p(record.body_length)
        for k in range(record.length):
            place, weight = _place(term_of(record.terms[k]), terms), weight_of(record.terms[k])
            own += 2 * weight * sums[place]
            pairs[place] += 2 * weight * sums[place]
            sums[place] += weight
            uses[place] += 1
            terms[place] = term_of(record.terms[k]) + 1
    across = founding = earlier_body_length = 0.0
    for position in range(earlier):
        record = records[slots[position]]
        earlier_tagged += record.trust[0]
        earlier_body_length += math.log1p(record.body_length)
        for k in range(record.length):
            place = _place(term_of(record.terms[k]), terms)
            across += sums[place] * weight_of(record.terms[k])
            pairs[place] = uses[place] = 0
        if position < TURNS.founders:
            founding = across
    new = spread = 0
    for place in range(_TABLE):
        if uses[place] > 1 and uses_of(terms[place] - 1, older) > 1:
            continue
        new += pairs[place]
        spread = max(spread, uses[place])
    own_vector, earlier_vector = _vector_likeness(slots, vectors)
    first, last = records[slots[earlier]], records[slots[-1]]
    earlier_pairs = (mass - own - 2 * across) / _UNIT - len(slots)
    features = np.zeros(1, _ROW)
    out = features[0]
    out.new_terms = math.sqrt(new / _UNIT / _PAIRS)
    out.new_term_spread = spread / TURNS.posts
    out.own_terms = math.sqrt(own / _UNIT / _PAIRS)
    out.earlier_terms = math.sqrt(across / _UNIT / (TURNS.posts * earlier))
    out.founding_terms = math.sqrt(founding / _UNIT / (TURNS.posts * TURNS.founders))
    out.earlier_cohesion = math.sqrt(max(earlier_pairs, 0.0) / (earlier * (earlier - 1)))
    out.own_vector = own_vector
    out.earlier_vector = earlier_vector
    out.span = math.log1p(abs(last.time - first.time) / 60)
    out.lull = math.log1p(abs(first.time - records[slots[earlier - 2]].time) / 60)
    out.traffic = math.log(last.number - first.number)
    out.tagged = tagged / TURNS.posts
    out.earlier_tagged = earlier_tagged / earlier
    out.body_length = body_length / TURNS.posts
    out.earlier_body_length = earlier_body_length / earlier
    out.earlier_traffic = math.log((first.number - records[slots[0]].number) / earlier)
    out.age = age
    out.size = size
    return features.view(np.float32).reshape(1, _FEATURE_COUNT)


@compiled(inline="always")
def _place(term: int, terms: np.ndarray) -> int:
    place = term & (_TABLE - 1)
    while terms[place] != 0 and terms[place] != term + 1:
        place = (place + 1) & (_TABLE - 1)
    return place


@compiled(inline="always")
def _vector_likeness(slots: np.ndarray, vectors: np.ndarray) -> tuple[float, float]:
    """The mean cosine among the latest posts, and between them and the earlier ones."""
    earlier, dimensions = len(slots) - TURNS.posts, vectors.shape[1]
    sums, squares = np.zeros((2, dimensions), np.float32), np.float32(0)
    for position in range(len(slots)):
        vector, side = vectors[slots[position]], sums[int(position >= earlier)]
        for k in range(dimensions):
            side[k] += vector[k]
        if position >= earlier:
            for k in range(dimensions):
                squares += np.float32(vector[k]) * np.float32(vector[k])
    own = across = np.float32(0)
    for k in range(dimensions):
        own += sums[1, k] * sums[1, k]
        across += sums[0, k] * sums[1, k]
    unit = max(float(squares) / TURNS.posts, 1.0)
    return float(own - squares) / unit / _PAIRS, float(across) / unit / (TURNS.posts * earlier)
