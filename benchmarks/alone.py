"""What the Tracker and its commits cost on the full-volume stream, once reading and encoding have been done elsewhere.

python benchmarks/alone.py WEIBO/bench [--posts 200000]
"""

import argparse
import tempfile
import time
from collections import Counter
from concurrent.futures import Future
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from unittest.mock import patch

from measure import print_table
from stores import durable_at
from tingchao.core.batch import Batch
from tingchao.core.process import tune_process
from tingchao.ingest.records import PostMaker
from tingchao.models.annotators import annotate
from tingchao.stream import durable, replay
from tingchao.stream.annotating import Annotating
from tingchao.tracking import tracker
from volume import SKIPPED, endless

STAGES = {
    "Place and alert": (tracker.Tracker, "_place"),
    "Refit": (replay, "_refit"),
    "Keywords and labels": (tracker, "describe_topics"),
    "Look for copies": (durable.DurableTracker, "admit"),
    "Pack the log and checkpoints": (durable, "pack"),
}


def alone(posts, folder):
    """The µs that a post takes in each stage, and in all."""
    seconds, row_of = Counter(), {post.id: row for row, post in enumerate(posts)}

    def timed(stage, function):
        def wrapped(*arguments):
            started = time.perf_counter()
            result = function(*arguments)
            seconds[stage] += time.perf_counter() - started
            return result

        return wrapped

    def look_up(_, piece):
        (found := Future()).set_result(batch.take([row_of[post.id] for post in piece]))
        return found

    with durable_at(folder / "alone") as opened, ExitStack() as patches:
        batch = Batch.concat(
            [annotate(Batch.of(posts[n : n + 1000]), opened.annotators) for n in range(0, len(posts), 1000)]
        )
        patches.enter_context(patch.object(Annotating, "submit", look_up))
        for stage, (owner, name) in STAGES.items():
            patches.enter_context(patch.object(owner, name, timed(stage, getattr(owner, name))))
        timed("All, with the waits for commits", replay.replay)(posts, [], opened)
    return {stage: 1e6 * spent / len(posts) for stage, spent in seconds.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--posts", type=int, default=200_000)
    arguments = parser.parse_args()
    tune_process()
    with tempfile.TemporaryDirectory() as folder:
        records = islice(endless(arguments.folder), SKIPPED, SKIPPED + arguments.posts)
        costs = alone(list(map(PostMaker().make, records)), Path(folder))
    rows = [[stage, f"{cost:.0f}"] for stage, cost in sorted(costs.items(), key=lambda pair: pair[1])]
    print_table(["The Tracker alone", "µs a post"], [*rows, ["Posts a second", f"{1e6 / max(costs.values()):,.0f}"]])


if __name__ == "__main__":
    main()
