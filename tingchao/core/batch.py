"""Posts as named columns: the form in which they travel from the reader to the commit."""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
import pyarrow as pa

from tingchao.core.post import Post

Column = Any  # a pyarrow.Array; the library has no type annotations

_STRINGS = ("id", "text", "raw_text", "author", "region", "repost_of", "parent", "original_author")
_COUNTS = ("reposts", "comments", "likes", "followers")


class Batch:
    """An immutable table with a row for each post. It wraps an Arrow record batch, so selecting copies nothing.

    It starts with the fields of `Post`, with `created_at` as `time` (seconds since the epoch), and with `author_key`
    and `engagement`. Annotators add columns, and the Tracker and the commit each read those that they need.

    >>> from datetime import UTC, datetime
    >>> batch = Batch.of([Post("1", datetime(2026, 3, 2, tzinfo=UTC), "雨停了", "雨停了", likes=3)])
    >>> batch.with_columns(length=[3]).select(["id", "engagement", "length"]).arrow.to_pylist()
    [{'id': '1', 'engagement': 3, 'length': 3}]
    """

    def __init__(self, arrow: pa.RecordBatch) -> None:
        self.arrow = arrow

    @classmethod
    def of(cls, posts: Sequence[Post]) -> "Batch":
        kinds = dict.fromkeys(_STRINGS, pa.string()) | dict.fromkeys((*_COUNTS, "author_key"), pa.int64())
        kinds["verified"] = pa.bool_()
        columns = {name: pa.array(list(map(attrgetter(name), posts)), kind) for name, kind in kinds.items()}
        engagement = [(post.reposts or 0) + (post.comments or 0) + (post.likes or 0) for post in posts]
        columns["time"] = pa.array([post.created_at.timestamp() for post in posts], pa.float64())
        return cls(pa.record_batch(columns | {"engagement": pa.array(engagement, pa.int64())}))

    @classmethod
    def concat(cls, batches: Sequence["Batch"]) -> "Batch":
        """Of one or more, with the columns that all of them have."""
        names = [name for name in batches[0].names if all(name in batch for batch in batches)]
        return cls(pa.concat_batches([batch.arrow.select(names) for batch in batches])) if batches[1:] else batches[0]

    @classmethod
    def gather(cls, rows: Sequence[tuple["Batch", int]]) -> "Batch":
        """These rows of several batches, in this order."""
        starts, length = dict[Batch, int](), 0
        for batch, _ in rows:
            if batch not in starts:
                starts[batch], length = length, length + len(batch)
        return cls.concat(list(starts)).take([starts[batch] + row for batch, row in rows])

    def __len__(self) -> int:
        return int(self.arrow.num_rows)

    def __contains__(self, name: str) -> bool:
        return bool(self.arrow.schema.get_field_index(name) >= 0)

    def __getitem__(self, name: str) -> list[Any]:
        """A column as Python values."""
        values: list[Any] = self.arrow[name].to_pylist()
        return values

    @property
    def names(self) -> list[str]:
        return list(self.arrow.schema.names)

    def array(self, name: str) -> np.ndarray:
        """A column of numbers without nulls."""
        return np.asarray(self.arrow[name])

    def ragged(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """A column of lists of numbers: all the numbers, and the bounds between rows, from 0."""
        bounds = np.asarray(self.arrow[name].offsets, np.int64)
        return np.asarray(self.arrow[name].flatten()), bounds - bounds[0]

    def matrix(self, name: str) -> np.ndarray:
        """A column of lists that all have one length."""
        values = np.asarray(self.arrow[name].flatten())
        return values.reshape(len(self), len(values) // max(len(self), 1))

    def with_columns(self, **columns: Column | Sequence[object] | np.ndarray) -> "Batch":
        """Adds or replaces them."""
        return Batch(pa.record_batch(self.columns | columns))

    @property
    def columns(self) -> dict[str, Column]:
        return dict(zip(self.names, self.arrow.columns, strict=True))

    def select(self, names: Iterable[str]) -> "Batch":
        return Batch(self.arrow.select(list(names)))

    def slice(self, start: int, stop: int) -> "Batch":
        return Batch(self.arrow.slice(start, stop - start))

    def take(self, rows: Sequence[int]) -> "Batch":
        """A copy, which keeps nothing of the other rows."""
        return Batch(self.arrow.take(np.asarray(rows, np.int64)))

    def to_plain(self) -> np.ndarray:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, self.arrow.schema) as stream:
            stream.write_batch(self.take(range(len(self))).arrow)  # a slice would bring bytes of the next row along
        return np.frombuffer(sink.getvalue(), np.uint8)

    @classmethod
    def from_plain(cls, plain: np.ndarray) -> "Batch":
        """Raises ValueError or OSError if it is damaged."""
        (arrow,) = pa.ipc.open_stream(pa.py_buffer(plain))
        arrow.validate(full=True)
        return cls(arrow)


def ragged_column(values: np.ndarray, bounds: np.ndarray) -> Column:
    """The column that `Batch.ragged` gives back."""
    return pa.ListArray.from_arrays(bounds.astype(np.int32), values)


def matrix_column(matrix: np.ndarray) -> Column:
    """The column that `Batch.matrix` gives back."""
    return ragged_column(matrix.ravel(), np.arange(len(matrix) + 1) * matrix.shape[1])
