from dataclasses import replace
from datetime import timedelta

import pytest

from streams import START
from tingchao.changes import Assignment, Changes, TopicDescription, WindowKeywords
from tingchao.errors import InputError
from tingchao.post import Post, Reject
from tingchao.storage.database import open_database
from tingchao.storage.queries import Reader
from tingchao.storage.writer import Commit, Writer


@pytest.fixture
def client(tmp_path):
    with open_database(tmp_path / "数据 it's", create=True) as opened:
        yield opened


def post(id, author="甲", minute=0, **counts):
    return Post(id, START + timedelta(minutes=minute), "文", "文", author, **counts)


def commit(arrivals=(), moves=(), listed=(), merges=None, **others):
    changes = Changes(merges=merges or {})
    changes.assignments |= {p.id: Assignment(p.id, p.created_at.timestamp(), topic, topic) for p, topic in arrivals}
    changes.assignments |= {p.id: Assignment(p.id, p.created_at.timestamp(), topic, 0) for p, topic in moves}
    changes.topics = {id: TopicDescription(id, f"话题{id}", [], "steady", id, 0.0) for id in listed}
    return Commit(0, 0.0, changes, [post for post, _ in arrivals], **others)


def export(client, what, *columns):
    return [tuple(row[column] for column in columns) for row in Reader(client).export(what)]


def test_prevalence_counts_posts_share_authors_and_engagement(client):
    arrivals = [(post("a", likes=3), 1), (post("b", minute=4, likes=4, reposts=1), 1), (post("c", "乙"), 2)]
    Writer(client).commit(commit([*arrivals, (post("d"), 0), (post("e", minute=5), 1)], listed=[1]))
    assert export(client, "prevalence", "topic", "start", "posts", "share", "authors", "likes", "reposts") == [
        (1, START, 2, 0.5, 1, 7, 1),
        (1, START + timedelta(minutes=5), 1, 1.0, 1, 0, 0),
    ]


def test_move_empties_its_old_bucket_and_keeps_the_first_topic(client):
    writer = Writer(client)
    writer.commit(commit([(post("a"), 1), (post("b", "乙"), 2), (post("c"), 0)], listed=[1, 2]))
    writer.commit(commit(moves=[(post("a"), 2), (post("c"), 2)]))
    assert export(client, "assignments", "topic", "first_topic") == [(2, 1), (2, 2), (2, None)]
    assert export(client, "prevalence", "topic", "posts", "share", "authors") == [(2, 3, 1.0, 2)]


def test_chain_of_merges_resolves_and_a_shared_author_counts_once(client):
    writer = Writer(client)
    writer.commit(commit([(post(str(topic)), topic) for topic in (1, 2, 3, 4)], listed=[1, 2, 3, 4], merges={1: 2}))
    writer.commit(commit(merges={2: 3, 3: 4}))
    assert export(client, "assignments", "topic", "first_topic") == [(4, 1), (4, 2), (4, 3), (4, 4)]
    assert export(client, "topics", "id", "posts", "authors") == [(4, 4, 1)]
    assert Reader(client).topic(1)["id"] == 4


def test_recrawl_raises_the_counts_and_changes_nothing_else(client):
    writer, first = Writer(client), post("a", likes=3, reposts=9)
    writer.commit(commit([(first, 1)], listed=[1]))
    writer.commit(commit(recrawls=[replace(post("a", "改名", minute=60, likes=50), text="改")]))
    writer.commit(commit(recrawls=[first]))
    assert export(client, "posts", "created_at", "text", "author", "likes", "reposts", "comments") == [
        (START, "文", "甲", 50, 9, None)
    ]
    assert export(client, "prevalence", "posts", "likes") == [(1, 50)]


def test_rows_of_an_unfinished_commit_are_hidden_then_discarded(client, monkeypatch):
    writer, insert = Writer(client), client.insert
    writer.commit(commit([(post("a"), 1)], listed=[1], checkpoint=b"\xff first"))

    def fail_at_the_commit_row(table, *rest):
        if table == "commits":
            raise OSError
        insert(table, *rest)

    unfinished = commit([(post("b"), 1)], [(post("a"), 2)], [2], {1: 2}, checkpoint=b"second")
    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(client, "insert", fail_at_the_commit_row)
        writer.commit(unfinished)
    assert export(client, "topics", "id", "posts") == [(1, 1)]
    writer = Writer(client)
    writer.commit(commit(log=[b"one", b"two"]))
    assert export(client, "assignments", "id", "topic") == [("a", 1)]
    assert (set(writer.stored_copies(["a", "b"])), writer.read_checkpoint()) == ({"a"}, b"\xff first")
    assert list(writer.read_log()) == [b"one", b"two"]


def test_checkpoint_replaces_the_log_and_older_checkpoints(client):
    writer = Writer(client)
    for contents in ({"checkpoint": b"old"}, {"log": [b"entry"]}, {"checkpoint": b"new"}):
        writer.commit(commit(**contents))
    assert (client.command("SELECT count() FROM checkpoints"), client.command("SELECT count() FROM tracker_log")) == (
        1,
        0,
    )
    assert writer.read_checkpoint() == b"new"


def test_hostile_text_stays_text(client):
    ids = ["'); DROP TABLE post_rows; --", "\\", "a\tb\n'", "{x:String}", "%(x)s", "\0", "\\N"]
    writer = Writer(client)
    writer.commit(commit([(replace(post(id), raw_text=id), 0) for id in ids]))
    assert set(writer.stored_copies(ids)) == set(ids)
    assert sorted(export(client, "posts", "id", "raw_text")) == sorted(zip(ids, ids, strict=True))


def test_same_reject_is_stored_once(client):
    writer, reject = Writer(client), Reject("a.csv", 3, "no text", "7,,")
    writer.commit(commit(rejects=[reject]))
    writer.commit(commit(rejects=[reject, replace(reject, line=4), replace(reject, source="b.csv")]))
    assert export(client, "rejects", "source", "line") == [("a.csv", 3), ("a.csv", 4), ("b.csv", 3)]


def test_one_late_post_does_not_replace_an_hours_keywords(client):
    writer = Writer(client)
    for sampled, word in ((20, "积水"), (30, "停运"), (1, "迟到")):
        writer.commit(Commit(0, 0.0, Changes(keywords=[WindowKeywords(1, 3600.0, sampled, {word: 0.5})])))
    assert export(client, "keywords", "keywords", "weights") == [(["停运"], [0.5])]


def test_users_own_files_in_the_directory_are_left_alone(tmp_path):
    (tmp_path / "tmp").mkdir()
    (tmp_path / "tmp" / "mine.txt").write_text("kept")
    with open_database(tmp_path, create=True):
        assert (tmp_path / "tmp" / "mine.txt").read_text() == "kept"
    assert all(path.name.startswith("tingchao.") for path in tmp_path.iterdir() if path.name != "tmp")


def test_newer_format_is_refused(tmp_path):
    with open_database(tmp_path, create=True) as client:
        client.insert("schema_version", [[99]])
    with pytest.raises(InputError, match="format 99, written by a newer"), open_database(tmp_path):
        pass


def test_reading_a_missing_directory_creates_nothing(tmp_path):
    with pytest.raises(InputError, match="No Tingchao data"), open_database(tmp_path / "typo"):
        pass
    assert not (tmp_path / "typo").exists()
