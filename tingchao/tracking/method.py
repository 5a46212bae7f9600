"""What the Tracker asks of a way of finding topics."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import msgspec
import numpy as np

from tingchao.models.batch import Batch
from tingchao.models.whitening import Whitening
from tingchao.tracking.erasure import Erasure
from tingchao.tracking.registry import TopicRegistry
from tingchao.tracking.schedule import RefitSchedule
from tingchao.tracking.topic import Member, Topic


class Proposal(msgspec.Struct, frozen=True, tag="refit"):
    """All that a refit found. It is logged, so that recovery never runs UMAP again."""

    numbers: np.ndarray  # the sampled posts, by their place in the stream
    clusters: np.ndarray
    whitening: Whitening | None = None
    # For a method that predicts new posts from the fit: the distinct points, their clusters and their layout.
    vectors: np.ndarray | None = None
    vector_clusters: np.ndarray | None = None
    coordinates: np.ndarray | None = None
    lane: int = 0


@dataclass(frozen=True)
class RelatedTopic:
    """The listed topic that is most like a candidate."""

    topic: Topic
    is_same: bool  # the same story come back, and not just a related one


@dataclass(frozen=True)
class Verdict:
    is_news: bool  # its posts belong together, and to no listed topic
    related: RelatedTopic | None = None


class Method(Protocol):
    def place(self, batch: Batch, members: Iterator[Member], registry: TopicRegistry) -> Iterator[Topic | None]:
        """For each post in turn: takes its member, records its arrival in the registry, and yields where it went."""

    def match(self, batch: Batch) -> list[int]:
        """The group that each post would join, or NO_TOPIC. Changes nothing, and learns nothing."""

    def same_as(self, topic: Topic, other: "Method", registry: TopicRegistry) -> int:
        """Its own listed topic on the subject of one that `other`, a method of its kind, holds. Changes nothing."""

    def emptied(self) -> "Method":
        """A method without posts, which keeps what this one has learned of the language."""

    def plan_refit(self, schedule: RefitSchedule, now: float) -> Callable[[], Proposal]:
        """The slow work, over copies of the state, so that it can run beside placement."""

    def adopt(self, proposal: Proposal, registry: TopicRegistry) -> None:
        """Moves, merges and splits. Posts and topics may have gone since the refit was planned."""

    def judge(self, candidate: Topic, registry: TopicRegistry) -> Verdict:
        """Changes nothing."""

    def announce(self, topic: Topic) -> None:
        """The topic is being alerted on, so its subject is no longer news."""

    def merge(self, absorbed: Topic, survivor: Topic, registry: TopicRegistry) -> None: ...

    def archive(self, topic: Topic) -> None:
        """The topic has ended: keep just enough to know it again."""

    def forget(self, topic: Topic) -> None: ...

    def erase(self, erasure: Erasure, registry: TopicRegistry) -> None:
        """Drops all that was computed from those posts. The registry's topics still hold them.

        A sum over posts goes too, or is made again: taking the other posts' parts from it would leave theirs.
        """
