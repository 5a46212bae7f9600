"""Tracks a stream's mixed file, and scores what `watch try` finds for each of its names and subjects.

python benchmarks/watches.py WEIBO/bench
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import FILES, TINGCHAO, measure, print_table


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stream", type=Path)
    stream = parser.parse_args().stream.resolve()
    with tempfile.TemporaryDirectory() as data:
        measure([*TINGCHAO, "run", stream / f"{FILES['mixed']}.jsonl.gz", "--data", data])
        command = Path(sys.executable).with_name("tingchao")
        scores = json.loads(
            subprocess.check_output([sys.executable, stream.parent / "score_watches.py", stream, data, command])
        )
    kinds = dict.fromkeys(name.rpartition("_")[0] for name in scores)
    print_table(
        ["", "Precision", "Recall"], [[kind, scores[f"{kind}_precision"], scores[f"{kind}_recall"]] for kind in kinds]
    )


if __name__ == "__main__":
    main()
