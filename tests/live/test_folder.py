"""`serve --follow`, and `produce` and the live demo over HTTP."""

import gzip
import os
import random
import shutil
import time
from pathlib import Path

import httpx
import pytest

from commands import tingchao
from rigs.processes import Server, Tingchao, free_port, wait_for
from rigs.sources import Commits, FolderRig
from stores import stored
from streams import as_lines, demo_posts, posts, texts, write_json_lines
from tingchao.ingest.files import read_file
from tingchao.stream.sources.folder import follower

POSTS = posts(texts("zoo_cub", 12))
LINES, IDS = [f"{line}\n" for line in as_lines(POSTS)], [post.id for post in POSTS]


@pytest.fixture
def rig(request):
    return FolderRig(request)


def append(name, *texts):
    with Path(name).open("a", encoding="utf-8") as file:
        file.write("".join(texts))


@pytest.mark.parametrize("rotate", [os.rename, lambda old, new: (shutil.copy(old, new), os.truncate(old, 0))])
def test_rotation_while_it_is_down_loses_and_repeats_nothing(rig, rotate):
    commits = Commits()
    with rig.started() as source:
        append("posts.jsonl", *LINES[:4])
        commits.reach(source, 4)
    append("posts.jsonl", *LINES[4:6])
    rotate("posts.jsonl", "posts.jsonl.1")
    append("posts.jsonl", *LINES[6:])
    with rig.started(commits.position) as source:
        commits.reach(source, 12)
    assert commits.ids == IDS


def test_file_that_is_rewritten_is_read_from_its_start(rig):
    commits = Commits()
    with rig.started() as source:
        append("posts.jsonl", *LINES[:4])
        commits.reach(source, 4)
        Path("posts.jsonl").write_text("".join(LINES[4:]), encoding="utf-8")
        commits.reach(source, 12)
    assert commits.ids == IDS


def test_files_that_come_together_are_given_in_the_order_of_time(rig):
    append("a.jsonl", *LINES[::-2])
    Path("deeper").mkdir()
    Path("deeper/b.jsonl.gz").write_bytes(gzip.compress("".join(LINES[::2]).encode()))
    commits = Commits()
    with rig.started() as source:
        commits.reach(source, 12)
    assert commits.ids == IDS


def test_file_that_cannot_be_read_is_named_holds_up_no_other_and_is_read_once_mended(rig):
    whole, commits = gzip.compress("".join(LINES[6:]).encode()), Commits()
    Path("a.gz").write_bytes(whole[:-30])
    append("accounts.csv", "昵称,粉丝数\n半糖,3\n")
    append("b.jsonl", *LINES[:6])
    with rig.started() as source:
        commits.reach(source, 6)
        assert [(p.has_no_posts, "a.gz" in p.message) for p in source.problems] == [(False, True), (True, False)]
        Path("a.gz").write_bytes(whole)
        commits.reach(source, 12)
        assert len(source.problems) == 1
    assert commits.ids == IDS


def test_last_row_without_a_line_break_comes_once_the_file_has_lain(rig, monkeypatch):
    append("a.csv", "time,text\n2026-08-09 08:05,东桥\n2026-08-09 08:06,西桥")
    commits = Commits()
    with rig.started() as source:
        commits.reach(source, 1)
        assert not source.buffered
        monkeypatch.setattr(follower, "QUIET_SECONDS", 0)
        commits.reach(source, 2)
    assert [post.text for post in commits.values] == ["东桥", "西桥"]


def test_file_that_is_appended_in_odd_pieces_under_kills_is_stored_exactly_once(request, tmp_path):
    """docs/benchmarks.md has the command for the full size."""
    given, kills, rng = request.config.getoption("stream"), request.config.getoption("kills"), random.Random(1)
    whole = given or write_json_lines(tmp_path / "whole.jsonl", demo_posts()[:1500])
    content = (gzip.decompress if whole.suffix == ".gz" else bytes)(whole.read_bytes()) + b'{"text": "no time"}\n'
    ids, inbox = sorted(post.id for post in read_file(str(whole))), tmp_path / "inbox"
    inbox.mkdir()
    ends = sorted(rng.sample(range(len(content)), 20 * (kills + 1) - 1))
    with Server("--data", "data", "--follow", inbox, *["--encoder", "none"] * (not given)) as server:
        for number, (start, end) in enumerate(zip([0, *ends], [*ends, len(content)], strict=True), 1):
            if number % 20 == 5:
                server.become()
            with (inbox / "posts.jsonl").open("ab") as file:
                file.write(content[start:end])
            time.sleep(rng.uniform(0, 0.3))
            if number % 20 == 0 and end < len(content):
                server.kill()
                server.start()
        server.reach(len(ids))
        server.wait_for(lambda: "1 条" in server.http.get("/imports").text)
        assert server.terminate() == 0
        append(inbox / "posts.jsonl", LINES[0])
        server.start().reach(len(ids) + 1)
        assert server.metric("duplicates_total") == 0
        assert server.terminate() == 0 and "Traceback" not in server.log
    tables = stored(tmp_path / "data")
    assert sorted(post["id"] for post in tables["posts"]) == sorted([*ids, IDS[0]])
    assert [(reject["line"], reject["reason"]) for reject in tables["rejects"]] == [(len(ids) + 1, "no time")]


def test_produce_sends_to_serve_at_a_pace_and_with_its_token():
    file, token = write_json_lines(Path("posts.jsonl"), POSTS), os.urandom(12).hex()
    assert "--url" in tingchao("produce", file, exit_code=2).stderr
    with Server("--data", "data", "--encoder", "none", TINGCHAO_TOKEN=token) as server:
        server.become()
        assert "TINGCHAO_TOKEN" in tingchao("produce", file, "--url", server.url, exit_code=2).stderr
        with Tingchao("produce", file, "--url", server.url, "--speed", 0.01, TINGCHAO_TOKEN=token):
            server.reach(1)
        assert server.status["posts"] == 1  # the next was due in 100 minutes
        done = tingchao("produce", file, "--url", server.url, "--speed", 6000, TINGCHAO_TOKEN=token)
        assert "12 posts sent" in done.stderr and "had 1 of them" in done.stderr
        assert [(p["id"], p["text"]) for p in server.get("/api/posts")] == [(p.id, p.text) for p in POSTS[::-1]]
    assert "Cannot send" in tingchao("produce", file, "--url", server.url, exit_code=1).stderr


def test_live_demo_raises_stories_and_alerts_and_leaves_nothing_behind(tmp_path):
    port, scratch = free_port(), tmp_path / "scratch"
    scratch.mkdir()
    with Tingchao("demo", "--live", "--speed", 1e5, "--port", port, "--encoder", "none", TMPDIR=str(scratch)) as demo:
        demo.wait_for(lambda: "The stream has ended" in demo.log)
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as api:
            assert api.get("/api/status").json()["posts"] == len(demo_posts())
            assert len(api.get("/api/stories").json()) > 10 < len(api.get("/api/alerts").json())
            assert "mode live" in api.get("/").text
        assert demo.terminate() == 0
    wait_for(lambda: not [*scratch.glob("tingchao-demo-*"), *tmp_path.glob("tingchao-*")], seconds=1)
