"""Fits the emotion model and writes tingchao/models/emotion/network.npz. It needs the `transformers` extra.

    python training/fit_emotion.py EMOTION WEIBO/tune

It first fits without a part of each labelled set. On that part it calibrates the share of negative posts, and prints
its figures. It then fits on all. The evaluation files in EMOTION are never read.
"""

import argparse
import gzip
import json
import random
import re
import tomllib
from collections import Counter
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
import torch
from sklearn.metrics import f1_score
from torch import nn
from torch.nn import functional

from tingchao.core.emotions import EMOTIONS, TONE_OF
from tingchao.models.emotion.judging import decide, judged_words
from tingchao.models.emotion.network import FILE, LENGTH_POWER, LONGEST_RUN, SHORT_TEXT, key_of, places_of, rows_of
from tingchao.models.encoders import STATIC_MODEL, load_encoder
from tingchao.text.folding import HAN, fold
from tingchao.text.lexicon import dictionary_frequencies
from tingchao.text.word_table import code_points, dictionary_table

OWN_DATA = Path(__file__).with_name("emotion")
WEIGHTS = {"usual": 1.0, "virus": 2.0, "tune": 1.0, "invented": 1.0, "words": 1.0}
HELD_OUT = {"usual": 7, "virus": 4, "tune": 4}  # one post in so many
LEAST_POSTS = (2, 5, 10, 16)  # that have a run, by its length; so no run belongs to one post
COMMON_WORDS, MEANING_WIDTH = 25_000, 192
WIDTH, UNITS, LEVELS = 96, 128, 15  # a stored number is between -LEVELS and LEVELS, which keeps the file small
EPOCHS, BATCH, RATE, RUN_RATE = 6, 64, 2e-3, 0.015
RUN_DROPOUT, DROPOUT, SMOOTHING = 0.2, 0.3, 0.05
PERTURBATION = 0.8  # each batch is also learned after a step of this length in its worst direction


class Example(NamedTuple):
    source: str
    text: str
    emotion: str

    @property
    def is_held_out(self):
        return self.source in HELD_OUT and crc32(self.text.encode()) % HELD_OUT[self.source] == 0


def json_lines(path):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def own_table(name):
    return [line.split("\t") for line in (OWN_DATA / name).read_text(encoding="utf-8").splitlines()[1:]]


def examples_in(emotion, tune):
    texts = {post["id"]: post["text"] for post in json_lines(tune / "posts.jsonl.gz")}
    listed = tomllib.loads((OWN_DATA / "words.toml").read_text(encoding="utf-8"))
    given = [
        *((s, p["text"], p["label"]) for s in ("usual", "virus") for p in json_lines(emotion / f"{s}-train.jsonl.gz")),
        *(("tune", texts[post_id], label) for post_id, label, _ in own_table("tune_labels.tsv")),
        *(("invented", text, label) for label, text in own_table("invented_posts.tsv")),
        *(("words", word, label) for label, words in listed.items() for word in words.split()),
    ]
    return [Example(source, words, label) for source, text, label in given if (words := judged_words(text))]


class Vocabulary:
    """The runs that get a vector, and what is known of each before any label: its meaning, and its listed emotion.

    A word's meaning is MiniLM's vector for it. So a word that few examples have starts beside its synonyms.
    """

    def __init__(self, examples, meaning_of):
        posts = [example.text for example in examples if example.source != "words"]
        uses = Counter(run for text in posts for run in runs_in(text))
        listed = {e.text: e.emotion for e in examples if e.source == "words" and len(e.text) <= LONGEST_RUN}
        runs = {run for run, count in uses.items() if count >= LEAST_POSTS[len(run) - 1]} | {*meaning_of, *listed}
        by_key = {key_of(code_points(run)): run for run in sorted(runs)}
        self.keys = np.array([0, *sorted(by_key)], np.uint32)
        self.places = places_of(self.keys)
        self.known = torch.zeros(len(self.keys), MEANING_WIDTH + len(EMOTIONS))
        for row, run in enumerate(map(by_key.get, self.keys[1:].tolist()), 1):
            if run in meaning_of:
                self.known[row, :MEANING_WIDTH] = meaning_of[run]
            if run in listed:
                self.known[row, MEANING_WIDTH + EMOTIONS.index(listed[run])] = 2

    def rows(self, examples):
        rows, ends = rows_of([example.text for example in examples], self.keys, self.places)
        return torch.tensor(rows, dtype=torch.long).tensor_split(ends[:-1].tolist())


