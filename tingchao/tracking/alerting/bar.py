"""The pace that earns a message. It is a rank among the last day's stories, so it suits a stream of any volume."""

from dataclasses import dataclass, field

from tingchao.core.time import DAY
from tingchao.tracking.alerting.budget import affordable
from tingchao.tracking.alerting.rhythm import Rhythm
from tingchao.tracking.parameters import PUSHES


@dataclass
class Bar:
    rhythm: Rhythm = field(default_factory=Rhythm)
    peaks: dict[int, tuple[float, float]] = field(default_factory=dict)  # by topic or story: highest pace, and when
    sent: list[float] = field(default_factory=list)  # the times of the last day's messages
    height: float = 0.0
    lift: float = 1.0  # what a pace is worth at this time of day
    set_at: float = 0.0

    @property
    def left(self) -> int:
        """Of the budget, as of the last `renew`."""
        return PUSHES.daily_budget - len(self.sent)

    def times(self, pace: float) -> float:
        """How many times the bar this pace is."""
        return pace * self.lift / self.height

    def note(self, key: int, pace: float, now: float) -> None:
        if pace * self.lift > self.peaks.get(key, (PUSHES.least_pace,))[0]:
            self.peaks[key] = pace * self.lift, now

    def spend(self, now: float) -> None:
        self.sent = sorted([*self.sent, now])
        self.renew(now)

    def renew(self, now: float) -> None:
        self.sent = [at for at in self.sent if abs(now - at) <= DAY]
        recent = [(key, peak) for key, peak in self.peaks.items() if abs(now - peak[1]) < DAY]
        self.peaks = dict(sorted(recent, key=lambda pair: pair[1], reverse=True)[: 2 * PUSHES.daily_budget])
        messages = max(affordable(self.left - PUSHES.reserve, self.sent, now, self.rhythm), 1)
        seen = self.rhythm.seen(now)
        rank = PUSHES.places * messages * seen
        self.height, self.set_at = self._peak_at(rank), now
        self.lift = self.rhythm.outlook(now) ** PUSHES.time_of_day
        if seen < 1:  # the few peaks of a young stream are helped out by its traffic
            guess = PUSHES.first_bar * sum(self.rhythm.counts) / seen * (PUSHES.daily_budget / messages) ** PUSHES.tail
            trust = (1 - seen) * PUSHES.first_bar_places / (PUSHES.first_bar_places + rank)
            self.height *= max(guess / self.height, PUSHES.least_pace / self.height) ** trust

    def _peak_at(self, rank: float) -> float:
        place = max(round(rank), 1)
        return list(self.peaks.values())[place - 1][0] if place <= len(self.peaks) else PUSHES.least_pace
