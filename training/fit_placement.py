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

from fitting import FILES, Streams, annotated, drawn, fit_several, save, variations
from keyword_crawls import keyword_crawl
from recording import examples_in
from templated import crowded_stream, templated_stream
from tingchao.ingest.records import PostMaker
from tingchao.tracking.placement.features import FEATURES
from tingchao.tracking.placement.readiness import READINESS
from tingchao.tracking.placement.sameness import SAMENESS
from tingchao.tracking.placement.turns import TURN
from tingchao.tracking.scorer import Scorer

NETWORKS = {"scorer": FEATURES, "sameness": SAMENESS, "readiness": READINESS, "turn": TURN}
DATA = (
    "The tuning streams (tune, parts of its full volume, and 25 May 2023 of dense), variations of them, "
    "also as keyword crawls, and invented templated streams"
)
DENSE_ENDS = datetime(2023, 5, 28, tzinfo=UTC).timestamp()  # the later day is kept for reporting
FULL_PARTS = ((200_000, 215_000, 1), (1_700_000, 1_715_000, 1), (1_200_000, 1_500_000, 20))  # lines, and their step
TEMPLATED_STREAMS, CROWDED_STREAMS, KEYWORD_CRAWLS = 80, 12, 12
# How much each kind of stream counts, where it is not 1. Posts without hashtags are the hardest to place, `dense` has
# few examples of a candidate that repeats a topic, and a keyword crawl has very many of everything.
WEIGHTS = {
    "scorer": {"posts-mixed": 1.5, "posts-untagged": 2, "crawl": 0.3},
    "sameness": {"crawl": 0.3},
    "readiness": {"dense": 2, "crawl": 0.5},
    "turn": {"posts-untagged": 2, "crawl": 0.1},
}
SIZES = {  # only the scorer runs for every post, so it is one network
    "scorer": {"count": 1, "units": 32, "decay": 5e-6, "steps": 40_000},
    "sameness": {"count": 4, "units": 6, "decay": 2e-4, "steps": 5000},
    "readiness": {"count": 4, "units": 8, "decay": 2e-4, "steps": 5000},
    "turn": {"count": 3, "units": 12, "decay": 1e-4, "steps": 8000},
}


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
        """Batches, each after its kind and with its posts' subjects by id."""
        tune = self.tune
        for kind, stream in zip(FILES, tune.whole, strict=True):
            yield from ((kind, batch, tune.searches) for batch in variations(stream, tune.searches, rng))
        for posts, stories in (templated_stream(rng) for _ in range(TEMPLATED_STREAMS)):
            yield "templated", annotated(posts, tune.any_encoder(rng)), stories
        for stream, searches in [*self.dense, *self.dense[1:]]:
            yield from (("dense", batch, searches) for batch in variations(stream, searches, rng))
        yield from (("full", *stream) for stream in self.full)
        for posts, stories in (crowded_stream(rng) for _ in range(CROWDED_STREAMS)):
            yield "crowded", annotated(posts, tune.any_encoder(rng)), stories
        for _ in range(KEYWORD_CRAWLS):
            posts = keyword_crawl(rng.choice(tune.posts[1:]), tune.searches, rng)
            yield "crawl", annotated(posts, tune.any_encoder(rng)), tune.searches


def shipped(name):
    model = json.loads(files("tingchao.tracking.placement").joinpath(f"{name}.json").read_bytes())
    unused = [0.0] * len(model["output"])
    return Scorer.of(dict.fromkeys(NETWORKS[name].directions, unused) | model, NETWORKS[name])


def joined(found, name):
    return map(np.concatenate, zip(*(examples[name] for examples in found if name in examples), strict=True))


def fitted(name, found):
    """`found` are pairs of a stream's kind and its examples."""
    features, targets = joined([examples for _, examples in found], name)
    weights = [np.full(len(e[name][1]), WEIGHTS[name].get(kind, 1.0), float) for kind, e in found if name in e]
    network = fit_several(*drawn(features, targets, np.concatenate(weights)), NETWORKS[name], **SIZES[name])
    print(f"{name}: {len(targets):,} examples, error {np.abs(network(features) - targets).mean():.4f}")
    return network


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("weibo", type=Path)
    parser.add_argument("full_volume", type=Path)
    parser.add_argument("--rounds", type=int, default=2, help="0 keeps the weights, and renews their recorded score")
    given = parser.parse_args()
    streams, networks = TuningStreams(given.weibo, given.full_volume), {name: shipped(name) for name in NETWORKS}
    found = []
    for number in range(given.rounds):
        found += [(kind, examples_in(*stream, networks)) for kind, *stream in streams.draw(random.Random(number))]
        networks = {name: fitted(name, found) for name in NETWORKS}
    met = [examples_in(*stream, networks) for stream in streams.whole()]
    for name, feature_set in NETWORKS.items():
        save(networks[name], feature_set, f"placement/{name}.json", __file__, *joined(met, name), data=DATA)


if __name__ == "__main__":
    main()
