"""How far each hashtag can be trusted to name a subject, learned from the posts that carry it.

A subject's tag is echoed in its posts, or they resemble each other, and they come close together.
A generic tag (#日常#) shows none of this, and a campaign's tag rides along with others.
"""

import math

import numpy as np

from tingchao.core.compiled import compiled
from tingchao.tracking.parameters import PLACEMENT
from tingchao.tracking.placement.records import WEIGHT_SCALE, term_of, weight_of

MAX_HASHTAGS = 1 << 14
_WAYS = 8  # a new tag replaces the stalest of so many
_BODIES, _BODY_TERMS = 3, 32

USAGE = np.dtype(
    [
        ("key", "u4"),  # a hash, so that the Tracker keeps no tag's text beyond its posts
        ("uses", "i4"),
        ("last_number", "i8"),
        ("on_subject", "f4"),  # these three are running means
        ("in_burst", "f4"),
        ("alone", "f4"),
        ("bodies", "u4", _BODIES * _BODY_TERMS),  # the heaviest terms of its last posts
    ]
)


@compiled()
def observe_tag(
    usages: np.ndarray, tag_terms: np.ndarray, tag_count: int, body: np.ndarray, spread_body: np.ndarray, number: int
) -> tuple[int, float]:
    """Learns from one use, and returns the tag's key and trust. `spread_body` holds the body's weights by term."""
    key, is_echoed = 0, False
    for term in tag_terms:
        key = (key * 1_000_003 + term_of(term) + 1) & 0xFFFFFFFF
        is_echoed |= spread_body[term_of(term)] > 0
    usage = usages[_place(usages, key)]
    usage.uses += 1
    rate = 1 / min(usage.uses + 1, PLACEMENT.tag_memory)
    usage.alone += rate * (1 / tag_count - usage.alone)
    if usage.uses > 1:
        usage.in_burst += rate * ((number - usage.last_number <= PLACEMENT.tag_burst_posts) - usage.in_burst)
        if len(body) >= PLACEMENT.tag_body_terms:
            usage.on_subject += rate * ((is_echoed or _resembles(usage.bodies, spread_body)) - usage.on_subject)
    usage.last_number = number
    for k in range(_BODY_TERMS):
        usage.bodies[usage.uses % _BODIES * _BODY_TERMS + k] = body[k] if k < len(body) else 0
    # Both curves are a maximum-likelihood fit to whether two uses of a tag shared a hot search in `tune`.
    # A burst only strengthens other evidence, since a generic tag can be frequent too.
    length = min(len(tag_terms), 8) / 8
    evidence = length * (1.5 + 5.3 * usage.in_burst) + usage.on_subject * (13.6 + 6.7 * usage.in_burst)
    return key, _sigmoid(evidence - 5.2) * _sigmoid(5.1 * usage.alone - 2.0)


@compiled(inline="always")
def _place(usages: np.ndarray, key: int) -> int:
    """A new tag starts from what is usual for one."""
    first = stalest = key % (len(usages) // _WAYS) * _WAYS
    for place in range(first, first + _WAYS):
        if usages[place].key == key:
            return place
        if usages[place].last_number < usages[stalest].last_number:
            stalest = place
    usage = usages[stalest]
    usage.key, usage.uses, usage.on_subject, usage.in_burst, usage.alone = key, 0, 0.5, 0.5, 0.7
    usage.bodies[:] = 0
    return stalest


@compiled(inline="always")
def _resembles(bodies: np.ndarray, spread_body: np.ndarray) -> bool:
    for start in range(0, len(bodies), _BODY_TERMS):
        product = 0
        for k in range(start, start + _BODY_TERMS):
            product += spread_body[term_of(bodies[k])] * weight_of(bodies[k])
        if product > PLACEMENT.tag_resemblance * WEIGHT_SCALE**2:
            return True
    return False


@compiled(inline="always")
def _sigmoid(x: float) -> float:
    return 1 / (1 + math.exp(-x))
