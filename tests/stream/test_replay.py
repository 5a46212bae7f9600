import json
import os
import random
import signal
import subprocess
import sys
import time
from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from stores import database_at, run, stored
from streams import DAY, demo_posts, in_order, posts, texts, write_json_lines
from tingchao.core.post import Reject
from tingchao.errors import InputError, StorageError
from tingchao.models.encoders import StaticEncoder
from tingchao.storage.write.writer import Writer
from tingchao.stream import replay

pytestmark = pytest.mark.slow

DECISIONS = ("posts", "assignments", "prevalence", "lineage", "alerts", "messages")
LOG = "SELECT commit FROM tracker_log WHERE commit > segment"
SMALL_COMMITS = "from tingchao.stream import replay; replay.COMMIT_POSTS = 100"


def decisions(directory):
    tables = stored(directory)
    return {name: tables[name] for name in DECISIONS}


@pytest.fixture(scope="module")
def stream():
    return in_order(demo_posts()[:1500])


@pytest.fixture(scope="module")
def in_one_run(stream, tmp_path_factory):
    directory = tmp_path_factory.mktemp("whole")
    run(directory, stream)
    return decisions(directory)


def test_overlapping_second_run_ends_like_one_run(stream, in_one_run, place):
    run(place, stream[:730])
    progress = run(place, stream[500:])
    assert (progress.new, progress.known) == (770, 230)
    assert decisions(place) == in_one_run


def test_same_input_again_changes_nothing(stream, tmp_path):
    rejects = [Reject("a.csv", 2, "no text", ",")]
    run(tmp_path, stream[:150], rejects)
    before = stored(tmp_path)
    assert run(tmp_path, stream[:150], rejects).new == 0
    assert stored(tmp_path) == before


def test_first_copy_of_a_post_wins(tmp_path):
    (first,) = posts(["地铁停了"])
    run(tmp_path, [first, replace(first, text="改过了", likes=4)])
    assert [(post["text"], post["likes"]) for post in stored(tmp_path)["posts"]] == [("地铁停了", 4)]


def test_copy_of_a_post_that_is_still_being_stored_is_known(tmp_path, monkeypatch):
    commit, story = Writer.commit, posts(["#云澜暴雨#地铁停了"] * 6)
    monkeypatch.setattr(Writer, "commit", lambda *arguments: (time.sleep(0.3), commit(*arguments)))
    monkeypatch.setattr(replay, "COMMIT_POSTS", 3)
    progress = run(tmp_path, [*story[:3], replace(story[2], likes=4), *story[3:]], encoder="none")
    assert (progress.new, progress.known) == (6, 1)
    assert stored(tmp_path)["posts"][2]["likes"] == 4


def test_commit_that_fails_beside_placement_stops_the_run_and_loses_nothing(stream, in_one_run, tmp_path, monkeypatch):
    commit, numbers = Writer.commit, count()

    def third_fails(*arguments):
        if next(numbers) == 2:
            raise StorageError
        commit(*arguments)

    monkeypatch.setattr(replay, "COMMIT_POSTS", 200)
    monkeypatch.setattr(Writer, "commit", third_fails)
    with pytest.raises(StorageError):
        run(tmp_path, stream)
    assert run(tmp_path, stream).known == 400
    assert decisions(tmp_path) == in_one_run


def test_another_post_under_a_known_id_is_kept_in_rejects(tmp_path):
    monday, tuesday = posts(["地铁停了", "奶茶涨价"], every=DAY)
    run(tmp_path, [monday], encoder="none")
    assert run(tmp_path, [replace(tuesday, id=monday.id)]).clashing == 1
    tables = stored(tmp_path)
    assert [post["text"] for post in tables["posts"]] == ["地铁停了"]
    assert json.loads(tables["rejects"][0]["raw"])["raw_text"] == "奶茶涨价"


