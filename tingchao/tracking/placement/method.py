"""Places each post on arrival against the exemplars of live and archived topics."""

from collections import Counter
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from operator import attrgetter, itemgetter
from zlib import crc32

import msgspec
import numpy as np

from tingchao.core.batch import Batch
from tingchao.core.changes import NO_TOPIC
from tingchao.models.clustering import MIN_POINTS
from tingchao.models.whitening import Whitening
from tingchao.tracking.erasure import Erasure
from tingchao.tracking.method import Method, Proposal, RelatedTopic, Verdict
from tingchao.tracking.parameters import HOMES, LISTING, MERGING, PLACEMENT, TURNS
from tingchao.tracking.placement import routine
from tingchao.tracking.placement.branches import branch_of
from tingchao.tracking.placement.exemplars import Exemplars, quantised
from tingchao.tracking.placement.features import fitted_scorer
from tingchao.tracking.placement.hashtags import MAX_HASHTAGS
from tingchao.tracking.placement.readiness import fitted_readiness, is_news, naming_tag, readiness_of, tag_shares
from tingchao.tracking.placement.reconcile import reconcile
from tingchao.tracking.placement.refit import propose
from tingchao.tracking.placement.sameness import Comparison, fitted_sameness, sameness_of
from tingchao.tracking.placement.turns import fitted_turn, is_turn, may_turn, turn_features
from tingchao.tracking.placement.weighting import Weighting
from tingchao.tracking.registry import TopicRegistry
from tingchao.tracking.schedule import MAX_SAMPLE, RefitSchedule
from tingchao.tracking.topic import RECENT_POSTS, Member, Topic

_ORIGIN = np.dtype([("id", "u4"), ("time", "f8")])  # a post's, with its id as a checksum; zeros if it is not known


