"""Keeps a view until its page asks for its charts, so that they show the same moment and repeat no query."""

import time
from collections.abc import Hashable
from typing import Generic, TypeVar

T = TypeVar("T")

_KEPT_SECONDS = 5.0


class ViewCache(Generic[T]):
    """
    >>> shown = ViewCache()
    >>> shown.keep("/", "a view")
    >>> shown.take("/explore"), shown.take("/"), shown.take("/")
    (None, 'a view', None)
    """

    def __init__(self) -> None:
        self._kept: dict[Hashable, tuple[float, T]] = {}

    def keep(self, address: Hashable, view: T) -> None:
        now = time.monotonic()
        unexpired = {key: kept for key, kept in self._kept.copy().items() if kept[0] > now}
        self._kept = unexpired | {address: (now + _KEPT_SECONDS, view)}

    def take(self, address: Hashable) -> T | None:
        expires_at, view = self._kept.pop(address, (0.0, None))
        return view if expires_at > time.monotonic() else None
