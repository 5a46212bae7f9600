"""The promise under faults. CI runs it short; docs/benchmarks.md has the command for the full size."""

import random
import threading
import time
from contextlib import contextmanager, suppress

import httpx
import pytest

from rigs.clickhouse import new_database
from rigs.processes import Server, Tingchao, wait_for
from stores import stored
from streams import as_lines, demo_posts, in_order
from tingchao.ingest.files import read_file


@pytest.fixture(scope="module")
def stream(request):
    file = request.config.getoption("stream")
    return in_order(read_file(str(file)) if file else demo_posts()[:2400])


def slices(stream, count):
    return [stream[len(stream) * i // count : len(stream) * (i + 1) // count] for i in range(count)]


class Witness:
    """Keeps all that the API has ever shown and that may never change."""

    def __init__(self):
        self.arrivals, self.alerts, self.lineage, self.most_posts, self.faults = {}, {}, set(), 0, []

    def look(self, server):
        posts = server.get("/api/status")
        if posts and posts["posts"] < self.most_posts:
            self.faults.append(f"{self.most_posts} posts became {posts['posts']}")
        self.most_posts = max(self.most_posts, posts["posts"] if posts else 0)
        for post in server.get("/api/posts", limit=300) or ():
            if self.arrivals.setdefault(post["id"], post["first_topic"]) != post["first_topic"]:
                self.faults.append(post)
        for alert in server.get("/api/alerts", limit=50) or ():
            self.alerts.setdefault(alert["id"], (alert["topic"], alert["reason"], alert["post_ids"]))
        self.lineage |= {(e["event"], e["topic"], e["other"]) for e in server.get("/api/lineage", limit=10_000) or ()}

    def check(self, tables, stream):
        assert self.faults == []
        assert sorted(post["id"] for post in tables["posts"]) == sorted(post.id for post in stream)
        assert self.arrivals and self.alerts
        assert self.arrivals.items() <= {row["id"]: row["first_topic"] for row in tables["assignments"]}.items()
        alerts = {alert["id"]: (alert["topic"], alert["reason"], alert["post_ids"]) for alert in tables["alerts"]}
        assert self.alerts == {alert_id: alerts[alert_id] for alert_id in self.alerts}
        assert self.lineage <= {(event["event"], event["topic"], event["other"]) for event in tables["lineage"]}
        # A candidate's id is the place of the post that opened it, so one issued twice would gather far fewer.
        assert sum(topic["posts"] for topic in tables["topics"]) > len(stream) / 2
        assert tables["rejects"] == []


@contextmanager
def witnessing(server):
    witness, is_over = Witness(), threading.Event()

    def watch():
        while not is_over.wait(0.5):
            witness.look(server)

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield witness
    finally:
        is_over.set()
        thread.join()


@contextmanager
def in_background(work):
    failures = []

    def guarded():
        try:
            work()
        except BaseException as error:
            failures.append(error)

    thread = threading.Thread(target=guarded, daemon=True)
    thread.start()
    yield
    thread.join()
    assert failures == []


def post_until_acknowledged(servers, posts):
    """Sends nothing again that was acknowledged, so a post that is lost after its 200 stays lost."""

    def try_each(lines):
        for server in servers:
            with suppress(httpx.TransportError):
                if server.post(lines).status_code == 200:
                    return True
        return False

    for start in range(0, len(posts), 100):
        wait_for(lambda lines=as_lines(posts[start : start + 100]): try_each(lines), seconds=300)  # noqa: B008


def kill_at_random(server, rng, round_number, send):
    """Every third kill waits for a refit to have landed, and every fifth is followed by one during recovery."""
    server.become()
    with in_background(send):
        if round_number % 3 == 1:
            server.wait_for(lambda: server.metric("refit_seconds_count") or server.metric("posts_total") > 700)
        time.sleep(rng.uniform(0, 2))
        server.kill()
        server.start()
        if round_number % 5 == 2:
            time.sleep(rng.uniform(2, 6))
            server.kill()
            server.start()


def test_kill_9_over_http(stream, tmp_path, request):
    rng, parts = random.Random(0), slices(stream, request.config.getoption("kills"))
    with Server("--data", tmp_path / "data") as server, witnessing(server) as witness:
        for number, part in enumerate(parts):
            kill_at_random(server, rng, number, lambda part=part: post_until_acknowledged([server], part))
        server.become()
        witness.look(server)
        assert server.terminate() == 0
    witness.check(stored(tmp_path / "data"), stream)


def test_kill_9_over_kafka(stream, broker, tmp_path, request):
    rng, parts, topic = random.Random(1), slices(stream, request.config.getoption("kills")), broker.new_topic()
    with Server("--data", tmp_path / "data", "--kafka", broker.address, "--topic", topic) as server:
        with witnessing(server) as witness:
            for number, part in enumerate(parts):
                kill_at_random(server, rng, number, lambda part=part: broker.send(topic, as_lines(part)))
            server.reach(len(stream))
            witness.look(server)
        assert server.terminate() == 0
    witness.check(stored(tmp_path / "data"), stream)


def test_broker_restart_and_encoders_that_join_and_die(stream, broker, tmp_path):
    topic, parts = broker.new_topic(), slices(stream, 4)
    kafka = "--kafka", broker.address, "--topic", topic
    with Tingchao("encode", *kafka) as first, Server("--data", tmp_path / "data", *kafka, "--encoded") as server:
        with witnessing(server) as witness:
            broker.send(topic, as_lines(parts[0]))
            server.reach(1)
            broker.kill()
            broker.start()
            broker.send(topic, as_lines(parts[1]))
            with Tingchao("encode", *kafka) as second:
                second.wait_for(lambda: "Encoding" in second.log)
                time.sleep(3)
                with in_background(lambda: broker.send(topic, as_lines(parts[2]))):
                    server.reach(len(parts[0]) + len(parts[1]) + 1)
                    first.kill()
                broker.send(topic, as_lines(parts[3]))
                server.reach(len(stream))
                witness.look(server)
                assert second.terminate() == 0
        assert "encodes its posts again" not in server.log
        assert server.terminate() == 0
    witness.check(stored(tmp_path / "data"), stream)


def test_failover_and_a_paused_tracker_that_wakes(stream, broker, clickhouse):
    topic, parts = broker.new_topic(), slices(stream, 4)
    arguments = "--clickhouse", clickhouse, "--kafka", broker.address, "--topic", topic
    with Server(*arguments) as first, Server(*arguments) as second:
        wait_for(lambda: sorted(server.status["state"] for server in (first, second)) == ["on standby", "ready"])
        leader, standby = sorted((first, second), key=lambda server: server.status["state"] != "ready")
        assert [server.http.get("/readyz").status_code for server in (leader, standby)] == [200, 503]
        assert standby.post(as_lines(parts[0][:1])).status_code == 503
        with witnessing(standby) as witness:
            broker.send(topic, as_lines(parts[0]))
            leader.reach(len(parts[0]))
            witness.look(standby)
            with in_background(lambda: broker.send(topic, as_lines(parts[1]))):
                leader.wait_for(lambda: leader.status.get("waiting") or leader.status["posts"] > len(parts[0]), every=0)
                leader.pause()
            standby.become()
            broker.send(topic, as_lines(parts[2]))
            leader.resume()
            leader.become("on standby")
        with witnessing(leader) as later:
            with in_background(lambda: broker.send(topic, as_lines(parts[3]))):
                time.sleep(0.5)
                standby.kill()
            leader.become()
            leader.reach(len(stream))
            later.look(leader)
        assert leader.terminate() == 0
    tables = stored({"clickhouse": clickhouse})
    witness.check(tables, stream)
    later.check(tables, stream)


def test_a_while_without_clickhouse(stream, broker, front, request):
    topic, parts, url = broker.new_topic(), slices(stream, 4), new_database(front.url)
    with Server("--clickhouse", url, "--kafka", broker.address, "--topic", topic) as server:
        with witnessing(server) as witness:
            broker.send(topic, as_lines(parts[0]))
            server.reach(len(parts[0]) // 2)
            with in_background(lambda: post_until_acknowledged([server], parts[1])):
                time.sleep(0.5)
                front.kill()
                broker.send(topic, as_lines(parts[2]))
                server.wait_for(lambda: server.http.get("/readyz").status_code == 503)
                assert server.http.get("/healthz").status_code == 200
                time.sleep(request.config.getoption("outage"))
                front.start()
            broker.send(topic, as_lines(parts[3]))
            server.reach(len(stream))
            witness.look(server)
        assert server.terminate() == 0
        assert "waiting for ClickHouse" in server.log
        assert url.split("@")[0].split(":")[-1] not in server.log
    witness.check(stored({"clickhouse": url}), stream)
