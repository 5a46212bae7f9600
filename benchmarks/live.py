"""The live service on a Weibo stream, with a real Kafka broker on the same machine.

python benchmarks/live.py latency WEIBO/bench     # at 200 posts/s, over HTTP and over Kafka; and SIGTERM
python benchmarks/live.py accuracy WEIBO/bench    # at full speed through 4 partitions, beside the file's replay
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from bisect import bisect_left
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from zlib import crc32

from measure import TINGCHAO, measure, print_table, score
from rigs.broker import Broker
from rigs.processes import Server, Tingchao
from streams import as_lines, in_order
from tingchao.ingest.files import read_file

RATE, REQUEST_POSTS = 200, 20
LAG = timedelta(minutes=10)


def paced(lines):
    """Each request's lines, with the time at which they were due, whether or not the sender was late."""
    started = time.monotonic()
    for start in range(0, len(lines), REQUEST_POSTS):
        due = started + start / RATE
        time.sleep(max(due - time.monotonic(), 0))
        yield due, lines[start : start + REQUEST_POSTS]


def http_latencies(server, lines):
    """The answer comes after the commit, so a post is queryable by then."""

    def send(due, request):
        assert server.post(request).json()["accepted"] == len(request)
        return time.monotonic() - due

    with ThreadPoolExecutor(100) as pool:
        return [future.result() for future in [pool.submit(send, *request) for request in paced(lines)]]


def kafka_latencies(server, lines, broker, topic):
    """Until `/api/status`, polled ten times a second, counts as many posts as had been sent."""
    times, counts = [], []

    def poll():
        while not counts or counts[-1] < len(lines):
            counts.append(server.status["posts"])
            times.append(time.monotonic())
            time.sleep(0.1)

    with ThreadPoolExecutor() as pool, broker.producer(linger_ms=5) as producer:
        pool.submit(poll)
        sent = []
        for due, request in paced(lines):
            for line in request:
                producer.send(topic, line.encode(), partition=len(sent) % 4)
                sent.append(due)
    return [times[bisect_left(counts, number)] - due for number, due in enumerate(sent, 1)]


def latency(posts, broker, folder):
    lines, topic, rows = as_lines(posts), broker.new_topic(), []
    for name, more in (("HTTP", []), ("Kafka", ["--kafka", broker.address, "--topic", topic])):
        with Server("--data", folder / name, *more) as server:
            server.become()
            seconds = kafka_latencies(server, lines, broker, topic) if more else http_latencies(server, lines)
            cuts, refits = statistics.quantiles(seconds, n=100), server.metric("refit_seconds_count")
            backlog = as_lines(replace(post, id=f"again-{post.id}") for post in posts[:12_000])
            with ThreadPoolExecutor() as pool:
                pool.submit(broker.send, topic, backlog) if more else pool.submit(server.post, backlog)
                server.wait_for(lambda server=server: server.status["waiting"] > 1000)
                started = time.monotonic()
                code, stop = server.terminate(), time.monotonic() - started
        figures = (f"{value:.2f}" for value in (cuts[49], cuts[98], max(seconds)))
        rows.append([name, *figures, f"{refits:.0f}", f"{stop:.1f} s, exit {code}"])
    print_table(["", "p50 s", "p99 s", "Longest s", "Refits", "SIGTERM under a backlog"], rows)


def send_with_a_lag(posts, broker, topic):
    """Partition 3 gets each post when the others are ten minutes further on."""
    partitions = {post.id: crc32(post.id.encode()) % 4 for post in posts}
    late = sorted(posts, key=lambda post: post.created_at + LAG * (partitions[post.id] == 3))
    with broker.producer(linger_ms=20) as producer:
        for post, line in zip(late, as_lines(late), strict=True):
            producer.send(topic, line.encode(), partition=partitions[post.id])


def accuracy(posts, file, broker, folder):
    def row(name, seconds):
        figures = score(file.parent, folder / name)
        return [name, figures["f1"], figures["alert_recall"], figures["missing"], f"{len(posts) / seconds:,.0f}"]

    rows = [row("File", measure([*TINGCHAO, "run", file, "--data", folder / "File"]).seconds)]
    for name, encoders, is_lagging in (
        ("Kafka", 0, False),
        ("One partition lags", 0, True),
        ("Two encoders, and the lag", 2, True),
    ):
        topic = broker.new_topic()
        kafka = ["--kafka", broker.address, "--topic", topic]
        with ExitStack() as stack:
            workers = [stack.enter_context(Tingchao("encode", *kafka)) for _ in range(encoders)]
            server = stack.enter_context(
                Server("--data", folder / name, *kafka, *["--encoded"] * bool(workers))
            ).become()
            started = time.monotonic()
            if is_lagging:
                send_with_a_lag(posts, broker, topic)
            else:
                subprocess.run([*TINGCHAO, "produce", file, *kafka], check=True)
            server.reach(len(posts))
            seconds = time.monotonic() - started
            server.terminate()
        rows.append(row(name, seconds))
    print_table(["", "`f1`", "`alert_recall`", "`missing`", "Posts/s"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["latency", "accuracy"])
    parser.add_argument("stream", type=Path)
    parser.add_argument("--file", default="posts.jsonl.gz")
    arguments = parser.parse_args()
    file = arguments.stream / arguments.file
    posts = in_order(read_file(str(file)))
    with tempfile.TemporaryDirectory() as folder, Broker(folder) as broker:
        if arguments.what == "latency":
            latency(posts, broker, Path(folder))
        else:
            accuracy(posts, file, broker, Path(folder))


if __name__ == "__main__":
    main()
