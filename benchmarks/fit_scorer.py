"""Fits the placement scorer on the tuning streams and writes tingchao/tracking/fused/scorer.json.

    python benchmarks/fit_scorer.py WEIBO/tune

Each round tracks the streams with the last round's scorer and learns from the choices that it met, so the scorer
sees the kind of groups that it makes itself. A group's target is its purity for the post's hot search, times its
part of that search's largest group.
"""

import argparse
import gzip
import json
import random
from collections import Counter
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
from scipy.special import expit

from templated import templated_stream
from tingchao.ingest.files import read_file
from tingchao.models.batch import Batch, encode_batch
from tingchao.models.encoders import load_encoder
from tingchao.models.whitening import Whitening
from tingchao.models.words import Segmenter
from tingchao.tracking.fused.kernels import FEATURES
from tingchao.tracking.fused.method import JOIN_SCORE, FusedMethod
from tingchao.tracking.fused.scorer import Scorer
from tingchao.tracking.tracker import Tracker, TrackerState

FILES = ("posts", "posts-mixed", "posts-untagged")
HIDDEN_UNITS = 12
TEMPLATED_STREAMS = 150
ROUNDS = 4
STEPS = 8000


class RecordingMethod(FusedMethod, dict=True):
    """Places with `scorer`, and keeps the features of every choice."""

    def best_topic(self, slot):
        topics = self.exemplars.shortlist(slot)
        features = self.exemplars.compare(slot, topics)
        self.choices[int(self.exemplars.records["number"][slot])] = topics, features
        scores = self.scorer(features)
        return topics[scores.argmax()] if topics and scores.max() >= JOIN_SCORE else None


def starting_scorer(features):
    named = dict(zip(FEATURES, features.T, strict=True))
    similarity = named["centre_terms"] ** 2 + 0.2 * named["centre_vector"]
    return (similarity + 0.3 * (named["shared_tag"] - named["rival_tags"])) * (1.2 - 0.4 * named["gap"])


def variations(batch, searches, rng):
    """The stream as it is, and as other users' streams would be: thinner, noisier, short, and without vectors."""

    def select(positions, *, vectors=True):
        return Batch([batch.posts[i] for i in positions], batch.vectors[positions, : None if vectors else 0])

    everything = list(range(len(batch.posts)))
    subjects = [(searches[post.id] or [None])[0] for post in batch.posts]
    yield select(everything)
    for share in (0.25, 0.05):
        kept = {subject for subject in sorted(set(subjects) - {None}) if rng.random() < share} | {None}
        yield select([i for i in everything if subjects[i] in kept], vectors=rng.random() < 0.7)
    yield select([i for i in everything if rng.random() < 0.2])
    start = rng.randrange(len(everything) - 4000)
    yield select(everything[start : start + 4000], vectors=False)
    for _ in range(4):
        start = rng.randrange(len(everything) - 500)
        yield select(everything[start : start + 500])


def examples(batch, searches, scorer, segmenter):
    method = RecordingMethod.new(batch.vectors.shape[1])
    method.scorer, method.choices = scorer, {}
    tracker = Tracker(replace(TrackerState.new("fused", 0), method=method), segmenter)
    start = 0
    while start < len(batch.posts):
        end = start + min(max(start, 200), 3000)
        tracker.apply(Batch(batch.posts[start:end], batch.vectors[start:end]))
        if batch.vectors.shape[1]:
            method.whitening = Whitening.fit(method.raw_vectors[: method.posts])
        start = end
    assignments = tracker.take_changes().assignments
    size, both, largest = Counter(), Counter(), Counter()
    for number, post in enumerate(batch.posts, 1):
        if number not in method.choices or len(searches[post.id]) > 1:
            continue
        search = (searches[post.id] or [None])[0]
        for topic, features in zip(*method.choices[number], strict=True):
            if size[topic] and features[0]:
                shared = both[topic, search] if search else 0
                yield features, shared / size[topic] * shared / max(largest[search], 1)
        topic = assignments[post.id].first_topic
        size[topic] += 1
        both[topic, search] += 1
        largest[search] = max(largest[search], both[topic, search])


def fit(features, targets):
    """Adam on the log loss, projected after each step onto the weights that keep the scorer monotone."""
    rng = np.random.default_rng(0)
    mean, spread = features.mean(axis=0), features.std(axis=0)
    inputs = (features - mean) / spread
    signs = np.array(list(FEATURES.values()))[:, None]
    hidden, bias = rng.normal(0, 0.2, (len(FEATURES), HIDDEN_UNITS)), np.zeros(HIDDEN_UNITS)
    output, offset = rng.uniform(0, 0.4, HIDDEN_UNITS), np.full(1, -2.0)
    parameters = [hidden, bias, output, offset]
    speeds, scales = [0 * p for p in parameters], [0 * p for p in parameters]
    for step in range(STEPS):
        rows = rng.integers(len(inputs), size=1024)
        units = np.tanh(inputs[rows] @ hidden + bias)
        error = (expit(units @ output + offset) - targets[rows]) / len(rows)
        blame = np.outer(error, output) * (1 - units**2)
        gradients = [inputs[rows].T @ blame + 5e-5 * hidden, blame.sum(0), units.T @ error + 5e-5 * output, error.sum()]
        for parameter, speed, scale, gradient in zip(parameters, speeds, scales, gradients, strict=True):
            speed += 0.1 * (gradient - speed)
            scale += 0.01 * (gradient**2 - scale)
            parameter -= 0.01 * (1 - step / STEPS) * speed / (np.sqrt(scale) + 1e-8)
        hidden[signs * hidden < 0] = 0
        output[output < 0] = 0
    hidden /= spread[:, None]
    return Scorer(hidden, bias - mean @ hidden, output, float(offset[0]))


def save(scorer):
    weights = dict(zip(FEATURES, scorer.hidden, strict=True))
    weights |= {"hidden_bias": scorer.hidden_bias, "output": scorer.output, "output_bias": scorer.output_bias}
    lines = [f'  "{name}": {json.dumps(np.round(values, 4).tolist())}' for name, values in weights.items()]
    files("tingchao.tracking.fused").joinpath("scorer.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tune", type=Path)
    folder = parser.parse_args().tune
    truth = json.loads(gzip.decompress((folder / "truth.json.gz").read_bytes()))
    searches = {post_id: post["searches"] for post_id, post in truth["posts"].items()}
    encoder, segmenter, rng = load_encoder("static"), Segmenter(), random.Random(0)
    streams = [encode_batch(list(read_file(str(folder / f"{name}.jsonl.gz"))), encoder) for name in FILES]
    scorer, rounds = starting_scorer, []
    for number in range(1, ROUNDS + 1):
        batches = (batch for stream in streams for batch in variations(stream, searches, rng))
        rounds.append([example for batch in batches for example in examples(batch, searches, scorer, segmenter)])
        for posts, stories in (templated_stream(rng) for _ in range(TEMPLATED_STREAMS)):
            batch = encode_batch(posts, encoder if rng.random() < 0.7 else load_encoder("none"))
            rounds[-1] += examples(batch, stories, scorer, segmenter)
        rounds = rounds[-2:]
        features, targets = map(np.array, zip(*(example for found in rounds for example in found), strict=True))
        scorer = fit(features, targets)
        print(f"round {number}: {len(targets):,} examples, error {np.abs(scorer(features) - targets).mean():.4f}")
    save(scorer)


if __name__ == "__main__":
    main()
