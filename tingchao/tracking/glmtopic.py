"""GLMTopic made incremental: embeddings only, `umap.transform` and `approximate_predict` between refits."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from statistics import mode

import msgspec
import numpy as np

from tingchao.core.batch import Batch
from tingchao.core.changes import NO_TOPIC
from tingchao.models.clustering import (
    MIN_CLUSTER_SIZE,
    MIN_POINTS,
    NOISE,
    Predictor,
    fit_hdbscan,
    import_umap_for_refits,
    layout,
    nearest_neighbours,
)
from tingchao.models.encoders import unit_rows
from tingchao.models.whitening import Whitening
from tingchao.tracking.erasure import Erasure
from tingchao.tracking.method import Method, Proposal, RelatedTopic, Verdict
from tingchao.tracking.parameters import LISTING, REFITS
from tingchao.tracking.registry import TopicRegistry
from tingchao.tracking.schedule import MAX_SAMPLE, RefitSchedule
from tingchao.tracking.topic import Member, Topic


class FittedModel(msgspec.Struct, dict=True):
    proposal: Proposal
    topics: list[int]  # the topic of each cluster

    @cached_property
    def _points(self) -> np.ndarray:
        assert self.proposal.vectors is not None
        return _in_space(self.proposal.vectors, self.proposal.whitening)

    @cached_property
    def _predictor(self) -> Predictor | None:
        if self.proposal.coordinates is None:
            return None
        distances = _distances(self._points, self._points)
        import_umap_for_refits()
        return Predictor(distances, nearest_neighbours(distances), self.proposal.coordinates)

    @cached_property
    def _proposed_clusters(self) -> np.ndarray:
        """For each of the predictor's clusters, and last for NOISE. They differ only once points have been erased."""
        proposed, found = self.proposal.vector_clusters, self._predictor.clusters if self._predictor else np.zeros(0)
        assert proposed is not None
        within = (proposed[found == cluster].tolist() for cluster in range(int(found.max(initial=NOISE)) + 1))
        return np.array([*map(mode, within), NOISE])

    def keeping(self, vectors: np.ndarray, whiten: bool) -> "FittedModel | None":
        """The model with only those of its points that are among these vectors. None if none is."""
        fit, staying = self.proposal, {vector.tobytes() for vector in vectors}
        assert fit.vectors is not None
        assert fit.vector_clusters is not None
        kept = [place for place, vector in enumerate(fit.vectors) if vector.tobytes() in staying]
        whitening, coordinates = None, None
        if fit.coordinates is not None and len(kept) >= MIN_POINTS:
            whitening, coordinates = _whitening(fit.vectors[kept], whiten), fit.coordinates[kept]
        fit = Proposal(fit.numbers, fit.clusters, whitening, fit.vectors[kept], fit.vector_clusters[kept], coordinates)
        return FittedModel(fit, self.topics) if kept else None

    def cosines(self, vector: np.ndarray, others: list[np.ndarray]) -> np.ndarray:
        points = _in_space(np.stack([vector, *others]), self.proposal.whitening)
        return np.asarray(points[1:] @ points[0])

    def predict(self, vectors: np.ndarray) -> np.ndarray:
        """A cluster for each vector. A copy of a fitted post goes where that post went."""
        distances = _distances(_in_space(vectors, self.proposal.whitening), self._points)
        found = self._predictor.predict(distances) if self._predictor else np.full(len(vectors), NOISE)
        clusters: np.ndarray = self._proposed_clusters[found]
        copies = distances.min(axis=1) < REFITS.copy_distance
        assert self.proposal.vector_clusters is not None
        clusters[copies] = self.proposal.vector_clusters[distances[copies].argmin(axis=1)]
        return clusters


@dataclass
class Match:
    """What becomes of one cluster."""

    cluster: int
    slots: list[int]
    heir: Topic | None = None  # the topic that it continues
    absorbed: list[Topic] = field(default_factory=list)
    parent: int = NO_TOPIC  # the topic that it splits from, if it has no heir


