"""The entries of the Tracker's log that carry no arrays. Any process can make one and hand it to the writer."""

import msgspec

from tingchao.changes import TopicEdit
from tingchao.watch import Watch


class Describe(msgspec.Struct, frozen=True, tag="describe"):
    """Brings keywords, labels and states up to date. Without it, now and then, new posts pile up undescribed."""

    most: int | None = None  # of the topics that have a description already; those that have waited longest


class Tick(msgspec.Struct, frozen=True, tag="tick"):
    """So much time has passed without a post."""

    seconds: float


class Gains(msgspec.Struct, frozen=True, tag="gains"):
    """The reposts, comments and likes that recrawls have added, by topic."""

    engagement: dict[int, int]


class Vitals(msgspec.Struct, frozen=True, tag="vitals"):
    """What the runner has seen since it last said."""

    wall_time: float
    records: int
    rejects: int
    lag_seconds: float = 0.0
    free_bytes: int | None = None


class Loss(msgspec.Struct, frozen=True, tag="loss"):
    """Kafka deleted so many messages of a topic before they were read."""

    wall_time: float
    topic: str
    messages: int


class Edit(msgspec.Struct, frozen=True, tag="edit"):
    edit: TopicEdit


class Merge(msgspec.Struct, frozen=True, tag="merge"):
    topic: int
    into: int


class SetWatch(msgspec.Struct, frozen=True, tag="watch"):
    name: str
    watch: Watch | None  # None removes it


class Erase(msgspec.Struct, frozen=True, tag="erase"):
    """Drops the text of these posts, and of all that are older than `before`."""

    ids: list[str] = []
    topics: list[int] = []  # whose labels may have come from `ids`
    before: float = 0.0


Command = Edit | Merge | SetWatch | Erase
