"""Places a stretch of routine posts in one compiled call, without the GIL and without the registry."""

from typing import NamedTuple

import numpy as np

from tingchao.core.compiled import compiled
from tingchao.tracking.parameters import JoinScores
from tingchao.tracking.placement.branches import could_branch
from tingchao.tracking.placement.exemplars import Exemplars, append_exemplar, best_row
from tingchao.tracking.placement.free_list import pop, push
from tingchao.tracking.placement.homes import could_claim, home_of_post
from tingchao.tracking.placement.sketches import wants_sketch
from tingchao.tracking.placement.turns import could_turn
from tingchao.tracking.scorer import Scorer
from tingchao.tracking.topic import RECENT_POSTS


class Posts(NamedTuple):
    """A batch, as the loop reads it and writes its results."""

    records: np.ndarray
    vectors: np.ndarray
    reserved_ids: np.ndarray
    topics: np.ndarray
    rows: np.ndarray


class Stop(NamedTuple):
    position: int  # of the first post that was not placed
    slot: int  # where that post has been stored already, or -1
    topic: int  # and then the group that it matches best, or 0


def place_routine(
    posts: Posts,
    start: int,
    stop: int,
    exemplars: Exemplars,
    scorer: Scorer,
    least: JoinScores,
    min_authors: int,
) -> Stop:
    stacks = exemplars.free_slots.stack, exemplars.free_rows.stack, exemplars.quotas, exemplars.homes
    end = Stop(*place_compiled(start, stop, least, min_authors, *posts, *stacks, *exemplars.arrays, *scorer))
    if end.position > start:
        exemplars.note_rows(posts.topics[start : end.position].tolist(), posts.rows[start : end.position].tolist())
    return end


@compiled(nogil=True)
def place_compiled(
    start: int,
    stop: int,
    least: JoinScores,
    min_authors: int,
    new_records: np.ndarray,
    new_vectors: np.ndarray,
    reserved_ids: np.ndarray,
    topics: np.ndarray,
    rows: np.ndarray,
    free_slots: np.ndarray,
    free_rows: np.ndarray,
    quotas: np.ndarray,
    homes: np.ndarray,
    records: np.ndarray,
    vectors: np.ndarray,
    groups: np.ndarray,
    centres: np.ndarray,
    latest: np.ndarray,
    sketches: np.ndarray,
    sketch_vectors: np.ndarray,
    postings: np.ndarray,
    tally: np.ndarray,
    scratch: np.ndarray,
    hidden: np.ndarray,
    hidden_bias: np.ndarray,
    output: np.ndarray,
    output_bias: float,
    gate: int,
) -> tuple[int, int, int]:
    joined = np.empty(RECENT_POSTS + 1, np.int64)
    for position in range(start, stop):
        if not new_records[position].length:
            continue
        if not free_slots[0] or not free_rows[0]:  # only Python can grow the arrays
            return position, -1, 0
        slot = pop(free_slots)
        records[slot] = new_records[position]
        for k in range(vectors.shape[1]):
            vectors[slot, k] = new_vectors[position, k]
        home = home_of_post(slot, records, latest, homes)
        row = home or best_row(
            slot, least, records, vectors, groups, centres, latest, sketches, sketch_vectors, postings, tally, scratch,
            hidden, hidden_bias, output, output_bias, gate,
        )  # fmt: skip
        if row:
            count, topic = groups[row].count, groups[row].topic
            for k in range(count):
                joined[k] = groups[row].slots[k]
            joined[count] = slot
            held, kept = joined[:count], joined[max(count + 1 - RECENT_POSTS, 0) : count + 1]
            if quotas[row] <= 0 or wants_sketch(row, groups):
                return position, slot, topic
            if not home and (
                could_branch(slot, held, records)
                or could_turn(kept, records)
                or could_claim(slot, kept, records, latest, homes)
            ):
                return position, slot, topic
        elif min_authors > 1:
            row, topic = pop(free_rows), reserved_ids[position]
            quotas[row] = min_authors - 1
        else:
            return position, slot, 0
        quotas[row] -= 1
        freed = append_exemplar(
            slot, row, topic, records, vectors, groups, centres, latest, sketches, sketch_vectors, postings, scratch
        )
        if freed >= 0:
            push(freed, free_slots)
        topics[position], rows[position] = topic, row
    return stop, -1, 0
