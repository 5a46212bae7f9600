import json
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import httpx
import pytest

from commands import json_lines, tingchao
from rigs.processes import Server, free_port
from stores import stored
from streams import as_lines, in_order, posts, texts, write_json_lines
from tingchao.core.settings import Settings
from tingchao.notify.messages import dashboard_url
from tingchao.web.app import MAX_BODY_BYTES

SAMPLES = Path(__file__).parents[1] / "ingest" / "samples"
STREAM = in_order(posts(texts("metro_flood", 40)), posts(texts("milk_tea", 20), every=2))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    directory = tmp_path_factory.mktemp("served")
    with Server("--data", directory, "--encoder", "none") as started:
        started.data = directory
        started.wait_for(lambda: started.get("/api/status"))
        assert started.post(as_lines(STREAM)).json() == {"accepted": 60, "duplicates": 0, "rejected": 0, "rejects": []}
        yield started


@pytest.mark.smoke
def test_what_was_acknowledged_can_be_read_at_once(server):
    flood, tea = server.get("/api/topics", until="2026-03-03")
    assert (flood["label"], tea["posts"] > 15) == ("云澜地铁3号线进水", True)
    assert server.get(f"/api/topics/{tea['id']}") == tea == server.get("/api/topics", q="茶小屿")[0]
    assert sum(row["posts"] for row in server.get("/api/prevalence", topic=flood["id"])) == flood["posts"]
    assert server.get("/api/lineage", topic=tea["id"])[0]["event"] == "born"
    assert [alert["topic"] for alert in server.get("/api/alerts", topic=tea["id"], kind="emerging")] == [tea["id"]]
    assert server.http.get("/api/topics/99999").status_code == 404


def test_post_search(server):
    wanted = [post for post in STREAM[::-1] if "地铁" in post.text and "进水" in post.text]
    found = server.get("/api/posts", q="地铁 进水", limit=3, offset=1, until="2026-03-03")
    assert [post["id"] for post in found] == [post.id for post in wanted[1:4]]
    assert found[0]["topic"] and found[0]["created_at"].endswith("+08:00")
    assert [post["id"] for post in server.get("/api/posts", author=STREAM[3].author)] == [STREAM[3].id]
    assert server.get("/api/posts", q="' OR 1=1 -- %") == []
    assert len(server.get("/api/posts", since="2026-03-02T09:39:00 08:00", until="2026-03-03")) == 1
    assert server.http.get("/api/posts?since=soon").status_code == 400


def test_duplicates_and_garbage_are_accounted_for(server):
    receipt = server.post([*as_lines(STREAM[:2]), "not json", '{"text": "无时间"}']).json()
    assert (receipt["accepted"], receipt["duplicates"], receipt["rejected"]) == (0, 2, 2)
    assert receipt["rejects"][1] == {"line": 4, "reason": "no time"}
    assert server.post([]).json()["accepted"] == 0
    assert (server.metric("rejects_total"), server.metric("duplicates_total")) == (2, 2)
    assert 0 < server.metric("unplaced_share") < 1


def test_json_array_and_raw_statuses(server):
    assert (
        server.http.post("/api/posts", content=(SAMPLES / "weibo-com-ajax.json").read_bytes()).json()["accepted"] == 6
    )
    assert (
        server.http.post("/api/posts", json=[{"text": "雨停了", "created_at": "2026-08-12 09:00"}]).json()["accepted"]
        == 1
    )
    assert server.get("/api/posts", q="停车位")[0]["author"] == "盐汽记事簿_471"


def test_body_past_a_limit_is_refused(server):
    def chunks():
        yield from [b" " * 10**6] * (MAX_BODY_BYTES // 10**6 + 1)

    before = server.status["posts"]
    assert server.http.post("/api/posts", content=b"".join(chunks())).status_code == 413
    assert server.http.post("/api/posts", content=chunks()).status_code == 413
    for body in ("[" * 100_000, "[" * 70 + "]" * 70, '[{"text": oops}, {"id": 1}]'):
        assert server.http.post("/api/posts", content=body).status_code == 400
    assert server.http.patch(
        "/api/topics/1", content="[" * 1400, headers={"Content-Type": "application/json"}
    ).status_code in (400, 422)
    assert server.status["posts"] == before


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "evil.example"}, 403),
        ({"Host": "localhost.evil.example"}, 403),
        ({"Origin": "https://evil.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Host": "localhost:80", "Origin": "http://localhost:80"}, 200),
    ],
)
def test_foreign_host_and_origin(server, headers, status):
    assert server.http.get("/api/status", headers=headers).status_code == status
    assert server.http.post("/api/posts", headers=headers).status_code == status


def test_private_channel_needs_its_key(server):
    assert server.http.post("/private/statements", content=b"").status_code == 401
    assert (server.data / "tingchao.tmp").stat().st_mode & 0o077 == 0


def test_openapi_describes_every_public_route(server):
    paths = ["topics", "topics/{id}", "topics/{id}/merge", "prevalence", "lineage", "alerts", "posts", "status"]
    paths += ["alerts/{id}", "watches", "briefing", "stories", "stories/{id}", "stories/{id}/lineage"]
    paths += ["stories/{id}/topics/{topic}", "topics/{id}/story/undo", "report", "viewpoints", "spread"]
    assert set(server.get("/openapi.json")["paths"]) == {
        *(f"/api/{p}" for p in paths),
        "/healthz",
        "/readyz",
        "/metrics",
    }


