"""How exemplars and groups lie in arrays."""

import numpy as np

from tingchao.core.compiled import compiled
from tingchao.text.terms import TERM_SHIFT
from tingchao.tracking.parameters import PLACEMENT
from tingchao.tracking.topic import RECENT_POSTS

TERMS = 96  # the heaviest terms of a post
TAGS = 4
LARGEST = 1000  # posts; the networks have seen few larger groups, and take them for this size
WEIGHT_SCALE = (1 << TERM_SHIFT) - 1  # weights are whole numbers, so their sums do not drift as members come and go

EXEMPLAR = np.dtype(
    [
        ("time", "f8"),
        ("number", "i8"),  # 0 in a free slot
        ("author", "i8"),
        ("length", "i2"),
        ("body_length", "i2"),
        ("row", "i4"),
        ("tags", "u4", TAGS),
        ("trust", "f4", TAGS),
        ("terms", "u4", TERMS),  # each with its weight in the low bits, heaviest first
        ("norm", "f8"),  # what the weights were divided by, so that a term's rarity can be told from its weight
    ]
)
GROUP = np.dtype(
    [
        ("topic", "i8"),
        ("mass", "i8"),  # the squared length of the sum of its exemplars' term vectors
        ("count", "i8"),  # 0 in a free row
        ("slots", "i4", RECENT_POSTS),  # in order of arrival
        ("posts", "i8"),  # with those that are no longer exemplars
        ("sketch", "i8"),  # its place among the sketches, or 0
    ]
)
# A group's last exemplar, apart from the rest, since a shortlist reads it for hundreds of groups.
LATEST = np.dtype([("time", "f8"), ("number", "i8"), ("pull", "f8")])


@compiled(inline="always")
def term_of(packed: int) -> int:
    return packed >> TERM_SHIFT


@compiled(inline="always")
def weight_of(packed: int) -> int:
    return packed & WEIGHT_SCALE


@compiled(inline="always")
def gap_between(post: np.record, other: np.record) -> float:
    return float(min(abs(post.time - other.time), abs(post.number - other.number) * PLACEMENT.seconds_per_post))
