"""What the Tracker has to publish after it applies log entries. Times are seconds since the epoch."""

from dataclasses import dataclass, field
from typing import Literal

import msgspec

NO_TOPIC = NO_STORY = 0

State = Literal["emerging", "rising", "steady", "fading", "ended"]
Severity = Literal["low", "medium", "high"]
SEVERITIES: tuple[Severity, ...] = ("low", "medium", "high")
AlertKind = Literal["emerging", "surge", "hostile", "watch", "health"]
Field = Literal["society", "entertainment", "sport", "business", "other"]
FIELDS: tuple[Field, ...] = ("society", "entertainment", "sport", "business", "other")
Cause = Literal["tracker", "analyst", "undo"]


class Assignment(msgspec.Struct, gc=False):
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
class StoryEvent:
    """A topic is in the story that was last `born` with it or that it last `joined`.

    A story that loses its last topic is `merged` into the story that took it.
    """

    at: float
    event: Literal["born", "joined", "merged"]
    story: int
    topic: int = NO_TOPIC
    other: int = NO_STORY  # the story that the topic left, or the survivor of a merge
    cause: Cause = "tracker"


@dataclass(frozen=True)
class Alert:
    id: str
    kind: AlertKind
    at: float
    severity: Severity
    reason: str
    reason_zh: str
    topic: int = NO_TOPIC
    post_ids: list[str] = field(default_factory=list)
    first_post: str = ""
    posts: int = 0
    authors: int = 0
    marks: list[str] = field(default_factory=list)
    watch: str = ""
    dated: float | None = None  # the time of its newest post, from which its age is counted; None means `at`


@dataclass(frozen=True)
class TopicDescription:
    id: int
    label: str
    keywords: list[str]
    state: State
    born_at: float
    marks: list[str] = field(default_factory=list)
    summary: str = ""  # one sentence, quoted from a post
    field: Field = "other"


@dataclass(frozen=True)
class StoryDescription:
    """Only for a story of several topics. A story of one is described as that topic is."""

    id: int
    label: str
    keywords: list[str]
    summary: str = ""
    field: Field = "other"


@dataclass(frozen=True)
class WindowKeywords:
    topic: int
    start: float
    sampled_posts: int
    weights: dict[str, float]  # heaviest first


@dataclass(frozen=True)
class TopicEdit:
    """What an analyst set. None leaves a thing as it was, and an empty name withdraws the analyst's."""

    topic: int
    name: str | None = None
    muted: bool | None = None


@dataclass
class Changes:
    assignments: dict[str, Assignment] = field(default_factory=dict)
    merges: dict[int, int] = field(default_factory=dict)  # absorbed id to survivor, in the order they happened
    analyst_merges: dict[int, int] = field(default_factory=dict)  # those of them that can be undone
    unmerges: dict[int, int] = field(default_factory=dict)  # such merges that are undone
    lineage: list[LineageEvent] = field(default_factory=list)
    alerts: list[Alert] = field(default_factory=list)
    messages: list[Alert] = field(default_factory=list)  # for the outbox
    topics: dict[int, TopicDescription] = field(default_factory=dict)
    stories: dict[int, StoryDescription] = field(default_factory=dict)
    story_lineage: list[StoryEvent] = field(default_factory=list)
    keywords: list[WindowKeywords] = field(default_factory=list)
    edits: list[TopicEdit] = field(default_factory=list)
    story_names: dict[int, str] = field(default_factory=dict)  # an analyst's; empty for one that was withdrawn
    watches: dict[str, str] = field(default_factory=dict)  # by name, as JSON; empty for one that was removed

    def survivor_of(self, topic: int) -> int:
        """Through these merges."""
        while topic in self.merges:
            topic = self.merges[topic]
        return topic
