"""The contract of `Source`. To hold a new source to it, write a rig in rigs/sources.py and add it to RIGS."""

import pytest

from rigs.processes import wait_for
from rigs.sources import Commits, EncodedKafkaRig, FolderRig, HttpRig, KafkaRig, ListRig, model
from streams import as_lines, posts, texts
from tingchao.core.post import Reject
from tingchao.core.settings import load_settings
from tingchao.stream.assembly import open_sources

RIGS = {
    "list": ListRig,
    "http": HttpRig,
    "folder": FolderRig,
    "kafka": KafkaRig,
    "kafka-encoded": EncodedKafkaRig,
}
POSTS = posts(texts("zoo_cub", 20))
LINES, IDS = as_lines(POSTS), [post.id for post in POSTS]


@pytest.fixture(params=[pytest.param(kind, id=name, marks=kind.marks) for name, kind in RIGS.items()])
def rig(request):
    return request.param(request)


def test_records_come_once_in_order_and_within_the_limit(rig):
    commits = Commits()
    with rig.started() as source:
        rig.send([*LINES[:5], "\n".join(LINES[5:15]), *LINES[15:]])
        commits.reach(source, 20)
        assert [(post.id, post.text, post.created_at) for post in commits.values] == [
            (post.id, post.text, post.created_at) for post in POSTS
        ]
        assert (list(source.poll(5).records), source.buffered, source.unread) == ([], 0, 0)
        wait_for(lambda: not source.trouble)


def test_restart_from_the_stored_position_loses_and_doubles_nothing(rig):
    commits = Commits()
    with rig.started() as source:
        rig.send(LINES[:12])
        commits.reach(source, 7)
        wait_for(lambda: source.poll(3).records)  # and their commit fails
    with rig.started(commits.position) as source:
        rig.send(LINES[12:])
        commits.reach(source, 20)
        assert not source.poll(5).records
    assert commits.ids == IDS


def test_rest_of_a_message_that_was_stored_in_part_comes_after_a_restart(rig):
    commits = Commits()
    with rig.started() as source:
        rig.send([LINES[0], "\n".join(LINES[1:10])])
        commits.reach(source, 5)
    with rig.started(commits.position) as source:
        wait_for(lambda: commits.store(source, 3) or IDS[9] in commits.ids, every=0.01)
    assert list(dict.fromkeys(commits.ids)) == IDS[:10]
    assert commits.ids.count(IDS[0]) == 1


def test_what_cannot_be_read_is_a_reject_that_holds_nothing_up(rig):
    commits = Commits()
    with rig.started() as source:
        rig.send([LINES[0], f'{LINES[1]}\n{{"text": "无日期", "created_at": "某天"}}', LINES[2]])
        commits.reach(source, 4)
    (reject,) = (value for value in commits.values if isinstance(value, Reject))
    assert commits.ids == IDS[:3]
    assert "无日期" in reject.raw and reject.reason


def test_message_that_is_no_record_at_all_holds_nothing_up(rig):
    commits = Commits()
    with rig.started() as source:
        rig.send([LINES[0], "[1,2", "<html>", LINES[1]])
        wait_for(lambda: commits.store(source, 3) or commits.ids == IDS[:2], every=0.01)
    assert "<html>" in [value.raw for value in commits.values if isinstance(value, Reject)]


def test_after_a_stop_the_buffer_is_given_and_the_rest_waits_for_the_next_start(rig):
    commits = Commits()
    with rig.started() as source:
        rig.send(LINES[:10])
        commits.reach(source, 2)
        source.stop()
        source.stop()
        rig.send(LINES[10:])
        wait_for(lambda: not source.buffered or commits.store(source, 3), every=0)
        assert set(commits.ids) <= set(IDS[:10])
    with rig.started(commits.position) as source:
        commits.reach(source, 20)
    assert commits.ids == IDS


def test_every_source_of_the_service_has_a_rig():
    sources = open_sources(load_settings(kafka="never-started:9092", follow="."), model()[0])
    assert {source.name for source in sources} <= set(RIGS)
