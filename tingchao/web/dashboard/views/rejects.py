"""The records that could not be read as posts."""

from tingchao.storage.read.queries import Selection
from tingchao.storage.store import Row
from tingchao.web.dashboard.site import Site
from tingchao.web.dashboard.views.view import Download, PagedView


class RejectsView(PagedView):
    """The latest first, or those of one file in its order."""

    template = "rejects"

    def __init__(self, site: Site, source: str, page: int) -> None:
        super().__init__(site, page)
        self.source = source
        every = Selection(text=source or None)
        self.downloads = {"rejects": Download("source line reason raw", lambda: self.reader.export("rejects", every))}

    @property
    def file_name(self) -> tuple[object, ...]:
        return self.source, self.clock

    def _find(self, limit: int, offset: int) -> list[Row]:
        selection = Selection(text=self.source or None, limit=limit, offset=offset)
        return list(self.reader.export("rejects", selection, newest_first=not self.source))
