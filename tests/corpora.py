"""Small invented corpora for studies, and studies fitted to them once."""

import random
from copy import deepcopy
from functools import cache

import pandas as pd

from streams import encoder, records
from tingchao.study import Options, Settings, Study, fit, reading

STORIES = ("metro_flood", "football_final", "milk_tea", "phone_launch")
ENGLISH = {
    "farming": "wheat harvest tractor barley soil irrigation farmer drought seeds fertilizer orchard cattle",
    "space": "rocket orbit satellite astronaut launch telescope planet lunar comet galaxy capsule gravity",
    "law": "judge jury verdict appeal lawyer witness trial prison evidence statute plaintiff courtroom",
}


def posts(size=60, skip=0):
    rows = [[record for record in records() if record["story"] == story][skip : skip + size] for story in STORIES]
    return pd.DataFrame([record for story in rows for record in story]).set_index("id", drop=False)


def english(subject, sentences, seed):
    rng = random.Random(f"{subject}{seed}")
    patterns = ("The {} and the {} were about {} with {}.", "They said that {} is {} because of {} and {}.")
    return " ".join(rng.choice(patterns).format(*rng.sample(ENGLISH[subject].split(), 4)) for _ in range(sentences))


def share_the_encoder(monkeypatch):
    """Loading it takes seconds."""
    monkeypatch.setattr(reading, "load_encoder", lambda name, *_: encoder(name))


@cache
def _fitted(model):
    return fit(posts(), Options(model=model, topics=len(STORIES)), settings=Settings()).fitted


def study_of_posts(model="fused"):
    return Study(deepcopy(_fitted(model)), Settings())


def topic_about(study, word):
    return next(topic for topic, keywords in study.topics["keywords"].items() if any(word in k for k in keywords))
