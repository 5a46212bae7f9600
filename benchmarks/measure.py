"""What the benchmarks share: running a command in a process of its own, and measuring it."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass

TINGCHAO = [sys.executable, "-m", "tingchao"]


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


def megabytes(max_rss):
    return max_rss * (1 if sys.platform == "darwin" else 1024) / 1e6


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
