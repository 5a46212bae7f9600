"""`tingchao.open`, and the tables."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import pandas as pd
import pytest

import tingchao
from commands import json_lines
from commands import tingchao as command
from rigs.processes import Server
from stores import database_at, run
from streams import DAY, START, as_lines, in_order, posts, write_json_lines
from tingchao.core.exports import Export
from tingchao.core.post import Reject
from tingchao.errors import InputError, StorageError

pytestmark = pytest.mark.integration  # a Tracker runs in a child process

STREAM = in_order(
    posts(["#地铁进水#3号线停运了"] * 8), posts(["#奶茶涨价#又贵了"] * 6, start=DAY), posts(["哈哈哈"], start=DAY)
)


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    made = tmp_path_factory.mktemp("results")
    run(made, STREAM, [Reject("a.csv", 3, "no text", ",")], encoder="none")
    return made


@pytest.fixture(scope="module")
def empty():
    with tingchao.Tracker(encoder="none") as tracker:
        yield tracker


@pytest.mark.parametrize("what", get_args(Export))
def test_every_export_is_a_table_whose_dtypes_hold_when_it_is_empty(directory, empty, what):
    full, none = getattr(tingchao.open(directory), what), getattr(empty, what)
    assert none.empty
    assert list(full.dtypes.items()) == list(none.dtypes.items())
    kinds = {"Int64", "string", "boolean", "float64", "datetime64[ms, Asia/Shanghai]", "object"}
    assert set(map(str, full.dtypes)) <= kinds
    assert all(isinstance(cell, list) for name in full if full[name].dtype == object for cell in full[name])


def test_tables_hold_what_the_command_exports(directory):
    data = tingchao.open(directory)
    for what in ("assignments", "stories"):
        table, rows = data.export(what), json_lines(command("export", what, "--data", directory))
        times = table.select_dtypes("datetimetz").columns
        assert table.to_dict("records") == [row | {name: pd.Timestamp(row[name]) for name in times} for row in rows]
    found = data.posts
    assert (list(found["id"]), found["created_at"][0]) == ([post.id for post in STREAM], START)
    assert (found["topic"].dtype, found["topic"].isna().sum()) == ("Int64", 1)


def test_filters(directory):
    data = tingchao.open(directory, timezone="UTC")
    assert len(data.export("posts", since="2026-03-02 01:02", until=pd.Timestamp("2026-03-02 09:04+08:00"))) == 2
    tea = data.export("topics", since=START.date().replace(day=3))["id"]
    assert list(data.export("posts", topic=tea[0])["label"]) == ["奶茶涨价"] * 6
    story = data.export("stories", topic=tea[0]).iloc[0]
    assert data.export("story_prevalence", story=story["id"], field=story["field"])["posts"].sum() == 6
    for what, filters, message in [
        ("post", {}, "no export 'post'"),
        ("posts", {"since": "yesterday"}, "'yesterday' is not understood"),
        ("posts", {"topic": "奶茶"}, "whole number"),
        ("posts", {"topic": -1}, "whole number"),
        ("posts", {"story": 10**9}, "No story has the id"),
        ("posts", {"field": ["sport", "sports"]}, "no field 'sports'"),
        ("rejects", {"field": "sport"}, "no story or field"),
        ("rejects", {"topic": 1}, "no time or topic"),
    ]:
        with pytest.raises(InputError, match=message):
            data.export(what, **filters)


def test_place_without_data_is_refused_and_not_made(tmp_path):
    with pytest.raises(InputError, match="No Tingchao data in"):
        tingchao.open("missing")
    assert not list(tmp_path.iterdir())


def test_server_is_read_and_its_password_is_never_shown(front, clickhouse, directory):
    run({"clickhouse": clickhouse}, STREAM, encoder="none")
    pd.testing.assert_frame_equal(tingchao.open(clickhouse).stories, tingchao.open(directory).stories)
    front.__exit__(None, None, None)
    with pytest.raises(StorageError) as caught:
        tingchao.open(front.url.replace("://", "://reader:hunter2@"))
    assert "hunter2" not in str(caught.value)


def test_directories_are_open_side_by_side_and_stay_free_for_run_and_serve(directory, tmp_path, monkeypatch):
    with tingchao.Tracker(data="out", encoder="none") as tracker:
        tracker.learn_many(tingchao.open(directory).posts[:3])
        data, other = tingchao.open("out"), tingchao.open(directory)
        assert (len(data.posts), len(other.posts)) == (3, len(STREAM))
        assert (
            "Waiting" not in command("run", write_json_lines(tmp_path / "a.jsonl", STREAM[:5]), "--data", "out").stderr
        )
        with Server("--data", "out") as server:
            monkeypatch.chdir(directory)
            server.become().post(as_lines(STREAM[5:7])).raise_for_status()
            assert len(data.posts) == 7
            ids = tracker.learn_many(other.posts[:8])
            assert list(ids) == list(other.assignments["first_topic"][:8])
            through_serve = data.stories
            server.terminate()
        pd.testing.assert_frame_equal(through_serve, data.stories)
        assert list(through_serve["posts"]) == [8]


def test_reading_says_that_it_waits_for_another_command(directory):
    data, is_told = tingchao.open(directory), threading.Event()
    handler = logging.Handler()
    handler.emit = lambda record: "Waiting for it." in record.getMessage() and is_told.set()
    logging.getLogger("tingchao").addHandler(handler)
    with ThreadPoolExecutor() as pool:
        with database_at(directory):
            reading = pool.submit(lambda: data.posts)
            assert is_told.wait(180)
        assert len(reading.result()) == len(STREAM)
    logging.getLogger("tingchao").removeHandler(handler)
