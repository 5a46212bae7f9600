import re
from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from commands import tingchao
from formats import RELEASED, assert_exports_are_as_frozen, thaw
from rigs.clickhouse import copy_to_server
from rigs.dying import dies
from stores import database_at, durable_at, run, settings_for, stored
from streams import annotated, encoder, posts, texts, write_json_lines
from tingchao.core.entries import Tick
from tingchao.core.packing import pack, repack, unpack
from tingchao.errors import InputError
from tingchao.storage.database import connect
from tingchao.storage.lease import HeldError, take_lease
from tingchao.storage.migrations import FORMAT_VERSION, MIGRATIONS
from tingchao.storage.migrations.upgrade import pending_migrations, stored_format, upgraded_state
from tingchao.storage.read.queries import Reader
from tingchao.storage.write.checkpoints import last_checkpoint, read_checkpoint, store_checkpoint
from tingchao.tracking.new_posts import NewPosts
from tingchao.tracking.tracker import LogEntry

pytestmark = pytest.mark.slow


def schema(place):
    """Without the tables' settings, which depend on the engine that made them."""
    query = """SELECT name, create_table_query AS text FROM system.tables
        WHERE database = currentDatabase() AND NOT startsWith(name, 'writer_')"""
    with database_at(place) as database:
        return {row["name"]: re.sub(r" SETTINGS .*", "", row["text"]) for row in database.rows(query)}


@pytest.mark.parametrize("version", RELEASED)
def test_upgraded_tables_and_views_are_those_of_a_new_database(version, tmp_path):
    assert schema(thaw(version, tmp_path / "old")) == schema(tmp_path / "new")


@pytest.mark.parametrize("version", RELEASED)
def test_every_migration_can_be_run_again(version, tmp_path):
    before = schema(thaw(version, tmp_path))
    with database_at(tmp_path) as database:
        for migration in MIGRATIONS:
            migration.tables(database)
    assert schema(tmp_path) == before
    assert_exports_are_as_frozen(tmp_path)


def test_upgrade_shows_each_step_once(tmp_path):
    notes = tingchao("topics", "--data", thaw(1, tmp_path)).stderr
    assert re.findall(rf"to format {FORMAT_VERSION}, step (\d+) of {len(MIGRATIONS)}: \w", notes) == [
        str(number + 1) for number in range(len(MIGRATIONS))
    ]
    assert "Upgrading" not in tingchao("topics", "--data", tmp_path).stderr


def test_a_reader_finishes_an_upgrade_that_stopped_before_the_stories(tmp_path):
    assert {topic["summary"] for topic in stored(thaw(1, tmp_path))["topics"] if not topic["description"]} == {""}
    tingchao("stories", "--data", tmp_path)
    assert all(topic["summary"] for topic in stored(tmp_path)["topics"])


def test_upgrade_survives_a_kill_at_each_step(tmp_path):
    whole, half_done = schema(tmp_path / "new"), 0
    write = 1
    while dies(write, "during", "topics", "--data", folder := thaw(1, tmp_path / str(write))):
        with connect(settings_for(folder), create=False) as database:
            left = len(pending_migrations(database, "here"))
            # Once anything has changed, the release that wrote it must refuse it.
            assert left == len(MIGRATIONS) or stored_format(database) == FORMAT_VERSION
        half_done += 0 < left < len(MIGRATIONS)
        assert_exports_are_as_frozen(folder)
        assert schema(folder) == whole
        write += 1 if left > 1 else 7  # the views are many, and all alike
    assert half_done >= 3


def test_checkpoint_is_upgraded_once_whichever_write_is_killed(tmp_path):
    file = write_json_lines(tmp_path / "later.jsonl", posts(texts("metro_flood", 10, skip=100), start=110))
    file.write_text(file.read_text(encoding="utf-8").replace('"id": "', '"id": "later-'), encoding="utf-8")
    folder = thaw(1, tmp_path / "data")
    before = stored(folder)
    # The lease and an empty commit take three writes. Then come the new checkpoint, and dropping the old one.
    for write in count(4):
        assert dies(write, "before", "run", file, "--data", folder)
        assert stored(folder) == before
        with database_at(folder) as database:
            if upgraded_state(read_checkpoint(database, last_checkpoint(database)), []) is None:
                break
    assert write > 4
    assert "Upgrading" not in tingchao("run", file, "--data", folder).stderr
    named = [
        next(t["posts"] for t in tables["topics"] if t["label"] == "地铁进水") for tables in (before, stored(folder))
    ]
    assert named[1] >= named[0] + 8


def test_upgrade_on_a_server_waits_for_the_older_writer(tmp_path, front):
    copy_to_server(thaw(1, tmp_path), front.url)
    place = {"clickhouse": front.url}
    with connect(settings_for(place), create=False) as older, take_lease(older):
        with pytest.raises(HeldError, match="older Tingchao, stop it"), database_at(place):
            pass
        assert stored_format(older) == 1
    assert_exports_are_as_frozen(tmp_path, place)
    with durable_at(place):
        pass


def test_migrations_of_a_newer_release_are_refused(tmp_path):
    with database_at(tmp_path) as database:
        database.insert("migrations", [[len(MIGRATIONS) + 1]])
    with pytest.raises(InputError, match="newer Tingchao"), database_at(tmp_path):
        pass


def test_clock_that_wrong_dates_led_astray_in_format_1_comes_back(tmp_path):
    def lead_astray(document, _):
        state = document["state"]
        state["clock"]["now"] = state["book"]["now"] = state["swept_at"] = state["book"]["now"] + 30 * 86_400
        for topic in state["book"]["topics"].values():
            topic["ended_at"] = topic["born_at"] and topic["touched_at"] + 86_400

    with database_at(thaw(1, tmp_path)) as database:
        astray = repack(read_checkpoint(database, number := last_checkpoint(database)), lead_astray)
        database.execute("TRUNCATE TABLE checkpoints")
        database.execute("TRUNCATE TABLE tracker_log")
        store_checkpoint(database, number, astray)
    later = posts(texts("metro_flood", 10, skip=100), start=110)
    run(tmp_path, [replace(post, id=f"later-{post.id}") for post in later])
    assert next(t["state"] for t in stored(tmp_path)["topics"] if t["label"] == "地铁进水") == "emerging"
    with database_at(tmp_path) as database:
        assert Reader(database).stream_state()["clock"] == later[-1].created_at


@pytest.mark.parametrize("model", ["static", "none"])
def test_log_that_a_killed_format_1_tracker_left_is_read_as_todays(model, tmp_path):
    expected = NewPosts.of(annotated(posts(["#云澜暴雨#地铁停了", "😀"]), encoder(model))).batch
    logged = [
        {"id": row["id"], "time": row["time"], "author": row["author_key"], "text": row["excerpt"], "engagement": 0}
        | {"terms": np.array(row["terms"], np.uint32).tobytes(), "relevance": {"异物": 0.5}}
        for row in expected.arrow.to_pylist()
    ]
    log = [pack({"type": "batch", "posts": logged, "vectors": expected.matrix("vector")}), pack(Tick(5))]
    with database_at(thaw(1, tmp_path)) as database:
        _, upgraded = upgraded_state(read_checkpoint(database, last_checkpoint(database)), log)
    entry, tick = (unpack(packed, LogEntry) for packed in upgraded)
    assert (entry.batch.arrow.schema, tick) == (expected.arrow.schema, Tick(5))
    unjudged = {"relevance": [("异物", 0.5)], "tone": None}
    assert entry.batch.arrow.to_pylist() == [row | unjudged for row in expected.arrow.to_pylist()]
