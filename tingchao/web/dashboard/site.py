"""What every view draws on."""

from typing import TYPE_CHECKING

from tingchao.core.settings import Settings
from tingchao.storage.read.queries import Reader
from tingchao.storage.store import Store
from tingchao.stream.live.service import LiveTracker
from tingchao.web.dashboard.query_encoder import QueryEncoder
from tingchao.web.dashboard.view_cache import ViewCache

if TYPE_CHECKING:
    from tingchao.web.dashboard.views.view import View


class Site:
    def __init__(self, store: Store, settings: Settings, tracker: LiveTracker) -> None:
        self.store, self.settings, self.tracker = store, settings, tracker
        self.reader = Reader(store)
        self.query_encoder = QueryEncoder(self.reader, settings)
        self.view_cache: ViewCache[View] = ViewCache()
