from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

import httpx
import pytest

from rigs.clickhouse import new_database
from rigs.processes import wait_for
from stores import commit, database_at, post, settings_for
from streams import START
from tingchao.core.changes import Alert, Changes, TopicDescription, WindowKeywords
from tingchao.core.post import Reject
from tingchao.errors import InputError, StorageError
from tingchao.storage.database import open_database
from tingchao.storage.lease import HeldError, take_lease
from tingchao.storage.read.queries import Reader
from tingchao.storage.read.topics import by_id
from tingchao.storage.write import writer as writing
from tingchao.storage.write.checkpoints import store_checkpoint
from tingchao.storage.write.writer import Commit, StreamState, Writer


@pytest.fixture
def client(place):
    with database_at(place) as opened:
        yield opened


@pytest.fixture
def writer(client):
    with take_lease(client) as lease:
        yield Writer(client, lease)


def fail(*_):
    raise StorageError


def export(client, what, *columns):
    return [tuple(row[column] for column in columns) for row in Reader(client).export(what)]


def test_prevalence_counts_posts_share_authors_and_engagement(client, writer):
    arrivals = [(post("a", likes=3), 1), (post("b", minute=4, likes=4, reposts=1), 1), (post("c", "乙"), 2)]
    writer.commit(commit([*arrivals, (post("d"), 0), (post("e", minute=5), 1)], listed=[1]))
    assert export(client, "prevalence", "topic", "start", "posts", "share", "authors", "likes", "reposts") == [
        (1, START, 2, 0.5, 1, 7, 1),
        (1, START + timedelta(minutes=5), 1, 1.0, 1, 0, 0),
    ]


def test_move_empties_its_old_bucket_and_keeps_the_first_topic(client, writer):
    writer.commit(commit([(post("a"), 1), (post("b", "乙"), 2), (post("c"), 0)], listed=[1, 2]))
    writer.commit(commit(moves=[(post("a"), 2), (post("c"), 2)]))
    assert export(client, "assignments", "topic", "first_topic") == [(2, 1), (2, 2), (2, None)]
    assert export(client, "prevalence", "topic", "posts", "share", "authors") == [(2, 3, 1.0, 2)]


def test_chain_of_merges_resolves_and_a_shared_author_counts_once(client, writer):
    writer.commit(commit([(post(str(topic)), topic) for topic in (1, 2, 3, 4)], listed=[1, 2, 3, 4], merges={1: 2}))
    writer.commit(commit(merges={2: 3, 3: 4}))
    assert export(client, "assignments", "topic", "first_topic") == [(4, 1), (4, 2), (4, 3), (4, 4)]
    assert export(client, "topics", "id", "posts", "authors") == [(4, 4, 1)]
    assert by_id(client, 1)["id"] == 4


def test_recrawl_raises_the_counts_and_changes_nothing_else(client, writer):
    first = post("a", likes=3, reposts=9)
    writer.commit(commit([(first, 1)], listed=[1]))
    writer.commit(commit(recounts=writer.recounts([replace(post("a", "改名", minute=60, likes=50), text="改")], [])))
    assert writer.recounts([first], []) == []
    assert export(client, "posts", "created_at", "text", "author", "likes", "reposts", "comments") == [
        (START, "文", "甲", 50, 9, None)
    ]
    assert export(client, "prevalence", "posts", "likes") == [(1, 50)]


def test_posts_that_a_candidate_had_count_once_it_is_listed(client, writer):
    writer.commit(commit([(post("a", likes=2), 1), (post("b", "乙"), 1), (post("c"), 2)]))
    writer.commit(commit([(post("d"), 1)], [(post("b"), 2)], listed=[1], merges={2: 3}))
    assert export(client, "assignments", "topic") == [(1,), (3,), (3,), (1,)]
    assert export(client, "prevalence", "topic", "posts", "share", "authors", "likes") == [(1, 2, 0.5, 1, 2)]
    assert client.rows("SELECT sum(posts) AS posts FROM buckets") == [{"posts": 4}]


