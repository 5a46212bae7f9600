"""The pace that earns a message. It is a rank among the last day's stories, so it suits a stream of any volume."""

from dataclasses import dataclass, field

from tingchao.core.changes import SEVERITIES, Severity
from tingchao.core.time import DAY
from tingchao.tracking.alerting.budget import Budget
from tingchao.tracking.alerting.rhythm import Rhythm
from tingchao.tracking.parameters import PUSHES


@dataclass
class Bar:
    rhythm: Rhythm = field(default_factory=Rhythm)
    peaks: dict[int, tuple[float, float]] = field(default_factory=dict)  # by topic or story: highest pace, and when
    sent: list[float] = field(default_factory=list)  # the times of the last day's messages
    medium: float = 0.0  # the pace that each severity needs
    high: float = 0.0
    open_to: list[Severity] = field(default_factory=list)  # those for which the budget has room
    lift: float = 1.0  # what a pace is worth at this time of day
    set_at: float = 0.0

    def severity(self, pace: float) -> Severity:
        return "high" if pace * self.lift >= self.high else "medium" if pace * self.lift >= self.medium else "low"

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
        budget = Budget(PUSHES.daily_budget, self.sent, now, self.rhythm)
        earned = PUSHES.first_messages + PUSHES.young_lead * PUSHES.daily_budget * self.rhythm.seen(now)
        severities = SEVERITIES[1:] if len(self.sent) < earned else SEVERITIES[2:]
        self.open_to = [severity for severity in severities if budget.has_room(severity)]
        self.medium = self._pace_for(max(budget.affordable(), 1), now)
        # A short budget leaves this one where it is, so the reserve stays within reach.
        self.high = max(
            PUSHES.high_factor * self._pace_for(PUSHES.daily_budget, now), self._peak_at(PUSHES.high_places)
        )
        self.lift, self.set_at = self.rhythm.outlook(now) ** PUSHES.time_of_day, now

    def _pace_for(self, messages: float, now: float) -> float:
        """That which gives so many messages a day. The few peaks of a young stream are helped out by its traffic."""
        seen = self.rhythm.seen(now)
        rank = PUSHES.places * messages * seen
        guess = PUSHES.first_bar * sum(self.rhythm.counts) / seen * (PUSHES.daily_budget / messages) ** PUSHES.tail
        trust = (1 - seen) * PUSHES.first_bar_places / (PUSHES.first_bar_places + rank)
        return float(max(guess, PUSHES.least_pace) ** trust * self._peak_at(rank) ** (1 - trust))

    def _peak_at(self, rank: float) -> float:
        place = max(round(rank), 1)
        return list(self.peaks.values())[place - 1][0] if place <= len(self.peaks) else PUSHES.least_pace
