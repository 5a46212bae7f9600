import base64
import hashlib
import hmac
import json
from pathlib import Path

import pytest

from commands import tingchao
from rigs.fake_http import fake_server
from rigs.processes import free_port
from tingchao.core.settings import Channel
from tingchao.notify.channels import THROTTLED, DeliveryError, Notification, send

NOTIFICATION = Notification("emerging-7", "标题\n地铁停了", [{"id": "emerging-7"}])
SHOWN = "Tingchao 标题\n地铁停了"
ACCEPTED = 200, {"code": 0, "errcode": 0}


def deliver(kind, answer=ACCEPTED, notification=NOTIFICATION, secret="SECabc"):
    with fake_server(lambda _: answer) as bot:
        send(Channel(kind=kind, url=f"{bot.url}/hook?access_token=t0ken", secret=secret), notification)
    return bot.requests[0]


def test_feishu_signs_nothing_with_the_time_and_secret_as_key():
    body = deliver("feishu").json
    assert (
        body["sign"] == base64.b64encode(hmac.digest(f"{body['timestamp']}\nSECabc".encode(), b"", "sha256")).decode()
    )
    assert (body["msg_type"], body["content"], len(body["timestamp"])) == ("text", {"text": SHOWN}, 10)
    assert "sign" not in deliver("feishu", secret=None).json


def test_dingtalk_signs_in_the_query():
    request = deliver("dingtalk")
    stamp = request.query["timestamp"]
    assert (
        request.query["sign"]
        == base64.b64encode(hmac.digest(b"SECabc", f"{stamp}\nSECabc".encode(), "sha256")).decode()
    )
    assert (request.query["access_token"], len(stamp), request.json["text"]["content"]) == ("t0ken", 13, SHOWN)


def test_webhook_signs_the_time_and_body():
    request = deliver("webhook")
    signed = request.headers["Tingchao-Timestamp"].encode() + b"." + request.body
    assert request.headers["Tingchao-Signature"] == "sha256=" + hmac.new(b"SECabc", signed, hashlib.sha256).hexdigest()
    assert request.json == {"id": "emerging-7", "text": NOTIFICATION.text, "messages": NOTIFICATION.messages}


@pytest.mark.parametrize(("kind", "limit"), [("wecom", 2048), ("dingtalk", 20_000), ("feishu", 20_000)])
def test_long_text_is_cut_by_bytes_and_keeps_the_keyword(kind, limit):
    request = deliver(kind, notification=Notification("x", "停😭" * 9000, []))
    assert limit / 2 < len(request.body) <= limit
    assert "\ufffd" not in request.body.decode()
    assert b'"Tingchao ' in request.body


@pytest.mark.parametrize(
    ("kind", "answer", "said"),
    [
        ("dingtalk", (200, {"errcode": 310000, "errmsg": "sign not match"}), "310000: sign not match"),
        ("dingtalk", (200, {"errcode": 130101, "errmsg": "send too fast"}), THROTTLED),
        ("wecom", (200, {"errcode": 93000, "errmsg": "invalid webhook url"}), "93000"),
        ("wecom", (200, {"errcode": 45009}), THROTTLED),
        ("feishu", (200, {"code": 19021, "msg": "sign match fail"}), "19021"),
        ("feishu", (200, {"code": 11232}), "error 11232"),
        ("feishu", (500, {}), "HTTP 500"),
        ("webhook", (429, {}), THROTTLED),
        ("feishu", (200, "a captive portal"), "not that of a feishu bot"),
        ("webhook", (302, {}), "HTTP 302"),
    ],
)
def test_errors_are_noticed_inside_http_200_too(kind, answer, said):
    with pytest.raises(DeliveryError, match=said):
        deliver(kind, answer)


def test_notify_test_checks_each_channel_and_shows_no_secret():
    with fake_server(lambda _: ACCEPTED) as service:
        Path("tingchao.toml").write_text(
            f'[channels.mail]\nkind = "apprise"\nurl = "{service.url.replace("http", "json")}/x"\n'
            f'[channels.ops]\nkind = "wecom"\nurl = "http://127.0.0.1:{free_port()}/send?key=hidden-key"\n'
        )
        done = tingchao("notify", "test", exit_code=1)
        tingchao("notify", "test", "mail", "--language", "en")
    assert "mail: sent" in done.stderr and "ops: no answer" in done.stderr and "hidden-key" not in done.stderr
    assert [json.loads(request.body)["title"] for request in service.requests] == [
        "Tingchao 听潮：测试消息",
        "Tingchao: a test",
    ]
    assert "mail, ops" in tingchao("notify", "test", "typo", exit_code=2).stderr