def test_post_and_keywords_for_a_topic_that_was_merged_go_to_its_survivor(client):
    with take_lease(client) as lease:
        writer, first = Writer(client, lease), commit([(post("a"), 1), (post("b"), 2)], listed=[1, 2])
        first.changes.keywords = [WindowKeywords(1, 0.0, 9, {"积水": 1}), WindowKeywords(2, 0.0, 3, {"停运": 1})]
        writer.commit(first)
        writer.commit(commit(merges={1: 2}))
    with take_lease(client) as lease:
        late = commit([(post("c"), 1)])
        late.changes.keywords = [WindowKeywords(1, 3600.0, 1, {"恢复": 1})]
        Writer(client, lease).commit(late)
    assert export(client, "topics", "id", "posts") == [(2, 3)]
    assert export(client, "keywords", "topic", "keywords") == [(2, ["积水"]), (2, ["恢复"])]


def test_old_descriptions_go_but_never_for_one_that_is_not_committed(client, monkeypatch):
    def described(label, state, clock):
        topics = {1: TopicDescription(1, label, [], state, 0.0)}
        return Commit(StreamState(clock=clock), Changes(topics=topics))

    for clock, state in enumerate(["emerging", "emerging", "rising", "rising"]):
        with take_lease(client) as lease:
            writer = Writer(client, lease)
            writer.commit(described("积水", state, clock))
            monkeypatch.setattr(writer, "_publish", fail)
            with pytest.raises(StorageError):
                writer.commit(described("未提交", "ended", 9))
        client.execute("OPTIMIZE TABLE topic_rows FINAL")
        assert client.rows("SELECT label, state FROM descriptions") == [{"label": "积水", "state": state}]
    assert len(client.rows("SELECT id FROM topic_rows WHERE NOT is_history")) == 3
    history = client.rows("SELECT toUnixTimestamp(at) AS second, state FROM topic_history ORDER BY at")
    assert [tuple(row.values()) for row in history] == [(0, "emerging"), (2, "rising")]


def test_health_has_running_totals_for_each_minute_and_the_last_commit(client, monkeypatch):
    now = SimpleNamespace(time=lambda: 0)
    monkeypatch.setattr(writing, "time", now)
    for seconds in ((60, 70), (130, 140, 150)):
        with take_lease(client) as lease:
            writer = Writer(client, lease)
            for second in seconds:
                now.time = lambda second=second: second
                arrivals = [(post(f"a{second}"), 1), (post(f"b{second}"), second)]
                rejects = [Reject("a.csv", 1, "no text", ""), Reject("a.csv", second, "no text", "")]
                stored = StreamState(writer.stream_state.posts + 2)
                writer.commit(replace(commit(arrivals, listed=[1], rejects=rejects), stream_state=stored))
    rows = client.rows("SELECT toUnixTimestamp(at) AS second, posts, rejects, unplaced FROM stream_health ORDER BY at")
    assert [tuple(row.values()) for row in rows] == [(60, 2, 2, 1), (70, 4, 3, 2), (130, 6, 4, 3), (150, 10, 6, 5)]


def test_alert_that_is_raised_again_stays_as_it_was(client, writer):
    for reason in ("first", "again"):
        writer.commit(Commit(StreamState(), Changes(alerts=[Alert("emerging-1", "emerging", 0, "low", reason, "")])))
    assert export(client, "alerts", "reason") == [("first",)]


