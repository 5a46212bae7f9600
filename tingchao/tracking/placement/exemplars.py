"""The latest posts of every candidate and topic as arrays, with an inverted index from terms to groups."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from tingchao.core.compiled import compiled
from tingchao.text.terms import TERM_SPACE
from tingchao.tracking.parameters import LIFECYCLE, PLACEMENT, SKETCHES, JoinScores
from tingchao.tracking.placement import index
from tingchao.tracking.placement.features import compare, product_of_change, term_product
from tingchao.tracking.placement.free_list import FreeList
from tingchao.tracking.placement.homes import claim, could_claim, home_of_post, home_of_tag, no_homes
from tingchao.tracking.placement.records import EXEMPLAR, GROUP, LATEST, TERMS, weight_of
from tingchao.tracking.placement.sketches import SKETCH, add_exemplar, add_sketch, wants_sketch
from tingchao.tracking.scorer import Scorer, scores
from tingchao.tracking.topic import RECENT_POSTS, Member, Topic

_GROWTH = 2048
_VECTOR_SCALE = 32  # a typical component, as an int8. Sums of integers do not drift as members come and go.


@dataclass
class Exemplars:
    """Exemplars live in slots and groups in rows; both are reused. A group's exemplars are its Topic's `recent`."""

    vectors: np.ndarray
    sketch_vectors: np.ndarray  # for each of `sketches`, the sum of its posts'
    records: np.ndarray = field(default_factory=lambda: np.zeros(0, EXEMPLAR))
    groups: np.ndarray = field(default_factory=lambda: np.zeros(1, GROUP))
    postings: np.ndarray = field(default_factory=lambda: np.zeros((index.BUCKETS, index.POSTINGS), np.uint16))
    free_slots: FreeList = field(default_factory=FreeList)
    free_rows: FreeList = field(default_factory=FreeList)
    homes: np.ndarray = field(default_factory=no_homes)
    sketches: np.ndarray = field(default_factory=lambda: np.zeros(1, SKETCH))

    def __post_init__(self) -> None:
        self._scratch = np.zeros(TERM_SPACE, np.int32)
        self._tally = np.zeros(len(self.groups), np.int32)
        self.quotas = np.zeros(len(self.groups), np.int64)  # how many more posts each group may take as routine
        self.free_slots.reserve(len(self.records))
        self.free_rows.reserve(len(self.groups))
        self._centres = np.zeros((len(self.groups), self.vectors.shape[1]), np.int16)
        self._latest = np.zeros(len(self.groups), LATEST)
        self._row_of = {int(self.groups["topic"][row]): int(row) for row in np.flatnonzero(self.groups["count"])}
        for row in self._row_of.values():
            _sum_up(row, self.records, self.vectors, self.groups, self._centres, self._latest)

    @classmethod
    def new(cls, dimensions: int) -> "Exemplars":
        return cls(np.zeros((0, dimensions), np.int8), np.zeros((1, dimensions), np.int32))

    @property
    def arrays(self) -> tuple[np.ndarray, ...]:
        """As `best_row` takes them."""
        held = self.records, self.vectors, self.groups, self._centres, self._latest
        return *held, self.sketches, self.sketch_vectors, self.postings, self._tally, self._scratch

    def note_rows(self, topics: list[int], rows: list[int]) -> None:
        """Of the groups that compiled code has added to, or opened."""
        self._row_of.update(pair for pair in zip(topics, rows, strict=True) if pair[0])

    def set_quota(self, topic: int, posts: int) -> None:
        """It holds until the group changes in any other way than by a new post."""
        self.quotas[self._row_of.get(topic, 0)] = posts

    def store(self, records: np.ndarray, vectors: np.ndarray, position: int) -> int:
        """The slot of a new exemplar, which `append` must put into a group. The vectors are `quantised`."""
        if not self.free_slots:
            held = len(self.records)
            self.records, self.vectors = _grown(self.records), _grown(self.vectors)
            self.free_slots.reserve(len(self.records))
            self.free_slots.extend(range(held, len(self.records))[::-1])
        slot = self.free_slots.pop()
        self.records[slot], self.vectors[slot] = records[position], vectors[position]
        return slot

    @contextmanager
    def visiting(self, records: np.ndarray, vectors: np.ndarray, positions: list[int]) -> Iterator[list[int]]:
        """Slots for exemplars that are only compared. Afterwards, later posts get the slots that they would have."""
        slots = [self.store(records, vectors, position) for position in positions]
        yield slots
        self._free(slots[::-1])

    def best_topic(self, slot: int, scorer: Scorer, least: JoinScores) -> int:
        """0 if none scores enough."""
        row = best_row(slot, least, *self.arrays, *scorer)
        return int(self.groups["topic"][row]) if row else 0

    def home_of_post(self, slot: int) -> int:
        """The topic that its hashtags name, or 0."""
        return int(self.groups["topic"][home_of_post(slot, self.records, self._latest, self.homes)])

    def home_of_tag(self, tag: int, time: float) -> int:
        return int(self.groups["topic"][home_of_tag(tag, time, self._latest, self.homes)])

    def is_home(self, topic: int) -> bool:
        return bool((self.homes["row"] == self._row_of.get(topic, -1)).any())

    def could_claim(self, slot: int, topic: int) -> bool:
        return could_claim(slot, np.array(self.slots(topic)), self.records, self._latest, self.homes)

    def claim_tag(self, topic: int) -> None:
        claim(self._row_of.get(topic, 0), self.records, self.groups, self._latest, self.homes)

    def homes_of(self, topic: int) -> np.ndarray:
        """A row for each: its place in `homes`, and its tag."""
        places = np.flatnonzero(self.homes["row"] == self._row_of.get(topic, -1))
        return np.column_stack([places, self.homes["tag"][places]])

    def resume(self, topic: int, posts: int, homes: np.ndarray) -> None:
        """Gives a group that was put together again its size, and those of its homes that no other tag has taken."""
        row = self._row_of[topic]
        self.groups["posts"][row], self.quotas[row] = posts, 0
        for place, tag in homes.tolist():
            if self.homes["tag"][place] in (0, tag):
                self.homes[place] = tag, row

    def drop_homes(self, topic: int) -> None:
        self.homes[self.homes["row"] == self._row_of.get(topic, -1)] = 0

    def merge(self, absorbed: int, survivor: int, *, has_homes: bool) -> None:
        if not (row := self._row_of.get(absorbed)):
            return
        into = self._row_of.get(survivor) or self._open(survivor)
        self.groups["posts"][into] += self.groups["posts"][row] - self.groups["count"][row]
        if theirs := self.groups["sketch"].item(row):
            if own := self.groups["sketch"].item(into):
                add_sketch(theirs, own, self.sketches, self.sketch_vectors)
            else:
                self.groups["sketch"][[row, into]], self.sketches["row"][theirs] = (0, theirs), into
        self.transfer(self.slots(absorbed), absorbed, survivor)
        if has_homes:
            self.homes["row"][self.homes["row"] == row] = into

    def append(self, slot: int, topic: int) -> None:
        """Adds the newest exemplar of all to a group."""
        row = self._row_of.get(topic) or self._open(topic)
        if wants_sketch(row, self.groups):
            self._give_sketch(row)
        if (freed := append_exemplar(slot, row, topic, *self.arrays[:-2], self._scratch)) >= 0:
            self.free_slots.extend([freed])

    def slots(self, topic: int) -> list[int]:
        row = self._row_of.get(topic, 0)
        slots: list[int] = self.groups["slots"][row, : self.groups["count"].item(row)].tolist()
        return slots

    def mass(self, topic: int) -> int:
        return int(self.groups["mass"].item(self._row_of.get(topic, 0)))

    def sketched_terms(self, topic: int) -> np.ndarray:
        terms: np.ndarray = self.sketches["terms"][self.groups["sketch"][self._row_of.get(topic, 0)]]
        return terms

    def topic_of(self, slot: int) -> int:
        return int(self.groups["topic"][self.records["row"][slot]])

    def members(self, slots: list[int], topic: Topic) -> list[Member]:
        by_number = {member.number: member for member in topic.recent}
        return [by_number[number] for number in self.records["number"][slots].tolist()]

    def transfer(self, slots: list[int], source: int, topic: int) -> None:
        """Moves exemplars to another group. Its oldest beyond the cap go into its sketch."""
        self.groups["posts"][self._row_of[source]] -= len(slots)
        self._set_members(source, [slot for slot in self.slots(source) if slot not in slots])
        held = self.slots(topic)
        if topic not in self._row_of:
            self._open(topic)
        for slot in slots:
            self.records["row"][slot] = self._row_of[topic]
            index.index(slot, PLACEMENT.indexed_terms, self.records, self.postings)
        ordered = sorted(held + slots, key=self.records["number"].item)
        self.groups["posts"][self._row_of[topic]] += len(slots)
        if len(ordered) > RECENT_POSTS and not self.groups["sketch"][self._row_of[topic]]:
            self._give_sketch(self._row_of[topic])
        self._retire(ordered[:-RECENT_POSTS], topic)
        self._set_members(topic, ordered[-RECENT_POSTS:])

    def archive(self, topic: int) -> None:
        slots = self.slots(topic)
        self._retire(slots[: -LIFECYCLE.archived_posts], topic)
        self._set_members(topic, slots[-LIFECYCLE.archived_posts :])

    def forget(self, topics: list[int]) -> None:
        rows = np.array([row for topic in topics if (row := self._row_of.pop(topic, 0))], np.int64)
        for row in rows[self.groups["sketch"][rows] > 0].tolist():
            self._drop_sketch(row)
        self._free(self.groups["slots"][rows][np.arange(RECENT_POSTS) < self.groups["count"][rows, None]].tolist())
        for name in ("count", "posts", "mass"):
            self.groups[name][rows] = 0
        self._latest["number"][rows] = self._centres[rows] = 0
        self.free_rows.extend(rows)

    def blank(self, topic: int, authors: dict[int, int]) -> None:
        """The exemplars of these numbers get these authors. They keep their place, and resemble nothing."""
        slots = [slot for slot in self.slots(topic) if self.records["number"][slot] in authors]
        for name in ("length", "body_length", "terms", "tags", "trust", "norm"):
            self.records[name][slots] = 0
        self.records["author"][slots] = [authors[number] for number in self.records["number"][slots].tolist()]
        self.vectors[slots] = 0
        self._set_members(topic, self.slots(topic))

    def drop_sketches(self) -> None:
        """A sketch cannot tell which posts it has counted."""
        self.groups["sketch"] = 0
        self.sketches, self.sketch_vectors = self.sketches[:1].copy(), self.sketch_vectors[:1].copy()

    def reindex(self) -> None:
        """The postings outlive an exemplar, and tell which terms its group used. This leaves only those still held."""
        self.postings[:] = 0
        held = np.flatnonzero(self.records["length"])
        for slot in held[self.records["number"][held].argsort()].tolist():
            index.index(slot, PLACEMENT.indexed_terms, self.records, self.postings)

    def keep_findable(self, topic: int) -> None:
        """Newer groups push a silent one out of the postings; this puts its rarest terms back."""
        _index_group(self._row_of.get(topic, 0), self.records, self.groups, self.postings)

    def shortlists(self, slots: list[int]) -> list[int]:
        """The topics on each exemplar's, one list after the other."""
        rows = [index.shortlist(slot, self.records, self._latest, self.postings, self._tally) for slot in slots]
        topics: list[int] = self.groups["topic"][np.concatenate(rows)].tolist() if rows else []
        return topics

    def compare(self, slots: list[int], topics: list[int]) -> np.ndarray:
        """The FEATURES of each exemplar against each topic."""
        rows = np.array([self._row_of.get(topic, 0) for topic in topics], np.int64)
        arrays = self.records, self.vectors, self.groups, self._centres, self.sketches, self.sketch_vectors
        return np.array([compare(slot, rows, *arrays, self._scratch) for slot in slots])

    def overlap(self, slots: list[int], other_slots: list[int]) -> float:
        """The cosine between the terms of two sets of exemplars, whenever they were posted."""
        masses = self._product(slots, slots) * self._product(other_slots, other_slots)
        return self._product(slots, other_slots) / math.sqrt(masses) if masses else 0.0

    def overlap_of(self, topic: int, other: int) -> float:
        """As `overlap`, for two whole groups."""
        masses = self.mass(topic) * self.mass(other)
        return self._product(self.slots(topic), self.slots(other)) / math.sqrt(masses) if masses else 0.0

    def vector_cosine(self, topic: int, other: int) -> float:
        """Between the centres of two whole groups, with their sketches."""
        rows = [self._row_of.get(topic, 0), self._row_of.get(other, 0)]
        centres = self._centres[rows].astype(np.int64) + self.sketch_vectors[self.groups["sketch"][rows]]
        (own, product), (_, others) = (centres @ centres.T).tolist()
        return float(product / math.sqrt(own * others)) if own and others else 0.0

    def _give_sketch(self, row: int) -> None:
        if self.sketches["row"][1:].all() and len(self.sketches) <= SKETCHES.most:
            more = min(len(self.sketches), SKETCHES.most + 1 - len(self.sketches))
            self.sketches, self.sketch_vectors = _grown(self.sketches, more), _grown(self.sketch_vectors, more)
        owners = self.sketches["row"][1:]
        place = 1 + int(np.where(owners, self._latest["number"][owners], -1).argmin())
        self._drop_sketch(self.sketches["row"].item(place))
        self.groups["sketch"][row], self.sketches["row"][place] = place, row

    def _drop_sketch(self, row: int) -> None:
        if place := self.groups["sketch"].item(row):
            self.groups["sketch"][row] = self.sketches[place] = self.sketch_vectors[place] = 0

    def _retire(self, slots: list[int], topic: int) -> None:
        place = self.groups["sketch"].item(self._row_of.get(topic, 0))
        for slot in slots:
            add_exemplar(slot, place, self.records, self.vectors, self.sketches, self.sketch_vectors)
        self._free(slots)

    def _product(self, slots: list[int], other_slots: list[int]) -> int:
        arrays = np.array(slots, np.int64), np.array(other_slots, np.int64)
        return term_product(*arrays, self.records, self._scratch)

    def _open(self, topic: int) -> int:
        if not self.free_rows:
            self._add_rows()
        row = self._row_of[topic] = self.free_rows.pop()
        self.quotas[row] = 0
        return row

    def _add_rows(self) -> None:
        held, by_row = len(self.groups), (self.groups, self._centres, self._latest, self._tally, self.quotas)
        self.groups, self._centres, self._latest, self._tally, self.quotas = map(_grown, by_row)
        self.free_rows.reserve(len(self.groups))
        self.free_rows.extend(range(held, len(self.groups))[::-1])
        if len(self.groups) - 1 > np.iinfo(self.postings.dtype).max:  # narrow postings are quicker, while rows fit
            self.postings = self.postings.astype(np.uint32)

    def _set_members(self, topic: int, slots: list[int]) -> None:
        if (row := self._row_of.get(topic)) is None:
            return
        group = self.groups[row]
        group["topic"], group["mass"], group["count"] = topic, self._product(slots, slots), len(slots)
        group["slots"] = slots + [0] * (RECENT_POSTS - len(slots))
        _sum_up(row, self.records, self.vectors, self.groups, self._centres, self._latest)
        self.quotas[row] = 0
        if not slots:
            group["posts"] = 0
            self._drop_sketch(row)
            self.free_rows.extend([self._row_of.pop(topic)])

    def _free(self, slots: list[int]) -> None:
        if slots:
            self.records[slots], self.vectors[slots] = np.zeros((), EXEMPLAR), 0
            self.free_slots.extend(slots)


