"""Compares a post with groups of exemplars, in compiled loops."""

import math
from functools import cache

import numpy as np

from tingchao.core.compiled import compiled
from tingchao.tracking.parameters import OUTLIERS
from tingchao.tracking.placement.prefetch import prefetch
from tingchao.tracking.placement.records import LARGEST, TAGS, TERMS, WEIGHT_SCALE, gap_between, term_of, weight_of
from tingchao.tracking.placement.sketches import uses_of
from tingchao.tracking.scorer import FeatureSet, Scorer
from tingchao.tracking.topic import RECENT_POSTS

_UNIT = float(WEIGHT_SCALE**2)
_SIEVE = 1 << 14  # most terms are told absent here, in the CPU's nearest cache
_STRIDE = 8  # terms that are sieved without a branch between them; it divides TERMS
_AHEAD = 4  # exemplars
_RAREST = 9.0  # as an IDF; a hashtag or repetition can raise a weight beyond any true rarity

# What `compare` says of a post and a group.
FEATURES = FeatureSet(
    "coverage",  # time and vectors alone never place a post: it must share a term with the group
    nearest_terms=1,  # the three most similar exemplars
    centre_terms=1,
    recent_terms=1,  # weighted by closeness in time
    centre_vector=1,
    has_vectors=0,
    gap=-1,
    traffic=1,  # the group's part in the stream around the post
    size=0,
    cohesion=0,
    shared_tag=1,
    post_tag=0,
    group_tag=0,
    rival_tags=-1,
    generic_tag=-1,  # shared, but untrusted: it makes the vectors alike for no reason
    body_length=0,
    same_author=1,
    closest_terms=1,
    shared_terms=1,  # how many
    leading_tag=1,  # the part of its recent tagged posts that lead with the post's
    group_body_length=0,
    # The rest count the group's sketch as well as its exemplars.
    evidence=1,  # how much likelier the post's terms are in the group than in the stream, as in naive Bayes
    mean_evidence=1,  # for each term
    best_evidence=1,  # of one term that the group has used repeatedly, such as a name
    coverage=1,  # the part of its terms that are usual in the group, however common they are in the stream
    sketch_vector=1,
    posts=0,
)
_ROW, _FEATURE_COUNT = FEATURES.record, len(FEATURES.directions)


@cache
def fitted_scorer() -> Scorer:
    return Scorer.load("placement/scorer.json", FEATURES)