def test_rows_of_an_unfinished_commit_stay_hidden(client, monkeypatch):
    with take_lease(client) as lease:
        writer = Writer(client, lease)
        store_checkpoint(client, writer.start_segment(), b"\xff first")
        writer.commit(commit([(post("a"), 1)], listed=[1], log=[b"one"]))
        monkeypatch.setattr(writer, "_publish", fail)
        with pytest.raises(StorageError):
            writer.commit(commit([(post("b"), 1)], [(post("a"), 2)], [2], {1: 2}, log=[b"lost"]))
    assert export(client, "topics", "id", "posts") == [(1, 1)]
    with take_lease(client) as lease:
        writer = Writer(client, lease)
        for entry in (b"two", b"three", b"four"):
            writer.commit(commit([(post(entry.decode()), 1)], log=[entry]))
        assert export(client, "topics", "id", "posts") == [(1, 4)]
        writer.commit(commit(moves=[(post("a"), 3)], listed=[2, 3]))
        assert export(client, "topics", "id", "posts") == [(1, 3), (3, 1)]
        assert set(writer.stored_copies(["a", "b"])) == {"a"}
        assert writer.read_state() == (b"\xff first", [b"one", b"two", b"three", b"four"])


def test_checkpoint_replaces_the_log_before_it_and_older_checkpoints(client, writer):
    store_checkpoint(client, writer.start_segment(), b"old")
    writer.commit(commit(log=[b"before"]))
    number = writer.start_segment()
    writer.commit(commit(log=[b"meanwhile"]))
    store_checkpoint(client, number, b"new")
    assert writer.read_state() == (b"new", [b"meanwhile"])
    assert [len(client.rows(f"SELECT commit FROM {table}")) for table in ("checkpoints", "tracker_log")] == [1, 1]


def test_checkpoint_in_pieces_counts_only_once_all_are_stored(client, writer, monkeypatch):
    monkeypatch.setattr("tingchao.storage.write.checkpoints.PIECE_BYTES", 4)
    store_checkpoint(client, writer.start_segment(), b"the old state")
    writer.commit(commit(log=[b"entry"]))
    insert = client.insert
    with monkeypatch.context() as patch, pytest.raises(StorageError):
        patch.setattr(client, "insert", lambda table, rows: (fail if table == "checkpoints" else insert)(table, rows))
        store_checkpoint(client, writer.start_segment(), b"a state that was cut off")
    writer.commit(commit(log=[b"later"]))
    assert writer.read_state() == (b"the old state", [b"entry", b"later"])
    store_checkpoint(client, writer.start_segment(), bytes(range(50)))
    assert writer.read_state() == (bytes(range(50)), [])
    assert len(client.rows("SELECT DISTINCT segment FROM tracker_log")) == 1


def test_replaced_writer_can_neither_commit_nor_harm_its_successor(client):
    with take_lease(client) as old_lease:
        old = Writer(client, old_lease)
        old.commit(commit([(post("a"), 1)], listed=[1], log=[b"a"]))
        number = old.start_segment()
        with take_lease(client, after=old_lease) as lease:
            new = Writer(client, lease)
            new.commit(commit([(post("b"), 1)], log=[b"b"]))
            with pytest.raises(StorageError):
                old.commit(commit([(post("b"), 2), (post("c"), 2)], [(post("a"), 2)], [2], {1: 2}, log=[b"stale"]))
            store_checkpoint(client, number, b"late")
            new.commit(commit([(post("d"), 1)], log=[b"d"]))
            assert export(client, "assignments", "id", "topic") == [("a", 1), ("b", 1), ("d", 1)]
            assert export(client, "prevalence", "topic", "posts", "share") == [(1, 3, 1.0)]
            assert new.read_state() == (b"late", [b"b", b"d"])


def test_takeover_waits_for_a_commit_that_is_under_way(client, monkeypatch):
    with take_lease(client) as old_lease, ThreadPoolExecutor() as pool:
        old = Writer(client, old_lease)
        with monkeypatch.context() as patch:
            patch.setattr(writing, "_COMMIT", writing._COMMIT.replace("{posts:UInt64}", "{posts:UInt64} + sleep(2)"))
            slow = pool.submit(old.commit, Commit(StreamState(posts=7), Changes()))
            wait_for(lambda: client.rows("SELECT 1 FROM system.processes WHERE query LIKE 'INSERT%' AND elapsed > 0.3"))
        with take_lease(client, after=old_lease) as lease:
            assert Writer(client, lease).stream_state.posts == 7
        slow.result()


