import json
import socket
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace

import pytest

from commands import COMMAND, json_lines, tingchao
from rigs.processes import Tingchao
from stores import database_at, run, stored
from streams import in_order, posts, records, texts, write_json_lines

CONTRACT = {
    "posts": "id created_at text raw_text author region reposts comments likes",
    "assignments": "id topic first_topic",
    "topics": "id label keywords posts state story field summary",
    "stories": "id label topics posts authors first_post field state",
    "prevalence": "topic start posts share authors reposts comments likes",
    "keywords": "topic start keywords weights",
    "lineage": "at event topic other",
    "alerts": "id kind at topic post_ids",
}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    directory = tmp_path_factory.mktemp("demo")
    return directory, tingchao("demo", "--data", directory, TZ="America/Lima")


def test_demo_says_it_is_invented_and_shows_the_largest_stories(demo):
    directory, done = demo
    assert "invented" in done.stderr
    assert f"{len(records()):,} posts" in done.stdout
    assert all(topic["label"] in done.stdout for topic in stored(directory)["topics"][:5])
    assert tingchao("stories", "--data", directory).stdout == done.stdout
    listed = tingchao("topics", "--data", directory).stdout
    assert all(topic["label"] in listed for topic in stored(directory)["topics"][:20])


@pytest.mark.parametrize("what", CONTRACT)
def test_export_has_the_contracts_keys(demo, what):
    rows = json_lines(tingchao("export", what, "--data", demo[0]))
    assert rows
    assert all(row.keys() >= set(CONTRACT[what].split()) for row in rows)


def test_times_come_back_as_they_went_in_whatever_the_machines_zone(demo):
    exported = json_lines(tingchao("export", "posts", "--data", demo[0], TZ="Asia/Tokyo"))
    assert {row["id"]: row["created_at"] for row in exported} == {row["id"]: row["created_at"] for row in records()}
    buckets = Counter(row["created_at"][:14] + f"{int(row['created_at'][14:16]) // 5 * 5:02}" for row in exported)
    prevalence = json_lines(tingchao("export", "prevalence", "--data", demo[0]))
    assert all(row["share"] == pytest.approx(row["posts"] / buckets[row["start"][:16]]) for row in prevalence)


def test_merged_id_shows_its_survivor_in_full(demo):
    tables = stored(demo[0])
    topics = {topic["id"]: topic for topic in tables["topics"]}
    merge = next(event for event in tables["lineage"] if event["event"] == "merged" and event["other"] in topics)
    done = tingchao("topics", merge["topic"], "--data", demo[0])
    survivor = topics[merge["other"]]
    assert f"merged into topic {survivor['id']}" in done.stderr
    for part in (
        survivor["label"],
        survivor["keywords"][0],
        "█",
        f"topic {merge['topic']} merged into it",
        "\nPosts\n",
    ):
        assert part in done.stdout
    assert "No topic has the id" in tingchao("topics", 10**9, "--data", demo[0], exit_code=2).stderr


def test_export_stops_quietly_when_its_reader_does(demo):
    command = [*COMMAND, "export", "posts", "--data", demo[0]]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_newest_first_file_gives_the_same_result_as_a_sorted_one(tmp_path):
    stream = in_order(posts(texts("zoo_cub", 60)), posts(texts(None, 60)))
    run(tmp_path / "sorted", stream, encoder="none")
    backwards = write_json_lines(tmp_path / "posts.jsonl", stream[::-1]).read_text(encoding="utf-8")
    tingchao("run", "-", "--data", "backwards", "--encoder", "none", stdin=backwards)
    assert stored(tmp_path / "backwards") == stored(tmp_path / "sorted")


def test_bad_records_go_to_rejects_and_the_run_goes_on(tmp_path):
    file = write_json_lines(tmp_path / "posts.jsonl", posts(["#云澜暴雨#地铁停了"] * 14))
    odd = [{"text": "半个\ud83d", "created_at": "2026-03-02 09:20"}, {"text": "穿越", "created_at": "2099-01-01"}, {}]
    with file.open("a") as lines:
        lines.writelines(json.dumps(record) + "\n" for record in odd)
    assert "15 new posts, 2 rejected" in tingchao("run", file, "--data", "out", "--encoder", "none").stderr
    tables = stored(tmp_path / "out")
    assert [(topic["posts"], topic["state"]) for topic in tables["topics"]] == [(14, "emerging")]
    assert [(row["line"], row["reason"].split()[-1]) for row in tables["rejects"]] == [(16, "future"), (17, "text")]
    preview = tingchao("preview", file)
    assert preview.stderr.splitlines()[-1] == "15 posts, 2 rejected"
    exported = json_lines(tingchao("export", "posts", "--data", "out"))
    worked_out = ("chain", "emotion", "tone", "mark")
    assert json_lines(preview) == [{key: post[key] for key in post if key not in worked_out} for post in exported]


@pytest.mark.parametrize("size", [1, 2])
def test_too_few_posts_end_well(tmp_path, size):
    file = write_json_lines(tmp_path / "posts.jsonl", posts(texts("zoo_cub", size)))
    assert f"No topics yet in {size} post" in tingchao("run", file, "--data", "out").stderr
    assert len(stored(tmp_path / "out")["assignments"]) == size


def test_markup_and_control_codes_in_posts_stay_text(tmp_path):
    stream = posts(["#[/bold red]暴雨# :smile: 来了"] * 6)
    run(tmp_path, [replace(post, author=f"\x1b[2J{post.id}") for post in stream], encoder="none")
    page = tingchao("topics", 1, "--data", tmp_path).stdout
    assert "Topic 1: [/bold red]暴雨" in page
    assert ":smile:" in page
    assert "\x1b" not in page


def test_unreadable_second_file_stops_the_run_before_anything_is_stored(tmp_path):
    file = write_json_lines(tmp_path / "posts.jsonl", posts(["地铁停了"]))
    assert "missing.csv" in tingchao("run", file, "missing.csv", "--data", "out", exit_code=2).stderr
    assert not (tmp_path / "out").exists()


def test_command_waits_for_a_busy_directory(tmp_path):
    with ExitStack() as holding:
        holding.enter_context(database_at(tmp_path))
        with Tingchao("topics", "--data", tmp_path) as waiting:
            waiting.wait_for(lambda: "Another tingchao process" in waiting.log)
            holding.close()
            assert waiting.process.wait(60) == 0


def test_failed_download_names_the_ways_out_and_they_work(tmp_path):
    file = write_json_lines(tmp_path / "posts.jsonl", posts(["地铁停了"]))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        offline = {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        message = tingchao("run", file, exit_code=1, **offline).stderr
        assert all(way in message for way in ("HF_ENDPOINT", "--model-folder", "--encoder none"))
        assert "1 new post" in tingchao("run", file, "--encoder", "none", **offline).stderr


@pytest.mark.parametrize("arguments", [["--help"], ["run", "--help"], ["preview", "-"]])
def test_light_commands_do_not_import_the_numeric_stack(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "tingchao", *arguments]
    post = '{"text": "hello", "time": "2026-03-02 09:20"}'
    done = subprocess.run(command, input=post, capture_output=True, text=True, check=True)
    imported = {line.rsplit("|", 1)[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "scipy", "numba", "sklearn", "chdb", "torch", "jieba"}


def test_grafanas_commands_are_listed_only_under_grafana():
    def listed(*group):
        return {line.split()[0] for line in tingchao(*group, "--help").stdout.split("Commands:\n")[1].splitlines()}

    assert listed("grafana") == {"push", "files"}
    assert listed() & {"grafana", "push", "files"} == {"grafana"}
