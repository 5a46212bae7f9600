from datetime import timedelta

from stores import database_at, durable_at
from streams import DAY, START, Run, in_order, posts
from tingchao.core.batch import Batch
from tingchao.core.entries import Describe, Merge, Tick
from tingchao.storage.read.board import leading_stories
from tingchao.storage.read.periods import Period
from tingchao.web.dashboard.views.past_board import as_they_stood

RAIN, BRIDGE = "#云澜暴雨#看到了", "#东桥封闭#请绕行"


def board_at(database, minute):
    """The topics of its stories."""
    period = Period.ending(START + timedelta(minutes=minute), timedelta(days=7))
    stories = as_they_stood(database, leading_stories(database, period, 0, 10).stories, period.until)
    return [topic for story in stories for topic in story["topics"]]


def store(directory, stream, *commands):
    with durable_at(directory, encoder="none") as durable:
        durable.place(Batch.of(durable.admit(stream).new))
        durable.commit()
        for command in commands:
            durable.run_command(command)


def test_past_states_are_those_that_the_tracker_had_then(tmp_path):
    stream = in_order(
        posts([RAIN] * 36, every=10),
        posts([RAIN] * 40, start=361),
        posts([RAIN] * 8, start=3 * DAY),
        posts(["早", "午", "晚"], start=2 * DAY),
    )
    store(tmp_path, stream)
    seen = []
    with database_at(tmp_path) as database:
        for minute in (60, 300, 405, 700, 2 * DAY + 10, 3 * DAY + 20):
            moment = START + timedelta(minutes=minute)
            then = Run([post for post in stream if post.created_at < moment], encoder_name="none")
            then.apply(Tick(moment.timestamp() - then.registry.now))
            then.apply(Describe())
            states = {topic["id"]: topic["state"] for topic in board_at(database, minute)}
            assert states == {topic.id: topic.state for topic in then.topics.values()}
            seen += states.values()
    assert seen == ["emerging", "steady", "rising", "fading", "ended", "emerging"]


def test_topic_is_on_no_board_before_its_birth_unless_an_older_one_merged_into_it(tmp_path):
    store(tmp_path, posts([RAIN] * 6, every=10) + posts([BRIDGE] * 6, start=100))
    with database_at(tmp_path) as database:
        assert [[topic["id"] for topic in board_at(database, minute)] for minute in (20, 60, 110)] == [[], [1], [1, 7]]
    store(tmp_path, [], Merge(1, 7))
    with database_at(tmp_path) as database:
        assert [(topic["id"], topic["posts"]) for topic in board_at(database, 60)] == [(7, 6)]
