"""A server gives the embedded engine's answers, whatever its version, its database's name and its user's rights."""

import asyncio
import re
import threading
import time
from dataclasses import replace
from datetime import timedelta
from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from commands import tingchao
from crises import repost
from formats import thaw
from rigs.clickhouse import Front, copy_to_server, new_database
from rigs.processes import Server
from stores import commit, database_at, durable_at, post, run, settings_for, stored
from streams import START, in_order, posts, texts, write_json_lines
from tingchao.core.changes import FIELDS, TopicEdit
from tingchao.core.entries import Edit, Merge, NameStory, Regroup, SetWatch
from tingchao.core.post import Reject
from tingchao.core.watch import Watch
from tingchao.errors import InputError, ReadOnlyError, StorageError
from tingchao.reports.briefing import prepare_briefing
from tingchao.reports.event_report import event_report
from tingchao.reports.focus import Question
from tingchao.reports.matching import Matcher
from tingchao.storage.database import connect, open_database
from tingchao.storage.labels import Call, LabelStore, StoryCall
from tingchao.storage.lease import take_lease
from tingchao.storage.migrations.upgrade import stored_format
from tingchao.storage.outbox import Attempt, Outbox
from tingchao.storage.read import stories, topics
from tingchao.storage.read.digest import digest
from tingchao.storage.read.exports import TABLES
from tingchao.storage.read.periods import ALL_TIME, Period
from tingchao.storage.read.queries import Reader, Selection
from tingchao.storage.schema import create_views
from tingchao.storage.write.writer import Writer
from tingchao.stream.live.service import LiveTracker
from tingchao.web.app import create_app

NOW = START + timedelta(hours=6)
FLOOD = [
    replace(each, region=("北京", "广东", None)[n % 3], reposts=n, likes=1, followers=n or None)
    for n, each in enumerate(posts(texts("metro_flood", 40), every=2))
]
STREAM = in_order(
    FLOOD,
    [repost(FLOOD[0], "小心", "苔痕", 3), repost(FLOOD[0], "同问//@苔痕:小心", "北窗", 4)],
    posts(texts("zoo_cub", 24), start=150),
    posts(texts("football_final", 24), start=200),
    posts(texts("milk_tea", 30), start=270),
    posts(texts(None, 30), every=9),
)
READERS = ("readonly_1", "readonly_2", "select_only", "grafana")


def fill(place):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(time, "time", NOW.timestamp)
        patch.setattr("tingchao.storage.labels.datetime", SimpleNamespace(now=lambda _: NOW))
        with durable_at(place, encoder="none") as durable:
            durable.run_command(SetWatch("地铁", Watch("地铁", "", ["地铁"], [], [], False, 0.5)))
        run(place, STREAM, [Reject("crawl.csv", 3, "no time", "?")], encoder="none")
        with durable_at(place, encoder="none") as durable:
            flood, tea, *others = (topic["id"] for topic in Reader(durable.store).export("topics"))
            durable.run_command(Edit(TopicEdit(tea, name="茶")))
            durable.run_command(Merge(others[0], flood))
            durable.run_command(Regroup(tea, flood))
            durable.run_command(NameStory(others[1], "另一件事"))
            LabelStore(durable.store).record(Call(flood, "labelled", "new", "glm", "地铁进水", "停运", ["地铁"]))
            LabelStore(durable.store).record(StoryCall(flood, "labelled", "new", "glm", "地铁进水", "", [], [tea], [9]))
            Outbox(durable.store).record("desk", [f"emerging-{flood}"], Attempt(NOW, False, "HTTP 500"))


