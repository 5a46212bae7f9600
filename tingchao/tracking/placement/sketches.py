"""What a large group's older posts were about: how many used each term, and the sum of their vectors.

A post enters the sketch when it stops being an exemplar. Only exemplars move, so nothing is ever taken out again.
"""

import numpy as np

from tingchao.core.compiled import compiled
from tingchao.text.terms import TERM_SHIFT
from tingchao.tracking.parameters import SKETCHES
from tingchao.tracking.placement.records import term_of, weight_of
from tingchao.tracking.topic import RECENT_POSTS

_TERMS = 4096
_WAYS = 8  # a term is looked for in so many places

SKETCH = np.dtype(
    [
        ("row", "i4"),  # its group's, or 0 if it is free. The first sketch stays empty, for groups that have none.
        ("posts", "i4"),
        ("terms", "u4", _TERMS),  # each with its count in the low bits
    ]
)


@compiled()
def wants_sketch(row: int, groups: np.ndarray) -> bool:
    """Whether a group should get one before its next post. One that has lost its own asks again only now and then."""
    group = groups[row]
    return bool(not group.sketch and group.count == RECENT_POSTS and group.posts % RECENT_POSTS == 0)


@compiled(inline="always")
def uses_of(term: int, terms: np.ndarray) -> int:
    first, uses = _first_place(term), 0
    for place in range(first, first + _WAYS):
        uses += weight_of(terms[place]) * (term_of(terms[place]) == term)
    return uses


@compiled()
def add_exemplar(
    slot: int, place: int, records: np.ndarray, vectors: np.ndarray, sketches: np.ndarray, sums: np.ndarray
) -> None:
    record, sketch = records[slot], sketches[place]
    if not place or not record.length:
        return
    for k in range(record.length):
        _count(term_of(record.terms[k]), 1, sketch.terms)
    for k in range(sums.shape[1]):
        sums[place, k] += vectors[slot, k]
    sketch.posts += 1
    _fade(place, sketches, sums)


@compiled()
def add_sketch(other: int, place: int, sketches: np.ndarray, sums: np.ndarray) -> None:
    for packed in sketches[other].terms:
        if packed:
            _count(term_of(packed), weight_of(packed), sketches[place].terms)
    for k in range(sums.shape[1]):
        sums[place, k] += sums[other, k]
    sketches[place].posts += sketches[other].posts
    _fade(place, sketches, sums)


@compiled(inline="always")
def _count(term: int, uses: int, terms: np.ndarray) -> None:
    """A new term wears down the rarest of its rivals, and takes its place once that is as rare as itself."""
    first = rarest = _first_place(term)
    for place in range(first, first + _WAYS):
        if term_of(terms[place]) == term:
            terms[place] += uses
            return
        if weight_of(terms[place]) < weight_of(terms[rarest]):
            rarest = place
    terms[rarest] = term << TERM_SHIFT | uses if weight_of(terms[rarest]) <= uses else terms[rarest] - uses


@compiled()
def _fade(place: int, sketches: np.ndarray, sums: np.ndarray) -> None:
    sketch = sketches[place]
    if sketch.posts >= SKETCHES.posts:
        sketch.posts //= 2
        for k in range(_TERMS):
            uses = weight_of(sketch.terms[k]) // 2
            sketch.terms[k] = term_of(sketch.terms[k]) << TERM_SHIFT | uses if uses else 0
        for k in range(sums.shape[1]):
            sums[place, k] //= 2


@compiled(inline="always")
def _first_place(term: int) -> int:
    return (term & (_TERMS // _WAYS - 1)) * _WAYS
