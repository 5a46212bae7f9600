"""What every model gives."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from scipy.sparse import csr_array, vstack

from tingchao.errors import InputError
from tingchao.study.corpus.passages import Passages
from tingchao.study.methods.sparse import largest_in_rows, shares_in_rows
from tingchao.study.options import Options
from tingchao.study.progress import QUIET

UNASSIGNED = -1
KEPT_WORDS = 60  # of each topic: enough for a word cloud, and to merge topics by

_BLOCK, _PLACED_AT_ONCE = 512, 20_000
_MIXED_TOPICS = 20
_LEAST_WEIGHT = 0.005

Model = TypeVar("Model")
Keywords = list[dict[str, float]]  # for each topic, heaviest first


@dataclass(frozen=True)
class Placement:
    topics: np.ndarray  # each passage's main one, or UNASSIGNED
    weights: csr_array  # a row sums to 1, or is empty where nothing speaks for any topic


@dataclass(frozen=True)
class Sweep:
    measure: str
    scores: dict[int, float]  # by the number of topics
    chosen: int


@dataclass(frozen=True)
class Outcome(Generic[Model]):
    model: Model
    placement: Placement
    centrality: np.ndarray  # how well each passage stands for its topic
    keywords: Keywords | None = None  # the model's own, if it has any
    sweep: Sweep | None = None
    themes: np.ndarray | None = None  # where its topics are clusters that were joined: the theme of each
    # UNASSIGNED in `themes` stands for a cluster that fitted no theme, and is no topic.

    @property
    def theme_of(self) -> np.ndarray:
        return np.arange(self.placement.weights.shape[1]) if self.themes is None else self.themes[self.themes >= 0]


Fitter = Callable[[Options], Outcome[Any]]  # it is called again with other seeds, and keeps what they do not change


class Placing(Protocol):
    def place(self, passages: Passages) -> Placement: ...


def placed(model: Placing, passages: Passages) -> Placement:
    """A part at a time, so that the vectors of a large corpus are never all held."""
    parts = []
    for start in range(0, len(passages), _PLACED_AT_ONCE):
        passages.progress.step("Placing documents", start, len(passages))
        part = passages.take(np.arange(start, min(start + _PLACED_AT_ONCE, len(passages))))
        parts.append(model.place(replace(part, progress=QUIET)))
    return Placement(np.concatenate([p.topics for p in parts]), csr_array(vstack([p.weights for p in parts])))


def mixtures(strengths: np.ndarray) -> csr_array:
    """Shares of each row's sum, without the traces that would fill the table."""
    floor = _LEAST_WEIGHT * strengths.max(axis=1, keepdims=True)
    return shares_in_rows(largest_in_rows(csr_array(np.where(strengths >= floor, strengths, 0)), _MIXED_TOPICS))


def strongest(strengths: np.ndarray) -> Placement:
    return Placement(np.where(strengths.max(axis=1) > 0, strengths.argmax(axis=1), UNASSIGNED), mixtures(strengths))


def heaviest_words(topic_words: np.ndarray, vocabulary: list[str]) -> Keywords:
    """As shares of each topic's row."""
    return [
        {vocabulary[at]: float(row[at] / row.sum()) for at in np.argsort(-row, kind="stable")[:KEPT_WORDS] if row[at]}
        for row in topic_words
    ]


def check_count(topics: int, passages: Passages) -> None:
    if topics > (most := min(len(passages) // 2, len(passages.vocabulary))):
        raise InputError(
            f"{len(passages)} passages with {len(passages.vocabulary)} words cannot give {topics} topics. "
            f"Ask for at most {most} with --topics, or add documents."
        )


def blocks(count: int) -> Iterator[slice]:
    """So that no table of all passages by all others is ever held."""
    return (slice(start, min(start + _BLOCK, count)) for start in range(0, count, _BLOCK))
