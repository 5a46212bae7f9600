"""The processes that read and annotate beside a run change nothing in its result, and do not outlive it."""

import os
import signal
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from rigs.processes import Process, wait_for
from stores import run, stored
from streams import demo_posts, write_json_lines

pytestmark = pytest.mark.skipif(sys.platform != "linux" or os.cpu_count() < 2, reason="needs /proc and two cores")

# It waits for the helper to load, which a stream this short would otherwise finish without.
HELPED = """
import sys
from tingchao.core.helpers import Channel
from tingchao.stream import annotating, replay
annotating.ALONE_UNTIL, replay.COMMIT_POSTS, Channel.has_message = 0, 300, True
receive = Channel.receive
def counted(channel):
    answer = receive(channel)
    if type(answer).__name__ == "RecordBatch":
        print("helped", flush=True)
        if sys.argv[-1] == "1":
            channel.process.kill()
    return answer
Channel.receive = counted
from tingchao.cli.app import main
main()
"""


@pytest.fixture(scope="module")
def stream():
    posts = demo_posts()[:1500]
    return [*posts, replace(posts[700], likes=99)]


def children_of(pid):
    return [int(child) for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split()]


def is_running(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and status.read_text().rpartition(") ")[2][0] != "Z"


def test_helper_that_annotates_changes_no_decision_even_if_it_dies(stream, tmp_path):
    file = write_json_lines(tmp_path / "posts.jsonl", stream)
    run(tmp_path / "alone", sorted(stream, key=lambda post: (post.created_at, post.id)))
    alone = stored(tmp_path / "alone")
    for top, answers in ((2, 6), (1, 1)):
        command = "run", file, "--data", tmp_path / str(top), "--top", top
        with Process(sys.executable, "-c", HELPED, *command) as process:
            assert process.process.wait() == 0, process.log
            assert process.log.count("helped") == answers
        helped = stored(tmp_path / str(top))
        assert [helped[table] for table in ("posts", "assignments")] == [alone["posts"], alone["assignments"]]


def test_reader_that_waits_for_its_file_ends_with_a_killed_run(tmp_path):
    os.mkfifo(tmp_path / "posts.jsonl")
    with Process(sys.executable, "-m", "tingchao", "run", tmp_path / "posts.jsonl", "--data", tmp_path / "data") as run:
        (reader,) = run.wait_for(lambda: children_of(run.process.pid))
        run.kill()
        wait_for(lambda: not is_running(reader))


def test_reader_that_is_killed_stops_the_run_before_anything_is_stored(tmp_path):
    os.mkfifo(tmp_path / "posts.jsonl")
    with Process(sys.executable, "-m", "tingchao", "run", tmp_path / "posts.jsonl", "--data", tmp_path / "data") as run:
        os.kill(*run.wait_for(lambda: children_of(run.process.pid)), signal.SIGKILL)
        assert run.process.wait() == 1 and "Nothing was stored" in run.log
    assert not (tmp_path / "data").exists()
