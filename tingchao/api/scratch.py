"""The private folder in which an in-memory Tracker's database lives, and which does not outlast the program."""

import fcntl
import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from tingchao.core.caches import is_private
from tingchao.errors import TingchaoError

_PREFIX = "tingchao-tracker-"
# `read` returns at a line, or when all who hold the pipe have ended, however they ended.
_CLEANER = 'trap "" HUP INT TERM; echo; read -r line; command -p rm -rf -- "$0"'


class Scratch:
    """A small shell process removes the folder, since no handler of this one would run after kill -9."""

    def __init__(self) -> None:
        try:
            _remove_abandoned()
            self.path = Path(tempfile.mkdtemp(prefix=_PREFIX))
        except OSError:
            raise TingchaoError("A Tracker needs a temporary folder. Set TMPDIR to one that can be written.") from None
        self._lock = os.open(self.path, os.O_RDONLY)
        fcntl.flock(self._lock, fcntl.LOCK_SH)
        self._cleaner = subprocess.Popen(
            ["/bin/sh", "-c", _CLEANER, self.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Jupyter kills a kernel's whole process group
        )
        assert self._cleaner.stdin and self._cleaner.stdout
        self._cleaner.stdout.readline()  # its trap is set
        self.hold = self._cleaner.stdin.fileno()  # a process that inherits this keeps the folder while it lives

    def remove(self) -> None:
        self._cleaner.communicate(b"\n")
        shutil.rmtree(self.path, ignore_errors=True)  # the cleaner may have been killed
        os.close(self._lock)


def _remove_abandoned() -> None:
    """Those that a power cut left. An empty one may be new, and not locked yet."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if is_private(folder) and any(folder.iterdir()):
                lock = os.open(folder, os.O_RDONLY)
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(folder)
                finally:
                    os.close(lock)
