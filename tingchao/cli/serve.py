"""`serve`: puts the live tracker, its background tasks and the web server together."""

import logging
import secrets
import socket
import threading
from contextlib import ExitStack, closing
from functools import partial

import uvicorn

from tingchao.core.settings import Settings
from tingchao.errors import BusyError, InputError, TingchaoError
from tingchao.ingest.records import Hints
from tingchao.models.llm.client import Llm, is_configured
from tingchao.notify.daily import send_due_briefings
from tingchao.notify.outbox import Dispatcher
from tingchao.storage.database import Database, connect
from tingchao.stream.access import served_at
from tingchao.stream.labeller import Labeller
from tingchao.stream.live.service import BackgroundTask, LiveTracker
from tingchao.stream.remote import Remote, address_file
from tingchao.stream.retention import apply_retention
from tingchao.stream.sources.kafka.connection import client_options
from tingchao.web.app import create_app
from tingchao.web.guard import check_exposure

logger = logging.getLogger(__name__)

_LABELS_A_ROUND = 10  # then the order of importance is worked out afresh


def serve(settings: Settings, stopping: threading.Event) -> None:
    check_exposure(settings)
    Hints.of(settings)
    if settings.kafka or settings.encoded:
        client_options(settings)
    llm = Llm(settings) if is_configured(settings) else None
    with ExitStack() as stack:
        if (database := _hold(settings, stopping, stack)) is None:
            return
        listener = stack.enter_context(_listen(settings))
        settings = settings.model_copy(update={"port": listener.getsockname()[1]})  # for links, after --port 0
        url, key = _url(settings, listener), secrets.token_urlsafe(24)
        if database.is_embedded:
            database.prepare(create=True)
            address_file(settings.data).write_text(f"{url}#{key}", encoding="utf-8")
            stack.callback(address_file(settings.data).unlink)
        tracker = LiveTracker(database, settings, f"{url}#{key}", stopping)
        app = create_app(tracker, database, settings, key)
        options = {
            "log_config": None,
            "access_log": False,
            "proxy_headers": False,
            "server_header": False,
            "ws": "none",
        }
        config = uvicorn.Config(app, timeout_graceful_shutdown=1, **options)  # type: ignore[arg-type]
        server = uvicorn.Server(config)
        web = threading.Thread(target=server.run, args=([listener],), name="web", daemon=True)
        web.start()
        logger.info("Listening on %s, with the data in %s.", url, settings.place)
        logger.info("The dashboard is at %s/%s", url, " (sign in with the token)" * bool(settings.token))
        try:
            tracker.run(_background_tasks(tracker, database, llm, settings))
        finally:
            stopping.set()
            server.should_exit = True
            web.join(2)


def _hold(settings: Settings, stopping: threading.Event, stack: ExitStack) -> Database | None:
    """Waits for another command to leave the directory, but not for another `serve`."""
    has_said = False
    while not stopping.is_set():
        try:
            return stack.enter_context(connect(settings, create=True))
        except BusyError as error:
            with closing(Remote(served_at(settings))) as other:
                if other.url and other.is_up():
                    raise TingchaoError(
                        f"{settings.data} is already served at {other.url}. A standby needs --clickhouse."
                    ) from None
            if not has_said:
                logger.info("%s Waiting for it.", error)
            has_said = True
            stopping.wait(0.3)
    return None


def _listen(settings: Settings) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {settings.host}:{settings.port}: {error.strerror}. Try another --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(settings: Settings, listener: socket.socket) -> str:
    """As other commands can reach it: on this machine for a directory, and from anywhere for a server."""
    host, port = listener.getsockname()[:2]
    if host in ("0.0.0.0", "::"):
        host = socket.gethostname() if settings.clickhouse else "::1" if host == "::" else "127.0.0.1"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _background_tasks(
    tracker: LiveTracker, database: Database, llm: Llm | None, settings: Settings
) -> list[BackgroundTask]:
    def push() -> None:
        dispatcher.deliver()
        send_due_briefings(database, dispatcher, settings)

    def retain() -> None:
        apply_retention(database, settings, lambda command: tracker.runner.requests.order(command).result())

    dispatcher = Dispatcher(database, settings, is_one_off=False)
    tasks = [BackgroundTask("Retention", 600, retain)] if settings.retention_days else []
    tasks += [BackgroundTask("Pushing", 2, push)] if settings.channels else []
    if llm:
        tasks.append(
            BackgroundTask("Labelling", 15, partial(Labeller(database, llm, settings).label, most=_LABELS_A_ROUND))
        )
    return tasks
