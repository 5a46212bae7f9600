"""An invented dense stream in which no text comes twice: four posts in five are chatter, and the rest tell stories.

Words are drawn as often as general Chinese uses them. A story has a made-up name and some rare words, of which each of
its posts uses a few. Half of its posts carry its hashtag, and a quarter of the chatter a generic one.
"""

import heapq
import random
from datetime import UTC, datetime
from itertools import count

import numpy as np

from tingchao.core.post import Post
from tingchao.text.lexicon import dictionary_frequencies

START = datetime(2026, 8, 19, tzinfo=UTC).timestamp()
POSTS_PER_BIRTH = 150
LEAST_SIZE, TAIL = 10, 1.45  # Pareto sizes, of about 30 posts
MEAN_DELAY_POSTS = 40_000  # from a story's start to each of its posts
AUTHORS = 300_000
REGIONS = "北京 上海 广东 浙江 江苏 四川 湖北 山东 河南 福建".split()  # noqa: SIM905


class Firehose:
    """`stories` has each story's posts so far, by its number."""

    def __init__(self, posts_a_second):
        self.rng, self._gap = random.Random(0), 1 / posts_a_second
        frequencies = {word: n for word, n in dictionary_frequencies().items() if n}
        self._words = np.array(list(frequencies), object)
        self._odds = np.cumsum(list(frequencies.values()))
        self._rare = [word for word, n in frequencies.items() if 20 <= n <= 2000 and len(word) > 1]
        self._characters = [word for word, n in frequencies.items() if n >= 100 and len(word) == 1]
        self._generic_tags = self.rng.sample(self._rare, 200)
        self._draws, self._pool = np.random.default_rng(0), []
        self._due, self._numbers, self.count, self.stories = [], count(), 0, {}
        for start in range(-5 * MEAN_DELAY_POSTS, 0, POSTS_PER_BIRTH):
            self._add_usual_story(start)

    def plant(self, places, *, tagged):
        """A story with a post at each of these places in the stream, and a tag on that share. Returns its number."""
        story, name = next(self._numbers), "".join(self.rng.sample(self._characters, 3))
        words = [name, *self.rng.sample(self._rare, 11)]
        for place in places:
            heapq.heappush(self._due, (place, story, words, tagged))
        return story

    def take(self, posts):
        return [self._next() for _ in range(posts)]

    def _add_usual_story(self, start):
        size = min(int(LEAST_SIZE * self.rng.paretovariate(TAIL)), 5000)
        places = (start + self.rng.expovariate(1 / MEAN_DELAY_POSTS) for _ in range(size))
        self.plant([place for place in places if place > 0], tagged=0.5)

    def _next(self):
        rng = self.rng
        self.count += 1
        if self.count % POSTS_PER_BIRTH == 0:
            self._add_usual_story(self.count)
        post_id = str(5_330_000_000_000_000 + self.count * 4096 + rng.randrange(4096))
        clauses, tag = [self._clause() for _ in range(rng.randint(2, 18))], ""
        if self._due and self._due[0][0] <= self.count:
            _, story, words, tagged = heapq.heappop(self._due)
            self.stories.setdefault(story, []).append(post_id)
            for word in words[:1] * (rng.random() < 0.8) + rng.sample(words[1:], 2 + len(clauses) // 3):
                clauses[rng.randrange(len(clauses))] += word
            tag = f"#{''.join(words[:3])}#" * (rng.random() < tagged)
        elif rng.random() < 0.25:
            tag = f"#{rng.choice(self._generic_tags)}#"
        text, created_at = (
            f"{tag}{'，'.join(clauses)}。",
            datetime.fromtimestamp(int(START + self.count * self._gap), UTC),
        )
        counts = (int(rng.paretovariate(1.2)) - 1 for _ in range(3))
        return Post(
            post_id, created_at, text, f"{text}[围观]", f"用户{rng.randrange(AUTHORS)}", rng.choice(REGIONS), *counts
        )

    def _clause(self):
        if not self._pool:
            drawn = self._words[
                self._odds.searchsorted(self._draws.integers(self._odds[-1], size=(20_000, 6)), "right")
            ]
            self._pool = list(map("".join, drawn.tolist()))
        return self._pool.pop()
