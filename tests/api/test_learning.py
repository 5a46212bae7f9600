"""What a notebook gives to `learn_many`, and what it gets back."""

import json
from datetime import UTC, datetime
from decimal import Decimal
from itertools import count, pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tingchao
from commands import json_lines
from commands import tingchao as command
from rigs.fake_http import fake_server
from streams import records
from tingchao.api.keywords import Keywords
from tingchao.cli import options
from tingchao.errors import InputError

pytestmark = pytest.mark.integration  # a Tracker runs in a child process

_ids = count(5331146011919761, 10)


@pytest.fixture(scope="module")
def tracker():
    with tingchao.Tracker(encoder="none") as shared:
        yield shared


def rows(size, text="#地铁进水# 3号线停运了", hour=7):
    times = [f"2026-05-11 {hour:02}:{minute:02}" for minute in range(size)]
    return [{"id": str(key := next(_ids)), "created_at": t, "author": f"乘客{key}", "text": text} for t in times]


def stored(tracker, ids):
    return tracker.posts.set_index("id").loc[list(map(str, ids))]


def test_arrivals_are_those_that_run_stores_in_one_call_or_several():
    frame = pd.DataFrame(records())
    frame.to_csv("posts.csv", index=False)
    command("run", "posts.csv", "--data", "out")
    by_run = {row["id"]: row["first_topic"] for row in json_lines(command("export", "assignments", "--data", "out"))}
    expected = frame["id"].map(by_run).astype("Int64").rename("first_topic")
    assert expected.nunique() > 500
    with tingchao.Tracker() as at_once, tingchao.Tracker() as in_parts:
        shuffled = frame.sample(frac=1, random_state=0)
        pd.testing.assert_series_equal(at_once.learn_many(shuffled), expected[shuffled.index])
        parts = [in_parts.learn_many(frame[start:end]) for start, end in pairwise([0, 333, 334, 1750, len(frame)])]
        pd.testing.assert_series_equal(pd.concat(parts), expected)
        for table in ("assignments", "topics", "stories", "prevalence", "alerts"):
            pd.testing.assert_frame_equal(getattr(at_once, table), getattr(tingchao.open("out"), table))


def test_result_has_the_order_and_index_of_the_input(tracker):
    rain, tea = rows(5, "#云澜暴雨# 城东积水很深"), rows(5, "#奶茶涨价# 又贵了两块")
    frame = pd.DataFrame([*tea[::-1], *rain, tea[0]], index=list("aabbccddeef"))
    ids = tracker.learn_many(frame)
    assert (list(ids.index), ids.dtype) == (list("aabbccddeef"), "Int64")
    labels = tracker.topics.set_index("id")["label"]
    assert list(ids.map(labels)) == ["奶茶涨价"] * 5 + ["云澜暴雨"] * 5 + ["奶茶涨价"]
    posts = len(tracker.posts)
    assert list(tracker.learn_many(iter(frame.itertuples()))) == list(ids)
    assert len(tracker.posts) == posts


def test_cells_are_read_as_a_files_are(tracker):
    ids = [next(_ids) for _ in range(3)]
    frame = pd.DataFrame(
        {
            "微博id": [*ids, np.nan],
            "微博正文": pd.Categorical(["地铁停了", "公交绕行", "路口积水", "没有编号"]),
            "发布时间": pd.to_datetime(["2026-05-11 07:15:00.123456789"] * 4),
            "用户昵称": [12345, np.nan, 7, 8],
            "点赞数": pd.array([3, None, 0, 1], dtype="Int64"),
            "图片": [np.array(["a", "b"]), None, [], {"x": pd.NaT}],
            7: pd.NaT,
        }
    )
    assert frame["微博id"].dtype == float
    assert tracker.learn_many(frame).notna().all()
    found = stored(tracker, ids)
    assert list(found["text"]) == ["地铁停了", "公交绕行", "路口积水"]
    assert (list(found["author"]), list(found["likes"])) == (["12345", pd.NA, "7"], [3, pd.NA, 0])
    assert set(found["created_at"]) == {pd.Timestamp("2026-05-11 07:15:00.123+08:00")}


def test_every_kind_of_time_and_id_is_read(tracker):
    moment = pd.Timestamp("2026-05-11 07:20", tz="Asia/Shanghai")
    times = [
        moment,
        moment.tz_convert("America/New_York"),
        moment.tz_localize(None),
        np.datetime64("2026-05-11T07:20:00.000000000"),
        datetime(2026, 5, 10, 23, 20, tzinfo=UTC),
        np.int64(moment.timestamp()),
    ]
    ids = [2**63 + 1, np.uint64(2**63 + 3), np.int64(next(_ids)), Decimal(next(_ids)), next(_ids), str(next(_ids))]
    tracker.learn_many({"id": i, "created_at": t, "text": "雨停了"} for i, t in zip(ids, times, strict=True))
    assert list(stored(tracker, ids)["created_at"]) == [moment] * 6


def test_named_index_is_a_column(tracker):
    frame = pd.DataFrame(rows(2)).set_index(["id", "created_at"])
    assert tracker.learn_many(frame).index.equals(frame.index)
    assert list(stored(tracker, frame.index.levels[0])["created_at"].dt.minute) == [0, 1]


