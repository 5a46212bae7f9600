"""Places each post on arrival against the exemplars of live and archived topics."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

import msgspec
import numpy as np

from tingchao.models.batch import Batch
from tingchao.models.whitening import Whitening
from tingchao.tracking.book import TopicBook
from tingchao.tracking.fused.exemplars import Exemplars
from tingchao.tracking.fused.reconcile import reconcile
from tingchao.tracking.fused.refit import propose
from tingchao.tracking.fused.scorer import fitted_scorer
from tingchao.tracking.fused.weighting import Weighting
from tingchao.tracking.method import Kin, Proposal
from tingchao.tracking.schedule import MAX_SAMPLE, RefitSchedule
from tingchao.tracking.topic import Member, Topic

JOIN_SCORE = 0.2
DISTINCT_MARGIN = 0.52
TAGGED_MARGIN = 0.17  # a hashtag lifts its own group's score, and lowers that of the same story without it
SLOW_MARGIN, _SLOW_POSTS = 0.13, 1500  # a tag that gathers posts slowly is often a campaign's or a place's
SAME_STORY_OVERLAP = 0.4
RELATED_OVERLAP = 0.25


class FusedMethod(msgspec.Struct, tag="fused"):
    exemplars: Exemplars
    raw_vectors: np.ndarray  # a ring of the latest, from which each refit renews the whitening
    posts: int = 0
    weighting: Weighting = msgspec.field(default_factory=Weighting)
    whitening: Whitening | None = None  # until the first refit, vectors are not used

    @classmethod
    def new(cls, dimensions: int) -> "FusedMethod":
        return cls(Exemplars.new(dimensions), np.zeros((MAX_SAMPLE, dimensions), np.float16))

    def place(self, batch: Batch, members: Iterator[Member], book: TopicBook) -> Iterator[Topic | None]:
        for post, raw_vector, member in zip(batch.posts, batch.vectors, members, strict=True):
            topic = None
            if post.has_words:
                self.raw_vectors[self.posts % MAX_SAMPLE] = raw_vector
                self.posts += 1
                vector = self.whitening.apply(raw_vector) if self.whitening else None
                slot = self.exemplars.store(self.weighting.exemplar(post, member.number), vector)
                best = self.best_topic(slot)
                topic = book.topics[best] if best else book.open(member)
                self.exemplars.join([slot], topic.id)
            book.arrive(member, topic)
            yield topic

    def best_topic(self, slot: int) -> int | None:
        topics = self.exemplars.shortlist(slot)
        scores = self.score(slot, topics)
        return topics[int(scores.argmax())] if topics and scores.max() >= JOIN_SCORE else None

    def score(self, slot: int, topics: list[int]) -> np.ndarray:
        return fitted_scorer()(self.exemplars.compare(slot, topics))

    def plan_refit(self, schedule: RefitSchedule, now: float) -> Callable[[], Proposal]:
        records = self.exemplars.records
        held = np.flatnonzero(records["number"])
        sample = held[schedule.sample(records["number"][held], records["time"][held], now)]
        return partial(propose, records[sample], self.exemplars.vectors[sample], self.raw_vectors[: self.posts].copy())

    def adopt(self, proposal: Proposal, book: TopicBook) -> None:
        self.whitening = proposal.whitening or self.whitening
        reconcile(proposal, self, book)
        first_sampled = min(proposal.numbers.tolist(), default=0)
        for topic in book.topics.values():
            if topic.is_listed and topic.touched_number < first_sampled:
                self.exemplars.keep_findable(topic.id)

    def nearest_kin(self, candidate: Topic, book: TopicBook) -> Kin | None:
        slots = self.exemplars.slots(candidate.id)
        listed = self._listed_near(slots, book)
        overlaps = [(self.exemplars.overlap(slots, self.exemplars.slots(topic)), topic) for topic in listed]
        overlap, nearest = max(overlaps, default=(0.0, 0))
        if overlap < RELATED_OVERLAP:
            return None
        return Kin(book.topics[nearest], is_same=book.topics[nearest].has_ended and overlap >= SAME_STORY_OVERLAP)

    def is_distinct(self, candidate: Topic, book: TopicBook) -> bool:
        slots = self.exemplars.slots(candidate.id)
        topics = [candidate.id, *self._listed_near(slots, book)]
        own, *rivals = np.mean([self.score(slot, topics) for slot in slots], axis=0).tolist()
        rival = topics[1 + int(np.argmax(rivals))] if rivals else candidate.id
        tagged = max(self.exemplars.tagged_share(topic) for topic in (candidate.id, rival))
        slowness = min((candidate.touched_number - candidate.first.number) / _SLOW_POSTS, 1)
        return bool(own - max(rivals, default=0) >= DISTINCT_MARGIN + tagged * (TAGGED_MARGIN + SLOW_MARGIN * slowness))

    def _listed_near(self, slots: list[int], book: TopicBook) -> list[int]:
        nearby = Counter(topic for slot in slots for topic in self.exemplars.shortlist(slot))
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
            self.weighting.hashtags.drop_bodies()
            for topic in book.topics.values():
                if numbers := {member.number for member in topic.recent if is_due(member)}:
                    self.exemplars.blank(topic.id, numbers)
