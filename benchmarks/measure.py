"""What the benchmarks share: running a command in a process of its own, and measuring it."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # for its real servers and processes
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does

TINGCHAO = [sys.executable, "-P", "-m", "tingchao"]
_RELEASE = Path(__file__).parents[1] / ".venv-release"
FILES = {"as posted": "posts", "mixed": "posts-mixed", "untagged": "posts-untagged"}


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_megabytes: float


def release():
    """The environment in which the same command runs release 0.1.0."""
    if not (_RELEASE / "tingchao").is_dir():
        sys.exit("Install the release to compare with: make release")
    return {"PYTHONPATH": str(_RELEASE)}


def measure(command, **environment):
    started, peak = time.perf_counter(), 0.0
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, env=os.environ | environment)
    while process.returncode is None:
        peak = max(peak, memory_of(process.pid))
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.25)
    if process.returncode:
        sys.exit(f"{command} failed")
    return Cost(time.perf_counter() - started, peak)


def memory_of(pid):
    """The megabytes of a process and all below it, with shared pages counted once. Only Linux tells them."""
    with suppress(OSError, TypeError):  # it has just ended
        own = int(re.search(r"Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1]) * 1024 / 1e6
        children = " ".join(file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children"))
        return own + sum(map(memory_of, children.split()))
    return 0.0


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


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