class GlmTopicMethod(msgspec.Struct, tag="glmtopic", dict=True):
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

    def start(self, batch: Batch, members: list[Member], registry: TopicRegistry) -> "GlmTopicPlacement":
        return GlmTopicPlacement(self, registry, members, batch.matrix("vector"), self._predict(batch), _worded(batch))

    def add(self, member: Member, vector: np.ndarray, topic: int) -> None:
        slot = self.posts % MAX_SAMPLE
        self.vectors[slot], self.members[slot : slot + 1], self.topics[slot : slot + 1] = vector, [member], [topic]
        self.posts += 1

    def match(self, batch: Batch) -> list[int]:
        return [self.topic_of(cluster) for cluster in self._predict(batch)]

    def same_as(self, topic: Topic, other: Method, registry: TopicRegistry) -> int:
        assert isinstance(other, GlmTopicMethod)
        if topic.id not in other.centres:
            return NO_TOPIC
        nearest, cosine = self._nearest(other.centres[topic.id], registry)
        return nearest if cosine >= LISTING.same_cosine else NO_TOPIC

    def emptied(self) -> "GlmTopicMethod":
        return GlmTopicMethod.new(self.vectors.shape[1], whiten=self.whiten)

    def _predict(self, batch: Batch) -> list[int]:
        clusters = self.model.predict(batch.matrix("vector")) if self.model else np.full(len(batch), NOISE)
        predicted: list[int] = np.where(_worded(batch), clusters, NOISE).tolist()
        return predicted

    def topic_of(self, cluster: int) -> int:
        return self.model.topics[cluster] if self.model and cluster != NOISE else NO_TOPIC

    def plan_refit(self, schedule: RefitSchedule, now: float) -> Callable[[], Proposal]:
        numbers = np.array([member.number for member in self.members], np.int64)
        sample = schedule.sample(numbers, np.array([member.time for member in self.members]), now)
        return partial(_propose, numbers[sample], self.vectors[sample], self.whiten)

    def adopt(self, proposal: Proposal, registry: TopicRegistry) -> None:
        """Each cluster keeps the id that most of its posts had. Noise keeps its topic."""
        if not len(proposal.numbers):
            return
        model = self.model = FittedModel(proposal, [NO_TOPIC] * (int(proposal.clusters.max()) + 1))
        slot_of = self._slot_of = {member.number: slot for slot, member in enumerate(self.members)}
        clusters: defaultdict[int, list[int]] = defaultdict(list)
        for number, cluster in zip(proposal.numbers.tolist(), proposal.clusters.tolist(), strict=True):
            if number in slot_of:
                clusters[cluster].append(slot_of[number])
        for match in self._match(clusters, model, registry):
            heir = match.heir or registry.open(self.members[match.slots[0]], match.parent)
            for topic in match.absorbed:
                if topic.can_merge(heir):
                    heir, absorbed = (topic, heir) if topic.seniority[:2] > heir.seniority[:2] else (heir, topic)
                    registry.merge(absorbed, heir)
            model.topics[match.cluster] = heir.id
            self._gather(match.slots, heir, registry)

    def _match(self, clusters: dict[int, list[int]], model: FittedModel, registry: TopicRegistry) -> list[Match]:
        """Gives each old topic to at most one cluster, largest overlaps first. Changes nothing."""
        sampled = Counter(self.topics[slot] for slots in clusters.values() for slot in slots)
        matches = {cluster: Match(cluster, slots) for cluster, slots in clusters.items() if cluster != NOISE}
        overlaps = Counter((cluster, self.topics[slot]) for cluster in matches for slot in clusters[cluster])
        centres = {cluster: self._centre(clusters[cluster]) for cluster in matches}
        given: set[int] = set()
        for (cluster, topic_id), shared in overlaps.most_common():
            topic, match, share = registry.topics.get(topic_id), matches[cluster], shared / len(clusters[cluster])
            if topic is None:
                continue
            is_mostly_here = 2 * shared > sampled[topic_id]
            centre = self.centres.get(topic_id, centres[cluster])  # an erasure may have taken its own
            if is_mostly_here and model.cosines(centres[cluster], [centre])[0] < LISTING.same_cosine:
                # Now and then HDBSCAN lumps half the window together. A merge is for good, so this one is declined.
                match.slots = [slot for slot in match.slots if self.topics[slot] != topic_id]
            elif topic_id in given:
                match.parent = topic_id if topic.is_listed and share > 0.5 else match.parent
            elif match.heir is None and (is_mostly_here or share > 0.25):
                match.heir = topic
                given.add(topic_id)
            elif is_mostly_here:
                match.absorbed.append(topic)
                given.add(topic_id)
        return [match for match in matches.values() if match.slots]

    def _centre(self, slots: list[int]) -> np.ndarray:
        return np.asarray(self.vectors[slots].mean(axis=0, dtype=np.float32))

    def _gather(self, slots: list[int], target: Topic, registry: TopicRegistry) -> None:
        self.centres[target.id] = self._centre(slots)
        for slot in slots:
            source = registry.topics.get(self.topics[slot])
            if source is not target and not (source and source.is_pinned):
                registry.move([self.members[slot]], source, target)

    def _nearest(self, centre: np.ndarray, registry: TopicRegistry) -> tuple[int, float]:
        """The listed topic, and its cosine."""
        listed = [topic_id for topic_id in self.centres if registry.topics[topic_id].is_listed]
        if not listed or not self.model:
            return NO_TOPIC, 0.0
        cosines = self.model.cosines(centre, [self.centres[topic_id] for topic_id in listed])
        return listed[int(cosines.argmax())], float(cosines.max())

    def _most_related(self, candidate: Topic, registry: TopicRegistry) -> RelatedTopic | None:
        if candidate.id not in self.centres:
            return None
        topic_id, cosine = self._nearest(self.centres[candidate.id], registry)
        if cosine < LISTING.related_cosine or not self.model:
            return None
        nearest = registry.topics[topic_id]
        is_gone = nearest.has_ended or topic_id not in self.model.topics
        return RelatedTopic(nearest, cosine >= LISTING.same_cosine and is_gone and not candidate.parent)

    def judge(self, candidate: Topic, registry: TopicRegistry) -> Verdict:
        return Verdict(is_news=True, related=self._most_related(candidate, registry))  # it is a cluster

    def announce(self, topic: Topic) -> None:
        pass

    def moved(self, members: list[Member], source: Topic | None, target: Topic) -> None:
        """Only `adopt` moves posts."""
        for member in members:
            self.topics[self._slot_of[member.number]] = target.id
        if source and not source.size:
            self._rename(source.id, target.id)

    def merged(self, absorbed: Topic, survivor: Topic) -> None:
        self._rename(absorbed.id, survivor.id)

    def answered(self, topic: Topic) -> None:
        pass

    def ended(self, topic: Topic) -> None:
        pass  # one centre is all that is kept of any topic

    def dropped(self, *topics: Topic) -> None:
        for topic in topics:
            self.centres.pop(topic.id, None)

    def snapshot(self, topic: Topic) -> dict[str, np.ndarray]:
        numbers = [member.number for member, own in zip(self.members, self.topics, strict=True) if own == topic.id]
        centre = {"centre": self.centres[topic.id].copy()} if topic.id in self.centres else {}
        return {"numbers": np.array(numbers, np.int64)} | centre

    def restore(self, topic: Topic, snapshots: list[dict[str, np.ndarray]]) -> None:
        """The ring still has its posts, under the id of the topic that it had merged into."""
        if centres := [each["centre"] for each in snapshots if "centre" in each]:
            self.centres[topic.id] = centres[-1]
        numbers = set(snapshots[-1]["numbers"].tolist())
        for slot, member in enumerate(self.members):
            self.topics[slot] = topic.id if member.number in numbers else self.topics[slot]
        if self.model:
            clusters, is_own = self.model.proposal.clusters, np.isin(self.model.proposal.numbers, list(numbers))
            for cluster in set(clusters[is_own].tolist()) - {NOISE}:
                if is_own[clusters == cluster].mean() > 0.5:
                    self.model.topics[cluster] = topic.id

    def erase(self, erasure: Erasure, registry: TopicRegistry) -> None:
        oldest_first = (post % MAX_SAMPLE for post in range(self.posts - len(self.members), self.posts))
        kept = [slot for slot in oldest_first if not erasure.covers(self.members[slot])]
        fed = {topic for topic, member in zip(self.topics, self.members, strict=True) if erasure.covers(member)}
        fed |= {topic for topic in self.centres if erasure.may_have_fed(registry.topics[topic])}
        self.members, self.topics = [self.members[slot] for slot in kept], [self.topics[slot] for slot in kept]
        self.posts = len(kept)
        self.vectors[: len(kept)] = self.vectors[kept]
        self.vectors[len(kept) :] = 0
        self.model = self.model.keeping(self.vectors[: len(kept)], self.whiten) if self.model else None
        topics = np.array(self.topics)
        for topic in fed & self.centres.keys():
            if slots := np.flatnonzero(topics == topic).tolist():
                self.centres[topic] = self._centre(slots)
            else:
                del self.centres[topic]

    def _rename(self, old: int, new: int) -> None:
        self.centres.pop(old, None)
        for ids in (self.topics, self.model.topics if self.model else []):
            ids[:] = [new if topic_id == old else topic_id for topic_id in ids]


