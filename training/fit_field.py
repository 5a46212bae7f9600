"""Fits the field model on the tuning stream and writes tingchao/models/field.npz.

It first prints the accuracy, on the later half of the hot searches, of a model that has seen only the earlier half.
"""

import argparse
import gzip
import json
import random
import re
import tomllib
from collections import Counter, defaultdict
from importlib.resources import files
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from sklearn.linear_model import Ridge

from tingchao.core.changes import FIELDS
from tingchao.ingest.files import read_file
from tingchao.models.field import FILE, FieldModel, keys_of
from tingchao.text.folding import HAN, abridge, fold

GIVEN = tomllib.loads(Path(__file__).with_name("field_words.toml").read_text(encoding="utf-8"))
WORDS = {field: words.split() for field, words in GIVEN["words"].items()}
LEAST_SUBJECTS = 5  # a pair of characters that so many hot searches use belongs to no one post
SAMPLE_SIZES = (3, 6, 12, 40)
INVENTED_TOPICS = 300  # for each field
PENALTY = 1.5
OTHER_HANDICAP = 0.2  # a topic of `other` is hidden by every choice of fields, so the nearest field is preferred


class Tuning:
    def __init__(self, folder):
        truth, self.searches = (
            json.loads(gzip.decompress((folder / f"{name}.json.gz").read_bytes())) for name in ("truth", "searches")
        )
        self.texts, self.first_seen = defaultdict(list), {}  # by hot search; chatter is under ""
        for post in read_file(str(folder / "posts-mixed.jsonl.gz")):
            for title in truth["posts"][post.id]["searches"] or [""]:
                self.texts[title].append(fold(abridge(post.text)))
                self.first_seen.setdefault(title, post.created_at)
        self.chatter = self.texts.pop("")
        self.fields = {title: field for title in self.texts if (field := self.searches[title]["field"])}
        self.fields |= {title: "other" for title in GIVEN["searches"]["other"] if title in self.texts}


def vocabulary(tuning, titles):
    """The features' keys, and their rarity."""
    feature = re.compile(f"(?=([{HAN}]{{2}}))|([a-z]{{2,}})")
    subjects = Counter()
    for text in ["\n".join(tuning.texts[title]) for title in titles]:
        subjects.update({pair or word for pair, word in feature.findall(text)} | set(re.findall(f"[{HAN}]", text)))
    given = [pair or word for pair, word in feature.findall(" ".join(GIVEN["words"].values()))]
    known = {word for word, count in subjects.items() if count >= LEAST_SUBJECTS}.union(given)
    spellings = {int(keys[-1]): word for word in sorted(known) if len(keys := keys_of(word))}
    keys = sorted(spellings)
    rarity = np.log((len(titles) + 3) / (np.array([subjects[spellings[key]] for key in keys]) + 3)) + 0.2
    return np.array(keys, np.uint32), np.round(rarity * 8)


def examples(tuning, fields, rng):
    """Samples of each hot search's posts, and chatter into which the general words of a field are mixed."""
    for title, field in fields.items():
        if len(texts := tuning.texts[title]) >= SAMPLE_SIZES[0]:
            yield from (("\n".join(rng.sample(texts, min(size, len(texts)))), field) for size in SAMPLE_SIZES)
    for field, words in WORDS.items():
        for _ in range(INVENTED_TOPICS):
            start, posts = rng.randrange(-4, len(words)), rng.randint(2, 8)
            subject = words[max(start, 0) : start + 6]  # neighbours in the list belong together
            yield "\n".join(rng.sample(tuning.chatter, posts) + rng.choices(subject, k=3 * posts)), field
    for _ in range(INVENTED_TOPICS):
        yield "\n".join(rng.sample(tuning.chatter, rng.randint(2, 12))), "other"


def fitted(tuning, titles):
    model = FieldModel(*vocabulary(tuning, titles), np.empty(0), np.empty(0))
    fields = {title: tuning.fields[title] for title in titles if title in tuning.fields}
    texts, targets = zip(*examples(tuning, fields, random.Random(0)), strict=True)
    rows, values = zip(*map(model.features, texts), strict=True)
    ends = np.cumsum([0, *map(len, rows)])
    inputs = csr_array((np.concatenate(values), np.concatenate(rows), ends), (len(texts), len(model.keys)))
    ridge = Ridge(PENALTY).fit(inputs, np.equal.outer(targets, FIELDS).astype(float))
    return model._replace(weights=ridge.coef_.T, bias=ridge.intercept_ - OTHER_HANDICAP * np.equal(FIELDS, "other"))


def accuracy(model, tuning, titles):
    scored = [title for title in titles if tuning.searches[title]["field"] and len(tuning.texts[title]) >= 10]
    return np.mean([model.field("\n".join(tuning.texts[title])) == tuning.fields[title] for title in scored])


def save(model):
    scale = np.abs(model.weights).max() / 127
    with files("tingchao.models").joinpath(FILE).open("wb") as file:
        np.savez_compressed(
            file,
            key_steps=np.diff(model.keys, prepend=np.uint32(0)),
            rarity=model.rarity.astype(np.uint8),
            weights=np.round(model.weights / scale).astype(np.int8),
            scale=np.float32(scale),
            bias=model.bias.astype(np.float32),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tune", type=Path)
    tuning = Tuning(parser.parse_args().tune)
    titles = sorted(tuning.texts, key=tuning.first_seen.get)
    earlier, later = titles[: len(titles) // 2], titles[len(titles) // 2 :]
    print(f"accuracy on the later half: {accuracy(fitted(tuning, earlier), tuning, later):.3f}")
    save(fitted(tuning, titles))


if __name__ == "__main__":
    main()
