from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from corpora import posts
from tingchao.study import Options, Settings, fit, read_corpus
from tingchao.study.corpus.chunks import chunks, length
from tingchao.study.output.manifest import manifest
from tingchao.study.prevalence import bunching

START = datetime(2026, 3, 1, 0, 1, tzinfo=ZoneInfo("Asia/Shanghai"))


def test_collapsing_counts_copies_once_and_reports_both_counts():
    text, columns = "柳湾站的地铁积水淹了三级台阶", {"created_at": "2026-05-11 09:00"}
    added = {
        "bare": f"//@北窗:{text}",
        "first": text,
        "again": f"{text}！！",
        "comment": f"太危险//@北窗:{text}",
        "none": "😀",
    }
    extra = pd.DataFrame({"id": list(added), "text": list(added.values())} | columns)
    before = manifest(fit(posts(), Options("lda", 4, collapse=True)))["counts"]
    study = fit(pd.concat([posts(), extra]), Options("lda", 4, collapse=True))
    counts, documents = manifest(study)["counts"], study.documents
    growth = {key: counts[key] - before[key] for key in ("documents", "collapsed_duplicates", "collapsed_bare_reposts")}
    assert list(growth.values()) == [2, 1, 1]
    assert counts["excluded"] == {"no words": 1}
    assert counts["records"] == len(posts()) + len(extra)
    assert list(documents["copy_of"][["bare", "again"]]) == ["first", "first"]
    assert study.weights.loc["bare"].equals(study.weights.loc["first"])
    assert study.topics["documents"].sum() == study.prevalence["documents"].sum() == counts["documents"]
    assert study.topics["with_copies"].sum() == len(documents)


def test_word_lists_and_the_frequency_cut_shape_the_vocabulary():
    Path("stop.txt").write_text("地铁\n", encoding="gb18030")
    Path("own.txt").write_text("过期原料 10 n\n", encoding="utf-8")
    usual = set(fit(posts(), Options("lda", 4)).fitted.vocabulary.words)
    settings = Settings(stop_words="stop.txt", user_dict="own.txt")
    shaped = fit(posts(), Options("lda", 4, max_df=0.2), settings=settings).fitted.vocabulary
    assert "地铁" in usual - {*shaped.words, *shaped.too_common}
    assert "过期原料" in set(shaped.words) - usual
    assert shaped.too_common
    assert set(shaped.too_common) <= usual - set(shaped.words)


def test_what_a_file_loses_is_listed():
    Path("a.csv").write_text("id,text\n1,地铁进水\n1,地铁进水\n1,奶茶过期\n2,\n", encoding="utf-8")
    corpus = read_corpus("a.csv")
    assert [document.text for document in corpus.documents] == ["地铁进水"]
    assert [exclusion.kind for exclusion in corpus.excluded] == ["unreadable", "repeated id", "clashing id"]


@given(st.text("地铁水。！a .", max_size=200), st.integers(1, 30))
def test_chunks_lose_nothing_and_keep_to_their_length(text, most):
    made = chunks(text, most)
    assert "".join(made).replace(" ", "") == text.replace(" ", "")
    assert max(map(length, made)) <= most


def test_a_crawlers_times_are_told_from_an_event_and_from_dates_alone():
    even = [START + timedelta(minutes=37 * n) for n in range(400)]
    nightly = [START + timedelta(days=n % 10, hours=23, minutes=n % 53) for n in range(200)]
    one_night = [START + timedelta(hours=21, minutes=n % 53) for n in range(300)]
    assert bunching(even + nightly).when == "23:00"
    assert bunching(even + [START] * 100).kind == "minute"
    assert bunching(even) is bunching(even + one_night) is None
    assert bunching([moment.replace(hour=0, minute=0) for moment in even]) is None


def test_shares_are_of_each_periods_documents_and_a_pinned_post_does_not_stretch_them():
    frame = posts()
    frame.iloc[0, frame.columns.get_loc("created_at")] = "2019-01-01 08:00"
    frame.iloc[1, frame.columns.get_loc("created_at")] = None
    study = fit(frame, Options("lda", 4))
    table, times = study.prevalence, manifest(study)["times"]
    assert (times["strays"], times["undated"]) == (1, 1)
    assert table["start"].min().year == 2026
    assert table.groupby("start")["all_documents"].first().sum() == len(frame) - 2
    assert (table[table["all_documents"] > 0].groupby("start")["share"].sum().round(6) == 1).all()
