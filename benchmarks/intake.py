"""What else bears on the rate at which posts are taken in, and what a slow stream writes to the disk.

    python benchmarks/intake.py WEIBO/bench [--posts 60000] [--seconds 120]

Each comparison tracks the same posts of the full-volume stream. Writes are counted by Linux.
"""

import argparse
import json
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import TINGCHAO, measure, print_table, release
from rigs.broker import Broker
from rigs.processes import Server
from volume import SKIPPED, endless, write

WATCHES = [["旺旺"], ["胖东来"], ["华为"], ["王俊凯"], ["自然灾害"], ["食品安全"], ["楼市"]]
WATCHES += [["--require", words] for words in ("台风|暴雨|洪水", "退款|投诉", "涨价|降价")]
DASHBOARDS, POLL_SECONDS, SLOWEST_POLL_SECONDS = 30, 4, 30
LEARN = "import sys, pandas, tingchao; tingchao.Tracker().learn_many(pandas.read_json(sys.argv[1], lines=True, dtype=False, convert_dates=False))"  # noqa: E501


def run_seconds(file, data, watches=()):
    subprocess.run([*TINGCHAO, "run", file.with_name("one.jsonl"), "--data", data], check=True, capture_output=True)
    for number, watch in enumerate(watches):
        command = [*TINGCHAO, "watch", "add", *watch, "--name", f"w{number}", "--data", data]
        subprocess.run(command, check=True, capture_output=True)
    return measure([*TINGCHAO, "run", file, "--data", data]).seconds


def look_on(server, delay, is_over):
    """As the board's script does."""
    while not is_over.wait(delay):
        started = time.monotonic()
        server.http.get("/api/status")
        if charts := re.findall(r'id="chart-([a-z]+)"', server.http.get("/", headers={"X-Tingchao-Refresh": "1"}).text):
            server.http.get("/?" + "&".join(f"draw={chart}:800" for chart in charts))
        delay = min(max(POLL_SECONDS, 4 * (time.monotonic() - started)), SLOWEST_POLL_SECONDS)


def serve_seconds(file, data, dashboards):
    lines, is_over = file.read_text(encoding="utf-8").splitlines(), threading.Event()
    with Server("--data", data) as server, ThreadPoolExecutor(dashboards + 1) as lookers, ThreadPoolExecutor(3) as pool:
        server.become().post(lines[:2000])
        for number in range(dashboards):
            lookers.submit(look_on, server, POLL_SECONDS * number / dashboards, is_over)
        started = time.monotonic()
        for answer in pool.map(server.post, (lines[start : start + 2000] for start in range(2000, len(lines), 2000))):
            answer.raise_for_status()
        is_over.set()
        return time.monotonic() - started


def bytes_a_post(records, data, seconds, options, environment, send):
    """After half a minute, in which the first posts are each stored at once."""

    def written():
        return int(re.search(r"^write_bytes: (\d+)", Path(f"/proc/{server.process.pid}/io").read_text(), re.M)[1])

    with Server("--data", data, *options, **environment) as server, ThreadPoolExecutor(30) as pool:
        server.become()
        for second, record in enumerate(records[: 30 + seconds], -30):
            if second == 0:
                before = written()
            pool.submit(send, server, json.dumps(record | {"created_at": datetime.now(UTC).isoformat()}))
            time.sleep(1)
        after = written()
        server.reach(30 + seconds)
        return (after - before) / seconds


def slow_streams(records, folder, seconds):
    with Broker(folder) as broker, broker.producer() as producer, ThreadPoolExecutor(4) as pool:

        def over_kafka(name, environment):
            options = "--kafka", broker.address, "--topic", broker.new_topic(1, name)
            send = lambda _, line: producer.send(name, line.encode())  # noqa: E731
            return pool.submit(bytes_a_post, records, folder / name, seconds, options, environment, send)

        def over_http(name, environment):
            send = lambda server, line: server.post([line])  # noqa: E731
            return pool.submit(bytes_a_post, records, folder / f"http-{name}", seconds, (), environment, send)

        ways = {"From Kafka": over_kafka, "Over HTTP, a request for each": over_http}
        found = {way: [start("now", {}), start("release", release())] for way, start in ways.items()}
        for way, pair in found.items():
            now, then = (each.result() / 1000 for each in pair)
            yield way, f"{now:.1f}", f"{then:.1f}", f"{now / then:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--posts", type=int, default=60_000)
    parser.add_argument("--seconds", type=int, default=120, help="of the slow stream")
    arguments = parser.parse_args()
    records = list(islice(endless(arguments.folder), SKIPPED, SKIPPED + arguments.posts))
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        file, _ = write(folder / "posts.jsonl", records), write(folder / "one.jsonl", records[:1])
        plain = run_seconds(file, folder / "plain")
        pairs = {
            "`learn_many`, against `run`": (measure([sys.executable, "-c", LEARN, file]).seconds, plain),
            "`run` with ten watches, against none": (run_seconds(file, folder / "watched", WATCHES), plain),
            "`serve` with thirty open dashboards, against none": [
                serve_seconds(file, folder / f"served-{count}", count) for count in (DASHBOARDS, 0)
            ],
        }
        rows = [[name, f"{own:.1f}", f"{other:.1f}", f"{other / own:.2f}"] for name, (own, other) in pairs.items()]
        print_table(["", "Seconds", "Against", "Share of the rate"], rows)
        header = ["One post a second", "KB written for a post", "Release", "Ratio"]
        print_table(header, list(slow_streams(records, folder, arguments.seconds)))


if __name__ == "__main__":
    main()
