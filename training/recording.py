"""Tracks a stream whose subjects are known, and keeps each choice that a network made as an example for it."""

from collections import Counter, defaultdict

import numpy as np

from fitting import dimensions, tracker_with
from tingchao.models.clustering import NOISE
from tingchao.models.whitening import Whitening
from tingchao.tracking.method import Proposal
from tingchao.tracking.new_posts import NewPosts
from tingchao.tracking.parameters import LISTING, PLACEMENT, TURNS
from tingchao.tracking.placement.exemplars import score_to_join
from tingchao.tracking.placement.features import FEATURES
from tingchao.tracking.placement.method import FusedMethod
from tingchao.tracking.placement.readiness import is_news, readiness_of
from tingchao.tracking.placement.routine import Stop
from tingchao.tracking.placement.sameness import Comparison, sameness_of
from tingchao.tracking.placement.turns import is_turn, turn_features


class RecordingMethod(FusedMethod, dict=True):
    """Decides with `networks`, and adds to `examples`. `votes` counts each group's posts by subject."""

    def place_routine(self, posts, start, stop, min_authors):
        """None is routine, so that every choice goes through the methods below."""
        worded = (position for position in range(start, stop) if posts.records["length"][position])
        return Stop(next(worded, stop), -1, 0)

    def best_scoring(self, slot):
        """A group's target is its purity for the post's subject, times its part of that subject's largest group."""
        if not (topics := self.exemplars.shortlists([slot])):
            return 0
        features = self.exemplars.compare([slot], topics)[0]
        subjects = self.subjects[self.ids[self.exemplars.records["number"][slot] - 1]]
        if len(subjects) <= 1:
            shared = np.array([self.votes[topic][subjects[0]] if subjects else 0 for topic in topics])
            sizes = np.array([self.votes[topic].total() for topic in topics])
            largest = max(self.largest[subjects[0]] if subjects else 1, shared.max(), 1)
            is_open = features[:, FEATURES.gate] > 0
            self.examples["scorer"].append((features[is_open], (shared / sizes * shared / largest)[is_open]))
        scores = self.networks["scorer"](features)
        best, length = topics[scores.argmax()], self.exemplars.records["body_length"][slot]
        needed = score_to_join(length, self.votes[best].total(), PLACEMENT.join_score)
        return best if scores.max() >= needed else 0

    def compared(self, group, near):
        return Comparison.of(group, near, self.exemplars, self.networks["scorer"])

    def sameness(self, comparison):
        """The target is the chance that a post of one and a post of the other have the same subject."""
        features, own = sameness_of(comparison, self.exemplars), self.votes[comparison.group.id]
        targets = [
            sum(posts * other[subject] for subject, posts in own.items() if subject) / own.total() / other.total()
            for other in (self.votes[topic.id] for topic in comparison.near)
        ]
        self.examples["sameness"].append((features, targets))
        return self.networks["sameness"](features)

    def is_news(self, comparison, sameness, registry):
        features = readiness_of(
            comparison, sameness, registry.now, self.exemplars, self.announced_tags, self.shown_tags
        )
        judged = comparison.group.recent[-LISTING.judged_posts :]
        self.examples["readiness"].append((features, [self._is_new_subject(judged, registry)]))
        return is_news(features, self.networks["readiness"])

    def has_turned(self, topic, registry):
        features = turn_features(topic, registry.now, self.exemplars)
        self.examples["turn"].append((features, [self._is_new_subject(topic.recent[-TURNS.posts :], registry)]))
        return is_turn(features, self.networks["turn"])

    def join(self, member, slot, best, registry):
        topic = super().join(member, slot, best, registry)
        self._vote([member], registry.changes.assignments[member.id].first_topic, 1)
        return topic

    def moved(self, members, source, target):
        super().moved(members, source, target)
        self._vote(members, source.id, -1)
        self._vote(members, target.id, 1)

    def merged(self, absorbed, survivor):
        super().merged(absorbed, survivor)
        for subject, posts in self.votes.pop(absorbed.id).items():
            self._count(survivor.id, subject, posts)

    def _vote(self, members, topic, sign):
        for member in members:
            self._count(topic, (self.subjects[member.id] or [None])[0], sign)

    def _count(self, topic, subject, posts):
        self.votes[topic][subject] += posts
        self.largest[subject] = max(self.largest[subject], self.votes[topic][subject])

    def _is_new_subject(self, members, registry):
        """Whether most of them are on one subject that has had no alert yet."""
        for alert in registry.changes.alerts[self.alerts_read :]:
            if alert.kind == "emerging":
                self.alerted.update(self._unalerted(alert.post_ids)[:1])
        self.alerts_read = len(registry.changes.alerts)
        return bool(self._unalerted([member.id for member in members]))

    def _unalerted(self, ids):
        votes = Counter(subject for post_id in ids for subject in self.subjects[post_id])
        return [subject for subject, n in votes.most_common() if 2 * n > len(ids) and subject not in self.alerted]


def examples_in(batch, subjects, networks):
    """For each network that was asked, its features and their targets. Refits run, but propose no clusters."""
    method = RecordingMethod.new(dimensions(batch))
    method.networks, method.subjects, method.ids, method.examples = networks, subjects, batch["id"], defaultdict(list)
    method.votes, method.largest, method.alerted, method.alerts_read = defaultdict(Counter), Counter(), set(), 0
    tracker = tracker_with(method, None)
    for start in range(0, len(batch), 200):
        tracker.apply(NewPosts.of(batch.slice(start, min(start + 200, len(batch)))))
        if lane := tracker.lane_to_refit():
            numbers = method.exemplars.records["number"][method.sample(lane.schedule, tracker.now)]
            whitening = Whitening.fit(method.raw_vectors[: method.raw_count]) if dimensions(batch) else None
            tracker.apply(Proposal(numbers, np.full(len(numbers), NOISE), whitening))
    assert tracker.present_posts + tracker.waiting_posts == len(batch), "the posts must be in order of time"
    return {name: tuple(map(np.concatenate, zip(*found, strict=True))) for name, found in method.examples.items()}