@compiled(fastmath=True, error_model="numpy")
def compare(
    slot: int,
    rows: np.ndarray,
    exemplars: np.ndarray,
    vectors: np.ndarray,
    groups: np.ndarray,
    centres: np.ndarray,
    sketches: np.ndarray,
    sketch_vectors: np.ndarray,
    scratch: np.ndarray,
) -> np.ndarray:
    """FEATURES of one post against each group, leaving the post out of its own. All zero if nothing is left."""
    post = exemplars[slot]
    features = np.zeros(len(rows), _ROW)
    sieve = np.zeros(_SIEVE, np.bool_)
    for row in rows:
        prefetch(groups, row)
    weights, odds, uses = np.zeros(TERMS + 1, np.int32), np.empty(TERMS), np.empty(TERMS + 1, np.int32)
    for k in range(post.length):
        term, weight = np.uint64(term_of(post.terms[k])), weight_of(post.terms[k])
        sieve[term & np.uint64(_SIEVE - 1)], scratch[term], weights[k + 1] = True, k + 1, weight
        odds[k] = math.exp(min((weight * post.norm / WEIGHT_SCALE) ** (2 / 3), _RAREST))
    slots, count = np.empty(len(rows) * RECENT_POSTS + _AHEAD, np.int64), 0
    for row in rows:
        for k in range(groups[row].count):
            slots[count + k] = groups[row].slots[k]
        count += groups[row].count
    slots[count:], fetched = slot, _AHEAD
    for k in range(_AHEAD):
        prefetch(exemplars, slots[k])
    for position, row in enumerate(rows):
        group = groups[row]
        prefetch(centres, row)
        count, gap = 0, np.inf
        uses.fill(0)
        first = second = third = total = recent = nearness = traffic = 0.0
        shared_tag = generic_tag = group_tag = same_author = 0.0
        shared = leading = tagged = body_length = 0.0
        for k in range(group.count):
            prefetch(exemplars, slots[fetched])
            other_slot, fetched = group.slots[k], fetched + 1
            if other_slot == slot:
                continue
            other = exemplars[other_slot]
            count += 1
            product = _count_shared(other, sieve, scratch, weights, uses)
            similarity = product / _UNIT
            body_length += other.body_length
            total += similarity
            third = max(third, min(second, similarity))
            second = max(second, min(first, similarity))
            first = max(first, similarity)
            apart = gap_between(post, other)
            gap = min(gap, apart)
            closeness = 1200 / (1200 + apart)
            nearness += closeness
            recent += similarity * closeness
            traffic += 150 / (150 + abs(post.number - other.number))
            tagged += closeness * other.trust[0]
            leading += closeness * other.trust[0] * (other.tags[0] == post.tags[0])
            trusted, untrusted = _common_tags(post, other)
            shared_tag += trusted
            generic_tag += untrusted
            group_tag += other.trust[0]
            same_author = max(same_author, 1.0 if post.author == other.author else 0.0)
        if count == 0:
            continue
        is_member = count < group.count
        mass = max(group.mass / _UNIT - (2 * total + 1) * is_member, 1e-6)
        cosine, has_vectors = _centre_cosine(vectors[slot], centres[row], sketch_vectors[0], is_member)
        sketch, evidence, best, coverage = sketches[group.sketch], 0.0, 0.0, 0.0
        known = count + sketch.posts
        for k in range(post.length):
            used = int(uses[k + 1])
            shared += used
            if sketch.posts:
                used += uses_of(term_of(post.terms[k]), sketch.terms)
            if used:
                share = (used - 0.5) / (known + 2)
                evidence += math.log1p(0.1 * share * odds[k])
                best = max(best, (used - 1) / (known + 4) * odds[k] * used / (used + 4))
                coverage += share / (share + 0.1)
        shared_tag, group_tag = shared_tag / count, group_tag / count
        out = features[position]
        out.nearest_terms = math.sqrt((first + second + third) / min(count, 3))
        out.centre_terms = math.sqrt(total / math.sqrt(mass))
        out.recent_terms = math.sqrt(recent / nearness)
        out.centre_vector = cosine
        out.has_vectors = has_vectors
        out.gap = math.log1p(min(gap, 86400.0) / 60) / 5
        out.traffic = math.log(traffic + 0.05) / 3
        out.size = math.log(count) / 3
        out.cohesion = math.sqrt(max(mass - count, 0.0) / max(count * (count - 1), 1))
        out.shared_tag = min(shared_tag / max(group_tag, 0.3), 1.0)
        out.post_tag = post.trust[0]
        out.group_tag = group_tag
        out.rival_tags = max(min(post.trust[0], group_tag) - shared_tag, 0.0)
        out.generic_tag = generic_tag / count
        out.body_length = math.log1p(post.body_length) / 5
        out.same_author = same_author
        out.closest_terms = math.sqrt(first)
        out.shared_terms = math.log1p(shared / count) / 3
        out.leading_tag = post.trust[0] * leading / (tagged + 0.05 * nearness)
        out.group_body_length = math.log1p(body_length / count) / 5
        out.evidence = math.log1p(evidence) / 3
        out.mean_evidence = math.sqrt(evidence / max(post.length, 1))
        out.best_evidence = math.log1p(best) / 5
        out.coverage = math.sqrt(coverage / max(post.length, 1))
        is_tight = count >= OUTLIERS.posts and group_tag < OUTLIERS.tagged
        if is_tight and out.centre_terms**2 < OUTLIERS.likeness * (out.cohesion - OUTLIERS.cohesion):
            out.coverage = 0  # it shares only their padding
        if sketch.posts:
            cosine = _centre_cosine(vectors[slot], centres[row], sketch_vectors[group.sketch], is_member)[0]
        out.sketch_vector = cosine
        out.posts = math.log(min(group.posts - is_member, LARGEST)) / 3
    _clear(post, scratch)
    return features.view(np.float32).reshape(len(rows), _FEATURE_COUNT)


@compiled()
def term_product(slots: np.ndarray, other_slots: np.ndarray, exemplars: np.ndarray, scratch: np.ndarray) -> int:
    """The dot product of two sums of term vectors."""
    for slot in other_slots:
        prefetch(exemplars, slot)
    sieve = np.zeros(_SIEVE, np.bool_)
    for slot in slots:
        _spread(exemplars[slot], 1, sieve, scratch)
    product = 0
    for slot in other_slots:
        product += _gather(exemplars[slot], sieve, scratch)
    for slot in slots:
        _clear(exemplars[slot], scratch)
    return product


