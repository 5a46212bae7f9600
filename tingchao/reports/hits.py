"""A watch's hit as a reader sees it: what matched, in an excerpt that shows it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tingchao.core.text_filter import escaped
from tingchao.core.watch import Watch
from tingchao.storage.store import Row
from tingchao.text.excerpts import Excerpt, excerpt_around, is_in_hashtag
from tingchao.text.watch_rules import rules_of


@dataclass(frozen=True)
class Hit:
    relevance: float
    is_hit: bool  # or a near miss
    post: Row | None  # the one that the excerpt is from
    excerpt: Excerpt
    topic: Row | None = None  # None for a watch on single posts

    @property
    def matched(self) -> str:
        """A match by meaning that rests on no one word is the whole excerpt's."""
        return self.excerpt.matched or str(self.excerpt)


def hit_on(watch: Watch, relevance: float, posts: Sequence[Row], topic: Row | None = None, word: str = "") -> Hit:
    """`word` is the one that a match by meaning rests on."""
    post, excerpt = shown_match(watch, posts, word) or (None, Excerpt("", "", ""))
    return Hit(relevance, relevance >= watch.threshold, post, excerpt, topic)


def shown_match(watch: Watch, posts: Sequence[Row], word: str = "") -> tuple[Row, Excerpt] | None:
    """From the first of the posts that matches in its own words, or else in a hashtag, or else from the first."""
    rules = rules_of(watch)
    pairs = [subject[start : start + 2] for subject in rules.subjects for start in range(0, len(subject) - 1, 2)]
    hints = [re.compile(escaped(hint.lower())) for hint in (word, *rules.subjects, *pairs) if hint.strip()]
    options: list[tuple[int, bool, int, tuple[int, int] | None, Row]] = []
    for post in (post for post in posts if post["text"]):
        found = [
            rules.literal and rules.literal.search(post["text"], post["tone"]),
            *(h.search(post["text"].lower()) for h in hints),
        ]
        rank, span = next(((rank, each.span()) for rank, each in enumerate(found) if each), (len(found), None))
        options.append((rank, bool(span and is_in_hashtag(post["text"], span[0])), len(options), span, post))
    if not options:
        return None
    *_, span, post = min(options)
    return post, excerpt_around(post["text"], span)