def test_living_writer_keeps_its_lease_on_a_server(clickhouse):
    with database_at({"clickhouse": clickhouse}) as database:
        with take_lease(database, "http://here#key"), pytest.raises(HeldError) as refusal, take_lease(database):
            pass
        assert refusal.value.address == "http://here#key"
        with take_lease(database):
            pass


def test_insert_that_the_client_sends_again_counts_once(front):
    with database_at({"clickhouse": new_database(front.url)}) as database, take_lease(database) as lease:
        httpx.get(f"http://127.0.0.1:{front.port}/lose-answers", trust_env=False)
        Writer(database, lease).commit(commit([(post("a"), 1)], listed=[1]))
        assert export(database, "posts", "id") == [("a",)]


def test_many_long_ids_fit_a_servers_limit_on_parameters(client, writer):
    ids = [f"{number}{'长' * 190}" for number in range(600)]
    writer.commit(commit([(post(id), 0) for id in ids]))
    assert len(writer.stored_copies(ids)) == 600


def test_next_writer_knows_the_highest_id_and_every_lower_one(client):
    with take_lease(client) as lease:
        writer = Writer(client, lease)
        for ids in (["5", "长\\'\t\0"], ["3"]):
            writer.commit(commit([(post(id), 0) for id in ids]))
    with take_lease(client) as lease:
        assert set(Writer(client, lease).stored_copies(["3", "4", "5", "长\\'\t\0", "龙"])) == {"3", "5", "长\\'\t\0"}


def test_hostile_text_stays_text(client, writer):
    ids = ["'); DROP TABLE post_rows; --", "\\", "a\tb\n'", "{x:String}", "%(x)s", "\0", "\\N"]
    writer.commit(commit([(replace(post(id), raw_text=id), 0) for id in ids]))
    assert set(writer.stored_copies(ids)) == set(ids)
    assert sorted(export(client, "posts", "id", "raw_text")) == sorted(zip(ids, ids, strict=True))


def test_same_reject_is_stored_once(client, writer):
    reject = Reject("a.csv", 3, "no text", "7,,")
    writer.commit(commit(rejects=[reject]))
    writer.commit(commit(rejects=[reject, replace(reject, line=4), replace(reject, source="b.csv")]))
    assert export(client, "rejects", "source", "line") == [("a.csv", 3), ("a.csv", 4), ("b.csv", 3)]


def test_one_late_post_does_not_replace_an_hours_keywords(client, writer):
    for sampled, word in ((20, "积水"), (30, "停运"), (1, "迟到")):
        writer.commit(Commit(StreamState(), Changes(keywords=[WindowKeywords(1, 3600.0, sampled, {word: 0.5})])))
    assert export(client, "keywords", "keywords", "weights") == [(["停运"], [0.5])]


def test_users_own_files_in_the_directory_are_left_alone(tmp_path):
    (tmp_path / "tmp").mkdir()
    (tmp_path / "tmp" / "mine.txt").write_text("kept")
    with database_at(tmp_path):
        assert (tmp_path / "tmp" / "mine.txt").read_text() == "kept"
    assert all(path.name.startswith("tingchao.") for path in tmp_path.iterdir() if path.name != "tmp")


def test_newer_format_is_refused(tmp_path):
    with database_at(tmp_path) as client:
        client.insert("schema_version", [[99]])
    with pytest.raises(InputError, match="format 99, written by a newer"), open_database(settings_for(tmp_path)):
        pass


def test_reading_a_missing_directory_creates_nothing(tmp_path):
    with pytest.raises(InputError, match="No Tingchao data"), open_database(settings_for(tmp_path / "typo")):
        pass
    assert not (tmp_path / "typo").exists()
