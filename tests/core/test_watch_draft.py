from dataclasses import asdict
from pathlib import Path

import pytest

from commands import json_lines, tingchao
from tingchao.core.settings import load_settings
from tingchao.core.watch import Watch
from tingchao.core.watch_draft import WatchDraft
from tingchao.errors import InputError


def built(**given):
    return WatchDraft.checked(**given).watch(load_settings())


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"phrase": " 食品  安全 "}, Watch("食品 安全", "食品  安全", threshold=0.19)),
        ({"required": "茶小屿 | cha，门店"}, Watch("茶小屿|cha 门店", required=["茶小屿|cha", "门店"])),
        ({"words": "甲、乙 丙,丁"}, Watch("甲 乙 丙", words=["甲", "乙", "丙", "丁"])),
        ({"phrase": "停电", "on_posts": True}, Watch("停电", "停电", on_posts=True, threshold=0.25)),
        ({"phrase": "长" * 200}, Watch("长" * 100, "长" * 200)),
    ],
)
def test_defaults(given, expected):
    assert built(**given) == expected


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"excluded": "广告", "required": " | "}, "needs a phrase"),
        ({"phrase": "长" * 201}, "phrase: .* at most 200"),
        ({"phrase": "停电", "name": "长" * 101}, "name: .* at most 100"),
        ({"phrase": "停电", "threshold": 0}, "threshold"),
        ({"phrase": "停电", "threshold": float("nan")}, "threshold"),
        ({"phrase": "停电", "channels": "typo"}, "No channel is named 'typo'"),
    ],
)
def test_refusal_names_its_cause(given, cause):
    with pytest.raises(InputError, match=cause):
        built(**given)


def test_command_line_builds_the_same_watch_as_the_api(tmp_path):
    Path("risks.txt").write_text("# 注释\n投诉\n异物 过期\n", encoding="utf-8")
    adding = "watch", "add", "--words", "risks.txt", "--data", tmp_path, "--encoder", "none"
    tingchao(*adding, "--exclude", "广告", "--exclude", "抽奖", "--posts")
    expected = built(name="risks", words="投诉，异物 过期", excluded="广告，抽奖", on_posts=True)
    assert json_lines(tingchao("watch", "list", "--data", tmp_path)) == [asdict(expected)]
    assert "at most 100" in tingchao(*adding, "--name", "长" * 101, exit_code=2).stderr


def test_word_in_a_flag_keeps_its_space(tmp_path):
    tingchao("watch", "add", "苹果", "--exclude", "Apple Watch", "--data", tmp_path, "--encoder", "none")
    assert json_lines(tingchao("watch", "list", "--data", tmp_path))[0]["excluded"] == ["Apple Watch"]
