"""Turns a post into the weighted terms that it is compared by, using only the posts before it."""

import math
from dataclasses import dataclass, field

import numpy as np

from tingchao.core.batch import Batch
from tingchao.core.compiled import compiled
from tingchao.text.rarity import Rarity, observe, rarity_of
from tingchao.text.terms import MAX_PARTS, PART_SHIFT, SALIENCE_SCALE, TERM_SHIFT, TERM_SPACE
from tingchao.tracking.parameters import PLACEMENT
from tingchao.tracking.placement.hashtags import MAX_HASHTAGS, USAGE, observe_tag
from tingchao.tracking.placement.records import EXEMPLAR, TAGS, TERMS, WEIGHT_SCALE, term_of, weight_of


@dataclass
class Weighting:
    rarity: Rarity = field(default_factory=Rarity)
    hashtags: np.ndarray = field(default_factory=lambda: np.zeros(MAX_HASHTAGS, USAGE))

    def __post_init__(self) -> None:
        self._scratch = np.zeros(TERM_SPACE, np.uint16)

    def exemplars(self, batch: Batch, first_number: int) -> np.ndarray:
        """An EXEMPLAR record for each post. Also learns from each in turn."""
        records, rarity = np.zeros(len(batch), EXEMPLAR), self.rarity
        records["time"], records["author"] = batch.array("time"), batch.array("author_key")
        records["number"] = first_number + np.arange(len(batch))
        terms, ends = batch.ragged("terms")
        rarity.posts = _weigh(terms, ends, records, rarity.counts, rarity.posts, self.hashtags, self._scratch)
        return records

    def relearn(self, records: np.ndarray) -> None:
        """Keeps only what these exemplars bear out: a count of a rare term, or a rare tag, tells of a single post."""
        terms = records["terms"][np.arange(TERMS) < records["length"][:, None]] >> TERM_SHIFT
        self.rarity = Rarity()
        self.rarity.counts += np.bincount(terms, minlength=TERM_SPACE)
        self.rarity.posts += int(np.count_nonzero(records["length"]))
        self.hashtags["bodies"] = 0
        self.hashtags[~np.isin(self.hashtags["key"], records["tags"])] = 0


@compiled(nogil=True)
def _weigh(
    all_terms: np.ndarray,
    ends: np.ndarray,
    records: np.ndarray,
    counts: np.ndarray,
    posts: float,
    usages: np.ndarray,
    scratch: np.ndarray,
) -> float:
    for position in range(len(records)):
        record, packed = records[position], all_terms[ends[position] : ends[position + 1]]
        if not len(packed):
            continue
        terms, saliences, length = np.empty(len(packed), np.int64), np.zeros(len(packed)), 0
        while length < len(packed) and _part_of(packed[length]) == 0:
            terms[length], saliences[length] = term_of(packed[length]), (packed[length] & 0xFF) / SALIENCE_SCALE
            length += 1
        record.body_length = length
        _keep_heaviest(terms[:length], saliences, counts, posts, record)
        if length < len(packed):
            length = _add_hashtags(packed[length:], terms, saliences, record, usages, scratch)
            _keep_heaviest(terms[:length], saliences, counts, posts, record)
        posts = observe(terms[:length], counts, posts)
    return posts


@compiled()
def _keep_heaviest(
    terms: np.ndarray, saliences: np.ndarray, counts: np.ndarray, posts: float, record: np.record
) -> None:
    """Writes them into the record as a unit vector."""
    keys = np.empty(len(terms), np.int64)
    for k, term in enumerate(terms):
        keys[k] = int(saliences[k] * rarity_of(counts[term], posts) * 4096 + 1) << 32 | term
    keys.sort()
    record.length = min(len(keys), TERMS)
    norm = 0.0
    for k in range(record.length):
        norm += (keys[-1 - k] >> 32) ** 2
    record.norm = math.sqrt(norm) / 4096
    for k in range(record.length):
        weight = round((keys[-1 - k] >> 32) / math.sqrt(norm) * WEIGHT_SCALE)
        record.terms[k] = (keys[-1 - k] & (TERM_SPACE - 1)) << TERM_SHIFT | weight


@compiled()
def _add_hashtags(
    packed: np.ndarray,
    terms: np.ndarray,
    saliences: np.ndarray,
    record: np.record,
    usages: np.ndarray,
    scratch: np.ndarray,
) -> int:
    """Adds each tag's terms to the body's in proportion to its trust, and notes the best tags. Returns the length."""
    starts, tag_count = np.full(MAX_PARTS + 1, len(packed)), 0
    for k in range(len(packed)):
        if k == 0 or _part_of(packed[k]) != _part_of(packed[k - 1]):
            starts[tag_count], tag_count = k, tag_count + 1
    body = record.terms[: record.length]
    for term in body:
        scratch[term_of(term)] = weight_of(term)
    keys, trusts, merits = np.empty(tag_count, np.int64), np.empty(tag_count), np.empty(tag_count)
    for tag in range(tag_count):
        tag_terms = packed[starts[tag] : starts[tag + 1]]
        keys[tag], trusts[tag] = observe_tag(usages, tag_terms, tag_count, body, scratch, record.number)
        merits[tag] = trusts[tag] * (PLACEMENT.later_tag_penalty if tag else 1.0)
    for term in body:
        scratch[term_of(term)] = 0
    length, boosts = record.body_length + 0, np.zeros(len(terms))
    for rank in range(tag_count):
        tag = int(merits.argmax())
        merits[tag] = -1
        if rank < TAGS:
            record.tags[rank], record.trust[rank] = keys[tag], trusts[tag]
        for term in packed[starts[tag] : starts[tag + 1]]:
            held = 0
            while held < length and terms[held] != term_of(term):
                held += 1
            terms[held], length = term_of(term), max(length, held + 1)
            boosts[held] = max(boosts[held], trusts[tag] * PLACEMENT.leading_tag_weight / (2 if rank else 1))
    for k in range(length):
        saliences[k] += boosts[k]
    return int(length)


@compiled(inline="always")
def _part_of(packed: int) -> int:
    return packed >> PART_SHIFT & (MAX_PARTS - 1)
