"""Runs the real command in a process of its own."""

import json
import os
import subprocess
import sys

COMMAND = [sys.executable, "-m", "tingchao"]


def tingchao(*arguments, stdin=None, exit_code=0, **environment):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        env=os.environ | environment,
        timeout=600,
    )
    assert done.returncode == exit_code, done.stderr
    assert "Traceback" not in done.stderr
    return done


def json_lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]
