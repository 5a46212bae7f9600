"""Invented posts as raw Weibo statuses of 1.5 KB, at a steady rate through Kafka and Faust, with a failover halfway.

    python benchmarks/sustained.py [--rate 1000] [--minutes 30]

The sender, the broker, the database (the HTTP front over chDB), the tracker and its standby share this machine.
"""

import argparse
import json
import tempfile
import time
from array import array
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from firehose import Firehose
from measure import print_table
from rigs.broker import Broker
from rigs.clickhouse import Front, new_database
from rigs.processes import Server
from stores import database_at

RECORD_BYTES = 1500
CAUGHT_UP_SECONDS = 5
SETTINGS = {"TINGCHAO_BATCH_POSTS": "3000", "TINGCHAO_BATCH_SECONDS": "1"}


def as_status(post):
    user = {"screen_name": post.author, "location": post.region, "followers_count": 640, "verified": False}
    status = {
        "created_at": post.created_at.strftime("%a %b %d %H:%M:%S %z %Y"),
        "id": int(post.id),
        "idstr": post.id,
        "text": post.raw_text,
        "source": '<a href="http://app.weibo.com/t/feed/0zzzzz" rel="nofollow">微博 weibo.com</a>',
        "user": user | {f"flag_{number}": 0 for number in range(20)},
        "reposts_count": post.reposts,
        "comments_count": post.comments,
        "attitudes_count": post.likes,
        "visible": {"type": 0, "list_id": 0},
        "pic_urls": [{"thumbnail_pic": f"http://wx1.sinaimg.cn/thumbnail/{post.id}{n}.jpg"} for n in range(3)],
    }
    opening = json.dumps(status, ensure_ascii=False).encode()[:-1] + b', "mark": "'
    return opening.ljust(RECORD_BYTES - 2, b"0") + b'"}'


def send(records, producer, topic, rate, started):
    for number, record in enumerate(records):
        if number % 50 == 0:
            time.sleep(max(started + number / rate - time.monotonic(), 0))
        producer.send(topic, record.rstrip(b"\n"), partition=number % 4)


def standing_by(leader, options):
    leader.become()
    return Server(*options, **SETTINGS)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rate", type=int, default=1000)
    parser.add_argument("--minutes", type=float, default=30)
    arguments = parser.parse_args()
    rate, seconds = arguments.rate, int(60 * arguments.minutes)
    total, firehose, times, counts = rate * seconds, Firehose(rate), array("d"), array("q")
    with (
        tempfile.TemporaryDirectory() as folder,
        tempfile.TemporaryFile() as records,
        Broker(folder) as broker,
        Front(Path(folder, "clickhouse")) as front,
    ):
        for _ in range(seconds):
            records.writelines(as_status(post) + b"\n" for post in firehose.take(rate))
        records.seek(0)
        topic, url = broker.new_topic(), new_database(front.url).replace("gzip", "false")
        options = "--clickhouse", url, "--kafka", broker.address, "--topic", topic
        with Server(*options, **SETTINGS) as first, standing_by(first, options) as standby:
            standby.wait_for(lambda: "standby" in standby.status["state"])
            with broker.producer(linger_ms=50, batch_size=1 << 17) as producer, ThreadPoolExecutor() as pool:
                started, killed_at = time.monotonic(), None
                pool.submit(send, records, producer, topic, rate, started)
                while not counts or counts[-1] < total:
                    time.sleep(0.4)
                    counts.append(max(standby.status["posts"], *counts[-1:], 0))
                    times.append(time.monotonic() - started)
                    if not killed_at and times[-1] > seconds / 2:
                        first.kill()
                        time.sleep(1)
                        killed_at, stored_then = times[-1], standby.status["posts"]
        with database_at({"clickhouse": url}) as store:
            stored = store.rows("SELECT count() AS rows, uniqExact(id) AS ids FROM post_texts")[0]
            query = """SELECT sumIf(bytes_on_disk, table NOT IN ('checkpoints', 'tracker_log')) AS lasting
                FROM system.parts WHERE active AND database = currentDatabase()"""
            disk = store.rows(query)[0]["lasting"]
    due = np.arange(total) / rate
    delays = np.array(times)[np.searchsorted(counts, np.arange(total) + 1)] - due
    is_late = (due > killed_at - CAUGHT_UP_SECONDS) & (delays > CAUGHT_UP_SECONDS)
    prompt = np.flatnonzero((due > killed_at) & ~is_late)
    caught_up_at = due[prompt[0]] if len(prompt) else np.inf
    steady = delays[(due < killed_at - CAUGHT_UP_SECONDS) | (due >= caught_up_at)]
    resumed_at = next(at for at, count in zip(times, counts, strict=True) if count > stored_then)
    figures = {
        "Sent, stored, distinct": f"{total:,}, {stored['rows']:,}, {stored['ids']:,}",
        "Latency outside the failover: p50, p99": "{:.1f} s, {:.1f} s".format(*np.quantile(steady, [0.5, 0.99])),
        "Latency with it: p99, longest": f"{np.quantile(delays, 0.99):.1f} s, {delays.max():.1f} s",
        "From kill -9 until the standby stores posts": f"{resumed_at - killed_at:.0f} s",
        "And until it has caught up": f"{caught_up_at - killed_at:.0f} s",
        "Disk for a post": f"{disk / total:,.0f} bytes",
    }
    print_table(["", ""], figures.items())
    print(
        "Median latency by minute:",
        *(f"{np.median(part):.1f}" for part in np.array_split(delays, max(seconds // 60, 1))),
    )


if __name__ == "__main__":
    main()
