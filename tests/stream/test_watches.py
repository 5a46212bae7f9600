import json
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest

from commands import json_lines, tingchao
from crises import outrage
from rigs.fake_http import fake_server
from stores import database_at, durable_at, run, settings_for, stored
from streams import START, encoder, in_order, posts, segmenter, texts
from tingchao.core.entries import SetWatch
from tingchao.core.watch import Watch
from tingchao.models.relevance import Relevance
from tingchao.notify.outbox import Dispatcher

FOOD = [
    "学校食堂的饭菜发霉变质",
    "吃完外卖食物中毒上吐下泻",
    "后厨卫生太差，食材过期还在用",
    "餐厅食物变质，监管部门已抽检",
]
OTHERS = ("zoo_cub", "metro_flood", "app_outage")


def watch_alerts(directory):
    return [alert for alert in stored(directory)["alerts"] if alert["kind"] == "watch"]


def test_phrase_finds_a_topic_that_never_says_it_live_and_in_a_trial(tmp_path):
    food = posts([f"#青禾中学家长爆料#{text}" for text in FOOD * 4])
    tingchao("watch", "add", "食品安全问题", "--data", tmp_path)
    run(tmp_path, in_order(food, *(posts(texts(story, 30)) for story in OTHERS)))
    (alert,) = watch_alerts(tmp_path)
    assert (alert["watch"], alert["first_post"], alert["severity"]) == ("食品安全问题", food[0].id, "medium")
    trial = tingchao("watch", "try", "食品安全问题", "--data", tmp_path)
    assert [line.split()[-1] for line in trial.stdout.splitlines() if "hit" in line] == ["青禾中学家长爆料"]
    assert "miss" in tingchao("watch", "try", "食品安全问题", "--threshold", 0.9, "--data", tmp_path).stdout
    assert "0 topics" in tingchao("watch", "try", "食品安全问题", "--exclude", "家长", "--data", tmp_path).stderr
    assert "食品安全问题" in tingchao("brief", "--data", tmp_path).stdout


def test_one_complaint_fires_a_risk_watch_and_the_tenth_escalates(tmp_path):
    Path("risks.txt").write_text(tingchao("watch", "risk-words").stdout, encoding="utf-8")
    adding = "--require", "茶小屿|chaxiaoyu", "--words", "risks.txt", "--posts", "--name", "品牌", "--encoder", "none"
    tingchao("watch", "add", *adding, "--data", tmp_path)
    complaint = posts(["今天天气不错。" * 60 + "在茶小屿喝出異物"])
    run(tmp_path, complaint + posts(["茶小屿新品好喝", "别家奶茶喝出异物"], start=1))
    assert [alert["post_ids"] for alert in watch_alerts(tmp_path)] == [[complaint[0].id]]
    run(tmp_path, posts(["#茶小屿过期原料#我要投诉"] * 14, start=5))
    assert [alert["severity"] for alert in watch_alerts(tmp_path)] == ["medium", "medium", "high"]
    assert "15 posts" in tingchao("watch", "try", "品牌", "--data", tmp_path).stderr
    assert [watch["name"] for watch in json_lines(tingchao("watch", "list", "--data", tmp_path))] == ["品牌"]
    tingchao("watch", "remove", "品牌", "--data", tmp_path)
    assert "No watch is named" in tingchao("watch", "remove", "品牌", "--data", tmp_path, exit_code=2).stderr


@pytest.mark.parametrize(
    ("watch", "expected"),
    [
        (Watch("w", "暴雨"), [1, 1, 0]),
        (Watch("w", "暴雨", required=["地铁"]), [1, 0, 0]),
        (Watch("w", "暴雨", excluded=["地铁"]), [0, 1, 0]),
        (Watch("w", required=["地铁|APP"]), [1, 0, 1]),
    ],
)
def test_words_decide_without_a_model(watch, expected):
    scores = Relevance(encoder("none"), segmenter()).of(["暴雨地铁停了", "暴雨停课", "app崩了"], [watch])
    assert [score["w"] for score in scores] == expected


