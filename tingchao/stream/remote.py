"""Reaches a running `serve` from another command."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import httpx
import msgspec

from tingchao.core.entries import Command
from tingchao.core.post import Post, Reject
from tingchao.core.settings import Settings
from tingchao.errors import InputError, StorageError, TingchaoError
from tingchao.storage.database import SCRATCH_FOLDER
from tingchao.storage.store import Row
from tingchao.stream.delivery import deliver
from tingchao.stream.frames import Delivery, Statement, unframed
from tingchao.stream.progress import Progress

_HELLO_SECONDS = 10


def address_file(directory: Path) -> Path:
    """In a folder that only its owner can read, and that is emptied whenever the directory is opened."""
    return directory / SCRATCH_FOLDER / "address"


class Remote:
    """Takes posts and commands. Where the database is embedded, it is also a Store."""

    def __init__(self, address: str) -> None:
        """`address` is a URL with the private key as its fragment."""
        self.url, _, key = address.partition("#")
        self._client = httpx.Client(
            base_url=f"{self.url}/private/",
            headers={"Authorization": f"Bearer {key}"},
            timeout=httpx.Timeout(None, connect=5),
            trust_env=False,  # a proxy has no business with this
        )

    def is_up(self) -> bool:
        try:
            return self._client.post("hello", timeout=_HELLO_SECONDS).is_success
        except httpx.HTTPError:
            return False

    def close(self) -> None:
        self._client.close()

    def deliver(
        self,
        posts: Iterable[Post],
        rejects: Iterable[Reject],
        settings: Settings,
        report: Callable[[Progress], None],
        *,
        is_replay: bool,
    ) -> Progress:
        wanted = settings.model_dump(include={"encoder", "dimensions", "method"})

        def send(chunk: list[Post | Reject]) -> Progress:
            parts = [r for r in chunk if isinstance(r, Post)], [r for r in chunk if isinstance(r, Reject)]
            with self._post("posts", Delivery(*parts, is_replay, wanted)) as response:
                return msgspec.msgpack.decode(response.read(), type=Progress)

        return deliver(chain(posts, rejects), send, report)

    def run_command(self, command: Command) -> None:
        with self._post("commands", command):
            pass

    def rows(self, query: str, /, **parameters: object) -> list[Row]:
        return list(self._run(Statement("rows", query, parameters)))

    def stream(self, query: str, /, **parameters: object) -> Iterator[Row]:
        return self._run(Statement("stream", query, parameters))

    def execute(self, statement: str, /, **parameters: object) -> None:
        list(self._run(Statement("execute", statement, parameters)))

    def insert(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        list(self._run(Statement("insert", table, rows=list(rows))))

    def _run(self, statement: Statement) -> Iterator[Row]:
        with self._post("statements", statement) as response:
            for part in unframed(response.iter_bytes()):
                if isinstance(part, str) and part:
                    raise StorageError(part)
                yield from part

    @contextmanager
    def _post(self, path: str, value: object) -> Iterator[httpx.Response]:
        try:
            while True:
                with self._client.stream("POST", path, content=msgspec.msgpack.encode(value)) as response:
                    if response.is_success:
                        yield response
                        return
                    response.read()
                if response.status_code != 429:
                    raise (InputError if response.status_code == 400 else TingchaoError)(response.json()["detail"])
                time.sleep(1)
        except (httpx.HTTPError, ValueError, KeyError) as error:
            raise TingchaoError(
                f"Lost `tingchao serve` at {self.url} ({error}). The command can be run again."
            ) from None
