import json
import subprocess
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from itertools import count
from pathlib import Path

import pytest

from commands import COMMAND, json_lines, tingchao
from rigs.fake_http import fake_server
from rigs.processes import Server
from stores import database_at, durable_at, run, settings_for, stored
from streams import DAY, START, as_lines, demo_posts, in_order, posts, texts, write_json_lines
from tingchao.core.batch import Batch
from tingchao.core.changes import FIELDS, TopicEdit
from tingchao.core.entries import Edit, Loss, Regroup, SetWatch
from tingchao.core.watch import Watch
from tingchao.notify.daily import send_due_briefings
from tingchao.notify.messages import write_notification
from tingchao.notify.outbox import Dispatcher
from tingchao.storage.outbox import Outbox
from tingchao.storage.read.posts import by_id

pytestmark = pytest.mark.slow

TAGS = ["云澜暴雨", "奶茶涨价", "海鸥夺冠", "东桥封闭", "西市停电", "枇杷滞销", "火流星现", "文档崩溃"]


def story(number, start=0, size=12, words="看到了"):
    return posts([f"#{TAGS[number]}#{words}"] * size, start=start, every=0.1)


def recent(stream):
    shift = datetime.now(UTC).replace(microsecond=0) - timedelta(minutes=30) - START
    return [replace(post, created_at=post.created_at + shift) for post in stream]


@pytest.fixture
def hook():
    with fake_server(lambda _: (fake.status, {"errcode": 0})) as fake:
        fake.status = 200
        fake.channels = {"ops": {"kind": "webhook", "url": fake.url, "secret": "signing-secret"}}
        fake.environment = {"TINGCHAO_CHANNELS": json.dumps(fake.channels), "TINGCHAO_ENCODER": "none"}
        yield fake


def deliver(directory, channels, minute, *, is_one_off=True):
    with database_at(directory) as database:
        settings = settings_for(directory, channels=channels)
        return Dispatcher(
            database, settings, is_one_off=is_one_off, clock=lambda: START + timedelta(minutes=minute)
        ).deliver()


def test_message_says_what_and_why_and_goes_once(tmp_path, hook):
    stream = story(0, words='<at user_id="all">全体</at> ＠all <!channel>')
    run(tmp_path, [replace(post, author=f"<@all>{post.id}") for post in stream], encoder="none")
    assert [deliver(tmp_path, hook.channels, minute) for minute in (5, 6)] == [1, 0]
    (notification,) = (request.json for request in hook.requests)
    title, *_, reason, quotation, link = notification["text"].splitlines()
    assert (title, reason[:21]) == ("[新起·中] 云澜暴雨 [文案雷同]", "03-02 09:01 增速居前：每小时约")
    assert "——＜＠all＞" in quotation and link == "http://127.0.0.1:8600/stories/1"
    assert not set("@<>") & set(notification["text"])
    (record,) = notification["messages"]
    assert (record["first_post"], record["story"], record["follows"]) == (stream[0].id, 1, None)
    assert record["url"] == f"http://127.0.0.1:8600/alerts/{record['id']}"


def with_development(directory):
    """Two topics that an analyst has put into one story, each with a message."""
    tea = posts([f"#{TAGS[1]}#每杯又贵了两块钱，以后只好少喝一点了。"] * 24, start=30, every=0.3)
    run(directory, story(0) + tea[:8], encoder="none")
    with durable_at(directory) as durable:
        durable.run_command(Regroup(13, 1, leaves=13, leaves_it_empty=True))
    return lambda: run(directory, tea[8:])


def test_development_says_what_it_follows(tmp_path, hook):
    develop = with_development(tmp_path)
    deliver(tmp_path, hook.channels, 35)
    develop()
    deliver(tmp_path, hook.channels, 40)
    first, second = (request.json for request in hook.requests)
    assert second["text"].startswith("[进展·中] 奶茶涨价") and "\n此前：云澜暴雨（03-02 09:01）\n" in second["text"]
    assert second["messages"][0]["follows"]["id"] == first["messages"][0]["id"]
    assert {(row["topic"], row["story"]) for row in stored(tmp_path)["alerts"]} == {(1, 1), (13, 1)}
    assert {row["story"] for row in stored(tmp_path)["messages"]} == {1}


def test_waiting_messages_of_one_story_go_out_together(tmp_path, hook):
    with_development(tmp_path)()
    assert [deliver(tmp_path, hook.channels, minute) for minute in (40, 41)] == [1, 0]
    _, first, second, link = hook.requests[0].json["text"].splitlines()
    assert (first[:11], second[:13], link[-10:]) == ("[新起·中] 云澜暴雨", "↳ [进展·中] 奶茶涨价", "/stories/1")


