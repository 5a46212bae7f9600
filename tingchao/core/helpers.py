"""Helper processes, for work that would hold the interpreter. None outlives the process that started it."""

import multiprocessing
import os
import pickle
import signal
import socket
import threading
from collections.abc import Callable
from multiprocessing.connection import wait
from typing import Any, Literal

from tingchao.core.process import tune_process

_LENGTH_BYTES = 8


class Channel:
    """Carries objects both ways. Unlike a `Pipe`, it takes the interpreter once for a message, and not for each 64 KB.

    Its methods raise EOFError or OSError once the other end has gone.
    """

    def __init__(self, end: socket.socket) -> None:
        self._socket = end

    @property
    def has_message(self) -> bool:
        return bool(wait([self._socket], 0))

    def send(self, value: object) -> None:
        packed = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        self._socket.sendall(len(packed).to_bytes(_LENGTH_BYTES) + packed)

    def receive(self) -> Any:
        return pickle.loads(self._read(int.from_bytes(self._read(_LENGTH_BYTES))))

    def close(self) -> None:
        self._socket.close()

    def _read(self, size: int) -> bytes:
        received = b""
        while len(received) < size:
            if not (more := self._socket.recv(size - len(received), socket.MSG_WAITALL)):
                raise EOFError
            received += more
        return received


class Helper(Channel):
    """Runs `work(channel, *arguments)`. A fork starts at once, but cannot be made once the database is open."""

    def __init__(
        self, work: Callable[..., None], *arguments: object, start: Literal["spawn", "fork"] = "spawn"
    ) -> None:
        own, theirs = socket.socketpair()
        super().__init__(own)
        context: Any = multiprocessing.get_context(start)
        self.process = context.Process(target=_run, args=(work, theirs, arguments), daemon=True)
        with theirs:
            self.process.start()

    def close(self) -> None:
        self.process.kill()
        self.process.join()
        super().close()


def _run(work: Callable[..., None], end: socket.socket, arguments: tuple[object, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    multiprocessing.set_start_method("fork", force=True)  # or numba's lock is a named one, which a kill would leak
    threading.Thread(target=_die_with_parent, daemon=True).start()
    tune_process()
    try:
        work(Channel(end), *arguments)
    except (EOFError, ConnectionError):
        return


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
