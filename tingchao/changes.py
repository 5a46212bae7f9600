"""What the Tracker has to publish after it applies log entries. Times are seconds since the epoch."""

from dataclasses import dataclass, field
from typing import Literal

NO_TOPIC = 0

State = Literal["emerging", "rising", "steady", "fading", "ended"]


@dataclass(slots=True)
class Assignment:
    id: str
    created_at: float
    topic: int
    first_topic: int  # NO_TOPIC too when this only revises an earlier assignment


@dataclass(frozen=True)
class LineageEvent:
    at: float
    event: Literal["born", "merged", "split", "faded", "revived"]
    topic: int
    other: int = NO_TOPIC  # the survivor of a merge, the parent of a split


@dataclass(frozen=True)
class Alert:
    id: str
    kind: Literal["emerging"]
    at: float
    topic: int
    post_ids: list[str]
    first_post: str
    posts: int
    authors: int
    reason: str


@dataclass(frozen=True)
class TopicDescription:
    id: int
    label: str
    keywords: list[str]
    state: State
    story: int
    born_at: float


@dataclass(frozen=True)
class WindowKeywords:
    topic: int
    start: float
    sampled_posts: int
    weights: dict[str, float]  # heaviest first


@dataclass
class Changes:
    assignments: dict[str, Assignment] = field(default_factory=dict)
    merges: dict[int, int] = field(default_factory=dict)  # absorbed id to survivor, in the order they happened
    lineage: list[LineageEvent] = field(default_factory=list)
    alerts: list[Alert] = field(default_factory=list)
    topics: dict[int, TopicDescription] = field(default_factory=dict)
    keywords: list[WindowKeywords] = field(default_factory=list)
