"""What the rest of the package asks of ClickHouse, whether it is embedded, a server, or behind `serve`."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, Protocol, TypeVar
from urllib.parse import quote

if TYPE_CHECKING:
    from tingchao.core.batch import Batch

Row = dict[str, Any]
Key = TypeVar("Key", str, int)

COMMITTED = "commit <= (SELECT lasts FROM frontier)[bitShiftRight(commit, 32)]"
# Only sums of these rows mean anything. It is a subquery because ClickHouse 26.3 fails on such a view whenever the
# table's projection finds no rows.
TALLIES = f"""(SELECT toStartOfFiveMinutes(created_at) AS start, topic, is_listed, author_key, sign AS posts,
    sign * ifNull(p.reposts, 0) AS reposts, sign * ifNull(p.comments, 0) AS comments,
    sign * ifNull(p.likes, 0) AS likes,
    sign * (tone = 'negative') AS negative, sign * (tone = 'positive') AS positive, sign * (tone != '') AS with_tone
    FROM placement_rows AS p WHERE {COMMITTED})"""
# Posts by id, in a table that is in the order of time.
WANTED_POSTS = "(created_at, id) IN (SELECT created_at, id FROM post_rows WHERE id IN {keys:Array(String)})"

_PARAMETER_BYTES = 60_000  # a server takes 128 KiB in one parameter of a URL, and escaping can double a key


class Store(Protocol):
    """Safe to share between threads. Every method raises StorageError when ClickHouse fails."""

    def rows(self, query: str, /, **parameters: object) -> list[Row]: ...

    def stream(self, query: str, /, **parameters: object) -> Iterator[Row]: ...

    def execute(self, statement: str, /, **parameters: object) -> None: ...

    def insert(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        """All columns, in order. It takes effect once, even if the client sends it again."""


class DirectStore(Store, Protocol):
    """One that this process reaches by itself, and not through `serve`."""

    is_embedded: bool

    def insert(self, table: str, rows: "Sequence[Sequence[object]] | Batch") -> None:
        """It also takes columns by their names, which is far quicker."""

    def check_writable(self) -> None:
        """Raises ReadOnlyError if a server's user may not write."""


def ticks(moment: datetime | float) -> int:
    """As a DateTime64(3) column takes it. A float is seconds since the epoch."""
    return round((moment.timestamp() if isinstance(moment, datetime) else moment) * 1000)


def quoted(name: str) -> str:
    """As an identifier. An Identifier parameter would double its backslashes."""
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"


def in_chunks(keys: Iterable[Key]) -> Iterator[list[Key]]:
    """Lists that are each small enough to be one parameter."""
    chunk: list[Key] = []
    size = 0
    for key in keys:
        text = str(key)
        length = len(text if text.isascii() and text.isalnum() else quote(text)) + 12
        if chunk and size + length > _PARAMETER_BYTES:
            yield chunk
            chunk, size = [], 0
        chunk.append(key)
        size += length
    if chunk:
        yield chunk


def look_up(store: Store, query: str, keys: Iterable[Key], **parameters: object) -> Iterator[Row]:
    """Runs a query with a `keys` parameter over any number of them."""
    for chunk in in_chunks(keys):
        yield from store.rows(query, keys=chunk, **parameters)
