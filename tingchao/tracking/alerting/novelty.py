"""Tells a development from a repeat: a large story also falls into topics that say what has been said."""

from collections import Counter
from collections.abc import Sequence
from heapq import nlargest
from operator import attrgetter

from tingchao.text.folding import fold, hashtags, terms
from tingchao.tracking.parameters import PUSHES
from tingchao.tracking.topic import Member, Topic


def says_something_new(topic: Topic, pushed: Sequence[Topic], story: Sequence[Topic]) -> bool:
    """Whether its latest posts share a hashtag or terms that are rare in each pushed topic, and in the story before."""
    new = _terms_of(topic.recent, PUSHES.common_share)
    before = (post for other in story if other is not topic for post in other.held if post.time < topic.first.time)
    for known in (nlargest(PUSHES.compared_posts, before, key=attrgetter("number")), *(t.held for t in pushed)):
        new -= _terms_of(known, PUSHES.rare_share)
    return len(new) >= PUSHES.new_terms or any(term.startswith("#") for term in new)


def has_new_hashtag(topic: Topic, pushed: Sequence[Topic]) -> bool:
    """One that several of its posts have, and none of the pushed topics'."""
    tags = Counter(tag for post in topic.held for tag in set(hashtags(fold(post.text))))
    known = {tag for other in pushed for post in other.held for tag in hashtags(fold(post.text))}
    return any(count > 1 and tag not in known for tag, count in tags.items())


def _terms_of(posts: Sequence[Member], share: float) -> set[str]:
    """Those that more than this share of the posts have. A whole hashtag is one too, with its mark in front."""
    texts = (fold(post.text) for post in posts)
    counts = Counter(term for text in texts for term in {*terms(text), *(f"#{tag}" for tag in hashtags(text))})
    return {term for term, count in counts.items() if count > share * len(posts)}
