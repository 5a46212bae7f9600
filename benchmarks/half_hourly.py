"""Feeds a stream as a crawler under cron would, and compares its alerts with those of one whole run.

    python benchmarks/half_hourly.py WEIBO/bench/posts.jsonl.gz

Each half hour is a run of its own on the same directory. From 23:00 to 07:00 the crawler brings nothing, so each run
only lets time pass; the night's posts come together at 07:00.
"""

import argparse
import tempfile
from itertools import groupby
from pathlib import Path

from measure import print_table, score
from stores import durable_at, run, stored
from streams import in_order
from tingchao.core.entries import Tick
from tingchao.ingest.files import read_file
from tingchao.ingest.times import BEIJING
from tingchao.stream.replay import replay

HALF_HOUR = 1800


def first_posts(directory):
    return {alert["first_post"] for alert in stored(directory)["alerts"] if alert["kind"] == "emerging"}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    file = parser.parse_args().file
    posts, held = in_order(read_file(str(file))), []
    with tempfile.TemporaryDirectory() as whole, tempfile.TemporaryDirectory() as pieces:
        run(whole, posts)
        for _, half_hour in groupby(posts, lambda post: post.created_at.timestamp() // HALF_HOUR):
            held += half_hour
            with durable_at(pieces) as durable:
                if 7 <= held[-1].created_at.astimezone(BEIJING).hour < 23 or held[-1] is posts[-1]:
                    replay(held, [], durable)
                    held = []
                else:
                    durable.apply(Tick(HALF_HOUR))
                    durable.commit()
        alerted = first_posts(whole)
        rows = [
            [name, len(found := first_posts(data)), len(found & alerted), score(file.parent, data)["alert_recall"]]
            for name, data in (("One run", whole), ("Half-hourly", pieces))
        ]
    print_table(["", "Emerging alerts", "With the same first post as in one run", "`alert_recall`"], rows)


if __name__ == "__main__":
    main()
