"""Holds any number of records in bounded memory, to give them back in time order or as they came."""

import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import msgspec

from tingchao.core.post import Post, Reject
from tingchao.ingest.cleaning import with_original
from tingchao.ingest.files import EmptyInputError

PACKED_AT_ONCE = 1000
_PACKED_BYTES = 1_000_000
_POST, _REJECT = msgspec.msgpack.Decoder(Post), msgspec.msgpack.Decoder(Reject)


class Packed(NamedTuple):
    """Some records, as the rows that hold them."""

    posts: list[tuple[float, str, bytes]]
    rejects: list[tuple[bytes]]


def packed(records: Iterable[Post | Reject]) -> Iterator[Packed]:
    """Those that come before an EmptyInputError are given before it is raised."""
    rows, size, encode = Packed([], []), 0, msgspec.msgpack.Encoder().encode
    try:
        for number, record in enumerate(records, 1):
            size += len(encoded := encode(record))
            if isinstance(record, Post):
                rows.posts.append((record.created_at.timestamp(), record.id, encoded))
            else:
                rows.rejects.append((encoded,))
            if number % PACKED_AT_ONCE == 0 or size > _PACKED_BYTES:
                yield rows
                rows, size = Packed([], []), 0
    except EmptyInputError:
        yield rows
        raise
    yield rows


class Spool:
    """Reads everything first, so a file that cannot be read stops the run before anything is stored."""

    def __init__(self, records: Iterable[Post | Reject] = (), *, defers_failure: bool = False) -> None:
        """With `defers_failure`, a file without posts is left in `failure`, to be raised once the rest is stored."""
        # An unnamed SQLite database spills to a file that is already deleted, so a kill leaves no posts behind.
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE posts (time, id, record)")
        self._database.execute("CREATE TABLE rejects (record)")
        self._database.execute("CREATE INDEX times ON posts (time, id)")
        self._database.execute("CREATE INDEX ids ON posts (id)")
        self.post_count = self.reject_count = 0
        self.failure: EmptyInputError | None = None
        self._defers_failure = defers_failure
        self.add(records)

    def add(self, records: Iterable[Post | Reject]) -> None:
        """All of them, or none if reading them fails."""
        self.add_packed(packed(records))

    def add_packed(self, chunks: Iterable[Packed]) -> None:
        posts = rejects = 0
        with self._database:
            try:
                for chunk in chunks:
                    self._database.executemany("INSERT INTO posts VALUES (?, ?, ?)", chunk.posts)
                    self._database.executemany("INSERT INTO rejects VALUES (?)", chunk.rejects)
                    posts, rejects = posts + len(chunk.posts), rejects + len(chunk.rejects)
            except EmptyInputError as error:
                if not self._defers_failure:
                    raise
                self.failure = error
        self.post_count, self.reject_count = self.post_count + posts, self.reject_count + rejects

    def in_time_order(self) -> Iterator[Post]:
        """Ties go by id, so the order of the files and their rows makes no difference."""
        return self._posts("SELECT record FROM posts ORDER BY time, id, record")

    def in_file_order(self) -> Iterator[Post]:
        return self._posts("SELECT record FROM posts ORDER BY rowid")

    def rejects(self) -> Iterator[Reject]:
        return (_REJECT.decode(record) for (record,) in self._database.execute("SELECT record FROM rejects"))

    def close(self) -> None:
        self._database.close()

    def _posts(self, query: str) -> Iterator[Post]:
        """A repost gains the words of its original, where that is another row of the input."""
        for (record,) in self._database.execute(query):
            post = _POST.decode(record)
            lookup = "SELECT record FROM posts WHERE id = ?"
            if post.repost_of and (found := self._database.execute(lookup, [post.repost_of]).fetchone()):
                original = _POST.decode(found[0])
                text = with_original(post.text, original.text)
                post = replace(post, text=text, original_author=post.original_author or original.author)
            yield post
