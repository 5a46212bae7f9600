"""What a watch matches among the stored posts. Trials, searches, pages, reports and live subjects all ask here."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tingchao.core.settings import Settings
from tingchao.core.text_filter import TextFilter
from tingchao.core.watch import Watch
from tingchao.models.encoders import Encoder, load_encoder
from tingchao.models.relevance import FEWEST_POSTS, Relevance, topic_relevance
from tingchao.models.subjects import Digested, Gist, SubjectJudge
from tingchao.reports.hits import Hit, hit_on
from tingchao.reports.viewpoints import segmenter_of
from tingchao.storage.read import samples
from tingchao.storage.read.periods import Period
from tingchao.storage.read.queries import Reader
from tingchao.storage.read.scope_topics import topics_in
from tingchao.storage.read.scopes import Scope
from tingchao.storage.store import Row, Store
from tingchao.text.watch_rules import rules_of
from tingchao.text.words import Segmenter

JUDGED_TOPICS = 2000  # the largest of the period
JUDGED_POSTS = 10_000  # the newest, for a watch that matches single posts by meaning
_FIRST_POSTS, _OPENING = 24, 200  # by which a subject is judged
_FOLLOWED_POSTS, _HELD_POSTS = 200, 56  # of a topic; the Tracker judges it at each post by those that it holds
_FEWEST_LISTED = 4
_LISTED = Scope("is_listed")


@dataclass(frozen=True)
class Trial:
    caught: int
    ranked: list[Hit]  # the hits, and then the near misses
    is_cut: bool  # there was more to judge than the limit allows


class Matcher:
    """One serves any number of threads. It loads the data's encoder when a subject first needs it."""

    def __init__(self, store: Store, settings: Settings, encoder: Encoder | None = None) -> None:
        self._store, self._settings, self._lock = store, settings, threading.Lock()
        self._given_encoder = encoder
        self._digests: dict[int, tuple[object, Digested]] = {}

    def trial(self, watch: Watch, period: Period, most: int) -> Trial:
        """What it would have caught, up to `most` hits."""
        with self._lock:
            trial = self._on_posts(watch, period, most) if watch.on_posts else self._on_topics(watch, period)
        return replace(trial, ranked=trial.ranked[:most])

    def scope(self, watch: Watch, period: Period) -> Scope:
        """A watch's posts: those with its name or its words, or for a subject those of the topics that match."""
        rules = rules_of(watch)
        if rules.literal and not rules.subjects:
            return Scope.of_texts(self._store, rules.literal)
        on_topics = replace(watch, on_posts=False, threshold=Watch.threshold) if watch.on_posts else watch
        hits = self.trial(on_topics, period, JUDGED_TOPICS).ranked
        return Scope.of_topics([hit.topic["id"] for hit in hits if hit.topic and hit.is_hit])

    def vectors(self, texts: Sequence[str]) -> np.ndarray | None:
        """Without what they all share. None if the data has no encoder."""
        if not texts:
            return None
        with self._lock:
            vectors = self._encoder.encode(texts)
        return vectors - vectors.mean(axis=0) if vectors.size else None

    def _on_posts(self, watch: Watch, period: Period, most: int) -> Trial:
        rules = rules_of(watch)
        wanted = rules.allowed if rules.subjects else rules.literal
        scope = Scope.of_texts(self._store, wanted) if wanted else Scope()
        posts = samples.newest_posts(self._store, scope, period, JUDGED_POSTS if rules.subjects else most)
        hits = [
            hit_on(watch, score, [post]) for post, score in zip(posts, self._scores(watch, posts), strict=True) if score
        ]
        unread = posts[0]["all_posts"] - len(posts) if posts else 0
        caught = sum(hit.is_hit for hit in hits) + (0 if rules.subjects else unread)
        return Trial(caught, sorted(hits, key=lambda hit: -hit.relevance), bool(rules.subjects and unread))

    def _on_topics(self, watch: Watch, period: Period) -> Trial:
        rules, found = rules_of(watch), dict[int, Hit]()
        filters = [rules.literal, *(TextFilter.of_words(" ".join(self._seed_words(s))) for s in rules.subjects)]
        for wanted in filter(None, filters):
            scope = Scope.of_texts(self._store, wanted)
            topics = topics_in(self._store, scope, period, JUDGED_TOPICS, with_candidates=rules.kind == "name")
            topics = [topic for topic in topics if topic["posts"] > 1 and topic["id"] not in found]
            posts = samples.first_posts(self._store, [topic["id"] for topic in topics], period, _FOLLOWED_POSTS)
            for topic in topics:
                scores = self._scores(watch, posts[topic["id"]])
                relevance = _highest_relevance(watch, scores, FEWEST_POSTS if rules.kind == "name" else _FEWEST_LISTED)
                found |= {topic["id"]: hit_on(watch, relevance, posts[topic["id"]], topic)} if relevance else {}
        topics = topics_in(self._store, _LISTED, period, JUDGED_TOPICS) if rules.subjects else []
        for hit in self._by_meaning(watch, topics, period):
            if hit.topic and (hit.topic["id"] not in found or found[hit.topic["id"]].relevance < hit.relevance):
                found[hit.topic["id"]] = hit
        ranked = sorted(found.values(), key=lambda hit: (-hit.relevance, -hit.topic["posts"] if hit.topic else 0))
        return Trial(sum(hit.is_hit for hit in ranked), ranked, len(topics) == JUDGED_TOPICS)

    def _by_meaning(self, watch: Watch, topics: list[Row], period: Period) -> list[Hit]:
        rules, digests = rules_of(watch), self._digested(topics, period) if topics else []
        judged = [self._judge.judge(subject, digests) for subject in rules.subjects] if topics else []
        kept = [
            (topic, best)
            for topic, digest, judgements in zip(topics, digests, zip(*judged, strict=True), strict=True)
            if (best := max(judgements)).relevance and _is_allowed(digest.gist.texts, rules.allowed)
        ]
        posts = samples.first_posts(self._store, [topic["id"] for topic, _ in kept], period, _FIRST_POSTS)
        return [hit_on(watch, best.relevance, posts[topic["id"]], topic, best.word) for topic, best in kept]

    def _digested(self, topics: list[Row], period: Period) -> list[Digested]:
        """Only the topics that have changed since the last call are read again."""
        looks = {
            t["id"]: (t["label"], t["weighted_keywords"], t["story"], t["field"], min(t["posts"], _FIRST_POSTS))
            for t in topics
        }
        changed = [topic for topic, look in looks.items() if self._digests.get(topic, (None,))[0] != look]
        posts = samples.first_posts(self._store, changed, period, _FIRST_POSTS)
        for topic in changed:
            gist = Gist(*looks[topic][:-1], [post["text"][:_OPENING] for post in posts[topic]])
            self._digests[topic] = looks[topic], self._judge.digest(gist)
        if len(self._digests) > 2 * JUDGED_TOPICS:
            self._digests = {topic: self._digests[topic] for topic in looks}
        return [self._digests[topic][1] for topic in looks]

    def _scores(self, watch: Watch, posts: list[Row]) -> list[float]:
        needs_encoder = watch.on_posts and rules_of(watch).subjects
        relevance = self._relevance if needs_encoder else Relevance(load_encoder("none"), self._segmenter)
        texts, tones = [post["text"] for post in posts], [post["tone"] for post in posts]
        return [scores[watch.name] for scores in relevance.of(texts, [watch], tones)]

    def _seed_words(self, subject: str) -> list[str]:
        return self._segmenter.words(subject) or [subject]

    @cached_property
    def _segmenter(self) -> Segmenter:
        return segmenter_of(self._settings.user_dict, self._settings.stop_words)

    @cached_property
    def _encoder(self) -> Encoder:
        state = Reader(self._store).stream_state()
        name, dimensions = state.get("encoder") or "none", state.get("dimensions") or None
        return self._given_encoder or load_encoder(name, self._settings.model_folder, dimensions)

    @cached_property
    def _relevance(self) -> Relevance:
        return Relevance(self._encoder, self._segmenter)

    @cached_property
    def _judge(self) -> SubjectJudge:
        return SubjectJudge(self._encoder, self._segmenter)


def _highest_relevance(watch: Watch, scores: list[float], fewest: int) -> float:
    """A live watch fires as soon as a topic is relevant, whatever its later posts say."""
    ends = range(min(fewest, len(scores)), len(scores) + 1)
    return round(max(topic_relevance(watch, scores[max(end - _HELD_POSTS, 0) : end]) for end in ends), 3)


def _is_allowed(texts: Sequence[str], allowed: TextFilter | None) -> bool:
    return not allowed or 4 * sum(bool(allowed.search(text)) for text in texts) > len(texts)
