"""What the benchmarks share: running a command in a process of its own, and measuring it."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # for its real servers and processes
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does

TINGCHAO = [sys.executable, "-m", "tingchao"]
FILES = {"as posted": "posts", "mixed": "posts-mixed", "untagged": "posts-untagged"}


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_megabytes: float


def measure(command, **environment):
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, env=os.environ | environment)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command} failed")
    return Cost(time.perf_counter() - started, megabytes(usage.ru_maxrss))


def exported(data, what):
    return subprocess.check_output([*TINGCHAO, "export", what, "--data", data])


def score(stream, data):
    """The figures of the scorer that stands beside the stream's folder."""
    return _scored(stream, "score.py", stream / "truth.json.gz", data, "assignments", "alerts")


def score_reading(stream, data):
    """The same for stories, labels and fields."""
    return _scored(stream, "score_reading.py", stream, data, "assignments", "topics")


def _scored(stream, script, truth, data, *tables):
    with tempfile.TemporaryDirectory() as folder:
        exports = [Path(folder, what) for what in tables]
        for export in exports:
            export.write_bytes(exported(data, export.name))
        scorer = [sys.executable, stream.resolve().parent / script, truth, *exports]
        return json.loads(subprocess.check_output(scorer))


def megabytes(max_rss):
    return max_rss * (1 if sys.platform == "darwin" else 1024) / 1e6


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
