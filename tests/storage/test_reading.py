from dataclasses import replace
from datetime import timedelta

import pytest

from stores import commit, database_at, post, settings_for
from streams import START
from tingchao.core.changes import StoryEvent, TopicDescription
from tingchao.reports.briefing import prepare_briefing
from tingchao.storage.lease import take_lease
from tingchao.storage.read import figures, posts, queries, topics
from tingchao.storage.read.digest import digest
from tingchao.storage.read.periods import ALL_TIME, Period
from tingchao.storage.read.queries import Reader, Selection
from tingchao.storage.write.writer import Writer

FLOOD = [
    replace(post("stray", "甲", 0), text="早上好"),
    replace(post("first", "乙", 1), text="地铁怎么停了"),
    replace(post("liked", "丙", 2, likes=900), text="地铁里的猫"),
    replace(post("reposted", "丙", 3, reposts=5), text="注意安全，别坐地铁"),
    replace(post("typical", "丁", 4), text="暴雨，地铁进水"),
    replace(post("long", "戊", 5), text="暴雨，地铁进水。" + "路上很堵。" * 40),
    replace(post("empty", "己", 6), text=""),
]
OTHERS = [(post("refund", "丙", 70), 2), (post("zoo", "庚", 71), 3), (post("later", "辛", 126), 3)]


@pytest.fixture
def store(place):
    """Topic 2 joined the story of topic 9, which then merged into topic 1."""
    stored = commit([(each, 1) for each in FLOOD] + OTHERS, listed=[3, 9], merges={9: 1})
    stored.changes.topics |= {
        1: TopicDescription(1, "地铁进水", ["地铁", "暴雨", "进水"], "steady", 0.0),
        2: TopicDescription(2, "退票", ["退票"], "steady", 0.0),
    }
    stored.changes.story_lineage += [
        *(StoryEvent(0.0, "born", topic, topic) for topic in (1, 3, 9)),
        StoryEvent(0.0, "joined", 9, 2),
        StoryEvent(0.0, "joined", 1, 2, 9),
        StoryEvent(0.0, "merged", 9, other=1),
    ]
    with database_at(place) as database:
        with take_lease(database) as lease:
            Writer(database, lease).commit(stored)
        yield database


def minutes(first, last):
    return Period.ending(START + timedelta(minutes=last), START + timedelta(minutes=first))


def test_first_typical_and_most_shared_posts(store):
    ranked = digest(store, topics.by_id(store, 1), ALL_TIME, most_posts=9)
    assert ranked.first == ["first", "liked", "reposted", "typical", "long", "stray"]
    assert ranked.typical == ["typical", "long", "first", "liked", "reposted", "stray"]
    assert ranked.shared == ["reposted", "liked"]
    assert ranked.leading == ["reposted", "liked", "typical", "long", "first", "stray"]
    assert digest(store, topics.by_id(store, 1), minutes(5, 10), most_posts=1).leading == ["long"]


def test_every_reader_follows_a_story_through_a_merge(store):
    assert {topic["id"]: topic["story"] for topic in Reader(store).export("topics")} == {1: 1, 2: 1, 3: 3}
    assert [(t["id"], t["is_same_story"]) for t in topics.related(store, topics.by_id(store, 9), 8)] == [(2, True)]
    stories = figures.of_stories(store, minutes(0, 180))
    assert [(story["id"], story["posts"], story["authors"]) for story in stories] == [(1, 8, 6), (3, 2, 2)]


def test_figures_stand_beside_those_of_the_period_before(store):
    expected = {"posts": 2, "authors": 2, "engagement": 0, "posts_before": 7, "recent_posts": 0}
    expected |= {"negative": 0, "positive": 0, "with_tone": 0}
    assert figures.of_stream(store, minutes(60, 120)) == expected
    assert figures.of_stream(store, Period(0, 2**40))["engagement"] == 905


def test_briefings_curves_stop_at_the_end_of_its_period(store, place):
    briefing = prepare_briefing(store, minutes(0, 125), settings_for(place))  # in steps of ten minutes
    assert sum(briefing.traffic) == 9
    assert [sum(story["curve"]) for story in briefing.stories] == [8, 1]


def test_any_kind_of_space_parts_the_words_of_a_search(store):
    words = "暴雨\u3000地铁"
    assert [found["id"] for found in posts.search(store, Selection(text=words, limit=9))] == ["long", "typical"]
    assert [topic["id"] for topic in Reader(store).export("topics", Selection(text=words))] == [1]
    assert [topic["id"] for topic in topics.newest(store, 9, words)] == [1]


@pytest.mark.parametrize("what", ["posts", "posts_with_topics", "assignments"])
@pytest.mark.parametrize(
    ("selection", "ids"),
    [
        (Selection(), [each.id for each in FLOOD] + ["refund", "zoo", "later"]),
        (Selection(topic=9, since=START + timedelta(minutes=3, seconds=1)), ["typical", "long", "empty"]),
        (Selection(story=1, until=START + timedelta(minutes=71)), [each.id for each in FLOOD] + ["refund"]),
    ],
)
def test_export_that_is_read_in_stretches_has_each_post_once_and_in_order(store, monkeypatch, what, selection, ids):
    whole = list(Reader(store).export(what, selection))
    monkeypatch.setattr(queries, "POSTS_AT_ONCE", 2)
    assert len(Reader(store)._stretches(selection)) > 1
    assert list(Reader(store).export(what, selection)) == whole and [row["id"] for row in whole] == ids
