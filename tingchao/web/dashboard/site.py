"""What every view draws on."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tingchao.core.settings import Settings
from tingchao.errors import TingchaoError
from tingchao.reports.charts import Canvas, Chart
from tingchao.reports.matching import Matcher
from tingchao.storage.read.queries import Reader
from tingchao.storage.store import Store
from tingchao.stream.imports import Imports
from tingchao.stream.live.service import LiveTracker
from tingchao.stream.sources.folder.source import FolderSource
from tingchao.web.dashboard.shared_pages import SharedPages
from tingchao.web.dashboard.view_cache import ViewCache

Drawing = Callable[[Canvas], Chart]


class Site:
    def __init__(self, store: Store, settings: Settings, tracker: LiveTracker, matcher: Matcher) -> None:
        self.store, self.settings, self.tracker = store, settings, tracker
        self.reader = Reader(store)
        self.matcher = matcher
        self.view_cache: ViewCache[Any] = ViewCache()  # of views
        self.shared_pages: SharedPages[Any] = SharedPages()  # each a view and its response
        self.imports = Imports(tracker)

    @property
    def folder(self) -> FolderSource | None:
        """The followed one, while this process is the tracker."""
        with suppress(TingchaoError):
            return self.tracker.runner.source(FolderSource) if self.settings.follow else None
        return None
