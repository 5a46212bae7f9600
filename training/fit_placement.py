"""Fits the four networks of tingchao/tracking/placement, and writes their JSON files there.

    python training/fit_placement.py WEIBO FULL_TUNE.jsonl

FULL_TUNE.jsonl is what WEIBO/full_volume.py builds from WEIBO/tune. Each round tracks the streams with the last
round's networks and learns from the choices that they met, so each sees the kind of groups that it makes itself. The
first round takes the shipped networks, in which a new feature counts for nothing.
"""

import argparse
import json
import random
from datetime import UTC, datetime
from importlib.resources import files
from itertools import islice
from pathlib import Path

import numpy as np

from fitting import Streams, annotated, fit, fit_several, save, variations
from recording import examples_in
from templated import crowded_stream
from tingchao.ingest.records import PostMaker
from tingchao.tracking.placement.features import FEATURES
from tingchao.tracking.placement.readiness import READINESS
from tingchao.tracking.placement.sameness import SAMENESS
from tingchao.tracking.placement.scorer import Scorer
from tingchao.tracking.placement.turns import TURN

NETWORKS = {"scorer": FEATURES, "sameness": SAMENESS, "readiness": READINESS, "turn": TURN}
DATA = (
    "The tuning streams (tune, parts of its full volume, and 25 May 2023 of dense), variations of them, "
    "and invented templated streams"
)
DENSE_ENDS = datetime(2023, 5, 28, tzinfo=UTC).timestamp()  # the later day is kept for reporting
FULL_PARTS = ((200_000, 215_000, 1), (1_700_000, 1_715_000, 1), (1_200_000, 1_500_000, 20))  # lines, and their step
TEMPLATED_STREAMS, CROWDED_STREAMS = 80, 12
DENSE_WEIGHT = 2  # it has few subjects, and so few examples of a candidate that repeats one


class TuningStreams:
    def __init__(self, weibo, full_volume):
        self.tune, dense = Streams(weibo / "tune"), Streams(weibo / "dense")
        self.dense = [(b.slice(0, int((b.array("time") < DENSE_ENDS).sum())), dense.searches) for b in dense.whole]
        self.full = [self._part_of(full_volume, *part) for part in FULL_PARTS]

    def _part_of(self, path, *lines):
        with path.open(encoding="utf-8") as file:
            posts = list(map(PostMaker().make, map(json.loads, islice(file, *lines))))
        # An id ends in its hot search's number, or in 0 for chatter.
        searches = {post.id: [number] if (number := int(post.id[-4:])) else [] for post in posts}
        return annotated(posts, self.tune.encoder), searches

    def whole(self):
        return [*((batch, self.tune.searches) for batch in self.tune.whole), *self.dense]

    def draw(self, rng):
        """Batches, each with its posts' subjects by id, and how often its examples of readiness count."""
        yield from ((*stream, 1) for stream in self.tune.draw(rng, TEMPLATED_STREAMS))
        for stream, searches in [*self.dense, *self.dense[1:]]:
            yield from ((batch, searches, DENSE_WEIGHT) for batch in variations(stream, searches, rng))
        yield from ((*stream, 1) for stream in self.full)
        for posts, stories in (crowded_stream(rng) for _ in range(CROWDED_STREAMS)):
            yield annotated(posts, self.tune.any_encoder(rng)), stories, 1


def shipped(name):
    model = json.loads(files("tingchao.tracking.placement").joinpath(f"{name}.json").read_bytes())
    unused = [0.0] * len(model["output"])
    return Scorer.of(dict.fromkeys(NETWORKS[name].directions, unused) | model, NETWORKS[name])


def joined(found, name):
    return map(np.concatenate, zip(*(examples[name] for examples in found if name in examples), strict=True))


def fitted(name, found):
    features, targets = joined(found, name)
    if name == "scorer":
        network = fit(features, targets, FEATURES, units=24, decay=2e-5, steps=20_000)
    else:
        network = fit_several(features, targets, NETWORKS[name])
    print(f"{name}: {len(targets):,} examples, error {np.abs(network(features) - targets).mean():.4f}")
    return network


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("weibo", type=Path)
    parser.add_argument("full_volume", type=Path)
    parser.add_argument("--rounds", type=int, default=2, help="0 keeps the weights, and renews their recorded score")
    given = parser.parse_args()
    streams, networks = TuningStreams(given.weibo, given.full_volume), {name: shipped(name) for name in NETWORKS}
    for number in range(given.rounds):
        found = []
        for batch, subjects, weight in streams.draw(random.Random(number)):
            found.append(examples := examples_in(batch, subjects, networks))
            found += [{name: examples[name] for name in examples.keys() & {"readiness"}}] * (weight - 1)
        networks = {name: fitted(name, found) for name in NETWORKS}
    met = [examples_in(*stream, networks) for stream in streams.whole()]
    for name, feature_set in NETWORKS.items():
        save(networks[name], feature_set, f"{name}.json", __file__, *joined(met, name), data=DATA)


if __name__ == "__main__":
    main()
