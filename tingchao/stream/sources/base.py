"""The Source interface: a source gives records, and the position from which to go on after them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple

from tingchao.core.batch import Batch
from tingchao.core.post import Post, Reject

Json = Any
Outcome = Literal["new", "known", "clashing", "rejected"]  # a clashing post has the id of another post

_BYTES_PER_POST = 2000


class Record(NamedTuple):
    value: Post | Reject
    annotations: tuple[Batch, int] | None = None  # the columns that an `encode` worker added, and the post's row there


@dataclass(frozen=True)
class Poll:
    """What one call of `Source.poll` gives. All of it is stored in one commit, or none of it."""

    records: Sequence[Record] = ()
    position: Json = None  # where to go on after these records; None keeps the stored one
    losses: Mapping[str, int] = field(default_factory=dict)  # messages deleted before they were read, by topic
    is_replay: bool = False  # the alerts that these records raise are stored, and not pushed


class Source(ABC):
    """Gives records to the live runner, and goes on from a stored position after a restart.

    To write one, give it a `name`, implement `start` and `poll`, and add it to `open_sources` in stream/assembly.py.
    The other members have defaults. tests/live/test_sources.py holds each source to the contract below.

    The runner calls `start` once, and then `poll` over and over from one thread. It stores each poll's records and
    position in the same commit, and calls `acknowledge` before it polls again. At a shutdown it calls `stop`, polls
    for a few seconds while `buffered` is above zero, and calls `close`.

    On failure:

    - Input that cannot be read is given as a `Reject`, so that it is kept and holds nothing up.
    - If the process dies or a commit fails, this object is dropped and a new one is started at the last stored
      position. A position must therefore never be ahead of the records given so far. It may be behind them, because
      the runner drops a post that comes twice.
    - A source that cannot reach its input says so in `trouble`, gives empty polls, and tries again by itself.
      An exception from any method stops the service. An `InputError` is shown as a message, without a traceback.

    >>> from datetime import UTC, datetime
    >>> class Greetings(Source):
    ...     name = "greetings"
    ...     posts = [Post(text, datetime(2026, 3, 2, tzinfo=UTC), text, text) for text in ("早", "午安", "晚安")]
    ...     def start(self, position):
    ...         self.offset = position or 0
    ...     def poll(self, limit):
    ...         posts = self.posts[self.offset : self.offset + limit]
    ...         self.offset += len(posts)
    ...         return Poll([Record(post) for post in posts], position=self.offset)
    >>> first, restarted = Greetings(), Greetings()
    >>> first.start(None)
    >>> restarted.start(first.poll(2).position)
    >>> [record.value.text for record in restarted.poll(2).records]
    ['晚安']
    """

    name: ClassVar[str]
    """Its position is stored under this name, so a released name must not change."""

    expects_posts: ClassVar[bool] = True
    """Whether having this source makes the stream live, so that time passes and an alert is raised when none come."""

    is_awaited: ClassVar[bool] = False
    """Whether a sender waits until its records are stored. Otherwise a slow stream is stored in longer batches."""

    has_many_positions: ClassVar[bool] = False
    """For a position that is too large to store at every commit, such as one for each file.

    It is then a dict. A poll gives only the keys that have changed, with None for those to drop.
    """

    @abstractmethod
    def start(self, position: Json) -> None:
        """`position` is the last one that was stored, as JSON gives it back. It is None at first."""

    @abstractmethod
    def poll(self, limit: int) -> Poll:
        """Up to `limit` records that it has not given yet, oldest first. It must not wait for more to come."""

    def acknowledge(self, outcomes: Sequence[Outcome]) -> None:  # noqa: B027
        """The last poll is stored, with this outcome for each record. A poll that brought nothing new gets no call."""

    def stop(self) -> None:  # noqa: B027
        """Takes in no more. What is buffered can still be polled. It may be called twice."""

    def close(self) -> None:
        """Nothing more will be polled or acknowledged. After a failure it is called without `stop`."""
        self.stop()

    @property
    def buffered(self) -> int:
        """Records that are ready to be polled. Once the sources have a batch of them, the runner does not wait."""
        return 0

    @property
    def unread(self) -> int:
        """Messages that wait upstream, for the lag. Like `buffered` and `trouble`, any thread may read it."""
        return 0

    @property
    def trouble(self) -> str:
        """Why it cannot read, or empty. `/readyz` shows anyone the part before the first colon."""
        return ""


def record_weight(message_bytes: int, records: int) -> float:
    """Buffers are measured in posts. A long one counts for several, so that a buffer's limit bounds memory too."""
    return max(message_bytes / _BYTES_PER_POST / max(records, 1), 1)