def test_glmtopic_finds_the_topics_of_a_small_file(tmp_path):
    run(tmp_path, in_order(posts(texts("metro_flood", 70)), posts(texts("milk_tea", 70))), method="glmtopic")
    assert {"云澜地铁3号线进水", "茶小屿被曝用过期原料"} <= {topic["label"] for topic in stored(tmp_path)["topics"]}


def test_interrupted_run_recovers_from_its_log(stream, in_one_run, tmp_path, monkeypatch):
    def failing():
        yield from stream[:1250]
        raise OSError

    monkeypatch.setattr(replay, "COMMIT_POSTS", 300)
    monkeypatch.setattr(replay, "RECOVERY_SECONDS", 1e9)
    with pytest.raises(OSError):
        run(tmp_path, failing())
    with database_at(tmp_path) as client:
        assert client.rows(LOG)
    run(tmp_path, stream)
    assert decisions(tmp_path) == in_one_run
    with database_at(tmp_path) as client:
        assert not client.rows(LOG)


def test_kill_9_loses_nothing_and_counts_nothing_twice(stream, in_one_run, tmp_path):
    directory, file = tmp_path / "data", write_json_lines(tmp_path / "posts.jsonl", stream)
    shared_temp = tmp_path / "temp"
    shared_temp.mkdir()
    program = f"{SMALL_COMMITS}; from tingchao.cli.app import main; main()"
    rng, published, counts = random.Random(0), [], []
    for _ in range(5):
        process = subprocess.Popen(
            [sys.executable, "-c", program, "run", file, "--data", directory],
            stdout=subprocess.DEVNULL,
            env=os.environ | {"TMPDIR": str(shared_temp)},
        )
        kill_during_insert(process, directory, nth=rng.randint(10, 24))
        tables = stored(directory)
        arrivals = [(assignment["id"], assignment["first_topic"]) for assignment in tables["assignments"]]
        assert arrivals[: len(published)] == published
        published = arrivals
        counts.append(len(arrivals))
    assert 0 < counts[-1] < len(stream)
    assert list(shared_temp.iterdir()) == []
    run(directory, stream)
    assert decisions(directory) == in_one_run


def kill_during_insert(process, directory, nth):
    """Each insert passes through a file of its own in the directory's temporary folder."""
    seen = set()
    while len(seen) < nth:
        assert process.poll() is None
        seen |= {*directory.glob("tingchao.tmp/*.native"), *directory.glob("tingchao.tmp/*.raw")}
        time.sleep(0.001)
    process.send_signal(signal.SIGKILL)
    assert process.wait() == -signal.SIGKILL


def test_directory_keeps_its_encoder_and_method(tmp_path):
    story = posts(texts("zoo_cub", 20))
    run(tmp_path, story[:10], encoder="none")
    for flags, message in (({"encoder": "static"}, "encoder none"), ({"method": "glmtopic"}, "method fused")):
        with pytest.raises(InputError, match=f"was tracked with {message}"):
            run(tmp_path, story, **flags)
    assert run(tmp_path, story).new == 10


def test_other_weights_under_the_same_name_are_refused(tmp_path, monkeypatch):
    run(tmp_path, posts(["地铁停了"]))
    monkeypatch.setattr(StaticEncoder, "encode", lambda self, texts: np.eye(len(texts), 384, dtype=np.float32))
    with pytest.raises(InputError, match="not the one"):
        run(tmp_path, posts(["雨停了"]))


def test_users_word_lists_shape_the_keywords(tmp_path):
    (tmp_path / "words.txt").write_bytes("云澜城投 10 nt\r\n".encode("utf-8-sig"))
    (tmp_path / "stop.txt").write_text("债券\n", encoding="utf-8")
    flags = {"user_dict": "words.txt", "stop_words": "stop.txt", "encoder": "none", "min_authors": 2}
    run(tmp_path / "data", posts(["云澜城投发布债券"] * 2), **flags)
    assert [topic["keywords"] for topic in stored(tmp_path / "data")["topics"]] == [["云澜城投", "发布"]]
