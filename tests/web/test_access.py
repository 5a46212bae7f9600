import socket
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from commands import tingchao
from rigs.clickhouse import new_database
from rigs.processes import Server
from stores import database_at
from streams import as_lines, posts, texts
from tingchao.core.settings import load_settings
from tingchao.errors import InputError
from tingchao.web.session import Sessions

TOKEN = "a-token-of-enough-length"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server("--data", tmp_path_factory.mktemp("served"), "--encoder", "none") as started:
        yield started.become()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("public_url", "https://news.example"),
        ("published_url", "http://127.0.0.1:8601"),
        ("allowed_hosts", '["news.example"]'),
    ],
)
@pytest.mark.parametrize("token", ["", "short"])
def test_serve_refuses_an_outside_name_without_a_good_token(name, value, token):
    environment = {f"TINGCHAO_{name.upper()}": value, "TINGCHAO_TOKEN": token}
    said = tingchao("serve", "--port", 0, exit_code=2, **environment).stderr
    assert name in said and "TINGCHAO_TOKEN" in said
    assert not Path("tingchao-data").exists()


@pytest.mark.parametrize("header", ["X-Forwarded-For", "Forwarded", "X-Real-IP", "Via"])
def test_proxy_that_no_setting_names_gets_nothing_without_a_token(server, header):
    answer = server.http.get("/api/posts", headers={header: "192.0.2.7"})
    assert (answer.status_code, "token" in answer.text) == (403, True)


@pytest.mark.parametrize("rest", ["/tingchao", "/tingchao/", "//", "?key=hunter2", "?", "/#top", "#"])
def test_public_url_with_more_than_a_host_is_refused(rest):
    with pytest.raises(InputError, match=r"public_url.*must have no path") as refusal:
        load_settings(public_url=f"https://news.example{rest}")
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("login", ["desk", "desk:hunter2", ":hunter2"])
def test_public_url_with_a_login_is_refused_and_not_shown(login):
    with pytest.raises(InputError, match="user or password") as refusal:
        load_settings(public_url=f"https://{login}@news.example")
    assert "hunter2" not in str(refusal.value)


def sign_in(server):
    cookie = httpx.post(f"{server.url}/session", headers={"Authorization": f"Bearer {TOKEN}"}, trust_env=False)
    return cookie.headers["Set-Cookie"].partition(";")[0]


def answer_to(cookie, server, method="GET", path="/api/posts"):
    headers = {"Cookie": cookie, "Origin": server.url}
    return httpx.request(method, server.url + path, headers=headers, trust_env=False, timeout=120).status_code


def test_signing_out_ends_that_session_and_no_other_also_after_a_kill():
    with Server("--encoder", "none", TINGCHAO_TOKEN=TOKEN) as server:
        mine, theirs = sign_in(server.become()), sign_in(server)
        assert [answer_to(mine, server), answer_to(mine, server, "DELETE", "/session")] == [200, 204]
        assert [answer_to(mine, server), answer_to(theirs, server)] == [401, 200]
        server.kill()
        server.start().become()
        assert [answer_to(mine, server), answer_to(theirs, server)] == [401, 200]


def test_standby_shares_sign_outs_and_nobody_is_let_in_unchecked(front):
    settings = {"TINGCHAO_TOKEN": TOKEN, "TINGCHAO_CLICKHOUSE": new_database(front.url), "TINGCHAO_ENCODER": "none"}
    with Server(**settings) as tracker, tracker.become() and Server(**settings) as standby:
        cookies = [sign_in(standby.become("on standby")) for _ in range(3)]
        for cookie, server in zip(cookies, (tracker, standby), strict=False):
            assert answer_to(cookie, server, "DELETE", "/session") == 204
        for server in (tracker, standby):
            assert [answer_to(cookie, server) for cookie in cookies] == [401, 401, 200]
        front.kill()
        assert answer_to(cookies[0], standby, path="/metrics") == 503
        tracker.wait_for(lambda: tracker.http.get("/readyz").text == "waiting for ClickHouse")


def test_session_ends_with_its_time_or_its_token(monkeypatch, tmp_path):
    with database_at(tmp_path) as database:
        sessions = Sessions(TOKEN, database)
        name, expiry, signature = (cookie := sessions.issue()).split(".")
        assert sessions.is_valid({sessions.cookie_name: cookie})
        changed = f"{name}.9{expiry}.{signature}", f"0{cookie}", f"{expiry}.{signature}"
        for forged in (*changed, Sessions("another", database).issue(), "é", ""):
            assert not sessions.is_valid({sessions.cookie_name: forged})
        monkeypatch.setattr(time, "time", lambda: int(expiry) + 1)
        assert not sessions.is_valid({sessions.cookie_name: cookie})


def begin_upload(server, length, start):
    upload = socket.create_connection(("127.0.0.1", server.port), timeout=50)  # less than a stalled one is given
    upload.sendall(f"POST /api/posts HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {length}\r\n\r\n".encode() + start)
    return upload


def test_stalled_uploads_hold_up_no_other_take_no_memory_and_can_still_finish(server):
    def resident_bytes():
        lines = server.http.get("/metrics").text.splitlines()
        return sum(float(line.split()[1]) for line in lines if line.startswith("process_resident_memory_bytes"))

    *lines, last = as_lines(posts(texts("zoo_cub", 9)))
    assert server.post(lines[:4]).json()["accepted"] == 4
    before, padding = resident_bytes(), (b" " * 999 + b"\n") * 10_000
    with ExitStack() as stack:
        large = [stack.enter_context(begin_upload(server, len(padding + last.encode()), padding)) for _ in range(30)]
        small = [stack.enter_context(begin_upload(server, 1000, b"{")) for _ in range(100)]
        assert server.post(lines[4:]).json()["accepted"] == 4
        assert server.http.get("/readyz").text == "ready"
        assert resident_bytes() - before < len(large) * len(padding) / 4
        for upload in small:  # all still wait, so the posts above did not wait for them to time out
            upload.setblocking(False)
            with pytest.raises(BlockingIOError):
                upload.recv(1)
        large[0].sendall(last.encode())
        assert large[0].recv(100).startswith(b"HTTP/1.1 200")
    assert server.status["posts"] == 9
    assert "Traceback" not in server.log
