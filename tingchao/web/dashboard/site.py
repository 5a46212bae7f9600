"""What every view draws on."""

from typing import TYPE_CHECKING

from tingchao.config import Settings
from tingchao.storage.queries import Reader
from tingchao.storage.store import Store
from tingchao.stream.live.service import LiveTracker
from tingchao.web.dashboard.meaning import Meaning
from tingchao.web.dashboard.shown import Shown

if TYPE_CHECKING:
    from tingchao.web.dashboard.views.view import View


class Site:
    def __init__(self, store: Store, settings: Settings, tracker: LiveTracker) -> None:
        self.store, self.settings, self.tracker = store, settings, tracker
        self.reader = Reader(store)
        self.meaning = Meaning(self.reader, settings)
        self.shown: Shown[View] = Shown()
