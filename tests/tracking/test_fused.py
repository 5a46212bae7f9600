import random
from collections import Counter
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from opencc import OpenCC

from streams import DAY, Run, annotated, demo_posts, in_order, posts, records, texts
from tingchao.core.changes import TopicEdit
from tingchao.core.entries import Describe, Edit, Merge
from tingchao.core.packing import pack
from tingchao.tracking import registry
from tingchao.tracking.method import Proposal
from tingchao.tracking.new_posts import NewPosts
from tingchao.tracking.placement.features import FEATURES, fitted_scorer
from tingchao.tracking.topic import RECENT_POSTS

either_encoder = pytest.mark.parametrize("encoder_name", ["static", "none"])


def propose(run, *clusters):
    """Applies a refit that found exactly these clusters."""
    numbers = {member.id: member.number for topic in run.registry.topics.values() for member in topic.recent}
    pairs = [(numbers[post.id], label) for label, cluster in enumerate(clusters) for post in cluster]
    run.apply(Proposal(*np.array(pairs).T))
    run.apply(Describe())


@pytest.mark.slow
@either_encoder
def test_demo_stories_are_each_one_topic_and_chatter_stays_out(encoder_name):
    run = Run(demo_posts(), encoder_name=encoder_name)
    stories = {}
    for post, record in zip(demo_posts(), records(), strict=True):
        stories.setdefault(record["story"], []).append(post)
    chatter = stories.pop(None)
    topics = {story: run.main_topic(group, share=0.7) for story, group in stories.items()}
    assert len(set(topics.values())) == len(stories)
    assert sum(run.topic_of(post) in run.topics for post in chatter) < 0.15 * len(chatter)
    assert run.events(topics["stranded_dolphin"])[:3] == ["born", "faded", "revived"]
    assert run.topics[topics["zoo_cub"]].state == "ended"
    assert any(e.event == "merged" and e.other == topics["river_pollution"] for e in run.changes.lineage)


@pytest.mark.slow
def test_where_batches_are_cut_makes_no_difference():
    whole, prefix = Run(demo_posts()[:1000]), Run(demo_posts()[:937], batch=25)
    assert prefix.arrivals.items() <= whole.arrivals.items()
    assert prefix.changes.alerts == whole.changes.alerts[: len(prefix.changes.alerts)]


def test_candidate_becomes_a_topic_under_its_own_id_at_the_fourth_author():
    stream = posts(["#云澜暴雨#地铁停了"] * 10)
    run = Run(stream[:3])
    assert not run.topics
    run.feed(stream[3:])
    (alert,) = run.changes.alerts
    assert alert.topic == run.arrivals[stream[0].id] == run.main_topic(stream, share=1)
    assert (alert.at, alert.post_ids) == (stream[3].created_at.timestamp(), [post.id for post in stream[:4]])
    assert alert.reason == "New topic: 4 posts by 4 authors within 3 minutes"


def test_one_loud_account_makes_no_topic():
    run = Run(posts(["#云澜暴雨#地铁停了"] * 50, author="半糖"))
    assert len(set(run.arrivals.values())) == 1
    assert not run.topics


@either_encoder
def test_two_stories_that_swap_sizes_keep_their_ids(encoder_name):
    flood, tea = posts(texts("metro_flood", 150)), posts(texts("milk_tea", 30), every=5)
    run = Run(in_order(flood, tea), encoder_name=encoder_name)
    ids = run.main_topic(flood), run.main_topic(tea)
    flood += posts(texts("metro_flood", 20, skip=150), start=150, every=10)
    tea += posts(texts("milk_tea", 220, skip=30), start=150)
    run.feed(in_order(flood[150:], tea[30:]))
    assert (run.main_topic(flood), run.main_topic(tea)) == ids
    assert ids[0] != ids[1]


def test_traditional_posts_join_the_simplified_ones_and_give_real_keywords():
    simplified = texts("metro_flood", 60)
    traditional = posts(map(OpenCC("s2t").convert, simplified[30:]), start=30)
    assert all(post.text not in simplified for post in traditional[:5])
    run = Run(posts(simplified[:30]) + traditional)
    assert list(run.topics) == [run.main_topic(traditional)]
    subject, *rest = Run(traditional).topics.popitem()[1].keywords
    assert subject.startswith("云澜")
    assert "暴雨" in rest


@either_encoder
@pytest.mark.parametrize("posts_between", [0, 1000])
def test_story_that_returns_in_other_words_is_revived(encoder_name, posts_between):
    before = posts(texts("stranded_dolphin", 30), every=3)
    after = posts(texts("stranded_dolphin", 30, skip=100), start=9 * DAY, every=3)
    run = Run(
        in_order(before, posts(texts(None, posts_between), start=100, every=10), after), encoder_name=encoder_name
    )
    topic = run.main_topic(before + after)
    assert run.events(topic) == ["born", "faded", "revived"]
    assert run.topics[topic].state != "ended"


