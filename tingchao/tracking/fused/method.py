"""Places each post on arrival against the exemplars of live and archived topics."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

import msgspec
import numpy as np

from tingchao.models.batch import Batch
from tingchao.models.whitening import Whitening
from tingchao.tracking.book import TopicBook
from tingchao.tracking.fused.branches import branch_of
from tingchao.tracking.fused.exemplars import Exemplars, quantised
from tingchao.tracking.fused.readiness import FITTED_AUTHORS, fitted_readiness, readiness_of, verdict_on
from tingchao.tracking.fused.reconcile import reconcile
from tingchao.tracking.fused.refit import propose
from tingchao.tracking.fused.scorer import fitted_scorer
from tingchao.tracking.fused.weighting import Weighting
from tingchao.tracking.method import Kin, Proposal, Verdict
from tingchao.tracking.schedule import MAX_SAMPLE, RefitSchedule
from tingchao.tracking.topic import Member, Topic

JOIN_SCORE = 0.2
SAME_STORY_OVERLAP = 0.4
RELATED_OVERLAP = 0.25


class FusedMethod(msgspec.Struct, tag="fused"):
    exemplars: Exemplars
    raw_vectors: np.ndarray  # a ring of the latest, from which each refit renews the whitening
    raw_count: int = 0
    posts: int = 0
    weighting: Weighting = msgspec.field(default_factory=Weighting)
    whitening: Whitening | None = None  # until the first refit, vectors are not used

    @classmethod
    def new(cls, dimensions: int) -> "FusedMethod":
        return cls(Exemplars.new(dimensions), np.zeros((MAX_SAMPLE, dimensions), np.float16))

    def place(self, batch: Batch, members: Iterator[Member], book: TopicBook) -> Iterator[Topic | None]:
        records = self.weighting.exemplars(batch.posts, self.posts + 1)
        self.posts += len(records)
        vectors = quantised(self.whitening.apply(batch.vectors) if self.whitening else np.zeros_like(batch.vectors))
        worded = batch.vectors[records["length"] > 0]
        self.raw_vectors[(self.raw_count + np.arange(len(worded))) % MAX_SAMPLE] = worded
        self.raw_count += len(worded)
        for post, record, vector, member in zip(batch.posts, records, vectors, members, strict=True):
            topic = None
            if post.terms:
                slot = self.exemplars.store(record, vector)
                best = self.best_topic(slot)
                topic = book.topics[best] if best else book.open(member)
                if topic.is_listed and not topic.is_pinned and (leaving := branch_of(slot, best, self.exemplars)):
                    parent, topic = topic, book.open(self.member(leaving[0], topic), parent=topic.id)
                    self.move(leaving, parent, topic, book)
                self.exemplars.append(slot, topic.id)
            book.arrive(member, topic)
            yield topic

    def best_topic(self, slot: int) -> int:
        return self.exemplars.best_topic(slot, fitted_scorer(), JOIN_SCORE)

    def score(self, slot: int, topics: list[int]) -> np.ndarray:
        return fitted_scorer()(self.exemplars.compare(slot, topics))

    def plan_refit(self, schedule: RefitSchedule, now: float) -> Callable[[], Proposal]:
        records = self.exemplars.records
        held = np.flatnonzero(records["number"])
        if schedule.posts > MAX_SAMPLE:  # the room goes to posts that have found company
            held = held[self.exemplars.groups["count"][records["row"][held]] > 1]
        sample = held[schedule.sample(records["number"][held], records["time"][held], now)]
        raw_vectors = self.raw_vectors[: self.raw_count].copy()
        return partial(propose, records[sample], self.exemplars.vectors[sample], raw_vectors)

    def adopt(self, proposal: Proposal, book: TopicBook) -> None:
        self.whitening = proposal.whitening or self.whitening
        reconcile(proposal, self, book)
        first_sampled = min(proposal.numbers.tolist(), default=0)
        for topic in book.topics.values():
            if topic.is_listed and topic.touched_number < first_sampled:
                self.exemplars.keep_findable(topic.id)

    def nearest_kin(self, candidate: Topic, book: TopicBook) -> Kin | None:
        listed = self._listed_near(candidate, book)
        overlaps = [(self.exemplars.overlap_of(candidate.id, topic), topic) for topic in listed]
        overlap, nearest = max(overlaps, default=(0.0, 0))
        if overlap < RELATED_OVERLAP:
            return None
        return Kin(book.topics[nearest], is_same=book.topics[nearest].has_ended and overlap >= SAME_STORY_OVERLAP)

    def judge(self, candidate: Topic, book: TopicBook) -> Verdict:
        if candidate.authors < FITTED_AUTHORS:  # whoever asks for fewer wants the small topics too
            return "sure"
        return verdict_on(self.readiness(candidate, book), fitted_readiness())

    def readiness(self, candidate: Topic, book: TopicBook) -> np.ndarray:
        listed = self._listed_near(candidate, book)
        return readiness_of(candidate.id, candidate.authors, listed, self.exemplars)

    def _listed_near(self, candidate: Topic, book: TopicBook) -> list[int]:
        nearby = Counter(self.exemplars.shortlists(self.exemplars.slots(candidate.id)))
        return [topic for topic, _ in nearby.most_common() if book.topics[topic].is_listed][:8]

    def member(self, slot: int, topic: Topic) -> Member:
        number = self.exemplars.records["number"][slot]
        return next(member for member in topic.recent if member.number == number)

    def move(self, slots: list[int], source: Topic, target: Topic, book: TopicBook) -> None:
        for slot in slots:
            if source.can_spare(member := self.member(slot, source)):
                book.move(member, source, target)
                self.exemplars.leave([slot], source.id)
                self.exemplars.join([slot], target.id)

    def merge(self, absorbed: Topic, survivor: Topic, book: TopicBook) -> None:
        book.merge(absorbed, survivor)
        slots = self.exemplars.slots(absorbed.id)
        self.exemplars.leave(slots, absorbed.id)
        self.exemplars.join(slots, survivor.id)

    def archive(self, topic: Topic) -> None:
        self.exemplars.archive(topic.id)

    def forget(self, topic: Topic) -> None:
        self.exemplars.forget(topic.id)

    def erase(self, is_due: Callable[[Member], bool], book: TopicBook, *, terms_too: bool) -> None:
        if terms_too:
            self.weighting.hashtags["bodies"] = 0
            for topic in book.topics.values():
                if numbers := {member.number for member in topic.recent if is_due(member)}:
                    self.exemplars.blank(topic.id, numbers)
