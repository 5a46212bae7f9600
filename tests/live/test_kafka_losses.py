"""What the real broker deletes or denies is told, and not passed over."""

import re
from contextlib import ExitStack

import pytest
from hypothesis import given
from hypothesis import strategies as st

from commands import json_lines, tingchao
from rigs.broker import GUEST, PASSWORD
from rigs.processes import Server, Tingchao
from streams import as_lines, posts, texts, write_json_lines
from tingchao.stream.sources.kafka.bookmarks import Bookmark, Gap, Position, advance, condensed

POSTS = posts(texts("zoo_cub", 60))
LINES = as_lines(POSTS)


def losses(server):
    """Oldest first: how many, and of which topic."""
    alerts = sorted(server.get("/api/alerts", kind="health"), key=lambda alert: alert["id"])
    found = (re.match(r"Kafka deleted (\d+) of the messages in (\S+)", alert["reason"]) for alert in alerts)
    return [(int(match[1]), match[2]) for match in found if match]


@pytest.mark.parametrize("through_encoder", [False, True])
def test_deleted_messages_are_counted_once_at_a_start_and_while_running(broker, through_encoder):
    topic = broker.new_topic(1)
    flags = "--encoder", "none", "--kafka", broker.address, "--topic", topic
    broker.send(topic, LINES[:3], partitions=1)
    broker.expire(topic)  # before anyone meant to read them
    broker.send(topic, LINES[3:8], partitions=1)
    with ExitStack() as stack:
        server = stack.enter_context(Server(*flags, *["--encoded"] * through_encoder))
        reader = stack.enter_context(Tingchao("encode", *flags)) if through_encoder else server
        server.reach(5)
        assert losses(server) == []

        reader.kill()
        broker.send(topic, LINES[8:20], partitions=1)
        broker.expire(topic)
        reader.start()
        server.wait_for(lambda: server.status["posts"] and losses(server))
        assert losses(server) == [(12, topic)]

        reader.kill()
        reader.start()
        broker.send(topic, LINES[20:22], partitions=1)
        server.reach(7)
        assert losses(server) == [(12, topic)]

        reader.pause()
        for line in LINES[22:40]:  # one by one, since a fetch that is under way still gets the first
            broker.send(topic, [line], partitions=1)
        broker.expire(topic)
        broker.send(topic, LINES[40:42], partitions=1)
        reader.resume()
        server.wait_for(lambda: server.get("/api/posts", author=POSTS[41].author))
        first, (second, _) = losses(server)
        assert (first, second + server.status["posts"]) == ((12, topic), 7 + 18 + 2)
        pushed = [message for message in json_lines(tingchao("export", "messages")) if message["kind"] == "health"]
        assert [message["severity"] for message in pushed] == ["high", "high"]


def test_loss_is_counted_when_kafka_has_forgotten_the_encoders_and_in_the_encoded_topic(broker):
    topic = broker.new_topic(1)
    flags = "--encoder", "none", "--kafka", broker.address, "--topic", topic
    broker.send(topic, LINES[:5], partitions=1)
    with Server(*flags, "--encoded") as server, Tingchao("encode", *flags) as encoder:
        server.reach(5)
        encoder.terminate()
        broker.forget_group(f"tingchao-encode-{topic}")  # as it does after a week without members
        broker.send(topic, LINES[5:12], partitions=1)
        broker.expire(topic)
        encoder.start()
        assert server.wait_for(lambda: losses(server)) == [(7, topic)]
        encoder.kill()
        server.kill()
        broker.send(f"{topic}.encoded", [b"one batch", b"another"], partitions=1)
        broker.expire(f"{topic}.encoded")
        server.start().become()
        assert server.wait_for(lambda: losses(server)[1:]) == [(2, f"{topic}.encoded")]


def test_loss_is_counted_in_a_partition_that_had_no_message_yet(broker):
    topic = broker.new_topic(2)
    broker.send(topic, LINES[:5], partitions=1)
    with Server("--encoder", "none", "--kafka", broker.address, "--topic", topic) as server:
        server.reach(5)
        server.kill()
        broker.send(topic, LINES[5:15], partitions=2)
        broker.expire(topic, partitions=2)
        server.start().become()
        server.wait_for(lambda: sum(count for count, _ in losses(server)) == 10)


@given(
    st.lists(st.tuples(st.sampled_from(["read", "gap", "forgotten", "again"]), st.integers(1, 9))), st.integers(1, 9)
)
def test_every_offset_is_read_or_lost_exactly_once(steps, batch):
    bookmarks, read, end = [Bookmark("t", 0, Position(-1, 0), Gap(None, 0))], 0, 0
    for kind, length in steps:
        if kind == "again":
            bookmarks.append(bookmarks[-1])
            continue
        gap = {"read": None, "gap": Gap(end, end + length), "forgotten": Gap(None, end + length)}[kind]
        read, end = read + length * (gap is None), end + length
        bookmarks.append(Bookmark("t", 0, Position(end - 1, 0), gap))
    positions = {}
    lost = sum(advance(positions, condensed(bookmarks[i : i + batch]))["t"] for i in range(0, len(bookmarks), batch))
    assert (read + lost, positions["t"][0].offset) == (end, end - 1)


def test_topic_made_anew_while_running_is_read_and_is_no_loss(broker):
    topic = broker.new_topic(1)
    broker.send(topic, LINES[:20], partitions=1)
    with Server("--encoder", "none", "--kafka", broker.address, "--topic", topic) as server:
        server.reach(20)
        broker.delete_topic(topic)
        broker.send(topic, LINES[20:25], partitions=1)  # which makes it again, unless the reader has
        server.reach(25)
        assert losses(server) == []


def test_missing_acl_is_named_and_not_ready_until_it_is_granted(broker, tmp_path):
    topic, alive = broker.new_topic(1), tmp_path / "alive"
    broker.send(topic, LINES[:5], partitions=1)
    flags = "--kafka", f"127.0.0.1:{broker.secure_port}", "--topic", topic
    login = {
        "TINGCHAO_KAFKA_USERNAME": GUEST,
        "TINGCHAO_KAFKA_PASSWORD": PASSWORD,
        "TINGCHAO_KAFKA_CA_FILE": str(broker.certificate),
        "TINGCHAO_ENCODER": "none",
    }
    file = write_json_lines(tmp_path / "posts.jsonl", posts(["地铁停了"]))
    assert "ACLs do not let this user write" in tingchao("produce", file, *flags, exit_code=1, **login).stderr

    def is_refused_for(cause):
        server.wait_for(lambda: cause in server.status["state"])
        probe = server.http.get("/readyz")
        return probe.status_code == 503 and "ACLs" in probe.text and topic not in probe.text

    with Server(*flags, **login) as server, Tingchao("encode", *flags, "--heartbeat", alive, **login) as encoder:
        assert is_refused_for(f"Read on {topic}")
        encoder.wait_for(lambda: f"Read on {topic}" in encoder.log and f"write to the topic {topic}." in encoder.log)
        assert "no topic" not in server.log + encoder.log and not alive.exists()
        broker.grant("DESCRIBE", "TOPIC", topic)
        assert is_refused_for("Read on the groups prefixed tingchao-")
        broker.grant("READ", "GROUP", "tingchao-")
        assert is_refused_for(f"Read on {topic}")
        broker.grant("READ", "TOPIC", topic)
        server.reach(5)
        server.become()
        broker.grant("READ", "TOPIC", topic, "DENY")
        assert is_refused_for(f"Read on {topic}")
