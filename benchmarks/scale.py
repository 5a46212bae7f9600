"""Memory and restarts over five million posts of the full-volume stream.

python benchmarks/scale.py WEIBO/bench [--posts 5000000]
"""

import argparse
import os
import tempfile
import time
from itertools import islice
from pathlib import Path

from measure import TINGCHAO, measure, memory_of, print_table
from stores import durable_at
from tingchao.core.process import tune_process
from tingchao.ingest.records import PostMaker
from tingchao.stream import replay
from volume import endless, write

PARTS = 5
RESTARTS = (2, 5)  # after these parts


def flatness(records, total, folder):
    """For each part, its peak memory and then any restart's seconds. A restart is a whole `run` of one post."""
    size, done, peaks, restarts, looked_at = total // PARTS, 0, [0.0] * PARTS, [""] * PARTS, 0.0

    def report(progress):
        nonlocal looked_at
        if time.monotonic() - looked_at > 0.5:
            part, looked_at = min(done + progress.new // size, stop - 1), time.monotonic()
            peaks[part] = max(peaks[part], memory_of(os.getpid()))

    for stop in RESTARTS:
        with durable_at(folder / "data") as opened:
            replay.replay(map(PostMaker().make, islice(records, (stop - done) * size)), [], opened, report)
        del opened
        files = (write(folder / "one.jsonl", [next(records)]) for _ in range(3))
        seconds = sorted(measure([*TINGCHAO, "run", file, "--data", folder / "data"]).seconds for file in files)
        done, restarts[stop - 1] = stop, f"{seconds[1]:.1f}"
    return [
        [f"{(n + 1) * size:,}", f"{peaks[n]:,.0f}", f"{peaks[n] / peaks[1]:.2f}", restarts[n]] for n in range(PARTS)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--posts", type=int, default=5_000_000)
    arguments = parser.parse_args()
    tune_process()
    with tempfile.TemporaryDirectory() as folder:
        rows = flatness(endless(arguments.folder), arguments.posts, Path(folder))
    print_table(["Posts so far", "Peak MB", "Against the second part", "Restart, s"], rows)


if __name__ == "__main__":
    main()