def test_stray_post_does_not_revive_a_story():
    story, stray = posts(["#海豚搁浅#志愿者在浇水"] * 8), posts(["#海豚搁浅#志愿者在浇水"], start=4 * DAY)
    run = Run(in_order(story, posts(texts(None, 20), start=3 * DAY), stray))
    assert run.events(run.main_topic(story + stray, share=1)) == ["born", "faded"]


def test_post_from_the_far_future_does_not_move_the_clock():
    story = posts(["#云澜暴雨#地铁停了"] * 12)
    future = replace(story[3], created_at=story[3].created_at + timedelta(days=365 * 73))
    run = Run([*story[:3], future, *story[4:]])
    assert run.events(run.main_topic(story, share=1)) == ["born"]
    (alert,) = run.changes.alerts
    assert alert.at == story[4].created_at.timestamp()
    assert future.id not in alert.post_ids


def test_first_post_after_a_long_silence_is_handled_at_its_own_time():
    story = posts(["#云澜暴雨#地铁停了"] * 3) + posts(["#云澜暴雨#地铁停了"], start=2 * DAY)
    run = Run(story + posts(texts(None, 5), start=2 * DAY + 1))
    (alert,) = run.changes.alerts
    assert alert.post_ids == [post.id for post in story]
    assert run.events(alert.topic) == ["born"]


def test_older_file_after_a_newer_one_is_tracked_in_its_own_time():
    newer, older = posts(texts("milk_tea", 40), start=200 * DAY, every=5), posts(texts("metro_flood", 40), every=5)
    run = Run(newer + older + posts(texts(None, 10), start=3 * DAY))
    (alert,) = (alert for alert in run.changes.alerts if alert.topic == run.main_topic(older))
    assert alert.at <= older[-1].created_at.timestamp()
    assert run.events(alert.topic) == ["born", "faded"]
    assert run.events(run.main_topic(newer)) == ["born"]


def test_one_loud_account_does_not_hide_the_other_authors():
    stream = posts(["#云澜暴雨#地铁停了"] * 150)
    stream = [post if i % 15 == 0 else replace(post, author="半糖") for i, post in enumerate(stream)]
    run = Run(stream)
    assert list(run.topics) == [run.main_topic(stream, share=1)]


@pytest.mark.parametrize(
    ("paces", "state"),
    [([2], "emerging"), ([2] * 4, "steady"), ([10] * 4 + [0.5], "rising"), ([0.5, 0.5, 20, 20, 20, 20], "fading")],
)
def test_state_follows_the_rate(paces, state):
    """`paces` are the minutes between posts, hour by hour."""
    hours = (posts(["#云澜暴雨#"] * int(60 / pace), start=60 * hour, every=pace) for hour, pace in enumerate(paces))
    assert [topic.state for topic in Run(in_order(*hours)).topics.values()] == [state]


@either_encoder
def test_stories_that_share_only_their_padding_stay_apart(encoder_name):
    rng = random.Random(0)
    subjects = [
        ["临江大桥发生五车追尾", "临江大桥追尾事故导致拥堵", "交警封闭临江大桥处理追尾"],
        ["歌手苏晚晴宣布巡演", "苏晚晴巡演首站定在朔原", "苏晚晴新专辑配合巡演发行"],
        ["北岭矿泉水抽检不合格", "超市下架北岭矿泉水", "北岭矿泉水溴酸盐超标被召回"],
    ]
    openings, endings = ["刚刚看到", "听朋友说", "真的假的"], ["大家怎么看", "太突然了吧", "希望是真的"]
    groups = [
        posts(["，".join(map(rng.choice, (openings, sentences, endings))) for _ in range(90)], start=10 * i)
        for i, sentences in enumerate(subjects)
    ]
    run = Run(in_order(*groups), encoder_name=encoder_name)
    assert len({run.main_topic(group, share=0.9) for group in groups}) == 3


def test_story_delivered_a_night_late_still_alerts():
    late = posts(texts("app_outage", 20), start=-14 * 60)
    run = Run(posts(texts(None, 30)) + late)
    assert [alert.topic for alert in run.changes.alerts] == [run.main_topic(late)]


def test_generic_hashtag_stops_gathering_unrelated_posts():
    chatter = texts(None, 1100)
    stream = posts([f"#今日碎片# {text}" if i % 15 == 0 else text for i, text in enumerate(chatter)], every=0.2)
    run = Run(stream)
    assert max(Counter(map(run.topic_of, stream[::15])).values()) < 20


def test_refit_cannot_merge_unrelated_topics_or_split_a_coherent_one():
    flood, tea = posts(texts("metro_flood", 30)), posts(texts("milk_tea", 30))
    run = Run(in_order(flood, tea))
    ids = run.main_topic(flood), run.main_topic(tea)
    propose(run, flood[::2] + tea[::2], flood[1::2], tea[1::2])
    propose(run, flood + tea)
    assert (run.main_topic(flood), run.main_topic(tea)) == ids
    assert len(run.topics) == 2


