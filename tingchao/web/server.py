"""The web server of `tingchao serve`, which runs in a thread beside the tracker."""

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from tingchao.core.settings import Settings
from tingchao.errors import InputError
from tingchao.storage.database import Database
from tingchao.stream.live.service import LiveTracker
from tingchao.web.app import create_app
from tingchao.web.guard import check_exposure

logger = logging.getLogger(__name__)

_LONGEST_HEAD = 1_000_000  # bytes; a watch's trial has its lists of words in its address


class WebServer:
    def __init__(self, settings: Settings) -> None:
        check_exposure(settings)
        self._settings = settings

    @contextmanager
    def listening(self) -> Iterator[str]:
        host, port = self._settings.host, self._settings.port
        try:
            self._socket = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except OSError as error:
            raise InputError(f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port.") from error
        with self._socket:
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            yield self._url()

    @contextmanager
    def answering(self, tracker: LiveTracker, database: Database, settings: Settings, key: str) -> Iterator[None]:
        config = uvicorn.Config(
            create_app(tracker, database, settings, key),
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            ws="none",
            h11_max_incomplete_event_size=_LONGEST_HEAD,
            timeout_graceful_shutdown=1,
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([self._socket],), name="web", daemon=True)
        thread.start()
        logger.info("Listening on %s, with the data in %s.", self._url(), settings.place)
        logger.info("The dashboard is at %s/%s", self._url(), " (sign in with the token)" * bool(settings.token))
        try:
            yield
        finally:
            server.should_exit = True
            thread.join(2)

    def _url(self) -> str:
        """As other commands can reach it: on this machine for a directory, and from anywhere for a server."""
        host, port = self._socket.getsockname()[:2]
        if host in ("0.0.0.0", "::"):
            host = socket.gethostname() if self._settings.clickhouse else "::1" if host == "::" else "127.0.0.1"
        return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
