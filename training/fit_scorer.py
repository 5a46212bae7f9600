"""Fits the placement scorer on the tuning streams and writes tingchao/tracking/placement/scorer.json.

    python training/fit_scorer.py WEIBO/tune

Each round tracks the streams with the last round's scorer and learns from the choices that it met, so the scorer
sees the kind of groups that it makes itself. A group's target is its purity for the post's hot search, times its
part of that search's largest group.
"""

import random
from collections import Counter

import numpy as np

from fitting import Streams, arguments, columns, dimensions, fit, save, track, tracker_with
from tingchao.text.words import Segmenter
from tingchao.tracking.parameters import PLACEMENT
from tingchao.tracking.placement.features import FEATURES, fitted_scorer
from tingchao.tracking.placement.method import FusedMethod
from tingchao.tracking.placement.routine import Stop

TEMPLATED_STREAMS = 150
ROUNDS = 4


class RecordingMethod(FusedMethod, dict=True):
    """Places with `scorer`, and keeps the features of every choice."""

    def is_news(self, candidate, near, registry):
        return candidate.authors >= 5  # the other two networks are fitted after this one

    def has_turned(self, topic, registry):
        return False

    def place_routine(self, posts, start, stop, min_authors):
        """None is routine, so that every choice goes through `best_topic`."""
        worded = (position for position in range(start, stop) if posts.records["length"][position])
        return Stop(next(worded, stop), -1, 0)

    def best_scoring(self, slot):
        topics = self.exemplars.shortlists([slot])
        features = self.exemplars.compare([slot], topics)[0]
        self.choices[int(self.exemplars.records["number"][slot])] = topics, features
        scores = self.scorer(features)
        return topics[scores.argmax()] if topics and scores.max() >= PLACEMENT.join_score else 0


def starting_scorer(features):
    named = FEATURES.by_name(features)
    similarity = named["centre_terms"] ** 2 + 0.2 * named["centre_vector"]
    return (similarity + 0.3 * (named["shared_tag"] - named["rival_tags"])) * (1.2 - 0.4 * named["gap"])


def examples(batch, searches, scorer, segmenter):
    method = RecordingMethod.new(dimensions(batch))
    method.scorer, method.choices = scorer, {}
    tracker = tracker_with(method, segmenter)
    track(batch, tracker)
    assignments = tracker.take_changes().assignments
    size, both, largest = Counter(), Counter(), Counter()
    for number, post_id in enumerate(batch["id"], 1):
        if number not in method.choices or len(searches[post_id]) > 1:
            continue
        search = (searches[post_id] or [None])[0]
        for topic, features in zip(*method.choices[number], strict=True):
            if size[topic] and features[FEATURES.gate]:
                shared = both[topic, search] if search else 0
                yield features, shared / size[topic] * shared / max(largest[search], 1)
        topic = assignments[post_id].first_topic
        size[topic] += 1
        both[topic, search] += 1
        largest[search] = max(largest[search], both[topic, search])


def fitted(streams, segmenter):
    scorer, rounds, rng = starting_scorer, [], random.Random(0)
    for number in range(1, ROUNDS + 1):
        drawn = streams.draw(rng, TEMPLATED_STREAMS)
        rounds = [*rounds[-1:], [example for stream in drawn for example in examples(*stream, scorer, segmenter)]]
        features, targets = columns(example for found in rounds for example in found)
        scorer = fit(features, targets, FEATURES)
        print(f"round {number}: {len(targets):,} examples, error {np.abs(scorer(features) - targets).mean():.4f}")
    return scorer


def main():
    given = arguments(__doc__)
    streams, segmenter = Streams(given.tune), Segmenter()
    scorer = fitted_scorer() if given.score_only else fitted(streams, segmenter)
    met = (example for batch in streams.whole for example in examples(batch, streams.searches, scorer, segmenter))
    save(scorer, FEATURES, "scorer.json", __file__, *columns(met))


if __name__ == "__main__":
    main()
