"""When a refit is due, and how much of the stream it looks at. Both follow volume as well as time."""

from dataclasses import dataclass

import numpy as np

from tingchao.tracking.clock import HOUR, MINUTE

WINDOW = 12 * HOUR
MIN_SAMPLE = 1500  # a sparse stream looks further back than WINDOW to find this many posts
MAX_SAMPLE = 4000

_FEWEST_POSTS = 200
_BUSY_POSTS, _BUSY_PERIOD = 1500, 5 * MINUTE
_MOST_POSTS = 20_000  # late posts do not move the clock
_DRIFT = 0.15


@dataclass
class RefitSchedule:
    period: float
    last_at: float | None = None
    posts: int = 0
    unplaced: int = 0
    usual_unplaced_share: float = 1.0

    def observe(self, *, placed: bool) -> None:
        self.posts += 1
        self.unplaced += not placed

    def is_due(self, now: float) -> bool:
        if self.posts < _FEWEST_POSTS:
            return False
        if self.last_at is None or self.unplaced / self.posts > self.usual_unplaced_share + _DRIFT:
            return True
        period = _BUSY_PERIOD if self.posts >= _BUSY_POSTS else self.period
        return abs(now - self.last_at) >= period or self.posts >= _MOST_POSTS

    def restart(self, now: float) -> None:
        self.usual_unplaced_share = self.unplaced / max(self.posts, 1)
        self.last_at, self.posts, self.unplaced = now, 0, 0

    def sample(self, numbers: np.ndarray, times: np.ndarray, now: float) -> np.ndarray:
        """The positions of the latest posts of the window, in order of arrival."""
        in_window = int((abs(times - now) <= WINDOW).sum())
        size = int(np.clip(min(in_window, 4 * self.posts), MIN_SAMPLE, MAX_SAMPLE))
        return np.argsort(numbers)[-size:]
