"""An interest that a user wants to hear of."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from tingchao.core.changes import Severity

TOPIC_THRESHOLD = 0.19
POST_THRESHOLD = 0.25
FEWEST_POSTS = 3  # of a topic, to judge it by


@dataclass(frozen=True)
class Watch:
    name: str
    phrase: str = ""  # matched by meaning
    words: list[str] = field(default_factory=list)  # any one of them is a full match
    required: list[str] = field(default_factory=list)  # all must occur; `a|b` means either
    excluded: list[str] = field(default_factory=list)
    on_posts: bool = False  # a single post is enough
    threshold: float = TOPIC_THRESHOLD
    severity: Severity = "medium"
    channels: list[str] = field(default_factory=list)  # empty means all but those kept for other watches


def topic_relevance(post_relevances: Iterable[float]) -> float:
    """The upper quartile: many of a topic's posts are short reactions that name nothing, and one post is too few.

    >>> topic_relevance([0.0, 1.0, 0.25, 0.5]), topic_relevance([1.0])
    (0.5, 0.0)
    """
    ranked = sorted(post_relevances)
    return ranked[-1 - max(len(ranked) // 4, 1)] if len(ranked) >= FEWEST_POSTS else 0.0
