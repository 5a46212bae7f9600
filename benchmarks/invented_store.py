"""Fills a database with invented posts through the real Writer, as a tracker would, but without one."""

import random
import time
from datetime import UTC, datetime
from itertools import accumulate

from tingchao.core.batch import Batch
from tingchao.core.changes import Alert, Assignment, Changes, LineageEvent, StoryEvent, TopicDescription, WindowKeywords
from tingchao.core.post import Post
from tingchao.storage.write.writer import Commit, StreamState
from tingchao.text.lexicon import dictionary_frequencies

END = datetime(2026, 8, 20, tzinfo=UTC).timestamp()
CHATTER = 0.8
LIVE_TOPICS = 200
POSTS_PER_BIRTH = 200
AUTHORS = 300_000
REGIONS = "北京 上海 广东 浙江 江苏 四川 湖北 山东 河南 福建".split()  # noqa: SIM905
STATES = ("emerging", "rising", "steady", "fading")


class Story:
    def __init__(self, id, words, weight):
        self.id, self.words, self.weight = id, words, weight
        self.posts, self.born_at = [], None


class InventedStream:
    """Four posts in five open a candidate of their own. The rest go to topics of very unequal sizes, which come and go.

    Words are drawn as often as general Chinese uses them. Some posts are moved, and some topics merge.
    """

    def __init__(self, posts, posts_a_second):
        self.rng, self.count = random.Random(0), 0
        self.start, self.gap = END - posts / posts_a_second, 1 / posts_a_second
        frequencies = {word: count for word, count in dictionary_frequencies().items() if count}
        self.words, self.odds = list(frequencies), list(accumulate(frequencies.values()))
        self.phrases = ["".join(self.rng.choices(self.words, cum_weights=self.odds, k=5)) for _ in range(200_000)]
        self.live, self.strays = [], []

    @property
    def now(self):
        return self.start + self.count * self.gap

    def commit(self, size):
        changes, posts, touched = Changes(), [], {}
        for _ in range(size):
            self.count += 1
            story = self._story(changes)
            posts.append(self._post(story))
            topic = story.id if story else self.count
            changes.assignments[posts[-1].id] = Assignment(posts[-1].id, posts[-1].created_at.timestamp(), topic, topic)
            if story:
                story.posts.append(posts[-1])
                touched[story.id] = story
        listed = [story for story in touched.values() if len(story.posts) >= 5 and story.id not in changes.merges]
        for story in listed:
            self._describe(story, changes)
        for post in self.strays if listed else ():
            changes.assignments[post.id] = Assignment(post.id, post.created_at.timestamp(), listed[0].id, 0)
        self.strays = [post for post in posts[::200] if post.text[0] != "#"]
        return Commit(StreamState(self.count, self.now, time.time(), encoder="none"), changes, Batch.of(posts))

    def _story(self, changes):
        rng = self.rng
        if self.count % POSTS_PER_BIRTH == 1:
            self.live.append(Story(self.count, rng.sample(self.words, 10), min(rng.paretovariate(1.1), 100)))
            if len(self.live) > LIVE_TOPICS:
                self._end(self.live.pop(0), changes)
            self.weights = list(accumulate(story.weight for story in self.live))
            return self.live[-1]
        return None if rng.random() < CHATTER else rng.choices(self.live, cum_weights=self.weights)[0]

    def _end(self, story, changes):
        survivor = self.rng.choice(self.live)
        if story.born_at and survivor.born_at and self.rng.random() < 0.03:
            changes.merges[story.id] = survivor.id
            changes.lineage.append(LineageEvent(self.now, "merged", story.id, survivor.id))
        elif story.born_at:
            changes.lineage.append(LineageEvent(self.now, "faded", story.id))

    def _post(self, story):
        rng = self.rng
        text = "，".join(rng.choices(self.phrases, k=rng.randint(3, 18)))
        if story:
            text = f"#{''.join(story.words[:3])}#{''.join(rng.sample(story.words, 3))}{text}"
        post_id = str(5_330_000_000_000_000 + self.count * 4096 + rng.randrange(4096))
        created_at = datetime.fromtimestamp(int(self.now), UTC)
        counts = (int(rng.paretovariate(1.2)) - 1 for _ in range(3))
        author = f"用户{rng.randrange(AUTHORS)}"
        return Post(post_id, created_at, text, f"{text} [围观]", author, rng.choice(REGIONS), *counts)

    def _describe(self, story, changes):
        if not story.born_at:
            story.born_at, shown = self.now, [post.id for post in story.posts[-20:]]
            changes.lineage.append(LineageEvent(self.now, "born", story.id))
            changes.story_lineage.append(StoryEvent(self.now, "joined", story.id - story.id % 600 + 1, story.id))
            severity = "medium" if story.weight > 5 else "low"
            reasons = "A new topic", "新话题"
            alert = Alert(f"emerging-{story.id}", "emerging", self.now, severity, *reasons, story.id, shown, shown[0])
            changes.alerts.append(alert)
            changes.messages.append(alert)
        label, state = "".join(story.words[:3]), self.rng.choice(STATES)
        changes.topics[story.id] = TopicDescription(story.id, label, story.words, state, story.born_at)
        weights = dict(zip(story.words, sorted((self.rng.random() for _ in story.words), reverse=True), strict=True))
        changes.keywords.append(WindowKeywords(story.id, self.now // 3600 * 3600, min(len(story.posts), 32), weights))


def fill(writer, posts, posts_a_second, commit_posts=4000):
    stream = InventedStream(posts, posts_a_second)
    while stream.count < posts:
        commit = stream.commit(min(commit_posts, posts - stream.count))
        writer.stored_copies([post.id for post in commit.posts])
        writer.commit(commit)
