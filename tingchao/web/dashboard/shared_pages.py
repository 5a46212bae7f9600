"""Lets open dashboards share each refresh, so that thirty of them cost about as much as one."""

import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

T = TypeVar("T")

_LEAST_SECONDS, _MOST_SECONDS = 3.0, 20.0
_KEPT_FACTOR = 10  # times as long as it took to make


@dataclass
class _Shared(Generic[T]):
    making: threading.Lock = field(default_factory=threading.Lock)
    page: T | None = None
    expires_at: float = 0.0


class SharedPages(Generic[T]):
    """
    >>> shared = SharedPages()
    >>> shared.get("/", lambda: "made"), shared.get("/", lambda: "made again"), shared.peek("/explore")
    (('made', True), ('made', False), None)
    >>> shared.clear()
    >>> shared.get("/", lambda: "made again")
    ('made again', True)
    """

    def __init__(self) -> None:
        self._pages: dict[Hashable, _Shared[T]] = {}
        self._lock = threading.Lock()

    def get(self, address: Hashable, make: Callable[[], T]) -> tuple[T, bool]:
        """The page, and whether it was made for this call."""
        with self._lock:
            now = time.monotonic()
            self._pages = {
                key: kept for key, kept in self._pages.items() if kept.expires_at > now or kept.making.locked()
            }
            shared = self._pages.setdefault(address, _Shared())
        with shared.making:
            if shared.page is not None:
                return shared.page, False
            page = shared.page = make()
            shared.expires_at = now + min(max(_KEPT_FACTOR * (time.monotonic() - now), _LEAST_SECONDS), _MOST_SECONDS)
            return page, True

    def peek(self, address: Hashable) -> T | None:
        shared = self._pages.get(address)
        return shared.page if shared and shared.expires_at > time.monotonic() else None

    def clear(self) -> None:
        """After an edit, which its analyst must not see undone by the next refresh."""
        with self._lock:
            self._pages = {}