def test_other_commands_work_while_it_holds_the_directory(server, tmp_path):
    story = posts(texts("zoo_cub", 20), start=240_000)
    file = write_json_lines(tmp_path / "posts.jsonl", story)
    with file.open("a") as lines:
        lines.write("{}\n")
    done = tingchao("run", file, "--data", server.data)
    assert "20 new posts, 1 rejected" in done.stderr
    assert "小熊猫" in done.stdout
    assert done.stdout == tingchao("stories", "--data", server.data).stdout
    exported = json_lines(tingchao("export", "posts", "--data", server.data, http_proxy="http://127.0.0.1:1"))
    assert len(exported) == server.status["posts"]
    assert "encoder none" in tingchao("run", file, "--data", server.data, "--encoder", "static", exit_code=2).stderr
    assert "already served" in tingchao("serve", "--data", server.data, "--port", 0, exit_code=1).stderr


def test_rename_mute_and_merge(server):
    server.post(as_lines(posts(["#东桥封闭#绕行"] * 6 + ["#西市停电#抢修"] * 6, start=240_100)))
    east, west = (server.get("/api/topics", q=word)[0]["id"] for word in ("东桥", "西市"))
    changed = server.http.patch(
        f"/api/topics/{east}",
        content=json.dumps({"name": "<b>交通\n管制\ud83d", "muted": True}),
        headers={"Content-Type": "application/json"},
    )
    assert changed.status_code == 422
    changed = server.http.patch(f"/api/topics/{east}", json={"name": "<b>交通\n管制", "muted": True}).json()
    assert (changed["label"], changed["muted"], changed["labelled_by"]) == ("<b>交通 管制", True, "analyst")
    merged = server.http.post(f"/api/topics/{west}/merge", json={"into": east}).json()
    assert (merged["id"], merged["posts"]) == (east, 12)
    assert server.http.post(f"/api/topics/{west}/merge", json={"into": east}).status_code == 400
    assert server.http.patch("/api/topics/99999", json={"muted": True}).status_code == 404
    tingchao("rename", west, "", "--data", server.data)
    assert server.get(f"/api/topics/{east}")["labelled_by"] == "posts"


def test_public_url_is_where_links_point_and_a_known_host():
    assert dashboard_url(Settings(public_url="https://news.example/")) == "https://news.example"
    with Server("--encoder", "none", TINGCHAO_PUBLIC_URL="https://news.example", TINGCHAO_TOKEN="t" * 16) as server:
        server.become()
        behind_proxy = {"Host": "news.example", "Origin": "https://news.example", "X-Forwarded-For": "192.0.2.7"}
        assert server.http.get("/api/status", headers=behind_proxy).status_code == 200
        assert server.http.get("/api/status", headers={"Host": "other.example"}).status_code == 403


def test_other_address_needs_a_token_which_never_reaches_the_log(tmp_path):
    assert "TINGCHAO_TOKEN" in tingchao("serve", "--host", "0.0.0.0", "--port", free_port(), exit_code=2).stderr
    token = os.urandom(12).hex()
    with Server("--encoder", "none", TINGCHAO_TOKEN=token, TINGCHAO_ALLOWED_HOSTS='["news.example"]') as server:
        server.become()
        assert server.http.get("/api/status", headers={"Host": "news.example"}).status_code == 200
        with httpx.Client(base_url=server.url, trust_env=False) as stranger:
            paths = "/api/status", "/metrics", "/openapi.json", f"/api/posts?token={token}", "/healthz", "/readyz"
            assert [stranger.get(path).status_code for path in paths] == [401] * 4 + [200] * 2
            assert stranger.post("/api/posts", headers={"Authorization": "Bearer wrong"}).status_code == 401
        assert server.terminate() == 0
        assert token not in server.log


def test_full_queue_answers_429_and_sigterm_drains_what_was_taken(tmp_path):
    stream = [replace(post, id=f"{post.id}-{lap}") for lap in range(2) for post in STREAM]
    slow = {"TINGCHAO_QUEUE_POSTS": "10", "TINGCHAO_BATCH_SECONDS": "5"}
    with Server("--data", tmp_path, "--encoder", "none", **slow) as server, ThreadPoolExecutor() as pool:
        server.become().post(as_lines(stream[:1]))
        taken = pool.submit(server.post, as_lines(stream[:80]))
        server.wait_for(lambda: server.status["waiting"] > 30, every=0)
        refused = server.post(as_lines(stream[80:]))
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        assert server.terminate() == 0
        assert taken.result().json()["accepted"] == 79
        assert "Traceback" not in server.log and "leaked" not in server.log
    assert len(stored(tmp_path)["posts"]) == 80


def test_commands_reach_the_tracker_of_a_clickhouse_server(clickhouse, tmp_path):
    file = write_json_lines(tmp_path / "posts.jsonl", STREAM)
    with Server("--encoder", "none", TINGCHAO_CLICKHOUSE=clickhouse) as server:
        server.become()
        done = tingchao("run", file, "--clickhouse", clickhouse)
        assert "云澜地铁3号线进水" in done.stdout
        assert (server.metric("posts_total"), server.status["state"]) == (60, "ready")
    assert not Path("tingchao-data").exists()
    wrong = clickhouse.replace("@", "-wrong@")
    refused = tingchao("topics", "--clickhouse", wrong, exit_code=1)
    assert "Authentication failed" in refused.stderr
    assert "-wrong" not in refused.stderr
