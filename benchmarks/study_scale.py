"""The time and memory of the whole `tingchao study`, on some posts of the full-volume stream and on ten times as many.

python benchmarks/study_scale.py WEIBO/bench [--documents 500000] [--only fused]
"""

import argparse
import re
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import TINGCHAO, measure, print_table
from volume import SKIPPED, endless, write

STUDIES = {"`fused`": [], "`fused`, 30 themes": ["--topics", "30"], "`glmtopic`": ["--model", "glmtopic"]}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--documents", type=int, default=500_000)
    parser.add_argument("--only", default="", help="a pattern for the names of the rows")
    arguments = parser.parse_args()
    counts, rows = (arguments.documents // 10, arguments.documents), []
    with TemporaryDirectory() as folder:
        records = list(islice(endless(arguments.folder), SKIPPED, SKIPPED + arguments.documents))
        files = [write(Path(folder, "few.jsonl"), records[::10]), write(Path(folder, "many.jsonl"), records)]
        del records
        for name, options in STUDIES.items():
            if re.search(arguments.only, name):
                command = [*TINGCHAO, "study", *options, "--no-svg", "--out", Path(folder, "out")]
                few, many = (measure([*command, file]) for file in files)
                costs = (f"{cost.seconds:.0f} s, {cost.peak_megabytes:,.0f} MB" for cost in (few, many))
                rows.append([name, *costs, f"{many.seconds / few.seconds:.1f}"])
    print_table(["", *(f"{count:,} documents" for count in counts), "Times as long"], rows)


if __name__ == "__main__":
    main()
