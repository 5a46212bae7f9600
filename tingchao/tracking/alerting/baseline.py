"""What is usual for a topic in half an hour, and whether the present one is far from it."""

import math
from dataclasses import dataclass, field
from functools import partial

from river.stats import EWMean

from tingchao.tracking.parameters import SURGES


class Average(EWMean):
    """river's exponentially weighted mean, made storable. It starts at the first value that it is given."""

    def to_plain(self) -> list[float]:
        return [self.fading_factor, self.get()]

    @classmethod
    def from_plain(cls, plain: list[float]) -> "Average":
        average = cls(plain[0])
        average.update(plain[1])
        return average


@dataclass(slots=True)
class Baseline:
    """Of one measure: posts, or engagement."""

    current: int = 0
    level: Average = field(default_factory=partial(Average, SURGES.fading))
    variance: Average = field(default_factory=partial(Average, SURGES.fading))
    elsewhere: Average = field(default_factory=partial(Average, SURGES.fading))

    def close(self, whole_stream: int, periods: int) -> None:
        """The first period is partial, and is forgotten at the second. The next few weigh the same."""
        if periods * SURGES.fading <= 1:
            self._restart(1 / max(periods, 1), self.level.get() * (periods > 1), self.variance.get())
        # river takes a mean of zero for one that has not started, so none is let reach it.
        self.variance.update((self.current - (self.level.get() or self.current)) ** 2 + 1e-9)
        self.level.update(self.current + 1e-9)
        self.elsewhere.update(max(whole_stream - self.current, 0) + 1)
        self.current = 0

    def expected(self, whole_stream: int) -> float:
        """It rises with the rest of the stream, so a busy morning is no surge."""
        return self.level.get() * self._growth(whole_stream)

    def is_exceeded(self, whole_stream: int, *, least: int, factor: float) -> bool:
        if self.current < least or self.current < factor * self.level.get():  # as for nearly every post
            return False
        expected = self.expected(whole_stream)
        # A quiet stream tells little of a topic's share, and a sudden flood magnifies that doubt.
        spread = max(
            math.sqrt(self.variance.get() + SURGES.least_variance) * self._growth(whole_stream), math.sqrt(expected)
        )
        return self.current >= max(factor * expected, expected + SURGES.spreads * spread)

    def absorb(self, other: "Baseline") -> None:
        self.current += other.current
        level, variance = self.level.get() + other.level.get(), self.variance.get() + other.variance.get()
        self._restart(self.level.fading_factor, level, variance)

    def _restart(self, fading: float, level: float, variance: float) -> None:
        means = level, variance, self.elsewhere.get()
        self.level, self.variance, self.elsewhere = (Average.from_plain([fading, mean]) for mean in means)

    def _growth(self, whole_stream: int) -> float:
        return max((whole_stream - self.current + 1) / max(self.elsewhere.get(), 1), 1)
