import numpy as np
import pandas as pd
import pytest

from corpora import ENGLISH, english, posts, study_of_posts, topic_about
from tingchao.errors import InputError
from tingchao.study import Options, Study, fit


def test_edits_reach_every_table_and_new_documents_and_can_be_undone():
    study, before = study_of_posts(), study_of_posts()
    metro, football, tea, phone = (topic_about(study, word) for word in ("地铁", "海鸥", "小屿", "x9"))
    study.merge(tea, metro)
    study.drop(phone)
    study.rename(tea, " 民生\n问题 ")
    study.save("out", svg=False)
    study = Study.load("out")
    assert list(study.topics.index) == list(study.weights.columns) == sorted([tea, football])
    merged = study.topics.loc[tea]
    assert (merged["name"], merged["named_by"]) == ("民生 问题", "user")
    assert merged["documents"] == before.topics["documents"][[tea, metro]].sum()
    assert all(word in " ".join(merged["keywords"]) for word in ("地铁", "小屿"))
    assert np.allclose(study.weights[tea], before.weights[tea] + before.weights[metro])
    assert study.topics["share"][football] == before.topics["share"][football]
    assert study.documents["topic"][before.documents["topic"].isin([phone])].isna().all()
    assert set(study.predict(posts(5, skip=100).query("story == 'metro_flood'"))["name"]) == {"民生 问题"}
    study.reset()
    pd.testing.assert_frame_equal(study.topics, before.topics)


def test_a_merged_topic_follows_its_survivor():
    study = study_of_posts()
    study.merge(2, 1)
    study.merge(3, 2)
    assert study.topics["documents"][3] == study_of_posts().topics["documents"][[1, 2, 3]].sum()
    for edit, message in [
        (lambda: study.rename(1, "x"), "merged into 3"),
        (lambda: study.merge(3, 3), "two different"),
        (lambda: study.drop(3, 4), "every topic"),
        (lambda: study.drop(99), "No topic is 99"),
    ]:
        with pytest.raises(InputError, match=message):
            edit()


@pytest.mark.parametrize("model", ["fused", "glmtopic"])
def test_a_theme_is_split_into_its_clusters_with_all_its_documents(model):
    study = fit(posts(150), Options(model, 4, seeds=1))
    before, theme = study.documents, study.clusters["theme"].iloc[0]
    clusters = study.clusters.query("theme == @theme")
    with pytest.raises(InputError, match=f"is a cluster of topic {theme}"):
        study.rename(clusters.index[0], "x")
    assert study.split(theme) == list(clusters.index)
    study.save("out", svg=False)
    study = Study.load("out")
    after, was_in_it = study.documents, before["topic"].isin([theme])
    assert after["topic"][was_in_it].value_counts().to_dict() == clusters["documents"].to_dict()
    assert after["topic"][~was_in_it].equals(before["topic"][~was_in_it])
    assert study.topics["name"][clusters.index].tolist() == clusters["name"].tolist()
    assert set(study.predict(posts(150))["topic"][was_in_it].dropna()) == set(clusters.index)
    assert np.allclose(study.weights.sum(axis=1), 1, atol=1e-5)
    for topic, message in [(theme, "was split into"), (clusters.index[0], "single cluster")]:
        with pytest.raises(InputError, match=message):
            study.split(topic)


def test_a_split_first_undoes_a_merge():
    study = study_of_posts("lda")
    study.merge(2, 1, 4)
    assert study.split(2) == [2, 1, 4]
    pd.testing.assert_frame_equal(study.topics, study_of_posts("lda").topics)


def test_leftovers_get_their_heaviest_topic_and_are_marked():
    study = fit(posts(), Options(seeds=1))
    study.drop(1)
    before, weights = study.documents["topic"], study.weights
    study.place_leftovers()
    after = study.documents
    placed = after["leftover"]
    assert placed.any() and placed.equals(before.isna() & after["topic"].notna())
    assert list(after["topic"][placed]) == list(weights.idxmax(axis=1)[placed])
    assert after["topic"][study.fitted.assigned == [t.id for t in study.fitted.topics].index(1)].isna().all()
    assert study.topics["documents"].sum() == after["topic"].count()
    assert study.predict(["quantum chromodynamics"])["topic"].isna().all()


def test_new_stop_words_leave_keywords_and_names_and_move_no_document():
    texts = [english(subject, 3, seed) for subject in ENGLISH for seed in range(20)]
    study = fit(texts, Options(topics=3, seeds=1))
    before, documents = study.topics.loc[1], study.documents["topic"]
    study.add_stop_words(before["keywords"][0].upper())
    after = study.topics.loc[1]
    assert after["keywords"][:9] == before["keywords"][1:] and len(after["keywords"]) == 10
    assert after["name"] == " · ".join(before["keywords"][1:4])
    assert study.documents["topic"].equals(documents)
