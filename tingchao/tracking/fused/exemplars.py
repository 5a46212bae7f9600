"""The latest posts of every candidate and topic as arrays, with an inverted index from terms to groups."""

import math
from dataclasses import dataclass, field

import numpy as np

from tingchao.models.text import TERM_SPACE
from tingchao.tracking.fused import kernels
from tingchao.tracking.topic import ARCHIVED_POSTS, RECENT_POSTS

_GROWTH = 2048
_ARCHIVE_TERMS = 12
_VECTOR_SCALE = 32  # a typical component, as an int8. Sums of integers do not drift as members come and go.


@dataclass
class Exemplars:
    """Exemplars live in slots and groups in rows; both are reused. A group mirrors its Topic's `recent`."""

    vectors: np.ndarray
    records: np.ndarray = field(default_factory=lambda: np.zeros(0, kernels.EXEMPLAR))
    groups: np.ndarray = field(default_factory=lambda: np.zeros(1, kernels.GROUP))
    postings: np.ndarray = field(default_factory=lambda: np.zeros((kernels.INDEX_BUCKETS, kernels.POSTINGS), np.uint16))
    free_slots: list[int] = field(default_factory=list)
    free_rows: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._scratch = np.zeros(TERM_SPACE, np.float32)
        self._tally = np.zeros(np.iinfo(np.uint16).max + 1)
        self._centres = np.zeros((len(self.groups), self.vectors.shape[1]), np.int16)
        self._row_of = {int(self.groups["topic"][row]): int(row) for row in np.flatnonzero(self.groups["count"])}
        for topic, row in self._row_of.items():
            self._centres[row] = self.vectors[self.slots(topic)].sum(axis=0)

    @classmethod
    def new(cls, dimensions: int) -> "Exemplars":
        return cls(np.zeros((0, dimensions), np.int8))

    def store(self, record: np.ndarray, unit_vector: np.ndarray | None) -> int:
        """The slot of a new exemplar, which `join` must put into a group."""
        if not self.free_slots:
            self.free_slots = list(reversed(range(len(self.records), len(self.records) + _GROWTH)))
            self.records, self.vectors = _grown(self.records), _grown(self.vectors)
        slot = self.free_slots.pop()
        self.records[slot] = record
        if unit_vector is not None:
            self.vectors[slot] = np.rint(unit_vector * (_VECTOR_SCALE * math.sqrt(len(unit_vector)))).clip(-127, 127)
        return slot

    def slots(self, topic: int) -> list[int]:
        if topic not in self._row_of:
            return []
        group = self.groups[self._row_of[topic]]
        slots: list[int] = group["slots"][: group["count"]].tolist()
        return slots

    def tagged_share(self, topic: int) -> float:
        return float(np.mean(self.records["tags"][self.slots(topic), 0] > 0))

    def topic_of(self, slot: int) -> int:
        return int(self.groups["topic"][self.records["row"][slot]])

    def join(self, slots: list[int], topic: int) -> None:
        """Adds exemplars that are in no group. The oldest beyond the cap are freed."""
        held = self.slots(topic)
        if topic not in self._row_of:
            self._open(topic)
        for slot in slots:
            self.records["row"][slot] = self._row_of[topic]
            kernels.index(slot, kernels.INDEXED_TERMS, self.records, self.postings)
        ordered = sorted(held + slots, key=self.records["number"].item)
        self._free(ordered[:-RECENT_POSTS])
        self._set_members(topic, ordered[-RECENT_POSTS:])

    def leave(self, slots: list[int], topic: int) -> None:
        self._set_members(topic, [slot for slot in self.slots(topic) if slot not in slots])

    def archive(self, topic: int) -> None:
        slots = self.slots(topic)
        self._free(slots[:-ARCHIVED_POSTS])
        self._set_members(topic, slots[-ARCHIVED_POSTS:])

    def forget(self, topic: int) -> None:
        self._free(self.slots(topic))
        self._set_members(topic, [])

    def blank(self, topic: int, numbers: set[int]) -> None:
        """These exemplars keep their place in the group, and resemble nothing."""
        slots = [slot for slot in self.slots(topic) if self.records["number"][slot] in numbers]
        for name in ("length", "terms", "weights", "tags", "trust"):
            self.records[name][slots] = 0
        self.vectors[slots] = 0
        self._set_members(topic, self.slots(topic))

    def keep_findable(self, topic: int) -> None:
        """Newer groups push a silent one out of the postings; this puts its rarest terms back."""
        for slot in self.slots(topic):
            kernels.index(slot, _ARCHIVE_TERMS, self.records, self.postings)

    def shortlist(self, slot: int) -> list[int]:
        rows = kernels.shortlist(slot, self.records, self.groups, self.postings, self._tally)
        topics: list[int] = self.groups["topic"][rows].tolist()
        return topics

    def compare(self, slot: int, topics: list[int]) -> np.ndarray:
        rows = np.array([self._row_of.get(topic, 0) for topic in topics], np.int64)
        return kernels.compare(slot, rows, self.records, self.vectors, self.groups, self._centres, self._scratch)

    def overlap(self, slots: list[int], other_slots: list[int]) -> float:
        """The cosine between the terms of two sets of exemplars, whenever they were posted."""
        masses = self._product(slots, slots) * self._product(other_slots, other_slots)
        return self._product(slots, other_slots) / math.sqrt(masses) if masses else 0.0

    def _product(self, slots: list[int], other_slots: list[int]) -> float:
        arrays = np.array(slots, np.int64), np.array(other_slots, np.int64)
        return kernels.term_product(*arrays, self.records, self._scratch)

    def _open(self, topic: int) -> None:
        if not self.free_rows:
            self.free_rows = list(reversed(range(len(self.groups), len(self.groups) + _GROWTH)))
            self.groups, self._centres = _grown(self.groups), _grown(self._centres)
        self._row_of[topic] = self.free_rows.pop()

    def _set_members(self, topic: int, slots: list[int]) -> None:
        if (row := self._row_of.get(topic)) is None:
            return
        self.groups[row] = topic, self._product(slots, slots), len(slots), slots + [0] * (RECENT_POSTS - len(slots))
        self._centres[row] = self.vectors[slots].sum(axis=0, dtype=np.int16)
        if not slots:
            self.free_rows.append(self._row_of.pop(topic))

    def _free(self, slots: list[int]) -> None:
        if slots:
            self.records[slots], self.vectors[slots] = np.zeros((), kernels.EXEMPLAR), 0
            self.free_slots += slots


def _grown(array: np.ndarray) -> np.ndarray:
    return np.concatenate([array, np.zeros((_GROWTH, *array.shape[1:]), array.dtype)])