@compiled()
def product_of_change(added: int, removed: int, slots: np.ndarray, exemplars: np.ndarray, scratch: np.ndarray) -> int:
    """The dot product of a sum of term vectors with one more, less another. `removed` may be -1."""
    for slot in slots:
        prefetch(exemplars, slot)
    sieve, product = np.zeros(_SIEVE, np.bool_), 0
    _spread(exemplars[added], 1, sieve, scratch)
    if removed >= 0:
        _spread(exemplars[removed], -1, sieve, scratch)
    for slot in slots:
        product += _gather(exemplars[slot], sieve, scratch)
    _clear(exemplars[added], scratch)
    _clear(exemplars[max(removed, 0)], scratch)
    return product


@compiled(inline="always")
def _spread(exemplar: np.record, sign: int, sieve: np.ndarray, scratch: np.ndarray) -> None:
    for k in range(exemplar.length):
        term = np.uint64(term_of(exemplar.terms[k]))
        sieve[term & np.uint64(_SIEVE - 1)] = True
        scratch[term] += sign * weight_of(exemplar.terms[k])


@compiled(inline="always")
def _gather(exemplar: np.record, sieve: np.ndarray, scratch: np.ndarray) -> int:
    """The dot product with what is spread."""
    product, terms = 0, exemplar.terms
    for start in range(0, exemplar.length, _STRIDE):
        may_share = _may_share(terms, start, sieve)
        for k in range(start, min(start + _STRIDE, exemplar.length) if may_share else 0):
            term = np.uint64(term_of(terms[k]))
            if sieve[term & np.uint64(_SIEVE - 1)]:
                product += scratch[term] * weight_of(terms[k])
    return product


@compiled(inline="always")
def _count_shared(
    exemplar: np.record, sieve: np.ndarray, places: np.ndarray, weights: np.ndarray, uses: np.ndarray
) -> int:
    """As `_gather`, with one post's terms spread by their places from 1. Adds to the `uses` of those in common."""
    product, terms = 0, exemplar.terms
    for start in range(0, exemplar.length, _STRIDE):
        may_share = _may_share(terms, start, sieve)
        for k in range(start, min(start + _STRIDE, exemplar.length) if may_share else 0):
            term = np.uint64(term_of(terms[k]))
            if sieve[term & np.uint64(_SIEVE - 1)]:
                product += weights[places[term]] * weight_of(terms[k])
                uses[places[term]] += 1
    return product


@compiled()
def _may_share(terms: np.ndarray, start: int, sieve: np.ndarray) -> bool:
    may_share = False
    for k in range(_STRIDE):
        may_share |= sieve[np.uint64(term_of(terms[np.uint64(start + k)])) & np.uint64(_SIEVE - 1)]
    return may_share


@compiled(inline="always")
def _clear(exemplar: np.record, scratch: np.ndarray) -> None:
    for k in range(exemplar.length):
        scratch[term_of(exemplar.terms[k])] = 0


@compiled(inline="always")
def _common_tags(post: np.record, other: np.record) -> tuple[float, float]:
    """How much trust, and how much distrust, there is in the tags that both carry. Leading tags count most."""
    trusted = untrusted = 0.0
    for i in range(TAGS):
        if post.tags[i] == 0:
            break
        for j in range(TAGS):
            if post.tags[i] == other.tags[j]:
                trusted = max(trusted, post.trust[i] * (0.7 if i else 1.0) * (0.7 if j else 1.0))
                untrusted = max(untrusted, 1.0 - post.trust[i])
    return trusted, untrusted


@compiled(fastmath=True)
def _centre_cosine(vector: np.ndarray, centre: np.ndarray, older: np.ndarray, is_member: bool) -> tuple[float, float]:
    product = own = other = np.float32(0)
    for k in range(len(vector)):
        value = np.float32(vector[k])
        rest = np.float32(centre[k]) + np.float32(older[k]) - value * np.float32(is_member)
        product += value * rest
        own += value * value
        other += rest * rest
    return (float(product) / math.sqrt(float(own) * other), 1.0) if own and other else (0.0, 0.0)