class FusedMethod(msgspec.Struct, tag="fused"):
    exemplars: Exemplars
    raw_vectors: np.ndarray  # a ring of the latest, from which each refit renews the whitening
    raw_count: int = 0
    posts: int = 0
    weighting: Weighting = msgspec.field(default_factory=Weighting)
    whitening: Whitening | None = None  # until the first refit, vectors are not used
    announced_tags: dict[int, None] = {}  # each named a topic when that was alerted on; oldest first
    shown_tags: dict[int, float] = {}  # the largest part of an alert's posts that carried each; oldest first
    raw_origins: np.ndarray = msgspec.field(default_factory=lambda: np.zeros(MAX_SAMPLE, _ORIGIN))  # for erasure

    @classmethod
    def new(cls, dimensions: int) -> "FusedMethod":
        return cls(Exemplars.new(dimensions), np.zeros((MAX_SAMPLE, dimensions), np.float16))

    def start(self, batch: Batch, members: list[Member], registry: TopicRegistry) -> "FusedPlacement":
        records = self.weighting.exemplars(batch, self.posts + 1)
        self.posts += len(records)
        worded = np.flatnonzero(records["length"])
        places = (self.raw_count + np.arange(len(worded))) % MAX_SAMPLE
        self.raw_vectors[places] = batch.matrix("vector")[worded]
        self.raw_origins["id"][places] = [crc32(members[position].id.encode()) for position in worded.tolist()]
        self.raw_origins["time"][places] = records["time"][worded]
        self.raw_count += len(worded)
        results = np.zeros(len(batch), np.int64), np.zeros(len(batch), np.int64)
        posts = routine.Posts(records, self._quantised(batch), batch.array("reserved_id"), *results)
        return FusedPlacement(self, posts, members, registry)

    def place_routine(self, posts: routine.Posts, start: int, stop: int, min_authors: int) -> routine.Stop:
        return routine.place_routine(
            posts, start, stop, self.exemplars, fitted_scorer(), PLACEMENT.join_score, min_authors
        )

    def join(self, member: Member, slot: int, best: int, registry: TopicRegistry) -> Topic:
        """Puts a stored exemplar into its best group, or a new one. Returns where it is after any branch or turn."""
        topic = registry.topics[best] if best else registry.open(member)
        is_home = best and self.exemplars.home_of_post(slot) == best
        may_branch = best and not is_home and not topic.is_pinned
        if may_branch and (leaving := branch_of(slot, best, self.exemplars, self.announced_tags)):
            topic = registry.split(self.exemplars.members(leaving, topic), topic)
        self.exemplars.append(slot, topic.id)
        registry.arrive(member, topic)
        if is_home:
            return topic
        if topic.is_listed and self.exemplars.could_claim(slot, topic.id):
            self.exemplars.claim_tag(topic.id)
        if may_turn(topic, registry.now, self.exemplars) and self.has_turned(topic, registry):
            return self._turn(topic, registry)
        return topic

    def match(self, batch: Batch) -> list[int]:
        records, vectors = deepcopy(self.weighting).exemplars(batch, self.posts + 1), self._quantised(batch)
        topics = []
        for position, length in enumerate(records["length"].tolist()):
            with self.exemplars.visiting(records, vectors, [position]) as (slot,):
                topics.append(self.best_topic(slot) if length else NO_TOPIC)
        return topics

    def same_as(self, topic: Topic, other: Method, registry: TopicRegistry) -> int:
        assert isinstance(other, FusedMethod)
        theirs = other.exemplars
        with self.exemplars.visiting(theirs.records, theirs.vectors, theirs.slots(topic.id)) as slots:
            near = self._listed_near(slots, registry)
            overlaps = [(self.exemplars.overlap(slots, self.exemplars.slots(own.id)), own.id) for own in near]
        overlap, nearest = max(overlaps, default=(0.0, NO_TOPIC))
        return nearest if overlap >= LISTING.same_overlap else NO_TOPIC

    def emptied(self) -> "FusedMethod":
        exemplars, weighting = Exemplars.new(self.raw_vectors.shape[1]), Weighting(deepcopy(self.weighting.rarity))
        return FusedMethod(exemplars, np.zeros_like(self.raw_vectors), weighting=weighting, whitening=self.whitening)

    def _quantised(self, batch: Batch) -> np.ndarray:
        vectors = batch.matrix("vector")
        return quantised(self.whitening.apply(vectors) if self.whitening else np.zeros_like(vectors))

    def _listed_near(self, slots: list[int], registry: TopicRegistry) -> list[Topic]:
        nearby = Counter(self.exemplars.shortlists(slots[-LISTING.asking_posts :])).most_common()
        return [topic for id, _ in nearby if (topic := registry.topics[id]).born_at is not None][: LISTING.rivals]

    def _turn(self, parent: Topic, registry: TopicRegistry) -> Topic:
        """Earlier copies of the run's posts leave with it, or a chain of reposts would be cut in two."""
        slots = self.exemplars.slots(parent.id)
        earlier, run = slots[TURNS.founders : -TURNS.posts], slots[-TURNS.posts :]
        copies = [slot for slot in earlier if self.exemplars.overlap([slot], run) >= TURNS.copy_overlap]
        turn = registry.split(self.exemplars.members(copies + run, parent), parent)
        turn.is_turn = True
        return turn

    def has_turned(self, topic: Topic, registry: TopicRegistry) -> bool:
        return is_turn(turn_features(topic, registry.now, self.exemplars), fitted_turn())

    def best_topic(self, slot: int) -> int:
        return self.exemplars.home_of_post(slot) or self.best_scoring(slot)

    def best_scoring(self, slot: int) -> int:
        return self.exemplars.best_topic(slot, fitted_scorer(), PLACEMENT.join_score)

    def sample(self, schedule: RefitSchedule, now: float) -> np.ndarray:
        """The slots that a refit looks at."""
        records = self.exemplars.records
        held = np.flatnonzero(records["length"])  # neither free nor erased
        if schedule.posts > MAX_SAMPLE:  # the room goes to posts that have found company
            held = held[self.exemplars.groups["count"][records["row"][held]] > 1]
        return held.take(schedule.sample(records["number"][held], records["time"][held], now))

    def plan_refit(self, schedule: RefitSchedule, now: float) -> Callable[[], Proposal]:
        sample, raw_vectors = self.sample(schedule, now), self.raw_vectors[: self.raw_count].copy()
        return partial(propose, self.exemplars.records[sample], self.exemplars.vectors[sample], raw_vectors)

    def adopt(self, proposal: Proposal, registry: TopicRegistry) -> None:
        self.whitening = proposal.whitening or self.whitening
        reconcile(proposal, self.exemplars, registry)
        first_sampled = min(proposal.numbers.tolist(), default=0)
        self._gather(set(proposal.numbers.tolist()), registry)
        for topic in registry.topics.values():
            if topic.is_listed:
                self.exemplars.claim_tag(topic.id)
                if topic.touched_number < first_sampled:
                    self.exemplars.keep_findable(topic.id)

    def _gather(self, sampled: set[int], registry: TopicRegistry) -> None:
        """Each group whose latest post was sampled gets another look at the topics, which have grown since."""
        groups = [topic for topic in registry.topics.values() if topic.recent and topic.recent[-1].number in sampled]
        for group in sorted(groups, key=attrgetter("seniority")):
            if group.id not in registry.topics:
                continue
            if (other := self._converged_with(group, registry)) and other.can_merge(group):
                registry.merge(*sorted((group, other), key=attrgetter("seniority")))
                continue
            near = self._listed_near(self.exemplars.slots(group.id), registry)
            near = [topic for topic in near if topic.seniority > group.seniority and topic.can_merge(group)]
            near = [topic for topic in near if not topic.has_ended and not self._stand_apart(group, topic)]
            is_small = group.size < LISTING.fitted_authors
            if not near or (is_small and group.is_listed):
                continue
            comparison = self.compared(group, near)
            if is_small:
                scores, needed = comparison.scores[:, 1:].mean(axis=0), MERGING.stray_score
            else:
                scores, needed = self.sameness(comparison), MERGING.listed if group.is_listed else MERGING.candidate
            if scores.max() >= needed:
                registry.merge(group, near[scores.argmax()])

    def _converged_with(self, topic: Topic, registry: TopicRegistry) -> Topic | None:
        """The live topic whose hashtag this one's posts have come to lead with, as readily as with its own."""
        if not topic.is_listed or len(topic.recent) < RECENT_POSTS:
            return None
        leading = self.exemplars.records["tags"][self.exemplars.slots(topic.id), 0].tolist()
        for tag, posts in Counter(filter(None, leading)).most_common(2):
            other = registry.topics.get(self.exemplars.home_of_tag(tag, registry.now))
            if other and other is not topic and not other.has_ended and posts >= MERGING.converged_posts:
                return other
        return None

    def _stand_apart(self, group: Topic, topic: Topic) -> bool:
        """Two developments of a story read alike. A hashtag of its own, or having just left, tells one apart."""
        if not group.is_listed:
            return group.parent == topic.id
        return self.exemplars.is_home(group.id) and self.exemplars.is_home(topic.id)

    def compared(self, group: Topic, near: list[Topic]) -> Comparison:
        return Comparison.of(group, near, self.exemplars, fitted_scorer())

    def sameness(self, comparison: Comparison) -> np.ndarray:
        return fitted_sameness()(sameness_of(comparison, self.exemplars))

    def judge(self, candidate: Topic, registry: TopicRegistry) -> Verdict:
        if home := self._home_of(candidate, registry):
            return Verdict(False, RelatedTopic(home, is_same=True))
        near = self._listed_near(self.exemplars.slots(candidate.id), registry)
        comparison = self.compared(candidate, near)
        sameness = self.sameness(comparison) if near and candidate.size >= LISTING.fitted_authors else np.zeros(1)
        if sameness.max() >= MERGING.candidate and not self._stand_apart(candidate, same := near[sameness.argmax()]):
            return Verdict(False, RelatedTopic(same, is_same=True))
        related = self._most_related(candidate, near)
        # Posts of a turn may go on joining the larger parent, and so leave it a second time.
        is_repeat = related and related.topic.is_turn and related.topic.parent == candidate.parent
        # Whoever asks for fewer authors wants the small topics too.
        is_sure = (candidate.is_turn and not is_repeat) or candidate.authors < LISTING.fitted_authors
        return Verdict(is_sure or self.is_news(comparison, sameness.max(), registry), related)

    def is_news(self, comparison: Comparison, sameness: float, registry: TopicRegistry) -> bool:
        readiness = readiness_of(
            comparison, sameness, registry.now, self.exemplars, self.announced_tags, self.shown_tags
        )
        return is_news(readiness, fitted_readiness())

    def _home_of(self, candidate: Topic, registry: TopicRegistry) -> Topic | None:
        """The topic whose tag leads most of the candidate's posts, unless they have a new tag in common too."""
        records = self.exemplars.records[self.exemplars.slots(candidate.id)]
        trusted = Counter(records["tags"][records["trust"][:, 0] >= HOMES.least_trust, 0].tolist())
        for tag, posts in trusted.most_common(1):
            if 2 * posts > len(records) and naming_tag(candidate.id, self.exemplars, self.announced_tags) in (0, tag):
                return registry.topics.get(self.exemplars.home_of_tag(tag, registry.now))
        return None

    def announce(self, topic: Topic) -> None:
        self.exemplars.claim_tag(topic.id)
        if tag := naming_tag(topic.id, self.exemplars, self.announced_tags):
            self.announced_tags[tag] = None
        for tag, share in tag_shares(topic.id, self.exemplars).items():
            self.shown_tags[tag] = max(self.shown_tags.pop(tag, 0.0), share)
        for tags in (self.announced_tags, self.shown_tags):
            while len(tags) > MAX_HASHTAGS:
                del tags[next(iter(tags))]

    def _most_related(self, candidate: Topic, near: list[Topic]) -> RelatedTopic | None:
        overlaps = [(self.exemplars.overlap_of(candidate.id, topic.id), topic) for topic in near]
        overlap, nearest = max(overlaps, key=itemgetter(0), default=(0.0, candidate))
        if overlap < LISTING.related_overlap:
            return None
        return RelatedTopic(
            nearest, is_same=nearest.has_ended and overlap >= LISTING.same_overlap and not candidate.parent
        )

    def moved(self, members: list[Member], source: Topic | None, target: Topic) -> None:
        assert source
        slot_of = {self.exemplars.records["number"].item(slot): slot for slot in self.exemplars.slots(source.id)}
        self.exemplars.transfer([slot_of[member.number] for member in members], source.id, target.id)

    def merged(self, absorbed: Topic, survivor: Topic) -> None:
        self.exemplars.merge(absorbed.id, survivor.id, has_homes=absorbed.is_listed)

    def answered(self, topic: Topic) -> None:
        if not topic.is_listed:
            self.exemplars.set_quota(topic.id, 0)

    def ended(self, topic: Topic) -> None:
        self.exemplars.archive(topic.id)

    def dropped(self, *topics: Topic) -> None:
        for topic in [topic for topic in topics if topic.born_at is not None]:
            self.exemplars.drop_homes(topic.id)
        self.exemplars.forget([topic.id for topic in topics])

    def snapshot(self, topic: Topic) -> dict[str, np.ndarray]:
        slots, homes = self.exemplars.slots(topic.id), self.exemplars.homes_of(topic.id)
        return {"records": self.exemplars.records[slots], "vectors": self.exemplars.vectors[slots], "homes": homes}

    def restore(self, topic: Topic, snapshots: list[dict[str, np.ndarray]]) -> None:
        records, vectors, homes = (np.concatenate([each[name] for each in snapshots]) for name in snapshots[0])
        numbers = records["number"].tolist()
        for member in topic.recent:
            self.exemplars.append(self.exemplars.store(records, vectors, numbers.index(member.number)), topic.id)
        if topic.recent:
            self.exemplars.resume(topic.id, topic.size, homes)

    def erase(self, erasure: Erasure, registry: TopicRegistry) -> None:
        for topic in registry.topics.values():
            if authors := {m.number: erasure.applied_to(m).author for m in topic.recent if erasure.covers(m)}:
                self.exemplars.blank(topic.id, authors)
        self.exemplars.drop_sketches()
        self.exemplars.reindex()
        self.weighting.relearn(self.exemplars.records)
        in_use = set(np.unique(self.exemplars.records["tags"]).tolist())
        self.announced_tags = {tag: None for tag in self.announced_tags if tag in in_use}
        self.shown_tags = {tag: share for tag, share in self.shown_tags.items() if tag in in_use}
        self.exemplars.homes[~np.isin(self.exemplars.homes["tag"], self.exemplars.records["tags"])] = 0
        self._erase_raw_vectors(erasure)

    def _erase_raw_vectors(self, erasure: Erasure) -> None:
        oldest_first = np.arange(max(self.raw_count - MAX_SAMPLE, 0), self.raw_count) % MAX_SAMPLE
        origins = self.raw_origins[oldest_first]
        is_erased = np.isin(origins["id"], [crc32(post_id.encode()) for post_id in erasure.ids])
        kept = oldest_first[~is_erased & (origins["time"] > 0) & (origins["time"] >= erasure.before)]
        self.raw_count = len(kept)
        for ring in (self.raw_vectors, self.raw_origins):
            ring[: len(kept)] = ring[kept]
            ring[len(kept) :] = 0
        can_fit = self.whitening and len(kept) >= MIN_POINTS
        self.whitening = Whitening.fit(self.raw_vectors[: len(kept)]) if can_fit else None


class FusedPlacement:
    def __init__(
        self, method: FusedMethod, posts: routine.Posts, members: list[Member], registry: TopicRegistry
    ) -> None:
        self._method, self._posts, self._members, self._registry = method, posts, members, registry
        self._last: Topic | None = None

    def place_routine(self, start: int, stop: int) -> list[int]:
        if self._last:  # only now is it known whether that post listed or revived it
            self._method.exemplars.set_quota(self._last.id, self._registry.routine_posts(self._last))
        self._stop, self._last = self._method.place_routine(self._posts, start, stop, self._registry.min_authors), None
        topics: list[int] = self._posts.topics[start : self._stop.position].tolist()
        return topics

    def place_one(self, position: int) -> Topic | None:
        _, slot, best = self._stop
        if slot < 0:
            slot = self._method.exemplars.store(self._posts.records, self._posts.vectors, position)
            best = self._method.best_topic(slot)
        self._last = self._method.join(self._members[position], slot, best, self._registry)
        return self._last
