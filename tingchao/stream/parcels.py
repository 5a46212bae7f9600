"""A request or a Kafka message on its way to a commit."""

from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import NamedTuple

from tingchao.core.batch import Batch
from tingchao.core.post import Post, Reject
from tingchao.stream.progress import Progress

_BYTES_PER_POST = 2000


class Position(NamedTuple):
    """A message in its partition. The checksum tells it from one at the same offset of a topic that was made anew."""

    offset: int
    checksum: int


class Gap(NamedTuple):
    """A reader had to start at `end`, the oldest offset that the broker still holds."""

    first: int | None  # the offset that it wanted; None if its group had none, or had forgotten it
    end: int


class Bookmark(NamedTuple):
    """A partition has been read up to and including `position`."""

    topic: str
    partition: int
    position: Position
    gap: Gap | None = None


@dataclass(eq=False)
class Parcel:
    remaining: int
    size: int  # in bytes
    partition: int = -1
    bookmarks: list[Bookmark] = field(default_factory=list)  # a message's own, after those that its encoder sent
    is_replay: bool = False
    progress: Progress = field(default_factory=Progress)
    stored: Future[Progress] = field(default_factory=Future)

    def __post_init__(self) -> None:
        # Queues are measured in posts. A long one counts for several, so that the limit bounds memory too.
        self.item_weight = max(self.size / _BYTES_PER_POST / max(self.remaining, 1), 1)


class Item(NamedTuple):
    record: Post | Reject
    parcel: Parcel
    annotations: tuple[Batch, int] | None = None  # the columns that an encoder added, and its row there
