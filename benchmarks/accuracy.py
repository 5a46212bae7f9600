"""Tracks the three files of a Weibo stream and scores them. Options after the folder go to `tingchao run`.

python benchmarks/accuracy.py WEIBO/bench [--encoder none] [--method glmtopic]
"""

import argparse
import gzip
import json
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from measure import FILES, TINGCHAO, exported, measure, print_table, score

FIGURES = "f1 arrival_f1 kept chatter_in_topics missing topics alert_recall alert_precision alert_within_15"


def pushed(stream, data):
    """By day: messages of default severity before any budget, and how many of its 20 largest searches they cover."""
    truth = json.loads(gzip.decompress((stream / "truth.json.gz").read_bytes()))["posts"]
    messages = [m for m in map(json.loads, exported(data, "messages").splitlines()) if m["severity"] != "low"]
    covered = set()
    for message in messages:
        votes = Counter(search for post_id in message["post_ids"] for search in truth[post_id]["searches"])
        covered |= {search for search, count in votes.items() if 2 * count > len(message["post_ids"])}
    sizes = defaultdict(Counter)
    for post in truth.values():
        sizes[post["created_at"][:10]].update(post["searches"])
    sent = Counter(message["at"][:10] for message in messages)
    return {
        "messages a day": ", ".join(str(sent[day]) for day in sorted(sizes)),
        "of the day's 20 largest": ", ".join(
            str(sum(search in covered for search, _ in sizes[day].most_common(20))) for day in sorted(sizes)
        ),
    }


def figures(stream, name, options):
    with tempfile.TemporaryDirectory() as data:
        measure([*TINGCHAO, "run", stream / f"{name}.jsonl.gz", "--data", data, *options])
        scores = score(stream, data)
        return {f"`{figure}`": scores[figure] for figure in FIGURES.split()} | pushed(stream, data)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stream", type=Path)
    parser.add_argument("--only", choices=FILES)
    arguments, options = parser.parse_known_args()
    chosen = [arguments.only] if arguments.only else FILES
    columns = [figures(arguments.stream, FILES[title], options) for title in chosen]
    print_table(["", *chosen], [[figure, *(column[figure] for column in columns)] for figure in columns[0]])


if __name__ == "__main__":
    main()