@dataclass
class GlmTopicPlacement:
    method: GlmTopicMethod
    registry: TopicRegistry
    members: list[Member]
    vectors: np.ndarray
    clusters: list[int]
    worded: np.ndarray

    def place_routine(self, start: int, stop: int) -> list[int]:
        return []  # the costly step, the prediction, is done for the whole batch already

    def place_one(self, position: int) -> Topic | None:
        member, topic = self.members[position], self.registry.topics.get(self.method.topic_of(self.clusters[position]))
        self.registry.arrive(member, topic)
        if self.worded[position]:
            self.method.add(member, self.vectors[position], topic.id if topic else NO_TOPIC)
        return topic


def _worded(batch: Batch) -> np.ndarray:
    return np.diff(batch.ragged("terms")[1]) > 0


def _propose(numbers: np.ndarray, vectors: np.ndarray, whiten: bool) -> Proposal:
    # Copies are laid out once: UMAP would tear a crowd of them into several clusters.
    distinct, position, copies = np.unique(vectors, axis=0, return_inverse=True, return_counts=True)
    clusters, whitening, coordinates = np.full(len(distinct), NOISE), None, None
    if len(distinct) >= MIN_POINTS:
        whitening = _whitening(distinct, whiten)
        points = _in_space(distinct, whitening)
        coordinates = layout(nearest_neighbours(_distances(points, points)))
        clusters = fit_hdbscan(coordinates).labels_.copy()
    crowds = (clusters == NOISE) & (copies >= MIN_CLUSTER_SIZE)
    clusters[crowds] = clusters.max(initial=NOISE) + 1 + np.arange(crowds.sum())
    return Proposal(numbers, clusters[position], whitening, distinct, clusters, coordinates)


def _whitening(vectors: np.ndarray, whiten: bool) -> Whitening:
    return Whitening.fit(vectors) if whiten else Whitening.centring(vectors)


def _in_space(vectors: np.ndarray, whitening: Whitening | None) -> np.ndarray:
    return whitening.apply(vectors) if whitening else unit_rows(vectors.astype(np.float32))


def _distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.asarray(np.maximum(1 - points @ others.T, 0))
