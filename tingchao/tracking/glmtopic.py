"""GLMTopic made incremental: embeddings only, `umap.transform` and `approximate_predict` between refits."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, partial

import msgspec
import numpy as np

from tingchao.changes import NO_TOPIC
from tingchao.models.batch import Batch
from tingchao.models.clustering import MIN_CLUSTER_SIZE, MIN_POINTS, NOISE, Predictor, fit_hdbscan, layout
from tingchao.models.encoders import unit_rows
from tingchao.models.whitening import Whitening
from tingchao.tracking.book import TopicBook
from tingchao.tracking.method import Kin, Proposal
from tingchao.tracking.schedule import MAX_SAMPLE, RefitSchedule
from tingchao.tracking.topic import Member, Topic

_COPY_DISTANCE = 1e-3
_SAME_STORY_COSINE = 0.7
_RELATED_COSINE = 0.5


class FittedModel(msgspec.Struct, dict=True):
    proposal: Proposal
    topics: list[int]  # the topic of each cluster

    @cached_property
    def _points(self) -> np.ndarray:
        assert self.proposal.vectors is not None
        return _in_space(self.proposal.vectors, self.proposal.whitening)

    @cached_property
    def _predictor(self) -> Predictor | None:
        coordinates = self.proposal.coordinates
        return None if coordinates is None else Predictor(_distances(self._points, self._points), coordinates)

    def predict(self, vectors: np.ndarray) -> np.ndarray:
        """A cluster for each vector. A copy of a fitted post goes where that post went."""
        distances = _distances(_in_space(vectors, self.proposal.whitening), self._points)
        clusters = self._predictor.predict(distances) if self._predictor else np.full(len(vectors), NOISE)
        copies = distances.min(axis=1) < _COPY_DISTANCE
        assert self.proposal.vector_clusters is not None
        clusters[copies] = self.proposal.vector_clusters[distances[copies].argmin(axis=1)]
        return clusters


class GlmTopicMethod(msgspec.Struct, tag="glmtopic"):
    whiten: bool  # only static vectors need it; a transformer's are just centred
    vectors: np.ndarray  # a ring of the latest posts that have words, with `members` and `topics`
    members: list[Member] = []
    topics: list[int] = []
    posts: int = 0
    centres: dict[int, np.ndarray] = {}
    model: FittedModel | None = None

    @classmethod
    def new(cls, dimensions: int, *, whiten: bool) -> "GlmTopicMethod":
        return cls(whiten, np.zeros((MAX_SAMPLE, dimensions), np.float16))

    def place(self, batch: Batch, members: Iterator[Member], book: TopicBook) -> Iterator[Topic | None]:
        clusters = self.model.predict(batch.vectors) if self.model else np.full(len(batch.posts), NOISE)
        for post, vector, cluster, member in zip(batch.posts, batch.vectors, clusters, members, strict=True):
            is_placed = post.has_words and cluster != NOISE
            topic = book.topics.get(self.model.topics[cluster]) if self.model and is_placed else None
            book.arrive(member, topic)
            if post.has_words:
                slot = self.posts % MAX_SAMPLE
                self.vectors[slot] = vector
                self.members[slot : slot + 1] = [member]
                self.topics[slot : slot + 1] = [topic.id if topic else NO_TOPIC]
                self.posts += 1
            yield topic

    def plan_refit(self, schedule: RefitSchedule, now: float) -> Callable[[], Proposal]:
        numbers = np.array([member.number for member in self.members], np.int64)
        sample = schedule.sample(numbers, np.array([member.time for member in self.members]), now)
        return partial(_propose, numbers[sample], self.vectors[sample], self.whiten)

    def adopt(self, proposal: Proposal, book: TopicBook) -> None:
        """Takes the clusters as they are. Each keeps the id that most of its posts had; noise keeps its topic."""
        slot_of = {member.number: slot for slot, member in enumerate(self.members)}
        clusters: defaultdict[int, list[int]] = defaultdict(list)
        for number, cluster in zip(proposal.numbers.tolist(), proposal.clusters.tolist(), strict=True):
            if cluster != NOISE and number in slot_of:
                clusters[cluster].append(slot_of[number])
        sampled = Counter(self.topics[slot_of[number]] for number in proposal.numbers.tolist() if number in slot_of)
        overlaps = Counter(
            (cluster, self.topics[slot]) for cluster, slots in clusters.items() for slot in slots if self.topics[slot]
        )
        model = FittedModel(proposal, [NO_TOPIC] * (int(proposal.clusters.max(initial=NOISE)) + 1))
        self.model = model if len(proposal.numbers) else None
        parents: dict[int, int] = {}
        for (cluster, topic_id), shared in overlaps.most_common():
            topic, heir = book.topics.get(topic_id), book.topics.get(model.topics[cluster])
            if topic is None:
                continue
            if topic_id in model.topics:
                if 2 * shared > len(clusters[cluster]):
                    parents[cluster] = topic_id
            elif heir is None and (2 * shared > sampled[topic_id] or 4 * shared > len(clusters[cluster])):
                model.topics[cluster] = topic_id
            elif heir and 2 * shared > sampled[topic_id]:
                listed_first = sorted((heir, topic), key=lambda topic: not topic.is_listed)
                self.merge(listed_first[1], listed_first[0], book)
        for cluster, slots in clusters.items():
            if model.topics[cluster] not in book.topics:
                parent = book.topics.get(parents.get(cluster, NO_TOPIC))
                parent_id = parent.id if parent and parent.is_listed else NO_TOPIC
                model.topics[cluster] = book.open(self.members[slots[0]], parent_id).id
            self._gather(slots, book.topics[model.topics[cluster]], book)

    def _gather(self, slots: list[int], target: Topic, book: TopicBook) -> None:
        for slot in slots:
            source = book.topics.get(self.topics[slot])
            if source is not target:
                book.move(self.members[slot], source, target)
                self.topics[slot] = target.id
                if source and not source.size:
                    self._rename(source.id, target.id)
        self.centres[target.id] = self.vectors[slots].mean(axis=0, dtype=np.float32)

    def nearest_kin(self, candidate: Topic, book: TopicBook) -> Kin | None:
        listed = [book.topics[topic_id] for topic_id in self.centres if book.topics[topic_id].is_listed]
        if not listed or not self.model or not self.model.proposal.whitening:
            return None
        centres = np.stack([self.centres[topic.id] for topic in (candidate, *listed)])
        own, *others = self.model.proposal.whitening.apply(centres)
        cosines = np.stack(others) @ own
        nearest, cosine = listed[int(cosines.argmax())], float(cosines.max())
        is_same = cosine >= _SAME_STORY_COSINE and nearest.id not in self.model.topics
        return Kin(nearest, is_same) if cosine >= _RELATED_COSINE else None

    def merge(self, absorbed: Topic, survivor: Topic, book: TopicBook) -> None:
        book.merge(absorbed, survivor)
        self._rename(absorbed.id, survivor.id)

    def archive(self, topic: Topic) -> None:
        pass  # one centre is all that is kept of any topic

    def forget(self, topic: Topic) -> None:
        self.centres.pop(topic.id, None)

    def _rename(self, old: int, new: int) -> None:
        self.centres.pop(old, None)
        for ids in (self.topics, self.model.topics if self.model else []):
            ids[:] = [new if topic_id == old else topic_id for topic_id in ids]


def _propose(numbers: np.ndarray, vectors: np.ndarray, whiten: bool) -> Proposal:
    # Copies are laid out once: UMAP would tear a crowd of them into several clusters.
    distinct, position, copies = np.unique(vectors, axis=0, return_inverse=True, return_counts=True)
    clusters, whitening, coordinates = np.full(len(distinct), NOISE), None, None
    if len(distinct) >= MIN_POINTS:
        whitening = Whitening.fit(distinct) if whiten else Whitening.centring(distinct)
        points = _in_space(distinct, whitening)
        coordinates = layout(_distances(points, points))
        clusters = fit_hdbscan(coordinates).labels_.copy()
    crowds = (clusters == NOISE) & (copies >= MIN_CLUSTER_SIZE)
    clusters[crowds] = clusters.max(initial=NOISE) + 1 + np.arange(crowds.sum())
    return Proposal(numbers, clusters[position], whitening, distinct, clusters, coordinates)


def _in_space(vectors: np.ndarray, whitening: Whitening | None) -> np.ndarray:
    return whitening.apply(vectors) if whitening else unit_rows(vectors.astype(np.float32))


def _distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.asarray(np.maximum(1 - points @ others.T, 0))
