import numpy as np
import pandas as pd
import pytest

from corpora import posts, study_of_posts, topic_about
from tingchao.errors import InputError
from tingchao.study import Study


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
    assert {"地铁", "过期"} <= set(merged["keywords"])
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
        (lambda: study.drop(9), "No topic is 9"),
    ]:
        with pytest.raises(InputError, match=message):
            edit()
