"""A million invented posts in one day, tracked and stored: cost, memory and restarts along the way, and what is found.

    python benchmarks/scale.py [--posts 1000000]

Making the posts is not counted. The peer is sentence-transformers, so this needs the extra `transformers`.
"""

import argparse
import resource
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

from firehose import Firehose
from measure import TINGCHAO, measure, megabytes, print_table
from stores import database_at, durable_at
from streams import annotated, as_lines, encoder, write_json_lines
from tingchao.core.process import tune_process
from tingchao.ingest.files import read_json
from tingchao.ingest.records import NO_HINTS
from tingchao.storage.write.writer import Writer
from tingchao.stream import durable, replay
from tingchao.tracking import tracker

RATE = 1_000_000 / 86_400
STORY_POSTS, STORY_SPAN = 50, 40_000  # about an hour
RESTARTS = (2, 6, 10)  # after these tenths
SAMPLE = 2000
STAGES = {
    "Place and alert": [(tracker.Tracker, "_place")],
    "Refit": [(replay, "_refit")],
    "Keywords and labels": [(tracker, "describe_topics")],
    "Commit": [(Writer, "commit"), (Writer, "stored_copies")],
    "Pack the log, and checkpoint": [(durable, "pack"), (durable, "store_checkpoint")],
}


class Stopwatch:
    def __init__(self):
        self.seconds = Counter()

    def timed(self, stage, function):
        def wrapped(*arguments):
            started = time.perf_counter()
            result = function(*arguments)
            self.seconds[stage] += time.perf_counter() - started
            return result

        return wrapped


def track(firehose, total, folder, watch):
    """A row for each tenth: its seconds, the peak memory so far, and then any restart's seconds."""
    tenths, done, take = [], 0, watch.timed("making", firehose.take)
    for stop in RESTARTS:
        marks = []

        def report(progress, marks=marks):
            if progress.new >= len(marks) * total // 10:
                marks.append(time.perf_counter() - watch.seconds["making"])
                if len(marks) > 1:
                    tenths.append(
                        [marks[-1] - marks[-2], megabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss), ""]
                    )

        with durable_at(folder / "data") as opened:
            opened.warm_up()
            report(replay.Progress())
            posts = (post for _ in range((stop - done) * total // 10_000) for post in take(1000))
            replay.replay(posts, [], opened, report)
            tenths[-1][0] += time.perf_counter() - watch.seconds["making"] - marks[-1]  # the last commit
        del opened
        done, file = stop, write_json_lines(folder / "one.jsonl", firehose.take(1))
        tenths[-1][-1] = f"{measure([*TINGCHAO, 'run', file, '--data', folder / 'data']).seconds:.1f}"
    return tenths


def stock_rate(posts):
    """In a process of its own, so that torch adds nothing to the memory here."""
    with tempfile.TemporaryDirectory() as folder:
        script, rate = Path(__file__).with_name("transformer.py"), Path(folder, "rate")
        measure([sys.executable, script, write_json_lines(Path(folder, "posts.jsonl"), posts), "--stock-rate-to", rate])
        return float(rate.read_text())


def findings(firehose, planted, data):
    with database_at(data) as store:
        listed = {row["id"]: row["topic"] for row in store.stream("SELECT id, topic FROM placements WHERE is_listed")}
        alerted = {post for row in store.rows("SELECT post_ids FROM alerts") for post in row["post_ids"]}
        live = store.rows("SELECT countIf(state != 'ended') AS live FROM topics")[0]["live"]
        pushed = store.rows("SELECT count() AS pushed FROM messages WHERE severity != 'low'")[0]["pushed"]
    stories = [firehose.stories[story] for story in planted]
    held = [max(Counter(filter(None, map(listed.get, story))).values(), default=0) for story in stories]
    in_stories = {post for story in firehose.stories.values() for post in story}
    return {
        "Chatter": f"{1 - len(in_stories) / firehose.count:.0%}",
        "Chatter in listed topics": f"{len(listed.keys() - in_stories) / (firehose.count - len(in_stories)):.1%}",
        "Topics, and of them live at the end": f"{len(set(listed.values())):,}, {live:,}",
        "Untagged stories of 50 posts alerted on": f"{sum(not alerted.isdisjoint(s) for s in stories)} of {len(held)}",
        "Of their posts in one topic: median, least": f"{statistics.median(held):.0f}, {min(held)}",
        "Messages of default severity": pushed,
        "Disk for a post, bytes": f"{sum(file.stat().st_size for file in data.rglob('*')) / firehose.count:,.0f}",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--posts", type=int, default=1_000_000)
    total, firehose, watch = parser.parse_args().posts, Firehose(RATE), Stopwatch()
    starts = range(STORY_SPAN // 4, total - STORY_SPAN, total // 20)
    planted = [
        firehose.plant([s + firehose.rng.random() * STORY_SPAN for _ in range(STORY_POSTS)], tagged=0) for s in starts
    ]
    sample = Firehose(RATE).take(SAMPLE)
    peer = stock_rate(sample)
    tune_process()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as patches:
        for stage, places in STAGES.items():
            for owner, name in places:
                patches.enter_context(patch.object(owner, name, watch.timed(stage, getattr(owner, name))))
        tenths = track(firehose, total, Path(folder), watch)
        found = findings(firehose, planted, Path(folder, "data"))
    rows = [
        [number, f"{total / 10 / seconds:,.0f}", f"{seconds / tenths[1][0]:.2f}", f"{peak:,.0f}", restart]
        for number, (seconds, peak, restart) in enumerate(tenths, 1)
    ]
    print_table(["Tenth", "Posts/s", "Time against the second", "Peak MB so far", "Restart, s"], rows)
    rate = total / sum(seconds for seconds, *_ in tenths)
    speeds = {
        "Posts/s": f"{rate:,.0f}",
        "Times the rate of stock sentence-transformers": f"{rate / peer:.0f} ({peer:.0f} posts/s)",
    }
    print_table(["", ""], (speeds | found).items())
    alone = Stopwatch()
    annotated(sample, encoder("static"))
    alone.timed("Read and clean", read_json)("\n".join(as_lines(sample)).encode(), "", NO_HINTS, SAMPLE)
    alone.timed("Encode", annotated)(sample, encoder("static"))
    costs = {stage: seconds / SAMPLE for stage, seconds in alone.seconds.items()} | {
        s: watch.seconds[s] / total for s in STAGES
    }
    print_table(["Stage", "µs a post"], [[stage, f"{1e6 * cost:.0f}"] for stage, cost in costs.items()])


if __name__ == "__main__":
    main()
