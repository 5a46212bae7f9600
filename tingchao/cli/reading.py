"""Reads a run's files in a process of its own, while this one loads the Tracker and then spools the posts."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing

from tingchao.core.helpers import Channel, Helper
from tingchao.errors import TingchaoError
from tingchao.ingest.files import Tell, read_files
from tingchao.ingest.records import Hints
from tingchao.ingest.spool import Packed, packed

_WAITING_CHUNKS = 100


def read_aside(names: list[str], hints: Hints, tell: Tell) -> Iterator[Packed]:
    """Call it before any other thread has started."""
    if "-" in names:  # a helper has no standard input
        return packed(read_files(names, hints, tell))
    return _received(Helper(_read, names, hints, start="fork"), tell)


def _received(helper: Helper, tell: Tell) -> Iterator[Packed]:
    with closing(helper):
        while True:
            try:
                message = helper.receive()
            except (EOFError, OSError):
                raise TingchaoError("The process that reads the files has died. Nothing was stored.") from None
            match message:
                case Packed():
                    yield message
                case str():
                    tell(message)
                case TingchaoError():
                    raise message
                case None:
                    return


def _read(channel: Channel, names: list[str], hints: Hints) -> None:
    with ThreadPoolExecutor(1) as sender:
        sent = deque[Future[None]]()

        def send(message: object) -> None:
            sent.append(sender.submit(channel.send, message))
            if len(sent) > _WAITING_CHUNKS:
                sent.popleft().result()

        try:
            for chunk in packed(read_files(names, hints, send)):
                send(chunk)
        except TingchaoError as error:
            send(error)
        send(None)
