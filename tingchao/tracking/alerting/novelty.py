"""Tells a development from a repeat: a large story also falls into topics that say what has been said."""

from collections import Counter
from collections.abc import Sequence
from heapq import nlargest
from operator import attrgetter

import numpy as np

from tingchao.text.folding import fold, hashtags
from tingchao.text.terms import TERM_SHIFT, packed_terms
from tingchao.tracking.parameters import PUSHES
from tingchao.tracking.topic import Member, Topic


def says_something_new(topic: Topic, pushed: Sequence[Topic], story: Sequence[Topic]) -> bool:
    """Whether its latest posts share a hashtag or terms that are rare in each pushed topic, and in the story before."""
    new = _terms_of(topic.recent, PUSHES.common_share)
    before = (post for other in story if other is not topic for post in other.held if post.time < topic.first.time)
    for known in (nlargest(PUSHES.compared_posts, before, key=attrgetter("number")), *(t.held for t in pushed)):
        new -= _terms_of(known, PUSHES.rare_share) if new else set()
    return len(new) >= PUSHES.new_terms or any(isinstance(term, str) for term in new)


def has_new_hashtag(topic: Topic, pushed: Sequence[Topic]) -> bool:
    """One that several of its posts have, and none of the pushed topics'."""
    tags = Counter(tag for post in topic.held for tag in set(hashtags(fold(post.text))))
    known = {tag for other in pushed for post in other.held for tag in hashtags(fold(post.text))}
    return any(count > 1 and tag not in known for tag, count in tags.items())


def _terms_of(posts: Sequence[Member], share: float) -> set[int | str]:
    """Those that more than this share of the posts have, by their ids. A whole hashtag is one too, as its text."""
    texts, least = [fold(post.text) for post in posts], share * len(posts)
    terms, counts = np.unique(packed_terms([[text] for text in texts])[0] >> TERM_SHIFT, return_counts=True)
    tags = Counter(tag for text in texts for tag in hashtags(text))
    return {*terms[counts > least].tolist(), *(tag for tag, count in tags.items() if count > least)}
