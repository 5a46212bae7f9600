"""Runs a tingchao command that is killed at its Nth write to the database: before it, or while it is under way.

python dying.py N before|during COMMAND...
"""

import os
import signal
import subprocess
import sys
import threading
from itertools import count

from tingchao.cli.app import main
from tingchao.storage.database import Database


def dies(write, when, *command):
    """Whether the command got as far as that write."""
    arguments = [sys.executable, __file__, str(write), when, *map(str, command)]
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert done.returncode in (0, -signal.SIGKILL), done.stderr
    return done.returncode != 0


def dying(write):
    def counted(*arguments, **parameters):
        if next(writes) != fatal:
            return write(*arguments, **parameters)
        if when == "during":
            threading.Timer(0.002, os.kill, (os.getpid(), signal.SIGKILL)).start()
            write(*arguments, **parameters)
        os.kill(os.getpid(), signal.SIGKILL)

    return counted


if __name__ == "__main__":
    writes, fatal, when = count(1), int(sys.argv.pop(1)), sys.argv.pop(1)
    Database.execute, Database.insert = dying(Database.execute), dying(Database.insert)
    main()
