"""Ways of posting that the scored streams hold little of."""

import random
from dataclasses import replace

import pytest

from streams import Run, in_order, posts, texts
from tingchao.ingest.cleaning import with_original
from tingchao.tracking.placement import method

pytestmark = pytest.mark.parametrize("encoder_name", ["static", "none"])

COMMENTS = "同问 太吓人了 注意安全啊 真的假的 蹲一个后续 无语了 帮转 希望没事 这也行 心疼 离谱 关注".split()  # noqa: SIM905
NEWS = [
    "【栖梧高铁站扩建工程获批】记者获悉，栖梧高铁站扩建工程近日获批，新增四座站台，预计后年通车。",
    "【朔原苹果出口量创新高】记者获悉，朔原苹果今年出口十二万吨，主要销往东南亚，果农收入增加两成。",
]


def amid_chatter(encoder_name, *groups):
    return Run(in_order(*groups, posts(texts(None, 400), every=0.5)), encoder_name=encoder_name)


def test_repost_chains_follow_their_originals_and_not_their_stock_comments(encoder_name):
    rng, chains = random.Random(0), []
    for story in ("metro_flood", "milk_tea"):
        originals, chain, written = texts(story, 3), [], ""
        for number, post in enumerate(posts([""] * 45, start=20, every=3)):
            written = f"{rng.choice(COMMENTS)}//@网友{number}:{written * bool(number % 4)}"
            comment, original = posts([written, originals[number // 15]])
            chain.append(replace(post, text=with_original(comment.text, original.text)))
        chains.append(chain)
    run = amid_chatter(encoder_name, *chains)
    flood, tea = ({run.main_topic(chain[n : n + 15], share=1) for n in (0, 15, 30)} for chain in chains)
    assert flood.isdisjoint(tea)


def test_syndicated_news_is_one_marked_topic_for_each_item_and_none_for_each_outlet(encoder_name):
    outlets = [
        f"（来源：{city}{paper}）" for city in ("云澜", "白榆", "月螺", "青芦") for paper in ("日报", "晚报", "电视台")
    ]
    first, second = (
        [posts([item + outlet], start=40 + 2 * n, author=outlet)[0] for n, outlet in enumerate(outlets)]
        for item in NEWS
    )
    run = amid_chatter(encoder_name, first, second)
    topics = {run.main_topic(group, share=1) for group in (first, second)}
    assert len(topics) == 2
    assert all(run.topics[topic].marks == ["copy-paste"] for topic in topics)


def test_fan_campaigns_with_one_template_stay_apart_and_alert_once_each(encoder_name):
    rng = random.Random(0)
    cheers = ["未来可期", "永远支持你", "今天也要加油", "舞台见", "新歌太好听了", "一起走花路", "数据做起来"]
    campaigns = [
        posts(
            [f"#{idol}{cause}# {idol}，{'，'.join(rng.sample(cheers, 3))} #云澜音乐盛典#" for _ in range(80)],
            start=start,
        )
        for idol, cause, start in (("屈橹笙", "新专辑上线", 30), ("苏晚晴", "生日快乐", 45))
    ]
    run = amid_chatter(encoder_name, *campaigns)
    topics = [run.main_topic(campaign, share=0.9) for campaign in campaigns]
    assert topics[0] != topics[1]
    told = [message.topic for message in run.changes.messages if message.severity == "low"]
    assert all(told.count(topic) <= 1 for topic in topics)


def test_doubtful_group_is_listed_at_ten_authors_without_an_alert_and_told_when_large(encoder_name, monkeypatch):
    monkeypatch.setattr(method, "is_news", lambda *_: False)
    story = posts(["#云澜暴雨#地铁停了"] * 20)
    run = Run(story[:9], encoder_name=encoder_name)
    assert not run.topics
    run.feed(story[9:])
    assert not run.changes.alerts
    assert [(message.topic, message.severity) for message in run.changes.messages] == [
        (run.main_topic(story), "medium")
    ]
