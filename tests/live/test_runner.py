"""The live runner with sources of any kind."""

import json
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest

from rigs.sources import ListSource, envelope_of, running
from stores import stored
from streams import DAY, posts, texts
from tingchao.core.entries import Erase
from tingchao.core.post import Reject
from tingchao.errors import StorageError
from tingchao.stream.live import runner as runner_module
from tingchao.stream.progress import Progress
from tingchao.stream.replies import UnavailableError
from tingchao.stream.sources.base import Record
from tingchao.stream.sources.http import HttpSource

POSTS = posts(texts("zoo_cub", 60))


class OtherSource(ListSource):
    name = "other"


def test_each_source_resumes_from_its_own_position_also_after_a_start_without_it(tmp_path):
    first, second = POSTS[:20], POSTS[20:50]
    with running(tmp_path, [ListSource(first), OtherSource(second)], batch_posts=10) as runner:
        runner.step()
    with running(tmp_path, [OtherSource(second)], batch_posts=10) as runner:
        runner.step()
        assert json.loads(runner.durable.positions) == {"list": {"offset": 5}, "other": {"offset": 15}}
    with running(tmp_path, [ListSource(first), OtherSource(second)], batch_posts=30) as runner:
        runner.step()
    assert sorted(post["id"] for post in stored(tmp_path)["posts"]) == [post.id for post in POSTS[:50]]


def test_position_is_not_stored_nor_a_request_answered_when_the_commit_fails(tmp_path, monkeypatch):
    def fail(*_, **__):
        raise StorageError("gone")

    with pytest.raises(StorageError), running(tmp_path, [http := HttpSource(100), ListSource(POSTS[:5])]) as runner:
        reply = http.submit(POSTS[5:8], 0)
        with monkeypatch.context() as patch:
            patch.setattr(runner.durable.store, "execute", fail)
            runner.step()
    assert isinstance(reply.exception(timeout=0), UnavailableError)
    with pytest.raises(UnavailableError):
        runner.submit(Erase())
    with running(tmp_path, [ListSource(POSTS[:5])]) as runner:
        assert (runner.durable.positions, runner.durable.tracker.posts) == ("{}", 0)


@pytest.mark.parametrize(("listed", "shares"), [(30, (5, 5)), (2, (8, 2)), (0, (10, 0))])
def test_sources_share_a_batch_equally_and_leave_no_room_unused(tmp_path, listed, shares):
    with running(tmp_path, [http := HttpSource(100), ListSource(POSTS[30 : 30 + listed])], batch_posts=10) as runner:
        http.submit(POSTS[:30], 0)
        runner.step()
        assert (30 - http.buffered, runner.durable.tracker.posts - 30 + http.buffered) == shares


def test_source_at_rest_causes_no_commit(tmp_path):
    with running(tmp_path, [ListSource(POSTS[:1])]) as runner:
        runner.step()
        last = runner.durable.store.rows("SELECT max(commit) FROM commits")
        runner.step()
        assert runner.durable.store.rows("SELECT max(commit) FROM commits") == last


def test_each_source_hears_what_became_of_its_own_records(tmp_path):
    heard, listed = [], ListSource([POSTS[0], Reject("list", 1, "unreadable", "?"), POSTS[1]])
    listed.acknowledge = heard.append
    (clashing,) = (replace(post, id=POSTS[1].id) for post in posts(["完全无关的另一件事情"], start=9 * DAY))
    with running(tmp_path, [listed, http := HttpSource(100)]) as runner:
        reply = http.submit([POSTS[0], POSTS[2], POSTS[3], clashing], 0)
        runner.step()
    assert heard == [["new", "rejected", "new"]]
    assert reply.result(timeout=0) == Progress(new=2, known=1, clashing=1)


def test_replay_does_not_silence_the_alerts_of_another_source(tmp_path):
    replayed, live = (
        posts([f"#{tag}#{text}" for text in texts(story, 20)], every=0.1)
        for tag, story in (("熊猫幼崽", "zoo_cub"), ("地铁进水", "metro_flood"))
    )
    with running(tmp_path, [ListSource(live), http := HttpSource(100)]) as runner:
        http.submit(replayed, 0, is_replay=True)
        runner.step()
        alerts = runner.durable.store.rows("SELECT topic, is_replay FROM alert_rows WHERE kind = 'emerging'")
    replayed_ids = {post.id for post in replayed}
    was_replayed = {row["topic"]: row["id"] in replayed_ids for row in stored(tmp_path)["assignments"]}
    assert {(was_replayed[alert["topic"]], alert["is_replay"]) for alert in alerts} == {(True, True), (False, False)}


def test_encoders_work_is_kept_in_a_batch_with_posts_that_have_none(tmp_path, monkeypatch):
    columns = envelope_of(POSTS[:6], "static").annotations
    records = [Record(post, (columns, row) if row % 2 else None) for row, post in enumerate(POSTS[:6])]
    with running(tmp_path, [ListSource(records)], encoder="static") as runner:
        placed, encoded, encode = [], [], runner.durable.encoder.encode
        monkeypatch.setattr(runner.durable, "place", placed.append)
        monkeypatch.setattr(runner.durable.encoder, "encode", lambda texts: encoded.extend(texts) or encode(texts))
        runner.step()
    assert len(encoded) == 3
    assert placed[0].select(columns.names).arrow == columns.arrow
    assert placed[0]["id"] == [post.id for post in POSTS[:6]]


def test_two_sources_of_one_name_are_refused(tmp_path):
    with pytest.raises(ValueError, match="name of its own"), running(tmp_path, [ListSource([]), ListSource([])]):
        pass


def test_slow_stream_is_stored_in_longer_batches_unless_a_sender_waits(tmp_path, monkeypatch):
    clock, arrived = SimpleNamespace(monotonic=lambda: second, time=time.time, sleep=lambda _: None), []
    monkeypatch.setattr(runner_module, "time", clock)
    second, counts = 0, []
    with running(tmp_path, [ListSource(arrived), http := HttpSource(100)], slow_batch_seconds=12) as runner:
        for second, post in enumerate(POSTS[:50]):  # noqa: B007
            arrived.append(post)
            runner.step()
            counts.append(runner.durable.tracker.posts)
        assert counts[:10] == list(range(1, 11)) and 3 <= len(set(counts[14:])) <= 5
        assert all(number - stored_then <= 12 for number, stored_then in enumerate(counts, 1))
        for post in POSTS[50:53]:
            reply = http.submit([post], 0)
            runner.step()
            assert reply.done()
