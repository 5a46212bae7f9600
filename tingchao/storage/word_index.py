"""Tells which blocks of posts cannot hold a word, so that a search for a rare one reads little.

Posts are numbered into blocks as they are stored, and each full block gets a Bloom filter of its characters and their
pairs. A filter is stored in slices, and the table is in the order of slices: a search reads a few of each filter's 256.
ClickHouse's own text indexes are built again at every merge, which costs more than all the rest of storing a post.

A row only ever rules a block out, and a block without rows is read. So the rows need no commit.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tingchao.storage.mutations import mutate
from tingchao.storage.store import COMMITTED, Store, in_chunks, look_up

BLOCK_POSTS = 1024
_SLICES = 256
_SLICE_BITS = 2048
_SEARCHED_GRAMS = 24  # more rule out little more
_BLOCKS_AT_ONCE = 32
_MIX = np.uint64(0x9E3779B97F4A7C15)

_BLOCKS = """
WITH toFixedString(unhex(transform(slice, {slices:Array(UInt16)}, {masks:Array(String)}, '')), 256) AS mask
SELECT groupArray(block) AS indexed, groupArrayIf((until, block), may_match) AS likely FROM (
    SELECT block, toUnixTimestamp64Milli(any(w.until)) AS until, min(bitAnd(bits, mask) = mask) AS may_match
    FROM word_rows AS w WHERE slice IN {slices:Array(UInt16)} GROUP BY block
)"""


@dataclass(frozen=True)
class Shortlist:
    """The blocks that may hold a text."""

    unindexed_from: int  # this one and all later ones
    holes: list[int]  # earlier ones without a filter
    likely: list[tuple[int, int]]  # each after the ticks of its newest post; newest first


def shortlist(store: Store, text: str) -> Shortlist:
    bits = _bits(np.unique(np.concatenate([_grams(word) for word in text.split()]))[:_SEARCHED_GRAMS])
    masks = {number: row.tobytes().hex() for number, row in enumerate(bits) if row.any()}
    found = store.rows(_BLOCKS, slices=list(masks), masks=list(masks.values()))[0]
    end = max(found["indexed"], default=-1) + 1
    return Shortlist(end, sorted(set(range(end)).difference(found["indexed"])), sorted(found["likely"], reverse=True))


def first_unindexed(store: Store) -> int:
    query = "SELECT maxOrNull(block) + 1 AS next FROM word_rows WHERE slice = 0"
    return store.rows(query)[0]["next"] or 0


def index_blocks(store: Store, blocks: range | list[int]) -> None:
    """They must be full, and committed."""
    query = f"""SELECT block, toUnixTimestamp64Milli(max(created_at)) AS until,
            arrayStringConcat(groupArray(text), ' ') AS texts
        FROM post_rows WHERE block IN {{blocks:Array(UInt32)}} AND {COMMITTED} GROUP BY block"""
    for start in range(0, len(blocks), _BLOCKS_AT_ONCE):
        rows = [
            (number, block["block"], block["until"], bits.tobytes())
            for block in store.rows(query, blocks=list(blocks[start : start + _BLOCKS_AT_ONCE]))
            for number, bits in enumerate(_bits(_grams(block["texts"])))
        ]
        store.insert("word_rows", rows)


def unindex(store: Store, blocks: Iterable[int]) -> None:
    query = "SELECT DISTINCT block FROM word_rows WHERE block IN {keys:Array(UInt32)}"
    for chunk in in_chunks([row["block"] for row in look_up(store, query, blocks)]):
        mutate(store, "word_rows", "DELETE WHERE block IN {blocks:Array(UInt32)}", blocks=chunk)


def fill_holes(store: Store) -> None:
    """Indexes every full block that has no filter."""
    query = f"""SELECT block FROM post_rows
        WHERE block NOT IN (SELECT block FROM word_rows WHERE slice = 0) AND {COMMITTED}
        GROUP BY block HAVING count() = {BLOCK_POSTS}"""
    index_blocks(store, [row["block"] for row in store.rows(query)])


def _grams(text: str) -> np.ndarray:
    """A hash for each character and pair. Latin letters are so few that they also go in threes and fours."""
    codes = np.frombuffer(text.casefold().encode("utf-32-le", "replace"), np.uint32).astype(np.uint64)
    pairs = codes[:-1] << 21 | codes[1:]
    is_latin = (codes[:-1] | codes[1:]) < 128
    threes, fours = (np.flatnonzero(is_latin[:-step] & is_latin[step:]) for step in (1, 2))
    longer = pairs[threes] << 7 | codes[threes + 2], pairs[fours] << 28 | pairs[fours + 2]
    singles = np.flatnonzero(np.bincount(codes.view(np.int64))).astype(np.uint64)
    hashes: np.ndarray = np.concatenate([singles, pairs, *longer]) * _MIX
    hashes ^= hashes >> 32
    hashes *= _MIX
    return hashes


def _bits(grams: np.ndarray) -> np.ndarray:
    """A row of bytes for each slice. A gram sets three bits, all in one slice."""
    bits = np.zeros(_SLICES * _SLICE_BITS, np.bool_)
    fields = grams.astype("<u8", copy=False).view("<u2").reshape(-1, 4)
    starts = (fields[:, 3] % _SLICES).astype(np.int64) * _SLICE_BITS
    for field in range(3):
        bits[starts + (fields[:, field] >> 5)] = True
    return np.packbits(bits).reshape(_SLICES, -1)
