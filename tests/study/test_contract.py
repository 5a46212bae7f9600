"""What holds for every model."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from corpora import ENGLISH, STORIES, english, posts, study_of_posts, topic_about
from tingchao.errors import InputError
from tingchao.study import Options, Study, fit

pytestmark = pytest.mark.parametrize("model", ["fused", "glmtopic", "keynmf", "lda"])


def test_it_finds_the_stories_and_describes_each(model):
    study = study_of_posts(model)
    topics, documents = study.topics, study.documents
    assert list(topics.index) == [1, 2, 3, 4]
    assert topics["documents"].is_monotonic_decreasing
    assert len({topic_about(study, word) for word in ("地铁", "海鸥", "小屿", "x9")}) == 4
    assert adjusted_rand_score(posts()["story"][documents.index], documents["topic"].fillna(0)) > 0.7
    assert topics["name"].nunique() == 4
    for topic in topics.itertuples():
        assert topic.description
        assert len(topic.keywords) == 10
        assert set(documents["topic"][topic.examples]) == {topic.Index}


def test_each_document_is_a_mixture_led_by_its_main_topic(model):
    study = study_of_posts(model)
    weights, main = study.weights, study.documents["topic"].dropna()
    assert (weights >= 0).all(axis=None)
    assert np.allclose(weights.sum(axis=1), 1, atol=1e-5)
    assert list(weights.idxmax(axis=1)[main.index]) == list(main)
    mixed = study.transform(["地铁3号线进水停运，海鸥队决赛夺冠"]).iloc[0]
    assert set(mixed.nlargest(2).index) == {topic_about(study, "地铁"), topic_about(study, "海鸥")}
    assert mixed.max() < 0.99


def test_a_saved_model_places_new_documents_as_the_fitted_one_did(model):
    study, new = study_of_posts(model), posts(15, skip=100)
    study.save("out", svg=False)
    with np.load("out/model.npz", allow_pickle=False) as archive:
        assert all(archive[name].dtype != object for name in archive)
    loaded = Study.load("out")
    pd.testing.assert_frame_equal(loaded.topics, study.topics)
    pd.testing.assert_frame_equal(loaded.transform(new), study.transform(new))
    assert loaded.predict(posts())["topic"].equals(study.documents["topic"])
    usual = study.documents.groupby(posts()["story"])["topic"].agg(lambda topics: topics.mode()[0])
    assert (loaded.predict(new)["topic"] == new["story"].map(usual)).sum() > 0.75 * len(new)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_no_story_loses_its_new_documents_whatever_the_seed(model, seed):
    new = posts(15, skip=100)
    placed = fit(posts(), Options(model, 4, seed=seed)).predict(new)["topic"].notna()
    assert placed.groupby(new["story"]).mean().min() > 0.5


def test_a_text_without_known_words_gets_no_topic_and_an_even_mixture(model):
    study, texts = study_of_posts(model), ["", "😀", "quantum chromodynamics"]
    assert study.predict(texts)["topic"].isna().all()
    assert np.allclose(study.transform(texts), 1 / len(STORIES))
    assert study.transform([]).shape == (0, len(STORIES))


def test_a_seed_gives_the_same_study_again(model):
    again = fit(posts(), Options(model=model, topics=len(STORIES)))
    pd.testing.assert_frame_equal(again.weights, study_of_posts(model).weights)


def test_long_english_documents_without_times_are_cut_and_put_together_again(model):
    texts = [english(subject, 12, seed) for subject in ENGLISH for seed in range(12)]
    study = fit([*texts, f"{english('law', 10, 99)} {english('space', 5, 99)}"], Options(model, 3, chunk_above=50))
    for keywords in study.topics["keywords"]:
        assert any(set(keywords) <= set(words.split()) for words in ENGLISH.values())
    parts = study.passages
    assert " ".join(parts["text"][parts["document"] == "0"]) == texts[0]
    both = study.weights.iloc[-1].sort_values(ascending=False)
    assert set(study.topics["keywords"][both.index[0]]) <= set(ENGLISH["law"].split())
    assert 0.15 < both.iloc[1] < 0.5
    assert study.prevalence.empty


def test_too_little_to_model_says_what_to_do(model):
    with pytest.raises(InputError, match=r"Too few documents: 8 .* Add documents"):
        fit(posts(2), Options(model))
    with pytest.raises(InputError, match=r"vocabulary has 0 words.* Lower --min-df"):
        fit(posts(10), Options(model, min_df=100))
