"""What a watch would have caught among stored posts."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from tingchao.core.watch import Watch, topic_relevance
from tingchao.storage.store import Row

_NEAR_MISSES = 5
_SAMPLED_POSTS = 200  # of a topic
_CHUNK = 500

Scorer = Callable[[Sequence[str], Sequence[Watch]], list[dict[str, float]]]  # as `Relevance.of`


@dataclass(frozen=True)
class Match:
    relevance: float
    is_hit: bool
    post: Row  # for a watch on topics, the topic's most relevant


@dataclass(frozen=True)
class Trial:
    tried: int  # posts
    caught: int
    matches: list[Match]  # the best hits and, if all hits are shown, the nearest misses


def try_watch(watch: Watch, posts: Iterable[Row], score: Scorer, top: int) -> Trial:
    """Each post has its `text`, and its listed `topic` or None."""
    samples: defaultdict[int, list[float]] = defaultdict(list)
    examples: dict[int, tuple[float, Row]] = {}
    best: list[tuple[float, Row]] = []
    remaining, tried, caught = iter(posts), 0, 0
    while chunk := list(islice(remaining, _CHUNK)):
        tried += len(chunk)
        if not watch.on_posts:
            chunk = [post for post in chunk if post["topic"] and len(samples[post["topic"]]) < _SAMPLED_POSTS]
        for post, scores in zip(chunk, score([post["text"] for post in chunk], [watch]), strict=True):
            relevance, topic = scores[watch.name], post["topic"]
            if watch.on_posts:
                caught += relevance >= watch.threshold
                best.append((relevance, post))
            else:
                samples[topic].append(relevance)
                examples[topic] = max(examples.get(topic, (-1.0, post)), (relevance, post), key=_relevance)
        best = heapq.nlargest(top + _NEAR_MISSES, best, key=_relevance)
    if not watch.on_posts:
        best = [(topic_relevance(samples[topic]), post) for topic, (_, post) in examples.items()]
        caught = sum(relevance >= watch.threshold for relevance, _ in best)
    shown = heapq.nlargest(top if caught > top else caught + _NEAR_MISSES, best, key=_relevance)
    return Trial(tried, caught, [Match(value, value >= watch.threshold, post) for value, post in shown if value > 0])


def _relevance(scored: tuple[float, Row]) -> float:
    return scored[0]
