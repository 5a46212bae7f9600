from dataclasses import replace
from datetime import timedelta

import pytest

from stores import commit, database_at, post
from streams import START
from tingchao.core.changes import StoryDescription, StoryEvent, TopicEdit
from tingchao.core.timeline import Timeline
from tingchao.storage.labels import Call, LabelStore, StoryCall
from tingchao.storage.lease import take_lease
from tingchao.storage.read import stories
from tingchao.storage.read.exports import TABLES
from tingchao.storage.read.periods import Period
from tingchao.storage.read.queries import Reader, Selection
from tingchao.storage.write.writer import Writer


@pytest.fixture
def reader(place):
    """Topics 1 and 2 are one story, 4 has merged into 3, and 9 is a candidate."""
    members = {1: ["甲", "乙"], 2: ["乙", "丙", "丙"], 3: ["丁"], 4: ["戊"], 9: ["己"]}
    arrivals = [
        (post(f"{topic}-{n}", author, minute=60 * topic + n), topic)
        for topic, authors in members.items()
        for n, author in enumerate(authors)
    ]
    first = commit(arrivals, listed=[1, 2, 3, 4])
    topics = first.changes.topics
    topics |= {1: replace(topics[1], state="rising"), 2: replace(topics[2], state="ended")}
    first.changes.stories[1] = StoryDescription(1, "整件事", ["词"], "一句话。", "society")
    first.changes.story_lineage += [StoryEvent(0.0, "born", 1, 1), StoryEvent(0.0, "joined", 1, 2)]
    with database_at(place) as database, take_lease(database) as lease:
        writer = Writer(database, lease)
        writer.commit(first)
        writer.commit(commit(merges={4: 3}))
        yield Reader(database)


def test_story_sums_its_topics_and_counts_an_author_once(reader):
    columns = "id", "label", "topics", "posts", "authors", "first_post", "field", "state"
    assert [[story[column] for column in columns] for story in reader.export("stories")] == [
        [1, "整件事", [2, 1], 5, 3, "1-0", "society", "rising"],
        [3, "话题3", [3], 2, 2, "3-0", "other", "steady"],
    ]


def test_filters_select_whole_stories(reader):
    def selected(**filters):
        return [(story["id"], story["posts"]) for story in reader.export("stories", Selection(**filters))]

    assert selected(topic=2) == selected(until=START + timedelta(minutes=61)) == [(1, 5)]
    assert selected(topic=4) == selected(since=START + timedelta(minutes=125)) == [(3, 2)]
    assert selected(since=START + timedelta(minutes=122)) == [(1, 5), (3, 2)]
    assert selected(topic=9) == []
    assert selected(fields=["society", "sport"]) == [(1, 5)]


def test_one_story_reads_as_the_view_has_it(reader):
    for listed in reader.export("stories"):
        assert stories.by_id(reader.store, listed["id"]).items() >= listed.items()


def test_story_has_its_first_post_its_developments_its_curve_and_its_peak(reader):
    story = stories.by_id(reader.store, 1)
    assert stories.first_post(reader.store, story)["id"] == "1-0"
    developments = stories.developments(reader.store, story)
    assert [(topic["id"], topic["first_post"], topic["posts"]) for topic in developments] == [
        (1, "1-0", 2),
        (2, "2-0", 3),
    ]
    timeline = Timeline(int(START.timestamp()), 3600, 3)
    assert sum(stories.curve(reader.store, story, timeline, Period.of(timeline))) == 5
    assert stories.peak(reader.store, story) == stories.Peak(START + timedelta(hours=2), 3)
    assert [(event["event"], event["topic"]) for event in stories.lineage(reader.store, 1)] == [
        ("born", 1),
        ("joined", 2),
    ]


def test_story_and_field_select_the_rows_of_every_table(reader):
    def found(what, column, **filters):
        return sorted({row[column] for row in reader.export(what, Selection(**filters))})

    assert found("topics", "id", story=1) == found("prevalence", "topic", story=1) == [1, 2]
    assert found("posts", "id", story=3) == found("assignments", "id", story=3) == ["3-0", "4-0"]
    assert found("story_prevalence", "story", fields=["society"]) == found("story_prevalence", "story", topic=2) == [1]
    assert found("story_lineage", "topic", story=1) == [1, 2]
    for what in TABLES.keys() - {"rejects"}:
        assert list(reader.export(what, Selection(story=1, fields=["sport"]))) == []


def test_prevalence_counts_an_author_once_and_names_go_by_their_source(place):
    with database_at(place) as database, take_lease(database) as lease:
        writer, labels = Writer(database, lease), LabelStore(database)

        def named(**changed):
            later = commit()
            writer.commit(replace(later, changes=replace(later.changes, **changed)))
            (story,) = Reader(database).export("stories")
            return story["label"], story["labelled_by"]

        first = commit(
            [(post("a", "甲"), 1), (post("b", "甲"), 2), (post("c", "乙"), 2), (post("d"), 9)], listed=[1, 2]
        )
        first.changes.story_lineage += [StoryEvent(0.0, "born", 1, 1), StoryEvent(0.0, "joined", 1, 2)]
        writer.commit(first)
        (bucket,) = Reader(database).export("story_prevalence")
        assert (bucket["story"], bucket["posts"], bucket["authors"], bucket["share"]) == (1, 3, 2, 0.75)

        assert named(stories={1: StoryDescription(1, "话题2", [])}) == ("话题2", "posts")
        assert named(edits=[TopicEdit(2, "改名")]) == ("改名", "analyst")
        prefixed = {1: StoryDescription(1, "云澜：话题2", [])}
        assert named(stories=prefixed, edits=[TopicEdit(2, "")]) == ("云澜：话题2", "posts")
        assert named(edits=[TopicEdit(2, muted=True)]) == ("话题1", "posts")
        assert named(edits=[TopicEdit(2, muted=False), TopicEdit(1, "次要的")]) == ("云澜：话题2", "posts")
        labels.record(Call(2, "labelled", "new", "glm", "主话题"))
        assert named() == ("主话题", "llm")
        labels.record(StoryCall(1, "labelled", "new", "glm", "整件事"))
        assert named() == ("整件事", "llm")
        assert named(edits=[TopicEdit(2, "我的话题")]) == ("我的话题", "analyst")
        assert named(story_names={1: "我的事件"}) == ("我的事件", "analyst")
        assert named(story_names={1: ""}, edits=[TopicEdit(2, "")]) == ("整件事", "llm")
