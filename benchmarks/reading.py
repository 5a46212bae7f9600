"""Reading, cleaning and sorting: at ten times the posts, and as a share of a whole `run`.

    python benchmarks/reading.py WEIBO/bench/posts.jsonl.gz

Each reading is a process of its own, start-up included. The smaller file is the first 10,000 posts, and the
larger is those ten times, under new ids.
"""

import argparse
import csv
import gzip
import json
import sys
import tempfile
from pathlib import Path

from measure import TINGCHAO, measure, print_table

POSTS = 10_000
READ = """import sys; from collections import deque
from tingchao.ingest.files import read_file; from tingchao.ingest.spool import Spool
deque(Spool(read_file(sys.argv[1])).in_time_order(), 0)"""


def write(file, records):
    import pyarrow.parquet
    import xlsxwriter

    if file.suffix == ".parquet":
        return pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), file)
    if file.suffix == ".xlsx":
        with xlsxwriter.Workbook(
            file, {"constant_memory": True, "strings_to_urls": False, "strings_to_formulas": False}
        ) as registry:
            sheet = registry.add_worksheet()
            for number, row in enumerate([records[0].keys(), *map(dict.values, records)]):
                sheet.write_row(number, 0, list(row))
        return None
    with file.open("w", encoding="utf-8", newline="") as text:
        if file.suffix == ".csv":
            return csv.writer(text).writerows([records[0].keys(), *map(dict.values, records)])
        if file.suffix == ".json":
            return json.dump({"data": {"list": records}}, text, ensure_ascii=False)
        return text.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--write", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.write:  # in a process of its own, since a child's peak memory starts at its parent's
        records = [json.loads(line) for line in gzip.decompress(arguments.file.read_bytes()).splitlines()[:POSTS]]
        laps = range(int(arguments.write[1]))
        return write(
            Path(arguments.write[0]), [record | {"id": f"{lap}-{record['id']}"} for lap in laps for record in records]
        )
    with tempfile.TemporaryDirectory() as folder:
        sample = Path(folder, "sample.jsonl")
        measure([sys.executable, __file__, arguments.file, "--write", sample, 1])
        run, rows = measure([*TINGCHAO, "run", sample, "--data", Path(folder, "data")]), []
        for form in ("jsonl", "csv", "json", "parquet", "xlsx"):
            file, costs = Path(folder, f"posts.{form}"), []
            for laps in (1, 10):
                measure([sys.executable, __file__, arguments.file, "--write", file, laps])
                costs.append(measure([sys.executable, "-c", READ, file]))
            small, large = costs
            memory = f"{small.peak_megabytes:.0f}, {large.peak_megabytes:.0f}"
            rows.append(
                [
                    form,
                    f"{small.seconds:.1f}",
                    f"{small.seconds / run.seconds:.2f}",
                    f"{large.seconds / small.seconds:.1f}",
                    memory,
                ]
            )
    return print_table(["", "Seconds", "Share of `run`", "Ten times the posts takes", "Peak MB, small and large"], rows)


if __name__ == "__main__":
    main()
