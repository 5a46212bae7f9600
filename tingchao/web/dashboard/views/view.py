"""What all views have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import ClassVar

from tingchao.reports.charts import Canvas
from tingchao.storage.store import Row
from tingchao.web.dashboard.site import Drawing, Site

PAGE_ROWS = 30
EVERY_ROW = 2**31  # as a limit
POST_COLUMNS = "id created_at author region text reposts comments likes topic label story emotion tone mark"


@dataclass(frozen=True)
class Download:
    columns: str  # with spaces between
    rows: Callable[[], Iterable[Row]]


class View:
    template: ClassVar[str]

    def __init__(self, site: Site) -> None:
        self.site, self.store, self.reader, self.settings = site, site.store, site.reader, site.settings
        self.charts: dict[str, Drawing] = {}
        self.drawn: dict[tuple[str, Canvas], object] = {}  # the figures, for the other readers of a shared page
        self.downloads: dict[str, Download] = {}

    @property
    def file_name(self) -> tuple[object, ...]:
        """What tells its downloads from those of another subject or moment."""
        return (self.clock,)

    @cached_property
    def stream_state(self) -> Row:
        return self.reader.stream_state()

    @cached_property
    def clock(self) -> datetime:
        """The stream's own time, which is what "now" means throughout. Before the first post, the wall's."""
        return self.stream_state["clock"] if self.stream_state["posts"] else datetime.now(UTC)


class PagedView(View, ABC):
    def __init__(self, site: Site, page: int) -> None:
        super().__init__(site)
        self.page = page

    @property
    def found(self) -> list[Row]:
        return self._page_and_one[:PAGE_ROWS]

    @property
    def has_more(self) -> bool:
        return len(self._page_and_one) > PAGE_ROWS

    @cached_property
    def _page_and_one(self) -> list[Row]:
        return self._find(PAGE_ROWS + 1, (self.page - 1) * PAGE_ROWS)

    @abstractmethod
    def _find(self, limit: int, offset: int) -> list[Row]: ...
