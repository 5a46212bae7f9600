"""Tracks the three files of a Weibo stream and scores them. Options after the folder go to `tingchao run`.

python benchmarks/accuracy.py WEIBO/bench [--encoder none] [--method glmtopic]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import TINGCHAO, measure, print_table

FILES = {"as posted": "posts", "mixed": "posts-mixed", "untagged": "posts-untagged"}
FIGURES = "f1 arrival_f1 kept chatter_in_topics missing topics alert_recall alert_precision alert_within_15"


def score(stream, name, options):
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "data")
        measure([*TINGCHAO, "run", stream / f"{name}.jsonl.gz", "--data", data, *options])
        exports = [Path(folder, what) for what in ("assignments", "alerts")]
        for export in exports:
            export.write_bytes(subprocess.check_output([*TINGCHAO, "export", export.name, "--data", data]))
        scorer = [sys.executable, stream.parent / "score.py", stream / "truth.json.gz", *exports]
        return json.loads(subprocess.check_output(scorer))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stream", type=Path)
    arguments, options = parser.parse_known_args()
    scores = [score(arguments.stream.resolve(), name, options) for name in FILES.values()]
    print_table(["", *FILES], [[f"`{figure}`", *(found[figure] for found in scores)] for figure in FIGURES.split()])


if __name__ == "__main__":
    main()
