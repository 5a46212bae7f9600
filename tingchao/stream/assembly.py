"""Puts `serve` together: the data, the live tracker with its sources and background tasks, and the web server."""

import logging
import secrets
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, closing
from functools import partial
from typing import Protocol
from urllib.parse import urlsplit

from tingchao.core.entries import Command
from tingchao.core.settings import Settings
from tingchao.errors import BusyError, TingchaoError
from tingchao.ingest.records import Hints
from tingchao.models.llm.client import Llm, is_configured
from tingchao.notify.daily import send_due_briefings
from tingchao.notify.outbox import Dispatcher
from tingchao.reports.matching import Matcher
from tingchao.storage.database import Database, connect
from tingchao.stream.access import served_at
from tingchao.stream.labeller import Labeller
from tingchao.stream.live.service import BackgroundTask, LiveTracker
from tingchao.stream.profile import Profile
from tingchao.stream.remote import Remote, address_file
from tingchao.stream.retention import apply_retention
from tingchao.stream.sources.base import Source
from tingchao.stream.sources.folder.source import FolderSource
from tingchao.stream.sources.http import HttpSource
from tingchao.stream.sources.kafka.connection import client_options
from tingchao.stream.sources.kafka.source import KafkaSource
from tingchao.stream.watches import SubjectWatcher

logger = logging.getLogger(__name__)

_SUBJECT_SECONDS = 15
_LABELS_A_ROUND = 10  # then the order of importance is worked out afresh


class Frontend(Protocol):
    """The web server, which is in the layer above this one."""

    def listening(self) -> AbstractContextManager[str]:
        """Takes the port, and gives the URL at which other commands reach it."""

    def answering(
        self, tracker: LiveTracker, database: Database, settings: Settings, key: str
    ) -> AbstractContextManager[None]:
        """`key` opens the private channel of those commands."""


def open_sources(settings: Settings, profile: Profile) -> list[Source]:
    """Every source of the service. Add a new one here."""
    sources: list[Source] = [HttpSource(settings.queue_posts)]
    if settings.follow:
        sources.append(FolderSource(settings.follow, Hints.of(settings)))
    if settings.kafka:
        sources.append(KafkaSource(settings, profile))
    return sources


def run_service(
    settings: Settings, frontend: Frontend, stopping: threading.Event, feed: Callable[[str], None] | None = None
) -> None:
    """Returns once `stopping` is set. Wrong settings are refused before the data is opened.

    `feed` runs beside the service, and is given its URL.
    """
    Hints.of(settings)
    if settings.kafka or settings.encoded:
        client_options(settings)
    llm = Llm(settings) if is_configured(settings) else None
    with ExitStack() as stack:
        if (database := _hold(settings, stopping, stack)) is None:
            return
        url, key = stack.enter_context(frontend.listening()), secrets.token_urlsafe(24)
        settings = settings.model_copy(update={"port": urlsplit(url).port})  # for links, after --port 0
        if database.is_embedded:
            database.prepare(create=True)
            address_file(settings.data).write_text(f"{url}#{key}", encoding="utf-8")
            stack.callback(address_file(settings.data).unlink)
        tracker = LiveTracker(database, settings, f"{url}#{key}", stopping)
        stack.enter_context(frontend.answering(tracker, database, settings, key))
        stack.callback(stopping.set)
        if feed:
            threading.Thread(target=feed, args=(url,), name="feed", daemon=True).start()
        tracker.run(partial(open_sources, settings), _background_tasks(tracker, database, llm, settings))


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


def _background_tasks(
    tracker: LiveTracker, database: Database, llm: Llm | None, settings: Settings
) -> list[BackgroundTask]:
    def push() -> None:
        dispatcher.deliver()
        send_due_briefings(database, dispatcher, settings)

    def run_command(command: Command) -> None:
        tracker.runner.submit(command).result()

    dispatcher = Dispatcher(database, settings, is_one_off=False)
    subjects = SubjectWatcher(database, Matcher(database, settings), run_command)
    tasks = [BackgroundTask("Matching subjects", _SUBJECT_SECONDS, subjects.check)]
    retain = partial(apply_retention, database, settings, run_command)
    tasks += [BackgroundTask("Retention", 600, retain)] if settings.retention_days else []
    tasks += [BackgroundTask("Pushing", 2, push)] if settings.channels else []
    if llm:
        tasks.append(
            BackgroundTask("Labelling", 15, partial(Labeller(database, llm, settings).label, most=_LABELS_A_ROUND))
        )
    return tasks
