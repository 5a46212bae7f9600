"""The commands that show and change stories."""

import re

import pytest

from commands import json_lines, tingchao
from rigs.processes import Server
from stores import durable_at, run, stored
from streams import as_lines, in_order, posts
from tingchao.core.changes import TopicEdit
from tingchao.core.entries import Edit, Regroup

FLOOD, TEA, MATCH, ZOO = 1, 11, 23, 39
STREAM = in_order(
    posts(["#地铁进水#暴雨导致三号线停运，消防正在救援被困乘客。"] * 10),
    posts(["#奶茶涨价#品牌宣布产品上调两元，公司股价随后下跌。"] * 12, start=100),
    posts(["#海鸥夺冠#球队在决赛点球大战中获胜，拿下联赛冠军。"] * 16, start=300),
    posts(["#熊猫出生#幼崽平安"] * 30, start=400),
)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    run(directory := tmp_path_factory.mktemp("stories"), STREAM, encoder="none")
    with durable_at(directory) as durable:
        for command in (Regroup(TEA, FLOOD), Regroup(ZOO, MATCH), Edit(TopicEdit(ZOO, muted=True))):
            durable.run_command(command)
    return directory


def test_stories_are_ranked_without_muted_topics_and_have_their_topics_beneath(data):
    board = tingchao("stories", "--data", data).stdout
    assert board.startswith("2 stories of 4 topics in 68 posts")
    rows = re.findall(r"^\s*(└ )?(\d+) +\S+.*? (\d+) +\d+ ", board.split("─\n")[1], re.MULTILINE)
    assert [(bool(beneath), int(id), int(size)) for beneath, id, size in rows] == [
        (False, FLOOD, 22),
        (True, TEA, 12),
        (True, FLOOD, 10),
        (False, MATCH, 16),
    ]
    assert "海鸥夺冠" in board and "熊猫出生" not in board


def test_fields_limit_the_lists_and_the_exports(data):
    assert {t["id"]: t["field"] for t in stored(data)["topics"]}.items() >= {MATCH: "sport", TEA: "business"}.items()
    listed = tingchao("topics", "--field", "sport", "--field", "business", "--data", data).stdout
    assert ("海鸥" in listed, "奶茶" in listed, "地铁" in listed) == (True, True, False)
    assert "is in entertainment" in tingchao("stories", "--field", "entertainment", "--data", data).stderr
    assert "society, entertainment" in tingchao("stories", "--field", "sports", "--data", data, exit_code=2).stderr
    assert len(json_lines(tingchao("export", "posts", "--field", "business", "--story", TEA, "--data", data))) == 12


def test_story_page_has_the_true_first_post_the_peak_and_the_developments_in_order(data):
    done = tingchao("story", TEA, "--data", data)
    assert f"Story {TEA} merged into story {FLOOD}." in done.stderr
    assert "Peak: 12 posts in the hour from 2026-03-02 10:40" in done.stdout
    first, curve, developments, lineage = done.stdout.split("\n\n")[1:]
    assert STREAM[0].author in first and "2026-03-02 09:00" in first
    assert re.search(r"09:00 .*█ +地铁进水(?s:.*)10:40 .*█ +奶茶涨价", curve)
    assert re.findall(r"topic (\d+)", developments) == [str(FLOOD), str(TEA)]
    assert f"topic {TEA} joined, from story {TEA} (by an analyst)" in lineage
    page = tingchao("topics", TEA, "--data", data).stdout
    assert "Field: business" in page and f"Story {FLOOD}: " in page


def test_stories_are_edited_while_serve_holds_the_data():
    with Server("--encoder", "none") as server:
        server.become().post(as_lines(STREAM))
        assert f"Topic {TEA} is in story {FLOOD}: " in tingchao("put", TEA, FLOOD).stderr
        assert f"Story {FLOOD}: [b]雨天, 2 topics." in tingchao("rename-story", TEA, " [b]雨天\n").stderr
        assert "[b]雨天" in tingchao("story", FLOOD).stdout
        assert "奶茶涨价, 1 topic." in tingchao("take-out", TEA).stderr
        assert "[b]雨天, 2 topics." in tingchao("put-back", TEA).stderr
        assert "nothing to undo" in tingchao("put-back", FLOOD, exit_code=2).stderr
