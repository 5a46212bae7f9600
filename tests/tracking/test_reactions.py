"""Posts that only react: many people write the same words about different things."""

import pytest

from streams import Run, annotated, in_order, posts, texts
from tingchao.models.encoders import load_encoder

REACTIONS = (
    "哈哈哈 哈哈哈哈哈哈笑死我了 呵呵 啊啊啊啊 呜呜呜😭 哇塞！ 666 23333 hhhh Hahaha +1 😂😂😂 [笑cry] o(╥﹏╥)o"
    " QAQ 加油 加油加油！ 转发了 轉發 支持一下 太棒了👍 火火火 mark 卧槽 哈哈哈//@北窗:笑死"
)
SUBJECTS = ["武汉加油", "哈尔滨", "哈哈哈地铁停了", "#加油#", "停电了", "支持涨价", "马拉松", "GT3", "地震", "12306"]


def has_words(written):
    return list(map(bool, annotated(posts(written), load_encoder("none"))["terms"]))


def test_reactions_have_no_words_and_the_shortest_subjects_do():
    written = REACTIONS.split()
    assert [text for text, found in zip(written, has_words(written), strict=True) if found] == []
    assert has_words(SUBJECTS) == [True] * len(SUBJECTS)


@pytest.mark.parametrize("method", ["fused", "glmtopic"])
def test_many_authors_who_only_react_make_no_topic_and_no_alert(method):
    reacting = posts([text for text in REACTIONS.split() for _ in range(12)], start=30, every=0.1)
    story = posts(texts("metro_flood", 70), start=20, every=0.5)
    stream = in_order(reacting, story, posts(texts("milk_tea", 70)), posts(texts(None, 200), every=0.5))
    run = Run(stream, method=method)
    run.refit()
    run.feed(later := posts(["哈哈哈"] * 12, start=101, every=0.1))
    assert {run.topic_of(post) for post in reacting + later} == {0}
    assert run.tracker.state.posts == len(stream) + len(later)
    assert run.changes.alerts
    with_subjects = {run.topic_of(post) for post in stream} - {0}
    assert {alert.topic for alert in run.changes.alerts} <= with_subjects | run.changes.merges.keys()
    assert run.topic_of(story[10]) in run.topics


@pytest.mark.parametrize("method", ["fused", "glmtopic"])
def test_stream_of_nothing_but_laughter_has_no_topic_and_no_alert(method):
    run = Run(posts(["哈哈哈"] * 12), method=method)
    assert (run.topics, run.changes.alerts, run.tracker.state.posts) == ({}, [], 12)
