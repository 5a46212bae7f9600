"""Fits the tests for a new subject, and writes readiness.json and turn.json in tingchao/tracking/placement.

    python training/fit_readiness.py WEIBO/tune

Run it after fit_scorer.py. Each time that a candidate could be listed, or a topic's latest posts could leave it, is an
example. It is a good one if most of those posts are of one hot search that has had no alert yet.
"""

import argparse
import random
from collections import Counter
from pathlib import Path

import numpy as np

from fitting import Streams, dimensions, fit_several, save, track, tracker_with
from tingchao.text.words import Segmenter
from tingchao.tracking.placement.method import FusedMethod
from tingchao.tracking.placement.readiness import JUDGED_POSTS, READINESS, is_news, readiness_of
from tingchao.tracking.placement.turns import TURN, TURN_POSTS, is_turn, turn_features

ROUNDS = 2
TEMPLATED_STREAMS = 40
NETWORKS = {"readiness": READINESS, "turn": TURN}


class RecordingMethod(FusedMethod, dict=True):
    """Decides with `networks`, once there are any, and adds to `examples`."""

    def is_news(self, candidate, near, registry):
        features = readiness_of(candidate, near, registry.now, self.exemplars, self.announced_tags)
        self.examples["readiness"].append(
            (features[0], self.is_new_subject(candidate.recent[-JUDGED_POSTS:], registry))
        )
        return is_news(features, self.networks["readiness"]) if self.networks else candidate.authors >= 5

    def has_turned(self, topic, registry):
        features = turn_features(topic, registry.now, self.exemplars)
        self.examples["turn"].append((features[0], self.is_new_subject(topic.recent[-TURN_POSTS:], registry)))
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


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tune", type=Path)
    streams, segmenter, rng = Streams(parser.parse_args().tune), Segmenter(), random.Random(0)
    networks, examples = {}, {name: [] for name in NETWORKS}
    for number in range(1, ROUNDS + 1):
        for batch, subjects in streams.draw(rng, TEMPLATED_STREAMS):
            track(batch, tracker_with(recording(batch, subjects, networks, examples), segmenter))
        for name, feature_set in NETWORKS.items():
            features, targets = map(np.array, zip(*examples[name], strict=True))
            networks[name] = fit_several(features, targets, feature_set)
            error = np.abs(networks[name](features) - targets).mean()
            print(f"round {number}, {name}: {len(targets):,} examples, error {error:.4f}")
    for name, feature_set in NETWORKS.items():
        features, targets = map(np.array, zip(*examples[name], strict=True))
        save(networks[name], feature_set, f"{name}.json", __file__, features, targets)


if __name__ == "__main__":
    main()
