import gzip
import os
from itertools import pairwise
from pathlib import Path

import pytest
from kafka import KafkaConsumer

from commands import json_lines, tingchao
from rigs.broker import PASSWORD, USER
from rigs.processes import Server, Tingchao, wait_for
from stores import stored
from streams import as_lines, demo_posts, in_order, posts, texts, write_json_lines
from tingchao.core.settings import load_settings
from tingchao.ingest.records import NO_HINTS
from tingchao.stream.sources.decoding import MAX_MESSAGE_BYTES
from tingchao.stream.sources.kafka.messages import decode_posts
from tingchao.stream.sources.kafka.reader import TopicReader

SAMPLES = Path(__file__).parents[1] / "ingest" / "samples"
BAD = [b"", None, b"\xff\xfe\x00garbage", b'{"text": "cut', b"[" * 5000, b"{}", os.urandom(2_000_000).hex(), b"[]"]


def serving(broker, topic, *more, **environment):
    return Server(
        "--data", "data", "--encoder", "none", "--kafka", broker.address, "--topic", topic, *more, **environment
    )


@pytest.mark.parametrize("through_encoder", [False, True])
def test_bad_messages_land_in_rejects_and_stall_nothing(broker, through_encoder):
    topic, lines = broker.new_topic(1), as_lines(posts(texts("zoo_cub", 12)))
    statuses = gzip.decompress((SAMPLES / "open-api-statuses.jsonl.gz").read_bytes()).splitlines()[:4]
    broker.send(topic, [*lines[:6], *BAD, *lines[:3], *statuses, *lines[6:]], partitions=1)
    if through_encoder:
        broker.send(broker.new_topic(1, f"{topic}.encoded"), [b"stray"], partitions=1)
    encoder = Tingchao(
        "encode", "--encoder", "none", "--kafka", broker.address, "--topic", topic if through_encoder else "unused"
    )
    with serving(broker, topic, *["--encoded"] * through_encoder) as server, encoder:
        server.reach(16)
        server.wait_for(lambda: server.metric("rejects_total") == len(BAD) + through_encoder)
        assert server.metric("duplicates_total") == 3
        assert server.terminate() == 0
    tables = stored(Path("data"))
    rejects = {row["line"]: row for row in tables["rejects"] if row["source"] == f"kafka:{topic}:0"}
    assert sorted(rejects) == list(range(6, 6 + len(BAD)))
    assert f"{MAX_MESSAGE_BYTES:,}" in rejects[12]["reason"]
    assert rejects[9]["raw"] == '{"text": "cut'
    assert any("全市中小学今天停课" in post["text"] and post["author"] for post in tables["posts"])


def test_compressed_batches_over_sasl_and_tls(broker):
    topic, stream = broker.new_topic(), posts(texts("zoo_cub", 40))
    for i, codec in enumerate(("gzip", "lz4", "zstd")):
        broker.send(topic, as_lines(stream[10 * i : 10 * i + 10]), compression_type=codec)
    secure = "--kafka", f"127.0.0.1:{broker.secure_port}", "--topic", topic
    login = {
        "TINGCHAO_KAFKA_USERNAME": USER,
        "TINGCHAO_KAFKA_PASSWORD": PASSWORD,
        "TINGCHAO_KAFKA_CA_FILE": str(broker.certificate),
    }
    tingchao("produce", write_json_lines(Path("posts.jsonl"), stream[30:]), *secure, **login)
    with Server("--encoder", "none", *secure, **login) as server:
        server.reach(40)
        assert PASSWORD not in server.log
    with Server("--encoder", "none", *secure, **login | {"TINGCHAO_KAFKA_PASSWORD": "not-the-password"}) as server:
        server.wait_for(lambda: "trying again" in server.log)
        assert server.http.get("/readyz").status_code == 503
        assert "not-the-password" not in server.log


def test_produce_makes_the_topic_sorts_and_keeps_the_pace(broker):
    stream = posts(texts("zoo_cub", 4))
    write_json_lines(Path("posts.jsonl"), stream[::-1])
    done = tingchao("produce", "posts.jsonl", "--kafka", broker.address, "--topic", "paced", "--speed", 120)
    assert "4 posts sent" in done.stderr
    consumer = KafkaConsumer("paced", bootstrap_servers=broker.address, auto_offset_reset="earliest")
    messages = sorted((next(consumer) for _ in stream), key=lambda message: message.timestamp)
    consumer.close()
    assert [message.key.decode() for message in messages] == [post.id for post in stream]
    assert (
        messages[-1].timestamp - messages[0].timestamp >= 1000
    )  # three minutes at 120 times, less the first connection
    received = tingchao("preview", "-", stdin="\n".join(message.value.decode() for message in messages))
    assert json_lines(received) == json_lines(tingchao("preview", "posts.jsonl"))[::-1]


def test_restart_resumes_and_a_topic_made_anew_is_read_from_its_start(broker):
    topic, stream = broker.new_topic(1), posts(texts("zoo_cub", 40))
    for start, end in ((0, 5), (5, 10), (10, 40)):
        if start == 10:
            broker.delete_topic(topic)
            broker.new_topic(1, topic)
        broker.send(topic, as_lines(stream[start:end]), partitions=1)
        with serving(broker, topic) as server:
            server.reach(end)
            assert (server.metric("posts_total"), server.metric("duplicates_total")) == (end - start, 0)
            assert server.terminate() == 0


def test_full_partitions_are_paused_and_a_backlog_comes_out_whole_in_time_order(broker):
    topic, stream = broker.new_topic(2), in_order(demo_posts())
    padding = " " * 3000  # so that the backlog is many fetches long
    broker.send(topic, [line + padding for line in as_lines(stream)], partitions=2)
    settings = load_settings(kafka=broker.address)
    reader = TopicReader(settings, topic, lambda: topic, lambda message: decode_posts(message, NO_HINTS), 50)
    reader.consumer.start({})
    taken, most_held = [], 0

    def take():
        nonlocal most_held
        most_held = max(most_held, len(reader))
        taken.extend(record.value for _, record in reader.take(40)[0])
        return len(taken) >= len(stream)

    wait_for(take, every=0.05)
    reader.consumer.stop(wait_seconds=20)
    assert most_held < len(stream) / 2
    assert sorted(post.id for post in taken) == sorted(post.id for post in stream)
    assert sum(later.created_at < earlier.created_at for earlier, later in pairwise(taken)) <= 3
