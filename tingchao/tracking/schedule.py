"""When a refit is due, and how much of the stream it looks at. Both follow volume as well as time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tingchao.tracking.parameters import REFITS

MAX_SAMPLE = 4000  # also the size of the stored rings that a refit draws on


@dataclass
class RefitSchedule:
    period: float
    busy_period: float  # once many posts have come, or unusually many of them found no topic
    overlap: float  # a refit samples this many posts for each new one
    last_at: float = 0.0
    earlier_posts: int = 0
    posts: int = 0
    unplaced: int = 0
    usual_unplaced_share: float = 1.0

    def observe(self, *, placed: bool) -> None:
        self.posts += 1
        self.unplaced += not placed

    def is_due(self, now: float) -> bool:
        if self.posts < REFITS.fewest_posts:
            return False
        is_busy = (
            self.posts >= REFITS.busy_posts or self.unplaced / self.posts > self.usual_unplaced_share + REFITS.drift
        )
        is_late = abs(now - self.last_at) >= (self.busy_period if is_busy else self.period)
        return is_late or self.posts >= min(REFITS.young_growth * self.earlier_posts, REFITS.most_posts)

    def undue_posts(self, now: float, times: Sequence[float]) -> int:
        """How many of these posts, which come next, are sure to leave a refit not yet due."""
        room = max(min(REFITS.young_growth * self.earlier_posts, REFITS.most_posts), REFITS.fewest_posts) - self.posts
        waited = np.array([now, *times[: max(room - 1, 0)], math.inf]) - self.last_at
        return max(int(((waited < 0) | (waited >= self.busy_period)).argmax()) - 1, 0)

    def restart(self, now: float) -> None:
        self.usual_unplaced_share = self.unplaced / max(self.posts, 1)
        self.last_at, self.earlier_posts, self.posts, self.unplaced = now, self.earlier_posts + self.posts, 0, 0

    def sample(self, numbers: np.ndarray, times: np.ndarray, now: float) -> np.ndarray:
        """The positions of the latest posts of the window, in order of arrival."""
        in_window = int((abs(times - now) <= REFITS.window).sum())
        size = int(np.clip(min(in_window, self.overlap * self.posts), REFITS.least_sample, MAX_SAMPLE))
        return np.argsort(numbers)[-size:]
