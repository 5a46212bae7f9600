"""The full-volume stream as raw Weibo statuses of 1.5 KB, at a steady rate through Kafka and Faust, with a failover.

    python benchmarks/sustained.py WEIBO/bench [--rate 2400] [--minutes 30] [--release]

The sender, the broker, the database (the HTTP front over chDB), the tracker and its standby share this machine. The
tracker is killed halfway. It has its default settings, but with --release it is release 0.1.0 with its best ones.
"""

import argparse
import asyncio
import json
import tempfile
import time
from array import array
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from itertools import count, islice
from pathlib import Path

import clickhouse_connect
import numpy as np
from aiokafka import AIOKafkaProducer

from measure import print_table, release
from rigs.broker import Broker
from rigs.clickhouse import Front, new_database
from rigs.processes import Server
from volume import SKIPPED, endless

RECORD_BYTES = 1500
TURNS = 20
CAUGHT_UP_SECONDS = 2
RELEASE_SETTINGS = {"TINGCHAO_BATCH_POSTS": "3000", "TINGCHAO_BATCH_SECONDS": "1"}
START = datetime(2026, 8, 19, tzinfo=UTC).timestamp()


def as_status(record, time):
    user = {"screen_name": record["author"], "location": "北京", "followers_count": 640, "verified": False}
    status = {
        "created_at": datetime.fromtimestamp(time, UTC).strftime("%a %b %d %H:%M:%S %z %Y"),
        "id": int(record["id"]),
        "idstr": record["id"],
        "text": record["text"],
        "source": '<a href="http://app.weibo.com/t/feed/0zzzzz" rel="nofollow">微博 weibo.com</a>',
        "user": user | {f"flag_{number}": 0 for number in range(20)},
        "reposts_count": 0,
        "comments_count": 0,
        "attitudes_count": 0,
        "visible": {"type": 0, "list_id": 0},
        "pic_urls": [{"thumbnail_pic": f"http://wx1.sinaimg.cn/thumbnail/{record['id']}{n}.jpg"} for n in range(3)],
    }
    opening = json.dumps(status, ensure_ascii=False).encode()[:-1] + b', "mark": "'
    return opening.ljust(RECORD_BYTES - 2, b"0") + b'"}'


async def send(records, address, topic, rate, started):
    """In whole batches, twenty times a second. One message at a time would take half a core from the rest."""
    async with AIOKafkaProducer(bootstrap_servers=address, max_batch_size=1 << 20) as producer:
        for turn in count(1):
            await asyncio.sleep(started + turn / TURNS - time.monotonic())
            if not (due := list(islice(records, rate * turn // TURNS - rate * (turn - 1) // TURNS))):
                return
            batch = producer.create_batch()
            for record in due:
                batch.append(key=None, value=record.rstrip(b"\n"), timestamp=None)
            await producer.send_batch(batch, topic, partition=turn % 4)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--release", action="store_true")
    parser.add_argument("--rate", type=int, default=2400)
    parser.add_argument("--minutes", type=float, default=30)
    arguments = parser.parse_args()
    rate, seconds = arguments.rate, int(60 * arguments.minutes)
    total, times, counts = rate * seconds, array("d"), array("q")
    environment = release() | RELEASE_SETTINGS if arguments.release else {}
    with (
        tempfile.TemporaryDirectory() as folder,
        tempfile.TemporaryFile() as records,
        Broker(folder) as broker,
        Front(Path(folder, "clickhouse")) as front,
    ):
        stream = enumerate(islice(endless(arguments.folder), SKIPPED, SKIPPED + total))
        records.writelines(as_status(record, START + number / rate) + b"\n" for number, record in stream)
        records.seek(0)
        topic, url = broker.new_topic(), new_database(front.url).replace("gzip", "false")
        options = "--clickhouse", url, "--kafka", broker.address, "--topic", topic
        with Server(*options, **environment) as first, first.become() and Server(*options, **environment) as standby:
            standby.wait_for(lambda: "standby" in standby.status["state"])
            time.sleep(10)  # both are still loading UMAP
            with ThreadPoolExecutor() as pool:
                started, killed_at = time.monotonic(), None
                pool.submit(asyncio.run, send(records, broker.address, topic, rate, started))
                while not counts or counts[-1] < total:
                    time.sleep(0.2)
                    counts.append(max(standby.status["posts"], *counts[-1:], 0))
                    times.append(time.monotonic() - started)
                    if not killed_at and times[-1] > seconds / 2:
                        first.kill()
                        time.sleep(1)
                        killed_at, stored_then = times[-1], standby.status["posts"]
        with clickhouse_connect.get_client(dsn=url, autogenerate_session_id=False) as client:
            stored = client.query("SELECT count() AS rows, uniqExact(id) AS ids FROM post_texts").first_item
            query = """SELECT sumIf(bytes_on_disk, table NOT IN ('checkpoints', 'tracker_log')) AS lasting
                FROM system.parts WHERE active AND database = currentDatabase()"""
            disk = client.query(query).first_item["lasting"]
    due = np.arange(total) / rate
    delays = np.array(times)[np.searchsorted(counts, np.arange(total) + 1)] - due
    before = np.arange(total) < stored_then
    prompt = np.flatnonzero((due > killed_at) & (delays <= max(np.median(delays[before]), CAUGHT_UP_SECONDS)))
    caught_up_at = due[prompt[0]] if len(prompt) else np.inf
    steady = delays[before | (due >= caught_up_at)]
    resumed_at = next(at for at, posts in zip(times, counts, strict=True) if posts > stored_then)
    figures = {
        "Posts a second, and minutes": f"{rate:,}, {arguments.minutes:g}",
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