def runs_in(text):
    return {text[start : start + length] for length in range(1, LONGEST_RUN + 1) for start in range(len(text))}


def meanings(examples):
    """Of common words and those of the examples, half whitened."""
    is_word, frequencies = re.compile(f"[{HAN}]{{1,{LONGEST_RUN}}}").fullmatch, dictionary_frequencies()
    used = Counter(word for example in examples for word in set(dictionary_table().cut(example.text).split()))
    common = sorted(filter(is_word, frequencies), key=frequencies.get, reverse=True)[:COMMON_WORDS]
    listed = (example.text for example in examples if example.source == "words")
    words = sorted(filter(is_word, {*map(fold, common), *listed, *(word for word in used if used[word] > 1)}))
    vectors = load_encoder(STATIC_MODEL).encode(words)
    vectors -= vectors.mean(axis=0)
    variances, axes = (part[..., -MEANING_WIDTH:] for part in np.linalg.eigh(np.cov(vectors.T)))
    vectors = vectors @ axes / variances**0.25
    return dict(zip(words, torch.tensor(vectors / np.linalg.norm(vectors, axis=1).mean()), strict=True))


class Model(nn.Module):
    def __init__(self, vocabulary):
        super().__init__()
        self.known = vocabulary.known
        self.own = nn.Embedding(len(self.known), WIDTH, padding_idx=0, sparse=True)
        nn.init.normal_(self.own.weight[1:], 0, 0.02)
        self.from_known = nn.Linear(self.known.shape[1], WIDTH, bias=False)
        self.hidden, self.output = nn.Linear(2 * WIDTH, UNITS), nn.Linear(UNITS, len(EMOTIONS))

    def vectors(self, rows):
        return (self.own(rows) + self.from_known(self.known[rows])) * (1 if self.training else 1 - RUN_DROPOUT / 2)

    def characters(self, rows):
        used, places = rows.unique(return_inverse=True)
        summed = functional.embedding_bag(places.view(-1, LONGEST_RUN), self.vectors(used), mode="sum")
        return summed.view(*rows.shape[:2], WIDTH)

    def forward(self, characters, lengths):
        total = characters.sum(1) / (lengths[:, None] + SHORT_TEXT) ** LENGTH_POWER
        pooled = functional.dropout(torch.cat([characters.max(1)[0].relu(), total], 1), DROPOUT, self.training)
        return self.output(self.hidden(pooled).relu())


def batches(rows, rng):
    """Of texts of about one length: their places, their padded rows and their lengths."""
    order = sorted(range(len(rows)), key=lambda place: len(rows[place]) * (1 + rng.random() / 5))
    groups = [order[start : start + BATCH] for start in range(0, len(order), BATCH)]
    for group in rng.sample(groups, len(groups)):
        texts = [rows[place] for place in group]
        yield group, nn.utils.rnn.pad_sequence(texts, batch_first=True), torch.tensor(list(map(len, texts)))


