"""Puts any number of posts in time order, in bounded memory."""

import sqlite3
from collections.abc import Iterable, Iterator
from itertools import count

import msgspec

from tingchao.post import Post, Reject


class SortedInput:
    """Reads everything first, so a file that cannot be read stops the run before anything is stored."""

    def __init__(self, records: Iterable[Post | Reject]) -> None:
        # An unnamed SQLite database spills to a file that is already deleted, so a kill leaves no posts behind.
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE records (is_post, time, id, record)")
        positions = count()
        self._database.executemany(
            "INSERT INTO records VALUES (?, ?, ?, ?)",
            (
                (True, record.created_at.timestamp(), record.id, msgspec.msgpack.encode(record))
                if isinstance(record, Post)
                else (False, next(positions), "", msgspec.msgpack.encode(record))
                for record in records
            ),
        )
        self.post_count: int = self._database.execute("SELECT count(*) FROM records WHERE is_post").fetchone()[0]
        self.reject_count = next(positions)

    def posts(self) -> Iterator[Post]:
        """Ties go by id, so the order of the files and their rows makes no difference."""
        return map(msgspec.msgpack.Decoder(Post).decode, self._select(is_post=True))

    def rejects(self) -> Iterator[Reject]:
        return map(msgspec.msgpack.Decoder(Reject).decode, self._select(is_post=False))

    def close(self) -> None:
        self._database.close()

    def _select(self, *, is_post: bool) -> Iterator[bytes]:
        query = "SELECT record FROM records WHERE is_post = ? ORDER BY time, id, record"
        return (record for (record,) in self._database.execute(query, [is_post]))
