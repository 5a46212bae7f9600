import json
from datetime import timedelta
from pathlib import Path

import pytest

from commands import json_lines, tingchao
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
    assert "miss" in trial.stdout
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
