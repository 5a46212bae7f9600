"""What the Tracker asks of a way of finding topics."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import msgspec
import numpy as np

from tingchao.core.batch import Batch
from tingchao.models.whitening import Whitening
from tingchao.tracking.erasure import Erasure
from tingchao.tracking.registry import MemberIndex, TopicRegistry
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


class Placement(Protocol):
    """The placing of one batch, from its first post to its last.

    Most posts are routine: they open a candidate or join a group, and nothing follows from that. `place_routine` does
    any number of those on the method's own arrays, so it can be one compiled call. It stops at a post that might list,
    revive or split a topic, since that bears on the posts after it. `place_one` does that post, with the registry.
    """

    def place_routine(self, start: int, stop: int) -> list[int]:
        """The group of each post from `start` on, for as long as they are routine, which may be none.

        A post that opens a candidate gets its own `reserved_id`, and one that joins nothing NO_TOPIC. The caller
        records the arrivals in the registry.
        """

    def place_one(self, position: int) -> Topic | None:
        """Places the post at which `place_routine` stopped, and records its arrival and any split."""


class Method(MemberIndex, Protocol):
    """A way of placing posts and of refitting, such as `fused` or `glmtopic`.

    A method is a msgspec struct, whose fields are its part of the checkpoint. It must be deterministic, with no clock,
    randomness or I/O. It changes topics only through the registry, which tells it of every change as a MemberIndex.
    tests/tracking/test_methods.py holds each method to this contract.
    """

    def start(self, batch: Batch, members: list[Member], registry: TopicRegistry) -> Placement:
        """Does the work that does not depend on where the posts go. The batch has a `reserved_id` for each."""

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

    def snapshot(self, topic: Topic) -> dict[str, np.ndarray]:
        """Copies of what it keeps for the topic, from which a merge can be undone. Changes nothing."""

    def restore(self, topic: Topic, snapshots: list[dict[str, np.ndarray]]) -> None:
        """Takes in a topic that it does not hold. Each of its `recent` posts is in one of the snapshots."""

    def erase(self, erasure: Erasure, registry: TopicRegistry) -> None:
        """Drops all that was computed from those posts. The registry's topics still hold them.

        A sum over posts goes too, or is made again: taking the other posts' parts from it would leave theirs.
        """