def fit(examples, vocabulary):
    torch.manual_seed(0)
    model, rows, rng = Model(vocabulary), vocabulary.rows(examples), random.Random(0)
    targets = torch.tensor([EMOTIONS.index(example.emotion) for example in examples])
    rarity = (targets.bincount() / len(targets) * len(EMOTIONS)) ** -0.25
    weights = torch.tensor([WEIGHTS[example.source] for example in examples])
    dense = [parameter for parameter in model.parameters() if parameter is not model.own.weight]
    optimiser, squares = torch.optim.AdamW(dense, weight_decay=0.05, fused=True), torch.zeros(len(vocabulary.keys))

    def loss(characters, group, lengths):
        logits = model(characters, lengths)
        each = functional.cross_entropy(logits, targets[group], rarity, reduction="none", label_smoothing=SMOOTHING)
        return (each * weights[group]).mean()

    steps = (batch for _ in range(EPOCHS) for batch in batches(rows, rng))
    for step, (group, padded, lengths) in enumerate(steps):
        pace = min(1, max(2 - 2 * step * BATCH / EPOCHS / len(rows), 0))
        characters = model.characters(padded * (torch.rand(padded.shape) > RUN_DROPOUT))
        plain = loss(characters, group, lengths)
        worst = torch.autograd.grad(plain, characters, retain_graph=True)[0] * (padded[:, :, :1] > 0)
        worst *= PERTURBATION / (worst.norm(dim=(1, 2), keepdim=True) + 1e-12)
        model.zero_grad()
        (plain + loss(characters + worst, group, lengths)).backward()
        optimiser.param_groups[0]["lr"] = RATE * pace
        optimiser.step()
        # Adagrad with one rate for each run. Its large epsilon keeps a rare run near what its meaning gives.
        gradient = model.own.weight.grad.coalesce()
        used, slopes = gradient.indices()[0], gradient.values()
        squares[used] += (slopes**2).mean(1)
        model.own.weight.data.index_add_(0, used, slopes / (squares[used, None].sqrt() + 2e-4), alpha=-RUN_RATE * pace)
    return model.eval().requires_grad_(False)


def chances_of(examples, model, vocabulary):
    chances = np.zeros((len(examples), len(EMOTIONS)))
    for group, padded, lengths in batches(vocabulary.rows(examples), random.Random(0)):
        chances[group] = model(model.characters(padded), lengths).softmax(1).numpy()
    return chances


def figures(examples, chances):
    """For each source: the macro F1, the F1 of the negative tone, and how far its share is off."""
    emotions, tones = map(np.array, decide(chances, EMOTIONS))
    sources, _, true = map(np.array, zip(*examples, strict=True))
    true_tones, found = np.array([TONE_OF[emotion] for emotion in true]), {}
    for source in HELD_OUT:
        own = sources == source
        pair = (true_tones, tones) if source == "tune" else (true, emotions)
        due, said = (side[own & (true != "surprise")] == "negative" for side in (true_tones, tones))
        macro = f1_score(pair[0][own], pair[1][own], average="macro")
        found[source] = macro, f1_score(due, said), abs(due.mean() - said.mean())
    return found


def calibrated(examples, chances):
    """What to add to the negative emotions' logits, so that as many posts are called negative as are.

    A threshold for each emotion fits these posts better, and other posts worse.
    """
    is_negative = np.array([TONE_OF[emotion] == "negative" for emotion in EMOTIONS])

    def share_error(offsets):
        return sum(error for _, _, error in figures(examples, chances * np.exp(offsets)).values())

    offsets = min((step / 10 * is_negative for step in range(-6, 7)), key=share_error)
    for source, values in figures(examples, chances * np.exp(offsets)).items():
        print("{}: macro F1 {:.3f}, negative F1 {:.3f}, share error {:.3f}".format(source, *values), flush=True)
    return offsets


def save(model, vocabulary, offsets):
    vectors = model.vectors(torch.arange(len(vocabulary.keys))).numpy()
    scales = (np.abs(vectors).max(axis=1) / LEVELS + 1e-6).astype(np.float16)
    with files("tingchao.models.emotion").joinpath(FILE).open("wb") as file:
        np.savez_compressed(
            file,
            key_steps=np.diff(vocabulary.keys, prepend=np.uint32(0)),
            vectors=np.round(vectors / scales[:, None]).astype(np.int8),
            scales=scales,
            hidden=model.hidden.weight.numpy(),
            hidden_bias=model.hidden.bias.numpy(),
            output=model.output.weight.numpy(),
            output_bias=model.output.bias.numpy() + offsets,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("emotion", type=Path)
    parser.add_argument("tune", type=Path)
    arguments = parser.parse_args()
    examples = examples_in(arguments.emotion, arguments.tune)
    meaning_of = meanings(examples)
    kept, held_out = ([example for example in examples if example.is_held_out == side] for side in (False, True))
    vocabulary = Vocabulary(kept, meaning_of)
    offsets = calibrated(held_out, chances_of(held_out, fit(kept, vocabulary), vocabulary))
    vocabulary = Vocabulary(examples, meaning_of)
    save(fit(examples, vocabulary), vocabulary, offsets)


if __name__ == "__main__":
    main()
