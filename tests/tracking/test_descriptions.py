from dataclasses import replace

import pytest

from streams import DAY, Run, in_order, posts, segmenter, texts
from tingchao.core.entries import Describe, Erase
from tingchao.core.packing import pack, unpack
from tingchao.tracking.tracker import Tracker, TrackerState

REPORT = "2日，茶满川宣布召回全部桂花奶茶，起因是原料仓库查出霉变。"
REMARKS = ["再也不喝茶满川", "茶满川的奶茶有霉变", "昨天刚买茶满川", "茶满川原料霉变", "奶茶能退钱吗", "仓库太脏"]
LAYOFFS = ["#门店员工被欠薪#" + text for text in ["茶满川拖欠工资", "员工告茶满川", "茶满川还钱", "工资没发"] * 2]


def recall():
    stream = posts([f"#茶满川召回奶茶#{text}" for text in [REPORT, *REMARKS * 2]])
    run = Run(stream, encoder_name="none")
    return run, run.main_topic(stream), stream


def with_story():
    run, topic, stream = recall()
    later = posts(LAYOFFS, start=60)
    run.feed(later)
    other = run.main_topic(later)
    assert other != topic
    if run.story_of(other) != run.story_of(topic):
        run.put(other, topic)
    run.apply(Describe())
    return run, topic, stream


def test_topic_has_its_subject_first_and_a_summary():
    run, topic, _ = recall()
    described = run.topics[topic]
    assert (described.label, described.summary) == ("茶满川召回奶茶", REPORT)
    assert described.keywords[0] == "茶满川"
    assert {"霉变", "仓库", "原料"} <= set(described.keywords[1:5])


def test_story_is_described_from_all_its_topics():
    run, topic, _ = with_story()
    story = run.changes.stories[run.story_of(topic)]
    assert (story.label, story.summary, story.keywords[0]) == ("茶满川召回奶茶", REPORT, "茶满川")
    assert {"霉变", "工资"} <= set(story.keywords)


def test_story_keeps_its_name_when_another_topic_draws_level_and_names_its_subject_when_one_takes_over():
    run, topic, _ = with_story()
    run.feed(posts(LAYOFFS, start=70))
    assert run.changes.stories[run.story_of(topic)].label == "茶满川召回奶茶"
    run.feed(posts(LAYOFFS * 100, start=80, every=0.1))
    assert "茶满川" in run.changes.stories[run.story_of(topic)].label


@pytest.mark.parametrize("by_age", [False, True])
@pytest.mark.parametrize("is_held", [False, True])
def test_summary_goes_with_its_post(by_age, is_held):
    run, topic, (report, *_) = with_story()
    if not is_held:
        own = run.registry.topics[topic]
        own.recent, own.first = own.recent[1:], own.recent[1]
    run.apply(Erase(before=report.created_at.timestamp() + 1) if by_age else Erase([report.id]))
    assert "起因是原料".encode() not in pack(run.tracker.state)
    run.apply(Describe())
    for described in run.topics[topic], run.changes.stories[run.story_of(topic)]:
        assert described.summary
        assert "起因" not in described.summary


def test_topic_whose_posts_have_all_expired_keeps_its_label_and_field_and_loses_its_summary_and_names():
    run, topic, stream = with_story()
    before = run.topics[topic]
    run.apply(Erase(before=stream[-1].created_at.timestamp() + 60 * DAY))
    run.apply(Describe())
    assert run.topics[topic] == replace(before, summary="")
    assert run.changes.stories[run.story_of(topic)].summary == ""
    assert run.registry.topics[topic].names == []


def test_description_of_format_1_gains_a_summary_and_a_field_and_keeps_its_words():
    stream = posts(texts("metro_flood", 30))
    run = Run(stream, encoder_name="none")
    topic = run.registry.topics[run.main_topic(stream, 0.5)]
    old = replace(topic.description, label="旧名", keywords=["旧词"], summary="", field="other")
    topic.description, topic.quoted, topic.names, topic.studied_size = old, None, [], 0
    run.apply(Describe(0))
    new = run.topics[topic.id]
    assert new.summary
    assert new == replace(old, summary=new.summary, field="society")


def test_restored_tracker_describes_as_the_one_that_ran_on():
    run = Run(in_order(*(posts(texts(story, 30)) for story in ("metro_flood", "zoo_cub"))), encoder_name="none")
    restored, logged = Tracker(unpack(pack(run.tracker.state), TrackerState), segmenter()), len(run.log)
    run.feed(in_order(*(posts(texts(story, 30, skip=30), start=30) for story in ("metro_flood", "zoo_cub"))))
    for entry in run.log[logged:]:
        restored.apply(entry)
    described = restored.take_changes().topics
    assert described
    assert described == {topic: run.changes.topics[topic] for topic in described}
