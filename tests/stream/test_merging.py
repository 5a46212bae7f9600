"""An analyst's merge, and its undoing."""

import random

import pytest

from stores import durable_at, stored
from streams import DAY, in_order, posts, texts
from tingchao.core.changes import TopicEdit
from tingchao.core.entries import Edit, Erase, Merge, Unmerge
from tingchao.errors import InputError
from tingchao.storage.read import board, topics
from tingchao.storage.read.periods import Period
from tingchao.storage.read.queries import Reader
from tingchao.stream.replay import replay
from tingchao.web.dashboard.views.past_board import as_they_stood

pytestmark = pytest.mark.slow

RAIN, BRIDGE, POWER = "#云澜暴雨#看到了", "#东桥封闭#请绕行", "#西市停电#抢修中"
TABLES = ("assignments", "topics", "stories", "prevalence", "story_prevalence", "keywords", "alerts")


def exports(store):
    return {name: list(Reader(store).export(name)) for name in TABLES}


def by_label(store):
    return {topic["label"]: topic for topic in Reader(store).export("topics")}


def feed(durable, stream):
    replay(stream, (), durable)
    return [row["topic"] for row in Reader(durable.store).export("assignments") if row["id"] in {p.id for p in stream}]


def board_states(store, post):
    period = Period(0, int(post.created_at.timestamp()) // 300 * 300 + 300)
    return [
        story["state"]
        for story in as_they_stood(store, board.leading_stories(store, period, 0, 9).stories, period.until)
    ]


def test_survivor_keeps_its_name_as_it_grows_until_that_is_withdrawn(tmp_path):
    with durable_at(tmp_path, encoder="none") as durable:
        feed(durable, in_order(posts([RAIN] * 6), posts([BRIDGE] * 60)))
        rain, bridge = (by_label(durable.store)[label]["id"] for label in ("云澜暴雨", "东桥封闭"))
        durable.run_command(Merge(bridge, rain))
        assert feed(durable, posts([BRIDGE] * 40, start=60)) == [rain] * 40
        assert [row["label"] for name in ("topics", "stories") for row in exports(durable.store)[name]] == [
            "云澜暴雨"
        ] * 2
        durable.run_command(Edit(TopicEdit(rain, "")))
        assert list(by_label(durable.store)) == ["东桥封闭"]


@pytest.mark.parametrize("has_left_memory", [False, True])
def test_merge_into_an_ended_topic_is_no_news_and_keeps_the_past(tmp_path, has_left_memory):
    old, new = posts([RAIN] * 8), posts([BRIDGE] * 40, start=3 * DAY, every=5)
    with durable_at(tmp_path, encoder="none") as durable:
        feed(durable, old + new)
        rain, bridge = (by_label(durable.store)[label] for label in ("云澜暴雨", "东桥封闭"))
        if has_left_memory:
            lane = durable.tracker.state.present
            lane.method.dropped(lane.registry.topics.pop(rain["id"]))
            lane.registry.stories.expire()
        before, past = exports(durable.store), board_states(durable.store, new[25])
        durable.run_command(Merge(bridge["id"], rain["id"]))
        assert (rain["state"], bridge["state"], past) == ("ended", "steady", ["steady", "ended"])
        assert topics.by_id(durable.store, rain["id"])["state"] not in ("emerging", "ended")
        assert list(by_label(durable.store)) == ["云澜暴雨"]
        assert board_states(durable.store, new[25]) not in (["ended"], ["emerging"])
        durable.run_command(Unmerge(bridge["id"]))
        assert exports(durable.store) == before
        assert board_states(durable.store, new[25]) == past
        durable.run_command(Merge(bridge["id"], rain["id"]))
        assert feed(durable, posts([BRIDGE] * 30, start=3 * DAY + 200, every=0.2)) == [rain["id"]] * 30
        assert by_label(durable.store)["云澜暴雨"]["state"] == "rising"


@pytest.mark.parametrize("method", ["fused", "glmtopic"])
def test_undoing_restores_every_export_and_both_topics_go_on(tmp_path, method):
    flood, tea = posts(texts("metro_flood", 100)), posts(texts("milk_tea", 100))
    with durable_at(tmp_path, method=method) as durable:
        placed = feed(durable, in_order(flood[:80], tea[:80]))
        absorbed, survivor = (max(placed[start::2], key=placed[start::2].count) for start in (0, 1))
        before = exports(durable.store)
        durable.run_command(Merge(absorbed, survivor))
        assert exports(durable.store) != before
    with durable_at(tmp_path) as durable:
        durable.run_command(Unmerge(absorbed))
        assert exports(durable.store) == before
        with pytest.raises(InputError, match="nothing to undo"):
            durable.run_command(Unmerge(absorbed))
        later = feed(durable, in_order(flood[80:], tea[80:]))
    assert later[::2].count(absorbed) >= 12 <= later[1::2].count(survivor)
    assert survivor not in later[::2] and absorbed not in later[1::2]


def test_posts_since_the_merge_stay_and_merges_come_apart_from_the_last(tmp_path):
    with durable_at(tmp_path, encoder="none") as durable:
        feed(durable, in_order(posts([RAIN] * 40), posts([BRIDGE] * 50), posts([POWER] * 7)))
        rain, bridge, power = (by_label(durable.store)[label]["id"] for label in ("云澜暴雨", "东桥封闭", "西市停电"))
        durable.run_command(Merge(rain, bridge))
        feed(durable, posts([RAIN] * 3, start=50))
        durable.run_command(Merge(bridge, power))
        with pytest.raises(InputError, match="Undo that merge first"):
            durable.run_command(Unmerge(rain))
        durable.run_command(Unmerge(bridge))
        assert topics.by_id(durable.store, rain)["id"] == bridge
        durable.run_command(Unmerge(rain))
        assert feed(durable, posts([RAIN, BRIDGE, POWER], start=60)) == [rain, bridge, power]
        sizes = {topic.id: topic.size for topic in durable.tracker.state.present.registry.topics.values()}
        stories = [story["topics"] for story in exports(durable.store)["stories"]]
    assert (
        {topic["id"]: topic["posts"] for topic in stored(tmp_path)["topics"]}
        == sizes
        == {rain: 41, bridge: 54, power: 8}
    )
    assert stories == [[bridge], [rain], [power]]


def test_erasure_drops_what_was_kept_for_undoing_and_the_topic_comes_back_as_ended(tmp_path):
    rain = posts([RAIN] * 6)
    with durable_at(tmp_path, encoder="none") as durable:
        feed(durable, in_order(rain, posts([BRIDGE] * 9)))
        absorbed, survivor = (by_label(durable.store)[label]["id"] for label in ("云澜暴雨", "东桥封闭"))
        durable.run_command(Merge(absorbed, survivor))
        durable.run_command(Erase([rain[2].id]))
        assert not durable.tracker.state.present.snapshots
        durable.run_command(Unmerge(absorbed))
    assert [(t["id"], t["posts"], t["state"]) for t in stored(tmp_path)["topics"]][1] == (absorbed, 6, "ended")


@pytest.mark.parametrize("seed", range(3))
def test_any_merges_and_undoings_amid_posts_keep_memory_and_storage_in_step(tmp_path, seed):
    rng, subjects = random.Random(seed), [RAIN, BRIDGE, POWER, "#南湖封路#请改道", "#北山起火#有浓烟"]
    with durable_at(tmp_path, encoder="none") as durable:
        ids, merged = sorted(set(feed(durable, posts(subjects * 8, every=0.1)))), []
        for minute in range(10, 34):
            listed = [topic["id"] for topic in Reader(durable.store).export("topics")]
            undoable = [pair for pair in merged if pair[1] in listed]
            if undoable and (len(listed) < 2 or rng.random() < 0.45):
                merged.remove(pair := rng.choice(undoable))
                durable.run_command(Unmerge(pair[0]))
            else:
                merged.append(pair := tuple(rng.sample(listed, 2)))
                durable.run_command(Merge(*pair))
            if stream := posts(rng.choices(subjects, k=rng.choice([0, 2, 45])), start=minute, every=0.01):
                assert set(feed(durable, stream)) <= set(ids)
            lane = durable.tracker.state.present
            counted = {topic["id"]: topic["posts"] for topic in Reader(durable.store).export("topics")}
            assert {topic.id: topic.size for topic in lane.registry.topics.values()} == counted
            for topic in lane.registry.topics.values():
                exemplars = lane.method.exemplars
                assert exemplars.records["number"][exemplars.slots(topic.id)].tolist() == [
                    m.number for m in topic.recent
                ]
                assert topic.story == topics.by_id(durable.store, topic.id)["story"]
    stored(tmp_path)
