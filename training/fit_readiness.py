"""Fits the tests for a new subject, and writes readiness.json and turn.json in tingchao/tracking/placement.

    python training/fit_readiness.py WEIBO/tune

Run it after fit_scorer.py. Each time that a candidate could be listed, or a topic's latest posts could leave it, is an
example. It is a good one if most of those posts are of one hot search that has had no alert yet.
"""

import random
from collections import Counter

import numpy as np

from fitting import Streams, arguments, columns, dimensions, fit_several, save, track, tracker_with
from tingchao.text.words import Segmenter
from tingchao.tracking.parameters import LISTING, TURNS
from tingchao.tracking.placement.method import FusedMethod
from tingchao.tracking.placement.readiness import READINESS, fitted_readiness, is_news, readiness_of
from tingchao.tracking.placement.turns import TURN, fitted_turn, is_turn, turn_features

ROUNDS = 2
TEMPLATED_STREAMS = 40
NETWORKS = {"readiness": READINESS, "turn": TURN}


class RecordingMethod(FusedMethod, dict=True):
    """Decides with `networks`, once there are any, and adds to `examples`."""

    def is_news(self, candidate, near, registry):
        features = readiness_of(candidate, near, registry.now, self.exemplars, self.announced_tags)
        self.examples["readiness"].append(
            (features[0], self.is_new_subject(candidate.recent[-LISTING.judged_posts :], registry))
        )
        return is_news(features, self.networks["readiness"]) if self.networks else candidate.authors >= 5

    def has_turned(self, topic, registry):
        features = turn_features(topic, registry.now, self.exemplars)
        self.examples["turn"].append((features[0], self.is_new_subject(topic.recent[-TURNS.posts :], registry)))
        return bool(self.networks) and is_turn(features, self.networks["turn"])

    def is_new_subject(self, members, registry):
        for alert in registry.changes.alerts[self.alerts_read :]:
            if alert.kind == "emerging":
                self.alerted.update(self.named(alert.post_ids)[:1])
        self.alerts_read = len(registry.changes.alerts)
        return bool(self.named([member.id for member in members]))

    def named(self, ids):
        votes = Counter(subject for post_id in ids for subject in self.subjects[post_id])
        return [
            subject for subject, count in votes.most_common() if 2 * count > len(ids) and subject not in self.alerted
        ]


def recording(batch, subjects, networks, examples):
    method = RecordingMethod.new(dimensions(batch))
    method.networks, method.subjects, method.examples = networks, subjects, examples
    method.alerted, method.alerts_read = set(), 0
    return method


def fitted(streams, segmenter):
    networks, examples, rng = {}, {name: [] for name in NETWORKS}, random.Random(0)
    for number in range(1, ROUNDS + 1):
        for batch, subjects in streams.draw(rng, TEMPLATED_STREAMS):
            track(batch, tracker_with(recording(batch, subjects, networks, examples), segmenter))
        for name, feature_set in NETWORKS.items():
            features, targets = columns(examples[name])
            networks[name] = fit_several(features, targets, feature_set)
            error = np.abs(networks[name](features) - targets).mean()
            print(f"round {number}, {name}: {len(targets):,} examples, error {error:.4f}")
    return networks


def main():
    given = arguments(__doc__)
    streams, segmenter, met = Streams(given.tune), Segmenter(), {name: [] for name in NETWORKS}
    networks = (
        {"readiness": fitted_readiness(), "turn": fitted_turn()} if given.score_only else fitted(streams, segmenter)
    )
    for batch in streams.whole:
        track(batch, tracker_with(recording(batch, streams.searches, networks, met), segmenter))
    for name, feature_set in NETWORKS.items():
        save(networks[name], feature_set, f"{name}.json", __file__, *columns(met[name]))


if __name__ == "__main__":
    main()