def answers(place):
    """Of every export, every page, the briefing, the labeller and the outbox."""
    settings = settings_for(place)
    with open_database(settings) as database, pytest.MonkeyPatch.context() as patch:
        patch.setattr(time, "time", NOW.timestamp)
        reader, labels, outbox = Reader(database), LabelStore(database), Outbox(database)
        flood, other, *_ = topics.largest(database, 9)
        found = {f"export {what}": list(reader.export(what)) for what in TABLES}
        for what in TABLES.keys() - {"rejects"}:
            found[f"one topic's {what}"] = list(reader.export(what, Selection(since=START, topic=flood["id"])))
            found[f"one story's {what}"] = list(
                reader.export(what, Selection(story=flood["story"], fields=list(FIELDS)))
            )
        story = stories.by_id(database, flood["story"])
        found["story"] = [story, stories.peak(database, story), stories.developments(database, story)]
        found["largest stories"] = stories.largest(database, 9, list(FIELDS))
        found |= {f"columns of {what}": reader.columns(what) for what in TABLES}
        labelled = sorted(labels.topics(), key=lambda topic: topic["id"])
        found |= {
            "briefing": prepare_briefing(database, Period.ending(NOW, timedelta(hours=6)), settings).document(),
            "event reports": [
                event_report(
                    database, question.focus(database, Matcher(database, settings), ALL_TIME), ALL_TIME, settings
                )
                for question in (Question(story=flood["story"]), Question(watch="地铁"), Question(post=FLOOD[0].id))
            ],
            "topic page": digest(database, topics.by_id(database, flood["id"]), ALL_TIME, 5),
            "labeller": (labelled, labels.texts(flood["id"]), labels.keyword_weights(labelled[0])),
            "labeller of stories": sorted(labels.stories(labelled), key=lambda story: story["id"]),
            "outbox": (outbox.unsent("desk", START, with_replays=True), outbox.attempts("desk", START)),
        }
        app = create_app(LiveTracker(database, settings, "", threading.Event()), database, settings, "key")
        browser = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1")
        for address in (
            "/",
            "/?at=2026-03-02T12:40",
            f"/topics/{flood['id']}",
            f"/explore?compare={flood['id']}&compare={other['id']}",
            "/search?q=地铁",
            "/search?q=地铁&by=posts",
            "/search?q=地铁&by=posts&tone=negative",
            "/watch?name=地铁",
            "/watches?required=地铁&words=进水,积水&risks=true&trial=24&on_posts=true",
            "/alerts?watch=地铁",
            "/alerts",
            f"/alerts?topic={flood['id']}&notable=true&unacknowledged=true",
            f"/alerts/emerging-{flood['id']}",
            "/watches?words=地铁&trial=24",
            "/watches?words=地铁&trial=24&on_posts=true",
            "/api/topics?q=地铁&until=2026-03-03",
            "/api/posts?q=地铁 进水&until=2026-03-03",
        ):
            found[address] = asyncio.run(browser.get(address)).raise_for_status().text.splitlines()
    return found


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    directory = tmp_path_factory.mktemp("embedded")
    fill(directory)
    found = answers(directory)
    assert all(found.values()) and "地铁进水" in str(found["/"]) and "地铁进水" in str(found["briefing"])
    return found


@pytest.fixture(scope="module")
def server(tmp_path_factory, engine):
    with Front(tmp_path_factory.mktemp("server"), engine) as front:
        fill({"clickhouse": front.url})
        yield front


def assert_same(found, expected):
    for name in expected:
        assert found[name] == expected[name], name


@pytest.mark.parametrize("user", ["writer", "grafana"])
def test_every_answer_is_the_embedded_engines(server, expected, user):
    assert_same(answers({"clickhouse": server.url_for(user)}), expected)


def test_every_answer_is_the_same_in_a_database_named_like_an_alias(server, expected):
    place = {"clickhouse": new_database(server.url, "t")}
    fill(place)
    assert_same(answers(place), expected)


def test_views_give_no_rows_for_a_topic_that_has_none(server):
    with database_at({"clickhouse": server.url}) as database:
        for view in ("prevalence", "buckets", "topic_sizes", "assignments", "keywords"):
            for condition in ("topic IN []", "topic = 99999999"):
                assert database.rows(f"SELECT * FROM {view} WHERE {condition}") == []
        for what in TABLES.keys() - {"rejects"}:
            assert list(Reader(database).export(what, Selection(fields=["none"]))) == []


def test_views_can_be_made_in_a_database_named_like_any_alias_that_they_join(server):
    script = files("tingchao.storage").joinpath("views.sql").read_text(encoding="utf-8")
    joins = " ".join(view for view in script.split(";") if "JOIN" in view)
    aliases = set(re.findall(r"\bAS (\w+)\s+(?:LEFT|JOIN|USING|ON)\b", joins))
    assert {"b", "l", "counted"} <= aliases
    name = "renamed"
    with database_at({"clickhouse": new_database(server.url, name)}):
        pass
    for alias in sorted(aliases - {"t"} | {"posts", "traffic", "commit"}):
        with connect(settings_for({"clickhouse": server.url}), create=False) as database:
            database.execute(f"RENAME DATABASE `{name}` TO `{alias}`")
        with connect(settings_for({"clickhouse": new_database(server.url, name := alias)}), create=False) as database:
            create_views(database, replace=True)
            assert database.rows("SELECT id FROM topics") == database.rows("SELECT share FROM prevalence") == []


