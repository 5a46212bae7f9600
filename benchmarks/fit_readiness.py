"""Fits the test of when a candidate is listed, and writes tingchao/tracking/fused/readiness.json.

    python benchmarks/fit_readiness.py WEIBO/tune

Run it after fit_scorer.py. Each time that a candidate could be listed is an example. It is a good one if most of the
candidate's posts are of one hot search, for which no topic has been listed yet.
"""

import argparse
import random
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from fitting import Streams, fit, save, track
from tingchao.models.words import Segmenter
from tingchao.tracking.fused.method import FusedMethod
from tingchao.tracking.fused.readiness import READINESS, verdict_on
from tingchao.tracking.tracker import Tracker, TrackerState

ROUNDS = 2
TEMPLATED_STREAMS = 40


class RecordingMethod(FusedMethod, dict=True):
    def judge(self, candidate, book):
        features = self.readiness(candidate, book)
        self.examples.append((features[0], bool(self.new_subjects(candidate, book))))
        if self.scorer:
            return verdict_on(features, self.scorer)
        return "sure" if candidate.authors >= 5 else "likely"

    def new_subjects(self, candidate, book):
        for alert in book.changes.alerts[self.alerts_read :]:
            if alert.kind == "emerging":
                self.alerted.update(self.named(alert.post_ids)[:1])
        self.alerts_read = len(book.changes.alerts)
        return self.named([member.id for member in candidate.recent])

    def named(self, ids):
        votes = Counter(subject for post_id in ids for subject in self.subjects[post_id])
        return [
            subject for subject, count in votes.most_common() if 2 * count > len(ids) and subject not in self.alerted
        ]


def examples(batch, subjects, scorer, segmenter):
    method = RecordingMethod.new(batch.vectors.shape[1])
    method.scorer, method.subjects, method.examples, method.alerted, method.alerts_read = scorer, subjects, [], set(), 0
    track(batch, Tracker(replace(TrackerState.new("fused", 0), method=method), segmenter))
    return method.examples


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tune", type=Path)
    streams, segmenter, rng = Streams(parser.parse_args().tune), Segmenter(), random.Random(0)
    scorer, found = None, []
    for number in range(1, ROUNDS + 1):
        for batch, subjects in streams.draw(rng, TEMPLATED_STREAMS):
            found += examples(batch, subjects, scorer, segmenter)
        features, targets = map(np.array, zip(*found, strict=True))
        scorer = fit(features, targets, READINESS, units=6, decay=5e-4)
        print(f"round {number}: {len(targets):,} examples, error {np.abs(scorer(features) - targets).mean():.4f}")
    save(scorer, READINESS, "readiness.json")


if __name__ == "__main__":
    main()
