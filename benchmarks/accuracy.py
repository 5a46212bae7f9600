"""Tracks the three files of a Weibo stream and scores them. Options after the folder go to `tingchao run`.

python benchmarks/accuracy.py WEIBO/bench [--encoder none] [--method glmtopic]
python benchmarks/accuracy.py WEIBO/bench --check

With --check it fails when a figure misses its limit. The limits are for default settings on WEIBO/bench and
WEIBO/dense.
"""

import argparse
import gzip
import json
import operator
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from measure import FILES, TINGCHAO, exported, measure, print_table, score, score_reading

FIGURES = "f1 arrival_f1 kept chatter_in_topics missing topics alert_recall alert_precision alert_within_15"
MESSAGES = "messages a day"
# By stream. Each has a limit for each of FILES: as posted, mixed and untagged.
FLOORS = {
    "bench": {
        "f1": (0.84, 0.68, 0.48),
        "arrival_f1": (0.80, 0.62, 0.40),
        "kept": (0.88, 0.82, 0.78),
        "alert_recall": (0.912, 0.78, 0.62),
        "alert_precision": (0.95, 0.91, 0.80),
        "alert_within_15": (0.62, 0.45, 0.30),
        "story_f1": (0.80, 0.78, 0.74),
        "story_precision": (0.81, 0.81, 0.76),  # 0.04 under its aims: by so much it differs between CPUs
        "label_likeness": (0.95, 0.93, 0.45),
        "field_accuracy": (0.95, 0.95, 0.94),
    },
    # The aims for the untagged file's alerts are 0.90 and 0.70, and are not met. These only guard what is reached.
    # The mixed file's f1 just meets its aim of 0.78, but another CPU rounds differently and moves it by about 0.01.
    "dense": {"f1": (0.96, 0.765, 0.50), "alert_recall": (0.95, 0.95, 0.85), "alert_precision": (0.92, 0.90, 0.64)},
}
CEILINGS = {
    "bench": {"chatter_in_topics": (0.07, 0.07, 0.07), "missing": (0, 0, 0), MESSAGES: (40, 40, 40)},
    "dense": {"chatter_in_topics": (0.08, 0.10, 0.10), "missing": (0, 0, 0), MESSAGES: (40, 40, 40)},
}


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
        MESSAGES: [sent[day] for day in sorted(sizes)],
        "of the day's 20 largest": [
            sum(search in covered for search, _ in sizes[day].most_common(20)) for day in sorted(sizes)
        ],
    }


def figures(stream, name, options):
    with tempfile.TemporaryDirectory() as data:
        measure([*TINGCHAO, "run", stream / f"{name}.jsonl.gz", "--data", data, *options])
        scores = score(stream, data)
        reading = score_reading(stream, data) if (stream / "stories.json").exists() else {}
        return {figure: scores[figure] for figure in FIGURES.split()} | reading | pushed(stream, data)


def misses(stream, title, found):
    """A sentence for each of one file's figures that is past its limit, or is no number."""
    column = list(FILES).index(title)
    for limits, holds, words in ((FLOORS, operator.ge, "at least"), (CEILINGS, operator.le, "at most")):
        for figure, limit in ((figure, row[column]) for figure, row in limits[stream].items()):
            for value in _values(found[figure]):
                if value is None or not holds(value, limit):
                    yield f"{title}: {figure} is {value}, and must be {words} {limit}."


def _values(figure):
    return figure if isinstance(figure, list) else [figure]


def _row(figure, columns):
    heading = f"`{figure}`" if figure.isidentifier() else figure
    return [heading, *(", ".join(map(str, _values(column[figure]))) for column in columns)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stream", type=Path)
    parser.add_argument("--only", choices=FILES)
    parser.add_argument("--check", action="store_true")
    arguments, options = parser.parse_known_args()
    name = arguments.stream.resolve().name
    if arguments.check and name not in FLOORS:
        parser.error(f"--check has limits only for {' and '.join(FLOORS)}")
    chosen = [arguments.only] if arguments.only else FILES
    columns = {title: figures(arguments.stream, FILES[title], options) for title in chosen}
    print_table(["", *columns], [_row(figure, columns.values()) for figure in next(iter(columns.values()))])
    if arguments.check and (
        missed := [miss for title, found in columns.items() for miss in misses(name, title, found)]
    ):
        sys.exit("\n".join(missed))


if __name__ == "__main__":
    main()