def test_each_watch_goes_to_its_own_channels(tmp_path):
    with durable_at(tmp_path, encoder="none") as durable:
        durable.run_command(SetWatch("tea", Watch("tea", required=["奶茶"], on_posts=True, channels=["press"])))
        durable.run_command(SetWatch("rain", Watch("rain", required=["暴雨"], on_posts=True)))
    run(tmp_path, posts(["奶茶涨价", "暴雨停课"]))
    with fake_server(lambda _: (200, {})) as hook, database_at(tmp_path) as database:
        channels = {
            name: {"kind": "webhook", "url": f"{hook.url}/{name}", "secret": "signing", "only_watches": name == "press"}
            for name in ("desk", "press")
        }
        settings = settings_for(tmp_path, channels=channels)
        Dispatcher(database, settings, is_one_off=True, clock=lambda: START + timedelta(hours=1)).deliver()
    assert [(r.path, r.json["messages"][0]["watch"]) for r in hook.requests] == [("/desk", "rain"), ("/press", "tea")]
    refused = tingchao("watch", "add", "暴雨", "--channel", "typo", exit_code=2, TINGCHAO_CHANNELS=json.dumps(channels))
    assert "desk, press" in refused.stderr


def watching(directory, *changes):
    with durable_at(directory, encoder="none") as durable:
        for change in changes:
            durable.run_command(change)


def told(directory):
    return [message for message in stored(directory)["messages"] if message["watch"]]


def test_name_is_told_at_its_first_topic_its_volume_and_its_reply_as_a_trial_finds(tmp_path):
    watching(tmp_path, SetWatch("品牌", Watch("品牌", "茶小屿")))
    reply = posts([f"#茶小屿公开道歉#茶小屿回应称已关停第{n}家门店，并向顾客致歉" for n in range(8)], start=60)
    run(tmp_path, in_order(outrage(), reply, posts(["#小岛茶园开采#屿东的茶真香"] * 8, start=5)))
    messages = told(tmp_path)
    assert [(m["kind"], m["severity"]) for m in messages] == [
        ("watch", "medium"),
        ("surge", "high"),
        ("watch", "medium"),
    ]
    assert messages[-1]["first_post"] == reply[0].id
    hits = json_lines(tingchao("watch", "try", "茶小屿", "--json", "--data", tmp_path))
    assert {(hit["topic"], hit["matched"]) for hit in hits} == {(a["topic"], "茶小屿") for a in watch_alerts(tmp_path)}


def test_nonsense_matches_no_topic(tmp_path):
    run(tmp_path, in_order(*(posts(texts(story, 30)) for story in OTHERS)))
    for kind in ("name", "subject"):
        assert tingchao("watch", "try", "asdfqwer", "--kind", kind, "--json", "--data", tmp_path).stdout == ""


def test_changed_or_renamed_watch_tells_nothing_again_and_replaces_no_other(tmp_path):
    watch, stream = Watch("品牌", "茶小屿"), outrage()
    watching(tmp_path, SetWatch("品牌", watch), SetWatch("对手", Watch("对手", "奶小岛")))
    run(tmp_path, stream[:10])
    watching(tmp_path, SetWatch("品牌", replace(watch, words=["屿仔"])))
    assert "Another watch" in tingchao("watch", "rename", "品牌", "对手", "--data", tmp_path, exit_code=2).stderr
    tingchao("watch", "rename", "品牌", "自家", "--data", tmp_path)
    run(tmp_path, stream[10:20])
    assert [message["watch"] for message in told(tmp_path)] == ["品牌"]
    listed = json_lines(tingchao("watch", "list", "--data", tmp_path))
    assert {one["name"]: one["former_names"] for one in listed} == {"对手": [], "自家": ["品牌"]}


def test_digest_quotes_each_complaint_even_when_the_watchs_channel_is_gone(tmp_path):
    watching(
        tmp_path,
        SetWatch("风险", Watch("风险", words=["异物", "发霉", "蟑螂", "涨价"], on_posts=True, channels=["gone"])),
    )
    complaints = ["奶茶里喝出异物", "买的面包已经发霉", "后厨爬着一只蟑螂", "停车费又偷偷涨价"]
    run(tmp_path, posts(complaints))
    with fake_server(lambda _: (200, {})) as hook, database_at(tmp_path) as database:
        settings = settings_for(tmp_path, channels={"desk": {"kind": "webhook", "url": hook.url, "secret": "signing"}})
        Dispatcher(database, settings, is_one_off=True, clock=lambda: START + timedelta(hours=1)).deliver()
    (digest,) = (request.json for request in hook.requests)
    assert all(complaint in digest["text"] for complaint in complaints)
    assert [message["matched"] for message in digest["messages"]] == [complaint[-2:] for complaint in complaints]
