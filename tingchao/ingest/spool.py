"""Holds any number of records in bounded memory, to give them back in time order or as they came."""

import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import replace

import msgspec

from tingchao.core.post import Post, Reject
from tingchao.ingest.cleaning import with_original
from tingchao.ingest.files import EmptyInputError

_POST, _REJECT = msgspec.msgpack.Decoder(Post), msgspec.msgpack.Decoder(Reject)


class Spool:
    """Reads everything first, so a file that cannot be read stops the run before anything is stored."""

    def __init__(self, records: Iterable[Post | Reject], *, defers_failure: bool = False) -> None:
        """With `defers_failure`, a file without posts is left in `failure`, to be raised once the rest is stored."""
        # An unnamed SQLite database spills to a file that is already deleted, so a kill leaves no posts behind.
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE posts (time, id, record)")
        self._database.execute("CREATE TABLE rejects (record)")
        self._database.execute("CREATE INDEX ids ON posts (id)")
        self.post_count = self.reject_count = 0
        self.failure: EmptyInputError | None = None
        try:
            self._add(records)
        except EmptyInputError as error:
            if not defers_failure:
                raise
            self.failure = error

    def add(self, records: Iterable[Post | Reject]) -> None:
        """All of them, or none if reading them fails."""
        counts = self.post_count, self.reject_count
        self._database.commit()
        try:
            self._add(records)
        except BaseException:
            self._database.rollback()
            self.post_count, self.reject_count = counts
            raise

    def _add(self, records: Iterable[Post | Reject]) -> None:
        for record in records:
            packed = msgspec.msgpack.encode(record)
            if isinstance(record, Post):
                self.post_count += 1
                self._database.execute(
                    "INSERT INTO posts VALUES (?, ?, ?)", [record.created_at.timestamp(), record.id, packed]
                )
            else:
                self.reject_count += 1
                self._database.execute("INSERT INTO rejects VALUES (?)", [packed])

    def in_time_order(self) -> Iterator[Post]:
        """Ties go by id, so the order of the files and their rows makes no difference."""
        return self._posts("SELECT record FROM posts ORDER BY time, id, record")

    def in_file_order(self) -> Iterator[Post]:
        return self._posts("SELECT record FROM posts")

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