@pytest.mark.parametrize("name", ["听潮 a.b-c/%41?#", '`it\'s "{x:String}" \\$committed;`'])
def test_odd_characters_in_a_databases_name(server, name):
    with database_at({"clickhouse": new_database(server.url, name)}) as database, take_lease(database) as lease:
        Writer(database, lease).commit(commit([(post("a"), 1)], listed=[1]))
        assert [row["posts"] for row in Reader(database).export("prevalence")] == [1]
        assert database.rows("SELECT currentDatabase() AS name") == [{"name": name}]


@pytest.mark.parametrize("user", READERS)
def test_reader_reads_and_is_refused_any_write(server, expected, user):
    with open_database(settings_for({"clickhouse": server.url_for(user)})) as database:
        assert list(Reader(database).export("topics")) == expected["export topics"]
        for write in (
            lambda: database.prepare(create=True),
            lambda: database.execute("ALTER TABLE label_rows DELETE WHERE 1"),
            lambda: LabelStore(database).record(Call(1, "labelled", "new", "glm")),
        ):
            with pytest.raises(ReadOnlyError, match="may only read"):
                write()


def test_reader_runs_the_reading_commands(server):
    def output(*command):
        return tingchao(*command, TINGCHAO_CLICKHOUSE=server.url_for("grafana")).stdout

    for command in ("topics", "export topics", "brief", "watch list", "watch try 地铁"):
        assert "地铁" in output(*command.split())


def test_reader_cannot_write_through_the_tracker_that_holds_the_lease(server):
    reader = server.url_for("select_only")
    with database_at({"clickhouse": server.url}) as database, take_lease(database, "http://here#key") as lease:
        for command in ("mute 1", f"forget --post {FLOOD[0].id}"):
            assert "may only read" in tingchao(*command.split(), TINGCHAO_CLICKHOUSE=reader, exit_code=2).stderr
        with (
            open_database(settings_for({"clickhouse": server.url_for("grafana")})) as viewer,
            pytest.raises(StorageError, match="Not enough privileges"),
        ):
            viewer.rows(f"SELECT address FROM {lease.gate}")


def test_reader_whose_settings_would_change_results_is_refused(server):
    settings = settings_for({"clickhouse": server.url_for("null_joins")})
    with pytest.raises(InputError, match="needs join_use_nulls = 0"), open_database(settings):
        pass


def test_reader_is_told_who_can_upgrade(tmp_path, front):
    copy_to_server(thaw(1, tmp_path), front.url)
    for user in READERS:
        settings = settings_for({"clickhouse": front.url_for(user)})
        with pytest.raises(ReadOnlyError, match=r"must be upgraded.*user who may write"), open_database(settings):
            pass
    with connect(settings, create=False) as database:
        assert stored_format(database) == 1
    assert stored({"clickhouse": front.url})["posts"]


@pytest.mark.parametrize(
    ("version", "user", "message"),
    [
        ("25.7.9.1", "writer", "is version 25.7.9.1. Tingchao needs version 25.8 or later."),
        ("18.16.1", "writer", "is too old. Tingchao needs version 25.8 or later."),
        (None, "readonly_1", "may only read"),
    ],
)
def test_run_and_serve_stop_before_they_write(tmp_path, version, user, message):
    file, exit_code = write_json_lines(Path("posts.jsonl"), FLOOD), 1 if version else 2
    with Front(tmp_path / "clickhouse", reports_version=version) as front:
        url = front.url_for(user)
        assert message in tingchao("run", file, "--encoder=none", TINGCHAO_CLICKHOUSE=url, exit_code=exit_code).stderr
        with Server("--encoder", "none", TINGCHAO_CLICKHOUSE=url) as tracker:
            assert tracker.process.wait(180) == exit_code
            assert message in tracker.log and "Traceback" not in tracker.log
    assert not list((tmp_path / "clickhouse").glob("metadata/tingchao*"))
