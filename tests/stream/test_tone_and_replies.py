"""Tone, parents and comments, as they are stored."""

from collections import Counter
from dataclasses import replace
from itertools import permutations

import pytest

from commands import json_lines, tingchao
from crises import crisis, outrage, praise, repost
from formats import thaw
from stores import database_at, durable_at, run, stored
from streams import posts
from tingchao.core.entries import Merge, SetWatch
from tingchao.core.watch import Watch
from tingchao.storage.read.queries import Reader

pytestmark = pytest.mark.slow


def assert_tones_add_up(place):
    tables = stored(place)
    counted = Counter((a["topic"], p["tone"]) for p, a in zip(tables["posts"], tables["assignments"], strict=True))
    with database_at(place) as database:
        stories = list(Reader(database).export("stories"))
    for tone in ("negative", "positive"):
        for topic in tables["topics"]:
            buckets = [row[tone] for row in tables["prevalence"] if row["topic"] == topic["id"]]
            assert sum(buckets) == topic[tone] == counted[topic["id"], tone]
        assert all(story[tone] == sum(counted[topic, tone] for topic in story["topics"]) for story in stories)
    return tables


def test_tone_is_rolled_up_and_follows_a_merge(place):
    run(place, crisis(), encoder="none")
    scandal, good_news = assert_tones_add_up(place)["topics"][:2]
    assert scandal["negative"] >= 54 and good_news["positive"] == good_news["with_tone"] == 30
    with durable_at(place) as durable:
        durable.run_command(Merge(good_news["id"], scandal["id"]))
    assert assert_tones_add_up(place)["topics"][0]["positive"] == scandal["positive"] + 30


def test_migrated_posts_get_their_tone(tmp_path):
    thaw(1, tmp_path)
    exported = json_lines(tingchao("export", "posts", "--data", tmp_path))
    assert {post["tone"] for post in exported if post["text"]} >= {"negative", "neutral", "positive"}
    assert sum(post["tone"] is not None for post in exported) > 0.9 * sum(bool(post["text"]) for post in exported)
    assert sum(topic["negative"] for topic in assert_tones_add_up(tmp_path)["topics"]) > 0


def test_parent_is_found_whichever_arrives_first(tmp_path):
    expected = {}
    with durable_at(tmp_path, encoder="none"):
        pass
    for number, order in enumerate(permutations(range(3))):
        (root,) = posts([f"夜市第{number}摊开张"], start=10 * number)
        first = repost(root, "去看看", "苔痕", 10 * number + 1)
        second = repost(root, "同去//@苔痕:去看看", "北窗", 10 * number + 2)
        expected |= {root.id: (None, []), first.id: (root.id, []), second.id: (first.id, ["苔痕"])}
        for place in order:
            run(tmp_path, [(root, first, second)[place]])
    assert {post["id"]: (post["parent"], post["chain"]) for post in stored(tmp_path)["posts"]} == expected


@pytest.mark.parametrize("comes_first", [False, True])
def test_comment_goes_with_the_topic_of_its_post(place, comes_first):
    scandal, good_news = outrage(100), praise(30)
    (comment,) = (replace(p, parent=scandal[3].id) for p in posts(["员工每月多拿八百也没用"], start=140))
    (answer,) = (replace(p, parent=comment.id) for p in posts(["哈哈哈"], start=141))
    for stream in [good_news + scandal, [comment, answer]][:: -1 if comes_first else 1]:
        run(place, stream, encoder="none")
    topics = {row["id"]: row["topic"] for row in assert_tones_add_up(place)["assignments"]}
    assert topics[comment.id] == topics[answer.id] == topics[scandal[3].id] != topics[good_news[0].id]


def test_forget_erases_all_that_is_new_about_a_post(tmp_path):
    run(tmp_path, crisis(), encoder="none")
    before = {post["author"]: post for post in stored(tmp_path)["posts"]}
    assert (before["苔痕"]["followers"], before["纸灯"]["chain"]) == (500, ["北窗", "苔痕"]) and before["苔痕"]["tone"]
    tingchao("forget", "--author", "苔痕", "--data", tmp_path)
    after = {post["id"]: post for post in assert_tones_add_up(tmp_path)["posts"]}
    assert [after[before["苔痕"]["id"]][name] for name in ("followers", "verified", "emotion", "tone")] == [None] * 4
    assert after[before["纸灯"]["id"]]["chain"] == ["北窗"]
    assert "苔痕" not in tingchao("report", "--post", "5331146011919767", "--data", tmp_path).stdout


def test_retention_erases_them_too_and_keeps_the_sums(tmp_path):
    run(tmp_path, crisis(), encoder="none")
    before = [topic["negative"] for topic in stored(tmp_path)["topics"]]
    (tmp_path / "new.csv").write_text("发布时间,微博正文\n2026-03-02 23:00,夜市开了\n", encoding="utf-8")
    tingchao("run", tmp_path / "new.csv", "--data", tmp_path, "--retention-days", 1)
    tables = stored(tmp_path)
    assert {post[name] for post in tables["posts"] for name in ("followers", "verified", "emotion", "tone")} == {None}
    assert [topic["negative"] for topic in tables["topics"]] == before


def test_followers_and_verification_are_read_from_a_file(tmp_path):
    rows = "发布时间,微博正文,粉丝数,认证类型\n2026-03-02 09:00,夜市开了,1.2万,蓝V\n2026-03-02 09:01,同去,,普通用户\n"
    (tmp_path / "a.csv").write_text(rows, encoding="utf-8")
    tingchao("run", tmp_path / "a.csv", "--data", tmp_path, "--encoder", "none")
    assert [(post["followers"], post["verified"]) for post in stored(tmp_path)["posts"]] == [
        (12_000, True),
        (None, False),
    ]


@pytest.mark.parametrize("is_calm_at_first", [True, False])
def test_story_and_watch_escalate_only_when_they_turn_hostile(tmp_path, is_calm_at_first):
    def in_one_topic(stream):
        return [replace(post, text=post.text.replace("全员涨薪", "被曝用过期原料")) for post in stream]

    with durable_at(tmp_path, encoder="none") as durable:
        durable.run_command(SetWatch("品牌", Watch("品牌", "茶小屿")))
    run(tmp_path, (in_one_topic(praise(30, every=0.5)) if is_calm_at_first else outrage()) + outrage(600))
    hostile = [message["watch"] for message in stored(tmp_path)["messages"] if message["kind"] == "hostile"]
    assert Counter(hostile) == Counter([None, "品牌"] * is_calm_at_first)


def test_adverts_count_but_cause_no_push(tmp_path):
    with durable_at(tmp_path, encoder="none") as durable:
        durable.run_command(SetWatch("伞", Watch("伞", words=["雨伞"], on_posts=True)))
    run(tmp_path, posts([f"#云澜雨伞大促#第{n}款雨伞包邮，限时特价，快来下单" for n in range(80)], every=0.1))
    tables = stored(tmp_path)
    assert (tables["topics"][0]["posts"], "promotional" in tables["topics"][0]["marks"]) == (80, True)
    assert [message for message in tables["messages"] if message["severity"] != "low"] == []
