"""The worker's process: it answers calls until the program that started it ends."""

import logging
import os
import sys
import threading
import traceback
from contextlib import suppress
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from typing import Any

from tingchao import errors
from tingchao.core.caches import place_caches
from tingchao.core.process import tune_process
from tingchao.core.settings import Settings


class _Caller:
    def __init__(self, channel: "Connection[Any, Any]") -> None:
        self._channel, self._lock = channel, threading.Lock()

    def put_nowait(self, answer: object) -> None:
        """The answer to a call, or before it a record of the log, from any thread."""
        with self._lock:
            self._channel.send(answer)


def main() -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    tune_process()
    with suppress(errors.TingchaoError):  # reading needs no cache, and a Tracker's jobs ask again
        place_caches()
    channel = Connection(int(sys.argv[1]))
    caller = _Caller(channel)
    logging.basicConfig(handlers=[logging.NullHandler()])  # libraries log each retry, with its URL
    logging.getLogger("tingchao").addHandler(QueueHandler(caller))  # type: ignore[arg-type]
    from tingchao.api import jobs  # only now, since libraries read the caches' variables when they are imported

    with suppress(EOFError, ConnectionError):
        while True:
            job, (settings, *arguments) = channel.recv()
            try:
                answer = getattr(jobs, job)(settings, *arguments)
            except Exception as error:
                answer = _portable(error, settings)
            caller.put_nowait(answer)


def _portable(error: Exception, settings: Settings) -> errors.TingchaoError:
    """As one of the plain kinds, which the caller can unpickle without importing the rest of the package."""
    if not isinstance(error, errors.TingchaoError):
        return errors.TingchaoError(settings.without_secrets(f"A fault in Tingchao:\n{traceback.format_exc()}"))
    kind: type[errors.TingchaoError] = next(kind for kind in type(error).mro() if kind.__module__ == errors.__name__)
    return kind(str(error))


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # nothing is ever written there
    os._exit(0)


if __name__ == "__main__":
    main()