def quantised(unit_vectors: np.ndarray) -> np.ndarray:
    return np.asarray(
        np.rint(unit_vectors * (_VECTOR_SCALE * math.sqrt(unit_vectors.shape[1]))).clip(-127, 127), np.int8
    )


def _grown(array: np.ndarray, more: int = 0) -> np.ndarray:
    return np.concatenate([array, np.zeros((more or max(_GROWTH, len(array) // 8), *array.shape[1:]), array.dtype)])


@compiled()
def score_to_join(body_length: int, posts: int, least: JoinScores) -> float:
    if posts < least.young_posts:
        return least.young
    short = least.small + (least.large - least.small) * min(posts / least.large_posts, 1.0)
    return short + (least.long - short) * min(body_length / TERMS, 1.0)


@compiled()
def best_row(
    slot: int,
    least: JoinScores,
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
) -> int:
    """0 if no group scores enough."""
    rows = index.shortlist(slot, records, latest, postings, tally)
    if not len(rows):
        return 0
    features = compare(slot, rows, records, vectors, groups, centres, sketches, sketch_vectors, scratch)
    found = scores(features, hidden, hidden_bias, output, output_bias, gate)
    row = int(rows[found.argmax()])
    return row if found.max() >= score_to_join(records[slot].body_length, groups[row].posts, least) else 0


@compiled()
def append_exemplar(
    slot: int,
    row: int,
    topic: int,
    records: np.ndarray,
    vectors: np.ndarray,
    groups: np.ndarray,
    centres: np.ndarray,
    latest: np.ndarray,
    sketches: np.ndarray,
    sketch_vectors: np.ndarray,
    postings: np.ndarray,
    scratch: np.ndarray,
) -> int:
    """Returns the slot that it freed, or -1."""
    group, freed = groups[row], np.int64(-1)
    if group.count == RECENT_POSTS:
        freed, group.count = np.int64(group.slots[0]), group.count - 1
        for k in range(group.count):
            group.slots[k] = group.slots[k + 1]
    if group.count:
        group.mass += 2 * product_of_change(slot, freed, group.slots[: group.count], records, scratch)
    if freed >= 0:
        group.mass -= _own_product(records[freed])
        for k in range(centres.shape[1]):
            centres[row, k] -= vectors[freed, k]
        add_exemplar(freed, group.sketch, records, vectors, sketches, sketch_vectors)
        _wipe(freed, records, vectors)
    group.slots[group.count] = slot
    group.topic, group.mass, group.count = topic, group.mass + _own_product(records[slot]), group.count + 1
    for k in range(centres.shape[1]):
        centres[row, k] += vectors[slot, k]
    records[slot].row, latest[row].time, latest[row].number = row, records[slot].time, records[slot].number
    group.posts += 1
    latest[row].pull = _pull_of(group)
    index.index(slot, PLACEMENT.indexed_terms, records, postings)
    return int(freed)


@compiled()
def _index_group(row: int, records: np.ndarray, groups: np.ndarray, postings: np.ndarray) -> None:
    for slot in groups[row].slots[: groups[row].count]:
        index.index(slot, PLACEMENT.archive_terms, records, postings)


@compiled()
def _sum_up(
    row: int, records: np.ndarray, vectors: np.ndarray, groups: np.ndarray, centres: np.ndarray, latest: np.ndarray
) -> None:
    latest[row].number = centres[row] = 0
    latest[row].pull = _pull_of(groups[row])
    for slot in groups[row].slots[: groups[row].count]:
        latest[row].time, latest[row].number = records[slot].time, records[slot].number
        for k in range(centres.shape[1]):
            centres[row, k] += vectors[slot, k]


@compiled(inline="always")
def _pull_of(group: np.record) -> float:
    return min(math.sqrt(math.sqrt(group.posts)), PLACEMENT.most_pull)


@compiled(inline="always")
def _own_product(record: np.record) -> int:
    product = 0
    for k in range(record.length):
        product += weight_of(record.terms[k]) ** 2
    return product


@compiled(inline="always")
def _wipe(slot: int, records: np.ndarray, vectors: np.ndarray) -> None:
    """Nothing is left from which an erased post could be guessed."""
    record = records[slot]
    record.number = record.author = record.length = record.norm = 0
    record.terms[:] = record.tags[:] = vectors[slot] = 0