@pytest.mark.parametrize("language", ["zh", "en"])
def test_message_and_digest_fit_a_phone(tmp_path, hook, language):
    run(tmp_path, demo_posts()[:2500], encoder="none")
    with database_at(tmp_path) as database:
        outbox, settings = Outbox(database), settings_for(tmp_path, language=language)
        messages = outbox.with_predecessors(outbox.unsent("ops", datetime.fromtimestamp(0, UTC), with_replays=True))
        found = by_id(database, [post for message in messages for post in message["post_ids"]])
    assert len(messages) > 8
    for message in messages:
        text = write_notification([message], found, settings, 2000).text
        assert len(text.splitlines()) <= 6 and len(text) <= 400
        assert text.count("http") == 1 and text.splitlines()[-2].startswith("“")
    digest = write_notification(messages, found, settings, 2000).text.splitlines()
    assert len(digest) == 11 and str(len(messages) - 8) in digest[-2]


def test_channel_gets_only_its_fields_and_all_health_and_watch_messages(tmp_path, hook):
    channels = {name: hook.channels["ops"] | {"url": f"{hook.url}/{name}", "fields": [name]} for name in FIELDS}
    with durable_at(tmp_path, encoder="none") as durable:
        durable.run_command(SetWatch("glass", Watch("glass", words=["玻璃渣"], on_posts=True)))
        durable.run_command(Loss(START.timestamp(), "posts", 3))
    match = posts(["#海鸥队夺冠#决赛最后一秒绝杀，海鸥队战胜对手夺得联赛冠军，球员和教练庆祝比赛胜利"] * 12)
    run(tmp_path, match + posts(["蓝莓酱里有玻璃渣"], start=20))
    deliver(tmp_path, channels, 30)
    kinds = {name: [] for name in FIELDS}
    for request in hook.requests:
        kinds[request.path[1:]] += [message["kind"] for message in request.json["messages"]]
    assert {name: sorted(found) for name, found in kinds.items()} == {
        name: ["emerging"] * (name == "sport") + ["health", "watch"] for name in FIELDS
    }


@pytest.mark.parametrize("language", ["zh", "en"])
@pytest.mark.parametrize("kind", ["feishu", "dingtalk"])
def test_bot_with_keyword_protection_takes_an_alert_a_digest_and_a_briefing(tmp_path, kind, language):
    def protected(request):
        code = 0 if b"Tingchao" in request.body else 19024
        return 200, {"code": code, "errcode": code}

    with fake_server(protected) as bot:
        channels = {"desk": {"kind": kind, "url": bot.url}}
        settings = settings_for(tmp_path, channels=channels, brief_at=time(12), language=language)
        for minute, stream in ((5, story(0)), (181, in_order(*(story(n, start=170 + n) for n in range(1, 6))))):
            run(tmp_path, stream, encoder="none")
            clock = (START + timedelta(minutes=minute + step) for step in count(0, 0.1)).__next__
            with database_at(tmp_path) as database:
                dispatcher = Dispatcher(database, settings, is_one_off=True, clock=clock)
                assert dispatcher.deliver() == 1
                send_due_briefings(database, dispatcher, settings, clock())
                assert not dispatcher.failures
    assert len(bot.requests) == 3


@pytest.mark.parametrize(
    ("kind", "answer", "attempts"),
    [
        ("feishu", (200, {"code": 11232, "msg": "frequency limited"}), 2),
        ("feishu", (429, {"code": 11232}), 2),
        ("dingtalk", (200, {"errcode": 130101}), 1),
    ],
)
def test_only_a_bot_that_blocks_is_left_alone_for_ten_minutes(tmp_path, kind, answer, attempts):
    with durable_at(tmp_path, encoder="none") as durable:
        durable.place(Batch.of(durable.admit(story(0)).new))
        durable.commit()
    with fake_server(lambda _: answer) as bot:
        for minute in (10, 10.01, 10.1):
            deliver(tmp_path, {"desk": {"kind": kind, "url": bot.url}}, minute, is_one_off=False)
    assert len(bot.requests) == attempts


def test_old_muted_and_replayed_messages_are_not_pushed(tmp_path, hook):
    run(tmp_path, story(0), encoder="none")
    assert deliver(tmp_path, hook.channels, 2 * DAY) == 0
    assert deliver(tmp_path, hook.channels, 5, is_one_off=False) == 0
    with durable_at(tmp_path) as durable:
        durable.run_command(Edit(TopicEdit(1, muted=True)))
    assert deliver(tmp_path, hook.channels, 5) == 0


def test_failure_is_retried_with_backoff_and_the_backlog_becomes_a_digest(tmp_path, hook):
    with durable_at(tmp_path, encoder="none") as durable:
        durable.place(Batch.of(durable.admit(in_order(*(story(n, start=n - 60 * (4 - n)) for n in range(5)))).new))
        durable.commit()
    hook.status = 500
    for minute in (10, 10.01, 10.1, 10.2):
        deliver(tmp_path, hook.channels, minute, is_one_off=False)
    assert len(hook.requests) == 2
    hook.status = 200
    assert [deliver(tmp_path, hook.channels, minute, is_one_off=False) for minute in (11, 12)] == [1, 0]
    assert len({request.json["id"] for request in hook.requests}) == 1
    assert all(tag in hook.requests[-1].json["text"] for tag in TAGS[:5])


