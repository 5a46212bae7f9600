"""Scores what is pushed at Weibo's real volumes, beside a plain counter of hashtags.

python benchmarks/pushes.py WEIBO/bench [--data DIR]

It tracks the full-volume stream with `tingchao run`, unless --data names a directory that holds it already.
The counter pushes a hashtag once, when it has so many posts in ten minutes. It is given the lowest such number that
keeps every day within the budget, which only hindsight can know.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from datetime import datetime
from itertools import accumulate, count
from pathlib import Path

from measure import TINGCHAO, exported, measure, print_table
from tingchao.text.folding import hashtags
from tingchao.tracking.parameters import MESSAGES, PUSHES
from volume import full_volume

WINDOW = 600


def scored(scorer, folder, assignments, messages):
    """Both are JSON Lines."""
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, "assignments"), Path(scratch, "messages")]
        for file, lines in zip(files, (assignments, messages), strict=True):
            file.write_bytes(lines)
        return json.loads(subprocess.check_output([*scorer, "score", folder, *files]))


def counted(stream):
    """The counter's threshold, its assignments and its messages."""
    assignments, tagged = [], defaultdict(list)
    with stream.open(encoding="utf-8") as lines:
        for post in map(json.loads, lines):
            tag = next(iter(hashtags(post["text"])), None)
            assignments.append(json.dumps({"id": post["id"], "topic": tag}))
            if tag:
                tagged[tag].append((post["created_at"], post["id"]))
    records = [(posts, _highest_counts(posts)) for posts in tagged.values()]
    for threshold in count(1):
        reached = [(posts, bisect_left(highest, threshold)) for posts, highest in records if highest[-1] >= threshold]
        days = Counter(posts[place][0][:10] for posts, place in reached)
        if max(days.values(), default=0) <= PUSHES.daily_budget:
            break
    messages = [json.dumps(_message(posts[: place + 1])) for posts, place in reached]
    return threshold, "\n".join(assignments).encode(), "\n".join(messages).encode()


def _highest_counts(posts):
    """At each post, the most that any ten minutes have held so far."""
    times = [datetime.fromisoformat(at).timestamp() for at, _ in posts]
    return list(accumulate((place + 1 - bisect_right(times, at - WINDOW) for place, at in enumerate(times)), max))


def _message(posts):
    evidence = [post_id for _, post_id in posts[-MESSAGES.evidence_posts :]]
    return {"kind": "emerging", "severity": "medium", "at": posts[-1][0], "post_ids": evidence}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--data", type=Path)
    arguments = parser.parse_args()
    folder, scorer = arguments.folder, [sys.executable, arguments.folder.resolve().parent / "full_volume.py"]
    with tempfile.TemporaryDirectory() as scratch:
        stream, data = full_volume(folder), arguments.data or Path(scratch, "data")
        if not data.exists():
            measure([*TINGCHAO, "run", stream, "--data", data])
        rows = {"Tingchao": scored(scorer, folder, exported(data, "assignments"), exported(data, "messages"))}
        threshold, *results = counted(stream)
        rows[f"Hashtag counter, at {threshold} posts in ten minutes"] = scored(scorer, folder, *results)
    print_table(
        ["", *(f"`{name}`" for name in rows["Tingchao"])], [[name, *row.values()] for name, row in rows.items()]
    )


if __name__ == "__main__":
    main()
