"""An analyst's changes to stories, through storage and back into the Tracker."""

import random
from contextlib import contextmanager

import pytest

from stores import database_at, durable_at, run, settings_for
from streams import in_order, posts
from tingchao.core.changes import TopicEdit
from tingchao.core.entries import Edit, Merge, NameStory, Regroup, Tick
from tingchao.errors import InputError
from tingchao.storage.lease import take_lease
from tingchao.storage.read import stories
from tingchao.storage.read.queries import Reader, Selection
from tingchao.storage.read.story_lineage import current_id
from tingchao.storage.write.writer import Writer
from tingchao.stream.durable import DurableTracker
from tingchao.tracking.parameters import LIFECYCLE

pytestmark = pytest.mark.slow

SUBJECTS = ["#地铁进水#三号线停运", "#奶茶涨价#又贵两块", "#熊猫出生#幼崽平安", "#海鸥夺冠#点球获胜"]
A, B, C, D = 1, 15, 28, 40  # their topics, each of which begins as a story by itself


@pytest.fixture
def data(tmp_path):
    groups = (posts([text] * (14 - n), start=20 * n) for n, text in enumerate(SUBJECTS))
    run(tmp_path, in_order(*groups), encoder="none")
    return tmp_path


@pytest.fixture
def durable(data):
    with durable_at(data) as opened:
        assert grouping(opened) == {A: [A], B: [B], C: [C], D: [D]}
        yield opened


def grouping(durable):
    """As storage has it, after checking that the Tracker has the same."""
    stored = {story["id"]: sorted(story["topics"]) for story in Reader(durable.store).export("stories")}
    registry = durable.tracker.state.present.registry
    for topic in registry.topics.values():
        if topic.is_listed and topic.id in stored.get(topic.story, ()):
            assert sorted(registry.stories.of(topic).topics) == stored[topic.story]
        else:
            assert not any(topic.id in topics for topics in stored.values())
    return stored


def do(durable, *commands):
    for command in commands:
        durable.run_command(command)
    return grouping(durable)


def undo(topic):
    return Regroup(topic, is_undo=True)


def label(durable, story):
    return stories.by_id(durable.store, story)["label"]


def test_edits_are_undone_last_first_and_an_emptied_story_comes_back_with_its_name(durable):
    assert do(durable, NameStory(B, "奶茶"), Regroup(B, A), Regroup(B, C)) == {A: [A], C: [B, C], D: [D]}
    (new,) = do(durable, Regroup(B)).keys() - {A, C, D}
    assert do(durable, undo(B)) == {A: [A], C: [B, C], D: [D]}
    assert current_id(durable.store, new) == C
    assert do(durable, undo(B)) == {A: [A, B], C: [C], D: [D]}
    assert current_id(durable.store, B) == A
    assert do(durable, undo(B)) == {A: [A], B: [B], C: [C], D: [D]}
    registry = durable.tracker.state.present.registry
    assert (label(durable, B), registry.stories.stories[B].is_named) == ("奶茶", True)
    assert (registry.topics[B].is_grouped, registry.topics[B].kept_from) == (False, 0)


def test_undoing_everything_in_any_order_of_topics_restores_every_story(durable):
    before, rng = grouping(durable), random.Random(3)
    edited = []
    while len(edited) < 9:
        topic, now = rng.choice([A, B, C, D]), grouping(durable)
        choices = [story for story, topics in now.items() if topic not in topics] + [0] * ([topic] not in now.values())
        edited.append(topic)
        durable.run_command(Regroup(topic, rng.choice(choices)))
    rng.shuffle(edited)
    assert [do(durable, undo(topic)) for topic in edited][-1] == before


def test_what_cannot_be_done_says_why_and_changes_nothing(durable):
    before = do(durable, Regroup(B, A))
    for command, why in [
        (Regroup(B, A), f"in story {A} already"),
        (Regroup(A, B), f"in story {A} already"),
        (Regroup(C), "by itself already"),
        (undo(C), "nothing to undo"),
        (Regroup(C, 999), "No story has the id 999"),
        (Regroup(999, A), "No topic has the id 999"),
        (NameStory(999, "名"), "No story has the id 999"),
    ]:
        with pytest.raises(InputError, match=why):
            durable.run_command(command)
    assert do(durable, Edit(TopicEdit(A, muted=False))) == before


def test_merged_ids_of_topics_and_stories_lead_on(durable):
    assert do(durable, Merge(D, C), Regroup(B, A), Regroup(D, B), NameStory(D, "全部")) == {A: [A, B, C]}
    assert {label(durable, story) for story in (A, B, C, D)} == {"全部"}
    assert len(list(Reader(durable.store).export("posts", Selection(story=D)))) == 50
    assert do(durable, undo(D)) == {A: [A, B], C: [C]}
    assert current_id(durable.store, D) == C


def test_edit_can_be_undone_after_the_two_stories_have_become_one(durable):
    do(durable, Regroup(B, A), undo(B), Regroup(B, A), Regroup(B, C), Merge(A, C))
    assert do(durable, undo(B)) == {C: [B, C], D: [D]}
    assert do(durable, undo(B)) == {B: [B], C: [C], D: [D]}


def test_topics_and_stories_that_have_left_memory_are_regrouped_too(durable, monkeypatch):
    do(durable, Regroup(B, A), NameStory(A, "旧事"))
    keep_the_latest = LIFECYCLE._replace(max_archived_topics=1, archived_per_doubling=0)
    monkeypatch.setattr("tingchao.tracking.registry.LIFECYCLE", keep_the_latest)
    durable.apply(Tick(3 * 86_400))
    durable.commit()
    registry = durable.tracker.state.present.registry
    assert [topic.id for topic in registry.topics.values() if topic.is_listed] == [D]
    assert do(durable, Regroup(D, A), Regroup(C, A)) == {A: [A, B, C, D]}
    assert registry.stories.stories[A].is_named
    assert do(durable, undo(D), undo(C), NameStory(A, ""), Regroup(C, A), Regroup(A, D)) == {A: [B, C], D: [A, D]}
    assert label(durable, A) == "奶茶涨价"
    assert do(durable, Regroup(C, D), Merge(B, C)) == {D: [A, C, D]}
    assert current_id(durable.store, A) == D


def test_replay_after_a_kill_gives_the_same_stories_and_issues_no_id_twice(data):
    @contextmanager
    def killed():
        with database_at(data) as database, take_lease(database) as lease:
            yield DurableTracker(Writer(database, lease), settings_for(data))

    with killed() as durable:
        before = do(durable, Regroup(B, A), Regroup(C, A), Regroup(A), NameStory(A, "名"))
    with killed() as durable:
        assert grouping(durable) == before
        assert durable.tracker.state.present.registry.stories.stories[A].is_named
    run(data, posts(["#机场延误#航班取消"] * 12, start=90))
    with durable_at(data) as durable:
        assert len(grouping(durable)) == len(before) + 1
        assert do(durable, undo(A))[A] == [A, B, C]