def test_bad_rows_are_told_of_and_listed_and_the_rest_are_tracked(tracker):
    good, looped = rows(2), {}
    looped["text"] = looped
    short = {"id": 1, "created_at": "2026-05-11 07:01", "author": "甲", "text": "今天的天气真不错"}
    clash = {"id": 1, "created_at": "2026-05-11 07:30", "author": "乙", "text": "晚饭吃了红烧排骨"}
    bad = [{"created_at": pd.NaT, "text": "没有时间"}, {"created_at": "2026-05-11", "text": np.nan}, None, looped]
    with pytest.warns(tingchao.RejectWarning, match="5 of 8 rows, the first at position 1: no time") as caught:
        ids = tracker.learn_many([good[0], *bad, clash, short, good[1] | {"text": "半个表情\ud83d"}])
    assert caught[0].filename == __file__
    assert list(ids.isna()) == [False, *[True] * 5, False, False]
    reasons = tracker.rejects.set_index("line")["reason"]
    assert list(reasons[[1, 2, 3, 4]]) == ["no time", "no text", *["not a record of named fields"] * 2]
    assert "id 1 belongs to a post of another time" in reasons[0]


def test_post_that_is_stored_under_another_id_gets_its_own_topic(tracker):
    rounded = {"id": "5331146011910000", "created_at": "2026-05-11 07:40"}
    twins = [
        rounded | {"author": "甲", "text": "海鸥队夺冠了太激动"},
        rounded | {"author": "乙", "text": "图书馆周末延长开放"},
    ]
    no_id = {"created_at": "2026-05-11 07:41", "author": "丙", "text": "樱花节门票今天开售"}
    ids = tracker.learn_many([*twins, no_id, {**no_id, "created_at": "5分钟前", "crawled_at": "2026-05-11 07:46:30"}])
    placed = tracker.posts.merge(tracker.assignments, on="id").set_index("text")["first_topic"]
    assert list(ids) == list(placed[[row["text"] for row in (*twins, no_id, no_id)]])
    assert ids.nunique() == 3


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (
            pd.DataFrame({"甲": ["地铁停了"], "created_at": ["2026-05-11"]}),
            "no text column. Name one with `text_column`",
        ),
        ([*rows(1), {"text": "地铁停了", "created_at": "5分钟前"}], "`reference_time`"),
        ([*rows(1), *rows(1, "长" * 1_000_000)], "the limit for a record"),
        (["地铁停了"], "no row has named fields"),
        ("posts.csv", "Read a file with pandas first"),
        (rows(1)[0], "not one dict"),
    ],
    ids=["column", "time", "length", "texts", "file", "record"],
)
def test_input_that_cannot_be_read_is_refused_whole(tracker, given, message):
    before = len(tracker.assignments)
    with pytest.raises(InputError, match=message):
        tracker.learn_many(given)
    assert len(tracker.assignments) == before


@pytest.mark.parametrize("nothing", [[], pd.DataFrame(), pd.DataFrame(columns=["text", "created_at"])])
def test_no_rows_give_no_ids(tracker, nothing):
    ids = tracker.learn_many(nothing)
    assert (len(ids), ids.dtype) == (0, "Int64")


def test_keywords_are_the_settings_of_run_and_are_all_in_the_manual():
    flags = {word for word in command("run", "--help").stdout.split() if word.startswith("--")}
    names = {flag[2:].replace("-", "_") for flag in flags} - {"top", "notify", "help", "data:"}
    assert names == set(Keywords.__annotations__) >= set(options.TRACKING)
    manual = (Path(__file__).parents[2] / "docs/python.md").read_text(encoding="utf-8")
    assert [name for name in names if f"`{name}`" not in manual] == []


def test_keywords_take_effect_and_a_place_in_the_environment_does_not(monkeypatch, tracker):
    monkeypatch.setenv("TINGCHAO_DATA", "real")
    monkeypatch.setenv("TINGCHAO_RETENTION_DAYS", "1")
    Path("tingchao.toml").write_text('clickhouse = "http://127.0.0.1:1/real"\nencoder = "none"')
    crawled = pd.Timestamp("2026-05-11 08:00")
    with tingchao.Tracker(min_authors=1, text_column="甲", timezone="UTC", reference_time=crawled) as other:
        other.learn_many([{"甲": "#只有一条# 这条微博自成话题", "created_at": "5分钟前"}])
        assert [str(other.posts["created_at"][0]), *other.topics["authors"]] == ["2026-05-10 23:55:00+00:00", 1]
        assert list(other.posts["text"]) == ["#只有一条# 这条微博自成话题"]
        assert not tracker.posts["text"].str.contains("只有一条").any()
    assert not Path("real").exists()
    with pytest.raises(InputError, match="closed"):
        other.learn_many([])


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"min_author": 2}, "min_author is not a setting of a Tracker. Did you mean min_authors"),
        ({"port": 80}, "port is not a setting"),
        ({"min_authors": 0}, "min_authors = '0'"),
        ({"method": "lda"}, "'fused' or 'glmtopic'"),
        ({"user_dict": "missing.txt"}, "user_dict"),
        ({"data": "out", "clickhouse": "http://127.0.0.1:1"}, "not both"),
        ({"reference_time": "soon"}, "`reference_time` must be a full date"),
    ],
)
def test_wrong_setting_is_refused_at_once(keywords, message):
    with pytest.raises(InputError, match=message):
        tingchao.Tracker(**keywords)


def test_llm_labels_the_topics_and_its_failure_loses_no_post(caplog):
    label = {"name": "地铁3号线停运", "description": "进水了。", "keywords": ["停运"]}
    reply = {"choices": [{"message": {"content": json.dumps(label)}, "finish_reason": "stop"}]}
    with (
        fake_server(lambda _: (401, {})) as llm,
        tingchao.Tracker(encoder="none", llm_url=llm.url, llm_model="invented") as tracker,
    ):
        assert tracker.learn_many(rows(10)).notna().all()
        assert "The remaining labels are taken from the posts." in caplog.text
        assert list(tracker.topics["label"]) == ["地铁进水"]
        llm.answer = lambda _: (200, reply)
        tracker.learn_many(rows(1))
        assert list(tracker.stories["label"]) == [label["name"]]
