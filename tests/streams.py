"""Invented posts for tests, made from the demo's wording, and a Tracker run in memory."""

import json
import random
import re
from collections import Counter
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import count

from tingchao.core.batch import Batch
from tingchao.core.entries import Describe, Regroup
from tingchao.core.post import Post
from tingchao.demo.stream import invented_records
from tingchao.ingest.cleaning import clean
from tingchao.ingest.records import PostMaker
from tingchao.models.annotators import annotate, standard_annotators
from tingchao.models.encoders import load_encoder
from tingchao.text.folding import body
from tingchao.text.words import Segmenter
from tingchao.tracking.new_posts import NewPosts
from tingchao.tracking.tracker import Tracker, TrackerState

START = datetime(2026, 3, 2, 1, tzinfo=UTC)
DAY = 24 * 60

encoder = cache(load_encoder)
segmenter = cache(Segmenter)
records = cache(invented_records)
_numbers = count(10**6)


def posts(texts, *, start=0, every=1, author=None):
    """Times are minutes from START. Each post has an author of its own unless one is named."""
    made = []
    for position, text in enumerate(texts):
        number = next(_numbers)
        moment = START + timedelta(seconds=round(60 * (start + position * every)))
        made.append(Post(str(number), moment, clean(text), text, author or f"作者{number}"))
    return made


def texts(story, size, skip=0):
    """From one of the demo's stories, or from its chatter if `story` is None."""
    found = [record["text"] for record in records() if record["story"] == story][skip : skip + size]
    assert len(found) == size
    return found


@cache
def demo_posts():
    return [PostMaker().make(record) for record in records()]


def in_order(*groups):
    return sorted((post for group in groups for post in group), key=lambda post: (post.created_at, post.id))


def as_lines(stream):
    return [json.dumps(asdict(replace(post, text=post.raw_text)), default=str, ensure_ascii=False) for post in stream]


def write_json_lines(path, stream):
    path.write_text("".join(f"{line}\n" for line in as_lines(stream)), encoding="utf-8")
    return path


def annotated(stream, model):
    return annotate(Batch.of(stream), standard_annotators(model))


class Run:
    """Feeds a Tracker as `tingchao run` does, and keeps its log and all that it published."""

    def __init__(self, stream=(), *, method="fused", encoder_name="static", batch=200, transformer=None):
        self.encoder = transformer or encoder(encoder_name)
        state = TrackerState.new(method, self.encoder.encode(["一"]).shape[1], static_vectors=not transformer)
        self.tracker = Tracker(state, segmenter())
        self.changes = self.registry.changes
        self.batch, self.log = batch, []
        self.feed(stream)

    def apply(self, entry):
        self.log.append(entry)
        self.tracker.apply(entry)

    def feed(self, stream, received=None):
        """`received` is the wall clock, in minutes from START."""
        received_at, start = 0.0 if received is None else START.timestamp() + 60 * received, 0
        while times := [post.created_at.timestamp() for post in stream[start : start + self.batch]]:
            end = start + self.tracker.batch_size(times, 200)
            batch, start = annotated(stream[start:end], self.encoder), end
            self.apply(NewPosts.of(batch, received_at))
            while lane := self.tracker.lane_to_refit(200):
                self.refit(lane)
        self.apply(Describe())

    def refit(self, lane=None):
        self.apply(self.tracker.plan_refit(lane or self.lane)())

    @property
    def lane(self):
        return self.tracker.state.present

    @property
    def registry(self):
        return self.lane.registry

    def topic_of(self, post):
        topic = self.changes.assignments[post.id].topic
        while topic in self.changes.merges:
            topic = self.changes.merges[topic]
        return topic

    def main_topic(self, group, share=0.8):
        """The listed topic that holds at least `share` of the group."""
        topic, held = Counter(map(self.topic_of, group)).most_common(1)[0]
        assert held >= share * len(group), f"topic {topic} holds only {held} of {len(group)} posts"
        assert topic in self.topics
        return topic

    def story_of(self, topic):
        return next(event.story for event in reversed(self.changes.story_lineage) if event.topic == topic)

    def put(self, topic, into):
        """As an analyst puts a topic into another's story."""
        own = self.story_of(topic)
        is_alone = sum(self.story_of(other) == own for other in self.topics) == 1
        self.apply(Regroup(topic, self.story_of(into), leaves=own, leaves_it_empty=is_alone))

    def events(self, topic):
        return [event.event for event in self.changes.lineage if event.topic == topic]

    @property
    def topics(self):
        return {id: topic for id, topic in self.changes.topics.items() if id not in self.changes.merges}

    @property
    def arrivals(self):
        return {id: assignment.first_topic for id, assignment in self.changes.assignments.items()}


QUAKE_PHRASES = (
    "房子晃得厉害 吊灯一直在摇 从睡梦中被震醒 大家注意安全 救援队已经出发 愿所有人平安 "
    "手机提前收到预警 楼下站满了邻居 余震还在继续 学校紧急疏散 列车临时停运 暂无伤亡报告"
)


def earthquake(size, *, tagged=0.8, start=0, every=0.004):
    """Distinct posts, each with the event's name, three of 12 stock phrases, and a clause about something else."""
    rng, made = random.Random(0), {}
    chatter = (record["text"] for record in records() if record["story"] is None)
    clauses = sorted({clause for text in chatter for clause in re.findall(r"\w{5,}", body(text))})
    while len(made) < size:
        name = "#青川岭发生地震#" if rng.random() < tagged else "青川岭发生地震，"
        made[name + "，".join([*rng.sample(QUAKE_PHRASES.split(), 3), rng.choice(clauses)])] = None
    return posts(made, start=start, every=every)
