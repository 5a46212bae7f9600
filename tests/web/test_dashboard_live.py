"""The dashboard on a live stream behind a token. The tests follow one stream, in order."""

import json
import os
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from playwright.sync_api import expect

from rigs.dashboard import PHONE, visiting
from rigs.fake_http import fake_server
from rigs.processes import Server
from streams import START, as_lines, posts

TOKEN = os.urandom(12).hex()
SHIFT = datetime.now(UTC).replace(microsecond=0) - timedelta(minutes=30) - START


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    with fake_server(lambda request: (500 if request.path == "/broken" else 200, {})) as hook:
        desk = {"kind": "webhook", "url": f"{hook.url}/desk", "secret": "s3cret"}
        channels = {"desk": desk, "broken": desk | {"url": f"{hook.url}/broken", "only_watches": True}}
        settings = {"TINGCHAO_TOKEN": TOKEN, "TINGCHAO_LANGUAGE": "en", "TINGCHAO_CHANNELS": json.dumps(channels)}
        with Server("--data", tmp_path_factory.mktemp("live"), "--encoder", "none", **settings) as started:
            started.hook = hook
            yield started.become()
            assert "Traceback" not in started.log and TOKEN not in started.log


def send(server, text, size, start):
    stream = [
        replace(post, created_at=post.created_at + SHIFT) for post in posts([text] * size, start=start, every=0.1)
    ]
    server.post(as_lines(stream)).raise_for_status()


def sign_in(visitor, address, token=TOKEN):
    assert visitor.open(address).status == 401
    visitor.page.locator("#token").fill(token)
    visitor.press("Sign in")


def test_board_updates_by_itself_and_all_draws_with_no_one_and_two_topics(browser, server):
    def look_around(topics):
        for address in ("/alerts", "/search?q=暴雨&by=meaning", "/watches?phrase=暴雨&trial=24"):
            page = server.http.get(address).raise_for_status().text
            assert "云澜暴雨" in page if topics else 'class="empty"' in page
        other.follow("Explore")
        expect(other.page.locator("#chart-map .point")).to_have_count(topics)
        expect(other.page.locator(".empty")).to_have_count(0 if topics else 1)

    with visiting(browser, server) as wall, visiting(browser, server) as other:
        for visitor in (wall, other):
            sign_in(visitor, "/")
        expect(wall.page.locator("#board")).to_contain_text("No posts yet")
        look_around(0)
        send(server, "今天天气不错", 1, start=0)
        expect(wall.page.locator("#board")).to_contain_text("No topics in this period")
        look_around(0)
        send(server, "#云澜暴雨#看到了", 12, start=1)
        expect(wall.page.locator(".board .name a")).to_have_text(["云澜暴雨"])
        look_around(1)
        wall.page.locator(".board .name a").focus()
        send(server, "#东桥封闭#请绕行", 15, start=10)
        expect(wall.page.locator(".board .name a")).to_have_text(["东桥封闭", "云澜暴雨"])
        expect(wall.page.locator("#chart-river .legendtext")).to_have_count(2)
        expect(wall.page.locator(".board .name a").last).to_be_focused()
        assert wall.texts(".mode") == ["Live"] and "东桥封闭" in wall.texts("#feed li a")
        look_around(2)


def test_pushed_link_opens_its_alert_on_a_phone_after_signing_in(browser, server):
    def pushed():
        return [r.json for r in server.hook.requests if r.path == "/desk" and "西市" in r.json["text"]]

    watch = {"name": "电/力 ?#", "words": "停电", "on_posts": True, "channels": ["desk", "broken"]}
    assert "tingchao.toml has: desk" in server.http.post("/api/watches", json=watch | {"channels": "mail"}).text
    server.http.post("/api/watches", json=watch).raise_for_status()
    send(server, "西市停电了", 1, start=15)
    (notification,) = server.wait_for(pushed)
    link = notification["text"].splitlines()[-1]
    assert link == notification["messages"][0]["url"]
    server.wait_for(lambda: "HTTP 500" in server.http.get(link).text)
    with visiting(browser, server, PHONE) as visitor:
        sign_in(visitor, link, "wrong")
        expect(visitor.page.locator(".problem")).to_contain_text("not this server's token")
        sign_in(visitor, link)
        assert visitor.texts("h1, .post p") == ["电/力 ?#", "西市停电了"]
        broken, desk = visitor.texts("#delivery .entry")
        assert "500" in broken and "Failed" in broken and "Sent" in desk
        visitor.press("Acknowledge")
        visitor.page.get_by_role("button", name="Acknowledged").wait_for()
        visitor.follow("Alerts")
        assert "Not for a channel" in visitor.texts(".delivery")
        visitor.press("Sign out")
        assert visitor.open(link).status == 401


def test_cookie_serves_no_other_site_and_no_private_route(server):
    with httpx.Client(base_url=server.url, trust_env=False) as client:
        assert [client.get(path).status_code for path in ("/", "/?download=board", "/assets/main.js")] == [
            401,
            401,
            200,
        ]
        assert client.get("/assets/..%2Fpages.py").status_code == 404
        cookie = client.post("/session", headers={"Authorization": f"Bearer {TOKEN}"}).headers["Set-Cookie"]
        assert "HttpOnly" in cookie and "SameSite=lax" in cookie and TOKEN not in cookie
        own, watch = {"Origin": server.url}, {"phrase": "地铁"}
        assert client.post("/api/watches", json=watch, headers=own).status_code == 200
        assert client.post("/api/watches", json=watch).status_code == 401
        assert client.post("/api/watches", json=watch, headers={"Origin": "https://other.example"}).status_code == 403
        for mode, status in (("no-cors", 403), ("navigate", 200)):
            assert (
                client.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": mode}).status_code == status
            )
        assert [client.post(path, headers=own).status_code for path in ("/private/hello", "/session")] == [401, 401]


def test_board_says_when_the_server_is_gone_and_recovers(browser, server):
    with visiting(browser, server) as wall:
        sign_in(wall, "/")
        server.kill()
        expect(wall.page.locator("#notice")).to_contain_text("Check that tingchao serve is running")
        assert wall.texts(".board .name a") == ["东桥封闭", "云澜暴雨"]
        server.start().become()
        send(server, "#云澜暴雨#还在下", 10, start=20)
        expect(wall.page.locator(".board .name a")).to_have_text(["云澜暴雨", "东桥封闭"])
        expect(wall.page.locator("#notice")).to_be_empty()
