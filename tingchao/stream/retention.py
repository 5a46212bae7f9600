"""Erases the text of old posts, when the user has set a retention."""

import time
from collections.abc import Callable

from tingchao.core.entries import Command
from tingchao.core.settings import Settings
from tingchao.storage.erasure.aging import erase_older
from tingchao.storage.store import Store

_DAY_SECONDS = 86_400


def apply_retention(store: Store, settings: Settings, run_command: Callable[[Command], object]) -> None:
    """The limit moves once a day, since erasing rewrites the stored text."""
    if settings.retention_days:
        before = int(max(time.time() // _DAY_SECONDS - settings.retention_days, 0) * _DAY_SECONDS)
        erase_older(store, before, run_command)
