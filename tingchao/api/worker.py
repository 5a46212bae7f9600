"""Calls the functions of jobs.py in a child process.

It is a plain subprocess, since multiprocessing's would run the user's script again, and chDB does not survive a fork.
"""

import logging
import os
import subprocess
import sys
import threading
import weakref
from contextlib import ExitStack
from multiprocessing.connection import Pipe
from pathlib import Path
from typing import Any

from tingchao.api.keywords import in_keywords
from tingchao.api.scratch import Scratch
from tingchao.errors import InputError, TingchaoError


class Worker:
    """Takes one call at a time. A process that fails or is interrupted is killed, and the next call starts another.

    That loses nothing, since all that a job has done is in a database's commits.
    """

    def __init__(self, scratch: Scratch | None = None) -> None:
        """It removes `scratch` when it is closed or dropped, or when the program ends."""
        self._owner, self._lock, self._held = os.getpid(), threading.Lock(), [scratch.hold] if scratch else []
        self._running = ExitStack()
        self._process: subprocess.Popen[bytes] | None = None
        self.close = weakref.finalize(self, _close, self._owner, self._running, scratch)

    def call(self, job: str, *arguments: object) -> Any:
        """Raises what the job raises, and passes on what it logs."""
        if os.getpid() != self._owner:
            raise InputError("A Tracker works only in the process that made it. Make one in this process.")
        with self._lock:
            if not self.close.alive:
                raise InputError("This Tracker is closed.")
            try:
                answer = self._ask(job, arguments)
            except BaseException:
                self._running.close()
                raise
            if isinstance(answer, TingchaoError):
                if not isinstance(answer, InputError):
                    self._running.close()  # its Tracker may be ahead of storage
                raise type(answer)(in_keywords(str(answer)))
            return answer

    def _ask(self, job: str, arguments: tuple[object, ...]) -> object:
        if self._process is None or self._process.poll() is not None:
            self._start()
        try:
            self._channel.send((job, arguments))
            while isinstance(answer := self._channel.recv(), logging.LogRecord):
                logging.getLogger(answer.name).log(answer.levelno, "%s", in_keywords(answer.getMessage()))
        except (EOFError, OSError):
            raise TingchaoError(
                "Tingchao's worker process died, perhaps for lack of memory. The same call again goes on from the "
                "last commit."
            ) from None
        return answer

    def _start(self) -> None:
        self._running.close()
        self._channel, theirs = Pipe()
        self._running.enter_context(self._channel)
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "tingchao.api.child", str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno(), *self._held],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)},
                start_new_session=True,  # Ctrl-C in another cell is not meant for it
            )
        self._process = self._running.enter_context(process)
        self._running.callback(process.kill)


def _close(owner: int, running: ExitStack, scratch: Scratch | None) -> None:
    if os.getpid() == owner:  # a fork has copies, and must leave the originals alone
        running.close()
        if scratch:
            scratch.remove()