def test_budget_is_never_passed_and_what_waits_is_folded_later(tmp_path, hook):
    channels = {"ops": hook.channels["ops"] | {"daily_budget": 4}}
    for number in range(6):
        run(tmp_path, story(number, start=60 * number, size=12 + number), encoder="none")
        deliver(tmp_path, channels, 60 * number + 5)
    assert len(hook.requests) == 2
    assert [deliver(tmp_path, channels, minute) for minute in (6 * 60, 12 * 60, 13 * 60)] == [0, 1, 0]
    assert [len(request.json["messages"]) for request in hook.requests] == [1, 1, 4]


def test_run_pushes_only_when_asked_retries_next_time_and_survives_overlap(hook):
    file = write_json_lines(Path("posts.jsonl"), recent(story(0)))
    tingchao("run", file, **hook.environment)
    assert hook.requests == []
    hook.status, hook.environment["TINGCHAO_PUBLIC_URL"] = 503, "https://news.example"  # links need no token
    assert "The next run tries again" in tingchao("run", file, "--notify", exit_code=1, **hook.environment).stderr
    assert hook.requests[0].json["messages"][0]["url"].startswith("https://news.example/alerts/")
    hook.status = 200
    Path("tingchao.toml").write_text(f'[channels.ops]\nkind = "webhook"\nurl = "{hook.url}"\nsecret = "signing-secret"')
    overlapping = [subprocess.Popen([*COMMAND, "run", file, "--notify"], stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [process.wait() for process in overlapping] == [0, 0]
    assert len(hook.requests) == 2
    assert [message["sent_to"] for message in json_lines(tingchao("export", "messages"))] == [[], ["ops"]]


def test_cron_run_that_brings_nothing_for_hours_raises_the_silence(tmp_path, hook):
    stream = posts(texts(None, 150), every=0.1)
    with durable_at(tmp_path, encoder="none") as durable:
        durable.place(Batch.of(durable.admit(stream).new))
        durable._advanced_at -= 3 * 3600
        durable.commit()
    Path("crawl.json").write_text('{"ok": -100, "url": "signin"}')
    tingchao("run", "crawl.json", "--notify", "--data", tmp_path, exit_code=2, **hook.environment)
    assert ["Cookie" in request.json["text"] for request in hook.requests] == [True]


def test_serve_pushes_live_posts_once_across_a_kill_and_not_a_replayed_file(hook):
    with Server(**hook.environment) as server:
        server.become()
        tingchao("run", write_json_lines(Path("old.jsonl"), recent(story(1))))
        server.post(as_lines(recent(story(0, start=2))))
        server.wait_for(lambda: any(message["sent_to"] for message in json_lines(tingchao("export", "messages"))))
        server.kill()
        server.start().become().post(as_lines(recent(story(0, start=4, size=3) + story(2, start=5))))
        server.wait_for(lambda: len(hook.requests) >= 2)
    assert [request.json["messages"][0]["label"] for request in hook.requests] == [TAGS[0], TAGS[2]]


def test_daily_briefing_covers_all_since_the_last_even_what_came_late(tmp_path, hook):
    settings = settings_for(tmp_path, channels=hook.channels, brief_at=time(12), language="en")

    def brief(minute):
        now = START + timedelta(minutes=minute)
        with database_at(tmp_path) as database:
            send_due_briefings(
                database, Dispatcher(database, settings, is_one_off=False, clock=lambda: now), settings, now
            )

    run(tmp_path, story(0), encoder="none")
    for minute in (170, 181, 190):
        brief(minute)
    run(tmp_path, story(1, start=60) + story(2, start=2 * DAY))
    for minute in (2 * DAY + 400, 2 * DAY + 410, 3 * DAY + 181):
        brief(minute)
    first, second, third = (request.json["text"] for request in hook.requests)
    assert TAGS[0] in first and "12 posts by" in first
    assert TAGS[1] in second and TAGS[2] in second and "24 posts by" in second
    assert "No post in this period" in third


def test_daily_briefing_has_the_channels_fields_or_else_those_of_the_settings(tmp_path, hook):
    channels = hook.channels | {"sport": hook.channels["ops"] | {"fields": ["sport"]}}
    settings = settings_for(tmp_path, channels=channels, brief_at=time(12), brief_fields=["business"], language="en")
    match = posts(["#青岚男篮夺冠#总决赛球队主教练和球员赢下比赛"] * 8)
    shares = posts(["#澄海银行股价大跌#上市公司财报净利润下降，市值蒸发百亿元"] * 8, start=10)
    run(tmp_path, match + shares, encoder="none")
    now = START + timedelta(minutes=181)
    with database_at(tmp_path) as database:
        send_due_briefings(database, Dispatcher(database, settings, is_one_off=False, clock=lambda: now), settings, now)
    texts = [request.json["text"] for request in hook.requests]
    assert [("银行" in text, "男篮" in text) for text in texts] == [(True, False), (False, True)]
