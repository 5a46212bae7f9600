import json
from pathlib import Path

import pandas as pd
import pytest
from scipy.stats import binomtest

from corpora import posts, study_of_posts, topic_about
from tingchao.errors import InputError
from tingchao.study import Options, Study, fit, read_corpus
from tingchao.study.comparison import groups_by
from tingchao.study.corpus.documents import Document


def grouped(values):
    groups = groups_by("x", [Document("", "", columns={} if value is None else {"x": value}) for value in values])
    return groups.value_counts().to_dict()


@pytest.mark.parametrize("form", ["csv", "xlsx", "parquet", "jsonl"])
def test_own_columns_stay_with_their_documents(form):
    rows = {
        "id": list("1123"),
        "text": ["地铁进水", "地铁进水", "奶茶过期", "决赛夺冠"],
        "阶段": ["早", "早", None, "晚"],
    }
    frame = pd.DataFrame(rows | {"code ": ["007", "007", "008", "009"]})
    write = {"xlsx": frame.to_excel, "jsonl": lambda name, **_: frame.to_json(name, orient="records", lines=True)}
    (write.get(form) or getattr(frame, f"to_{form}"))(f"a.{form}", index=False)
    assert [document.columns for document in read_corpus(f"a.{form}").documents] == [
        {"阶段": "早", "code": "007"},
        {"code": "008"},
        {"阶段": "晚", "code": "009"},
    ]


def test_the_table_of_documents_has_them_beside_the_tone_also_after_saving():
    frame = posts().assign(score=[f"{number / 7:.9f}" for number in range(240)], topic="mine")
    frame.iloc[3, frame.columns.get_loc("text")] = "😀"
    study = fit(frame, Options("lda", 4, seeds=1))
    study.report_by("story", "tone")
    study.save("out", svg=False)
    documents = Study.load("out").documents
    assert len(documents) == 239 and list(documents["story"]) == list(frame["story"][documents.index])
    assert set(documents["your_topic"]) == {"mine"} and {"negative", "positive"} <= set(documents["tone"])
    assert pd.read_csv("out/documents.csv")["score"][1] == 0.142857143
    assert set(pd.read_csv("out/comparisons.csv")["column"]) == {"story", "tone"}
    assert json.loads(Path("out/manifest.json").read_bytes())["compared_by"] == ["story", "tone"]


def test_shares_are_of_each_groups_documents_with_wilsons_intervals():
    study = study_of_posts()
    table, documents = study.compare("tone"), study.documents
    for row in table.itertuples():
        own = documents["topic"][documents["tone"] == row.group]
        assert (row.documents, row.all_documents) == ((own == row.topic).sum(), len(own))
        assert (row.low, row.high) == pytest.approx(binomtest(row.documents, len(own)).proportion_ci(method="wilson"))
    negative, tones = study.topics["negative"], documents["tone"][documents["topic"].isin([topic_about(study, "小屿")])]
    assert negative[topic_about(study, "小屿")] == pytest.approx((tones == "negative").sum() / tones.count())
    with pytest.raises(InputError, match=r"no column 'phase' to compare by\. They have: .*story"):
        study.report_by("phase")


def test_numbers_keep_their_order_many_fall_into_quartiles_and_rare_names_are_pooled():
    assert list(grouped(["10", "2", None, "2"]).items()) == [("2", 2), ("10", 1)]
    assert grouped(range(100)) == {"0 to 24": 25, "25 to 49": 25, "50 to 74": 25, "75 to 99": 25}
    assert sum(grouped([*[0] * 90, *range(1, 21), None]).values()) == 110
    assert grouped([True, False, True]) == {"False": 1, "True": 2}
    assert grouped([f"u{number}" for number in [*range(50), *range(70)]])["(others)"] == 20
