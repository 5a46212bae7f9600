"""How clusters become themes, and what is said of how far each can be trusted."""

import random

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score

from corpora import ENGLISH, english, posts, study_of_posts
from tingchao.study import Options, Settings, evaluate, fit, fitting
from tingchao.study.methods.directions import best_directions
from tingchao.study.methods.themes import themes_of
from tingchao.study.output.manifest import manifest
from tingchao.study.stability import best_jaccards


def noise(count):
    choice = random.Random(0)
    return [" ".join(f"w{choice.randrange(150)}x" for _ in range(8)) for _ in range(count)]


def test_related_clusters_are_joined_and_an_unrelated_one_is_left_out_and_not_forced_in():
    words = [[0, 1, 2], [3, 1, 2], [4, 5], [6, 7], [8, 9]]
    clusters = np.repeat(range(5), [10, 10, 15, 12, 6])
    presence = csr_array([[word in words[cluster] for word in range(10)] for cluster in clusters], dtype="f4")
    themes = [themes_of(clusters, presence, np.ones(len(clusters), "f4"), count).tolist() for count in (5, 4, 2)]
    assert themes == [[0, 1, 2, 3, 4], [0, 0, 1, 2, 3], [0, 0, 1, -1, -1]]


@pytest.mark.parametrize("seed", range(5))
def test_small_groups_are_found_beside_large_ones_from_any_seed(seed):
    groups = np.repeat(range(12), [300, 200, *[15] * 10])
    points = (np.eye(12)[groups] + np.random.default_rng(0).normal(0, 0.08, (len(groups), 12))).astype("f4")
    found = best_directions(points, np.ones(len(groups), "f4"), 12, seed)
    assert adjusted_rand_score(groups, (points @ found.T).argmax(axis=1)) == 1


def test_a_slogan_in_many_forms_and_adverts_make_no_theme():
    slogans = [f"星河璀璨屈橹笙，橹迷永远陪你走，第{number}遍" for number in range(120)]
    adverts = [f"{english('law', 1, number)}加微信 abc123 下单" for number in range(120)]
    study = fit([*posts()["text"], *slogans, *adverts], Options(topics=4, seeds=1))
    stories = study.documents["topic"].groupby([*posts()["story"], *["spam"] * 240]).agg(lambda own: own.mode().max())
    assert stories.drop("spam").nunique() == 4
    assert set(study.documents["mark"][-120:]) == {"advert"}
    assert not set(ENGLISH["law"].split()) & set(study.topics["keywords"].sum())


@pytest.mark.parametrize("model", ["fused", "lda"])
def test_stability_is_what_the_next_seed_finds_and_topics_of_noise_are_flagged(model):
    texts = [*posts().query("story == 'milk_tea'")["text"], *noise(200)]
    study, other = (fit(texts, Options(model, 6, seed, seeds=2), settings=Settings(encoder="none")) for seed in (0, 1))
    topics, real = study.topics, study.documents["topic"][:60].mode()[0]
    assert np.allclose(topics["stability"], best_jaccards(study.placement().topics, other.placement().topics))
    assert sum("unstable" in flaws for flaws in topics["weak"]) >= 2
    if model == "fused":  # LDA spreads the one real subject over several topics
        assert topics["stability"][real] > 0.5 and topics["fit"][real] > 0.7 and not topics["weak"][real]


def test_with_one_seed_stability_is_unknown_and_no_flaw():
    topics = fit(posts(), Options("lda", 4, seeds=1)).topics
    assert topics["stability"].isna().all() and "unstable" not in topics["weak"].sum()


@pytest.mark.parametrize(("model", "topics"), [("fused", "auto"), ("fused", 4), ("glmtopic", "auto")])
def test_a_large_corpus_is_fitted_on_a_sample_and_all_of_it_is_placed(monkeypatch, model, topics):
    monkeypatch.setattr(fitting, "MOST_COMPARED", 140)
    study = fit(posts(), Options(model, topics, seeds=1))
    documents = study.documents.dropna(subset="topic")
    assert "found in 140 random texts" in study.fitted.notes[0]
    assert len(documents) > 170 and study.topics["documents"].sum() == len(documents)
    assert documents.groupby("topic")["story"].agg(lambda own: own.value_counts().max()).sum() > 0.9 * len(documents)
    for topic in study.topics.itertuples():
        assert set(documents["topic"][topic.examples]) == {topic.Index}


def test_keywords_are_whole_names():
    assert {"茶小屿", "星砾"} <= set(study_of_posts().topics["keywords"].sum())


def test_evaluate_counts_as_the_study_does():
    study = fit(pd.Series([*posts()["text"], "😀", "了"]), Options(seeds=1))
    counts, scores = manifest(study)["counts"], evaluate({"x": study}).loc["x"]
    assert (scores["documents"], scores["left_out"]) == (counts["documents"], 2)
    assert scores["unassigned"] == counts["unassigned"] / counts["documents"] > 0


@pytest.mark.parametrize("model", ["fused", "glmtopic"])
def test_asking_for_too_few_topics_joins_no_unrelated_stories_and_says_so(model):
    study = fit(posts(), Options(model, 2, seeds=1))
    assert "related to none of the 2 topics" in study.fitted.notes[0]
    assert study.documents.groupby("topic")["story"].agg(lambda own: own.value_counts(True).max()).min() > 0.8
