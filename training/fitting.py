"""What the two fits share: the tuning streams and their variations, and a small monotone network."""

import argparse
import gzip
import json
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
from scipy.special import expit

from tingchao.core.batch import Batch, matrix_column
from tingchao.ingest.files import read_file
from tingchao.models.annotators import annotate, standard_annotators
from tingchao.models.encoders import load_encoder
from tingchao.tracking.scorer import Scorer
from tingchao.tracking.tracker import Tracker, TrackerState

FILES = ("posts", "posts-mixed", "posts-untagged")
DATA = "The three files of the tuning stream (13-14 August 2026), variations of them, and invented templated streams"
HIDDEN_UNITS = 16
STEPS = 8000


def arguments(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tune", type=Path)
    parser.add_argument("--score-only", action="store_true", help="keep the weights, and renew their recorded score")
    return parser.parse_args()


def columns(examples):
    """Their features and their targets."""
    return map(np.array, zip(*examples, strict=True))


def annotated(posts, encoder):
    return annotate(Batch.of(posts), standard_annotators(encoder))


def tracker_with(method, segmenter):
    state = TrackerState.new("fused", 0)
    return Tracker(replace(state, present=replace(state.present, method=method)), segmenter)


class Streams:
    def __init__(self, folder):
        truth = json.loads(gzip.decompress((folder / "truth.json.gz").read_bytes()))
        self.searches = {post_id: post["searches"] for post_id, post in truth["posts"].items()}
        self.encoder = load_encoder("static")
        self.posts = [list(read_file(str(folder / f"{name}.jsonl.gz"))) for name in FILES]
        self.whole = [annotated(posts, self.encoder) for posts in self.posts]

    def any_encoder(self, rng):
        return self.encoder if rng.random() < 0.7 else load_encoder("none")


def dimensions(batch):
    return batch.matrix("vector").shape[1]


def variations(batch, searches, rng):
    """The stream as it is, and as other users' streams would be: thinner, noisier, short, and without vectors."""

    def select(positions, *, vectors=True):
        chosen = batch.take(positions)
        return chosen if vectors else chosen.with_columns(vector=matrix_column(chosen.matrix("vector")[:, :0]))

    everything = list(range(len(batch)))
    subjects = [(searches[post_id] or [None])[0] for post_id in batch["id"]]
    yield select(everything)
    for share in (0.25, 0.05):
        kept = {subject for subject in sorted(set(subjects) - {None}) if rng.random() < share} | {None}
        yield select([i for i in everything if subjects[i] in kept], vectors=rng.random() < 0.7)
    for share in (0.7, 0.2):
        yield select([i for i in everything if rng.random() < share])
    start = rng.randrange(len(everything) * 3 // 4)
    yield select(everything[start : start + max(len(everything) // 4, 2500)], vectors=False)
    for _ in range(4):
        start = rng.randrange(len(everything) - 500)
        yield select(everything[start : start + 500])


def fit(features, targets, feature_set, units=HIDDEN_UNITS, decay=5e-5, seed=0, steps=STEPS):
    """Adam on the log loss, projected after each step onto the weights that keep the scorer monotone."""
    rng, directions = np.random.default_rng(seed), feature_set.directions
    mean, spread = features.mean(axis=0), features.std(axis=0)
    inputs = (features - mean) / spread
    signs = np.array(list(directions.values()))[:, None]
    hidden, bias = rng.normal(0, 0.2, (len(directions), units)), np.zeros(units)
    output, offset = rng.uniform(0, 0.4, units), np.full(1, -2.0)
    parameters = [hidden, bias, output, offset]
    speeds, scales = [0 * p for p in parameters], [0 * p for p in parameters]
    for step in range(steps):
        rows = rng.integers(len(inputs), size=1024)
        active = np.tanh(inputs[rows] @ hidden + bias)
        error = (expit(active @ output + offset) - targets[rows]) / len(rows)
        blame = np.outer(error, output) * (1 - active**2)
        gradients = [
            inputs[rows].T @ blame + decay * hidden,
            blame.sum(0),
            active.T @ error + decay * output,
            error.sum(),
        ]
        for parameter, speed, scale, gradient in zip(parameters, speeds, scales, gradients, strict=True):
            speed += 0.1 * (gradient - speed)
            scale += 0.01 * (gradient**2 - scale)
            parameter -= 0.01 * (1 - step / steps) * speed / (np.sqrt(scale) + 1e-8)
        hidden[signs * hidden < 0] = 0
        output[output < 0] = 0
    hidden /= spread[:, None]
    return Scorer(hidden, bias - mean @ hidden, output, float(offset[0]), feature_set.gate)


def drawn(features, targets, weights):
    """A sample of the examples in which each occurs in proportion to its weight."""
    size = min(max(3 * len(targets), 100_000), 4_000_000)
    rows = np.random.default_rng(0).choice(len(targets), size, p=weights / weights.sum())
    return features[rows], targets[rows]


def fit_several(features, targets, feature_set, count, units, decay, steps):
    """Few examples leave much to chance. The mean of several small networks' logits is one wider network."""
    fits = [fit(features, targets, feature_set, units, decay, seed, steps) for seed in range(count)]
    hidden, bias, output, offset, _ = map(np.hstack, zip(*fits, strict=True))
    return Scorer(hidden, bias, output / count, float(offset.mean()), feature_set.gate)


def save(scorer, feature_set, file, script, features, targets, data=DATA):
    """With a record of the fit. It is scored on the examples that it meets in the three tuning files."""
    weights = dict(zip(feature_set.directions, scorer.hidden, strict=True))
    weights |= {"hidden_bias": scorer.hidden_bias, "output": scorer.output, "output_bias": scorer.output_bias}
    brier, by_guessing = np.mean((scorer(features) - targets) ** 2), np.var(targets)
    score = {
        "examples": len(targets),
        "brier": round(float(brier), 4),
        "brier_of_the_mean": round(float(by_guessing), 4),
    }
    fitted = {"script": f"training/{Path(script).name}", "data": data, "score_on_the_tuning_files": score}
    model = {"fitted": fitted} | {name: np.round(values, 4).tolist() for name, values in weights.items()}
    lines = [f'  "{name}": {json.dumps(values)}' for name, values in model.items()]
    files("tingchao.tracking").joinpath(file).write_text("{\n" + ",\n".join(lines) + "\n}\n")
