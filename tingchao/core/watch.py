"""An interest that a user wants to hear of."""

from dataclasses import dataclass, field
from typing import Literal

from tingchao.core.changes import Severity

TOPIC_THRESHOLD = 0.19
POST_THRESHOLD = 0.25

Kind = Literal["name", "subject"]


@dataclass(frozen=True)
class Watch:
    name: str
    phrase: str = ""  # a name, which must be said, or a subject, which is matched by meaning
    words: list[str] = field(default_factory=list)  # any one of them is a full match; beside a name, its aliases
    required: list[str] = field(default_factory=list)  # all must occur; `a|b` means either
    excluded: list[str] = field(default_factory=list)
    on_posts: bool = False  # a single post is enough
    threshold: float = TOPIC_THRESHOLD
    severity: Severity = "medium"
    channels: list[str] = field(default_factory=list)  # empty means all but those kept for other watches
    kind: Kind | None = None  # of the phrase; None leaves it to text/watch_rules.py
    risks: bool | None = None  # whether the words are risks; None leaves that to it too
    former_names: list[str] = field(default_factory=list)  # under which its older alerts stand

    @property
    def names(self) -> list[str]:
        return [self.name, *self.former_names]

    @property
    def has_default_threshold(self) -> bool:
        return self.threshold == (POST_THRESHOLD if self.on_posts else TOPIC_THRESHOLD)