def test_refit_splits_a_topic_of_two_subjects_and_the_older_part_keeps_the_id():
    flood, tea = posts(texts("metro_flood", 14)), posts(texts("milk_tea", 14), start=14)
    run = Run(flood + tea)
    mixed, other = (run.registry.topics[run.main_topic(group)] for group in (flood, tea))
    run.registry.merge(other, mixed)
    propose(run, flood, tea)
    child = run.main_topic(tea)
    assert run.main_topic(flood) == mixed.id
    assert child not in (mixed.id, other.id)
    assert [(e.topic, e.other) for e in run.changes.lineage if e.event == "split"] == [(child, mixed.id)]


@pytest.mark.slow
def test_state_stops_growing_with_history(monkeypatch):
    monkeypatch.setattr(registry, "LIFECYCLE", registry.LIFECYCLE._replace(max_candidates=100, max_archived_topics=10))
    rng = np.random.default_rng(0)
    run, sizes = Run(encoder_name="none"), []
    for day in range(24):
        words = ["".join(map(chr, rng.integers(0x4E00, 0x9FA5, 8))) for _ in range(105)]
        run.feed(posts([f"#{word}#" for word in words[:5] * 40] + words[5:], start=day * DAY, every=3))
        sizes.append(len(pack(run.registry)))
    assert len(run.topics) == 120
    assert max(sizes[16:]) < 1.05 * max(sizes[6:12])
    exemplars = run.lane.method.exemplars
    for topic in run.registry.topics.values():
        assert exemplars.records["number"][exemplars.slots(topic.id)].tolist() == [m.number for m in topic.recent]
        assert len(topic.recent) <= RECENT_POSTS
    assert np.count_nonzero(exemplars.records["number"]) == sum(len(t.recent) for t in run.registry.topics.values())


def test_topic_that_waits_for_keywords_does_not_hold_its_texts_without_bound():
    run, longest = Run(posts(["#云澜暴雨#地铁停了"] * 10), encoder_name="none"), 0
    for start in range(10, 130, 20):
        run.apply(NewPosts.of(annotated(posts(["#云澜暴雨#地铁停了"] * 200, start=start, every=0.1), run.encoder)))
        run.apply(Describe(0))
        longest = max(longest, sum(map(len, run.registry.undescribed.values())))
    assert longest == 400


def test_scorer_is_monotone_where_a_feature_has_a_direction():
    features = np.random.default_rng(0).uniform(0.01, 1, (500, len(FEATURES.directions)))
    for step, direction in zip(np.eye(len(FEATURES.directions)) * 0.1, FEATURES.directions.values(), strict=True):
        assert (direction * (fitted_scorer()(features + step) - fitted_scorer()(features)) >= -1e-9).all()


def test_story_that_is_shown_is_the_one_that_shares_a_message():
    first = posts(["#云澜暴雨致地铁停运#云澜暴雨，地铁二号线全线停运"] * 12)
    second = posts(["#云澜暴雨学校停课#云澜暴雨，全市学校停课"] * 12, start=20)
    other = posts(["#奶茶涨价#又贵两块"] * 12, start=40)
    run = Run(first + second + other)
    ids = [run.main_topic(group) for group in (first, second, other)]
    assert [run.story_of(topic_id) for topic_id in ids] == [ids[0], ids[0], ids[2]]
    assert [message.topic for message in run.changes.messages if message.severity != "low"] == [ids[0], ids[2]]


def test_refit_undoes_nothing_that_an_analyst_said():
    flood, tea = posts(texts("metro_flood", 14)), posts(texts("milk_tea", 14), start=14)
    run = Run(flood + tea)
    run.apply(Merge(run.main_topic(tea), run.main_topic(flood)))
    propose(run, flood, tea)
    assert list(run.topics) == [run.main_topic(flood + tea)]


@pytest.mark.parametrize(
    ("edits", "survivors"),
    [
        ([], ["large"]),
        (["small"], ["small"]),
        (["small", "large"], ["large", "small"]),
        (["muted"], ["large", "small"]),
    ],
)
def test_refit_merges_into_a_named_topic_and_never_away_from_one(edits, survivors):
    story = posts(["#云澜暴雨#地铁停了"] * 24)
    run = Run(story)
    large = run.registry.topics[run.main_topic(story)]
    small = run.registry.open(large.recent[-1])
    run.registry.move(large.recent[-9:], large, small)
    run.registry.promote(small, None)
    ids = {"large": large.id, "small": small.id, "muted": small.id}
    for name in edits:
        run.apply(Edit(TopicEdit(ids[name], muted=True) if name == "muted" else TopicEdit(ids[name], name)))
    propose(run, story)
    assert sorted(run.topics) == [ids[name] for name in survivors]
