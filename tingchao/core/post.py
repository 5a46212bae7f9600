"""What a reader makes of a record: a post, or a reject."""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

PSEUDONYM = 1 << 56  # a name's key is below this, and one that replaces it in an erased post is not


def author_key(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=7).digest())


@dataclass(frozen=True, slots=True)
class Post:
    id: str
    created_at: datetime  # always with a zone
    text: str  # cleaned; empty when the post has no words of its own
    raw_text: str
    author: str | None = None
    region: str | None = None
    reposts: int | None = None
    comments: int | None = None
    likes: int | None = None
    repost_of: str | None = None  # the id of the original, at the root of the chain
    parent: str | None = None  # the id of the post that it directly reposts or answers
    original_author: str | None = None  # who wrote the original, so that erasure finds their words in `text`
    followers: int | None = None  # the author's
    verified: bool | None = None
    aliases: tuple[str, ...] = field(default=(), compare=False)  # other ids under which it may be stored; not kept

    @property
    def author_key(self) -> int:
        """Without a name, every post stands for an author of its own."""
        return author_key(self.author or self.id)

    @property
    def has_counts(self) -> bool:
        return (self.reposts, self.comments, self.likes) != (None, None, None)


Cell = str | int | float | bool


@dataclass(frozen=True, slots=True)
class PostWithColumns(Post):
    """With what else its record holds, which only a study keeps."""

    columns: dict[str, Cell] = field(default_factory=dict, compare=False)


class Copy(NamedTuple):
    """Enough of a known post to recognise it again."""

    created_at: datetime
    text: str
    author: str | None
    raw_text: str = ""

    @classmethod
    def of(cls, post: Post) -> "Copy":
        return cls(post.created_at, post.text, post.author, post.raw_text)

    @property
    def is_erased(self) -> bool:
        return not (self.text or self.author or self.raw_text)


@dataclass(frozen=True, slots=True)
class Reject:
    source: str
    line: int
    reason: str
    raw: str
