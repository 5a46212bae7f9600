"""What a reader makes of a record: a post, or a reject."""

from dataclasses import dataclass
from datetime import datetime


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

    @property
    def has_counts(self) -> bool:
        return (self.reposts, self.comments, self.likes) != (None, None, None)


@dataclass(frozen=True, slots=True)
class Reject:
    source: str
    line: int
    reason: str
    raw: str
