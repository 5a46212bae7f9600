"""Tells a broken feed from a calm day. Each trouble is raised once, and again only after it has cleared."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from tingchao.core.changes import Alert, Severity
from tingchao.core.entries import HealthSample, Loss
from tingchao.core.time import DAY
from tingchao.tracking.alerting.baseline import Average
from tingchao.tracking.alerting.reasons import Reason, duration, reason
from tingchao.tracking.parameters import HEALTH


@dataclass
class Health:
    posts: int = 0
    last_post_at: float = 0.0
    gap: Average = field(default_factory=partial(Average, 1))
    long_gaps: list[tuple[float, float]] = field(default_factory=list)  # the last week's: length and end
    reject_share: Average = field(default_factory=partial(Average, 0.1))
    troubles: list[str] = field(default_factory=list)
    raised: int = 0

    def observe_post(self, now: float) -> list[Alert]:
        alerts = list(self.check_silence(now)) if now - self.last_post_at > HEALTH.shortest_silence else []
        if self.posts and now >= self.last_post_at:
            gap = now - self.last_post_at
            if gap >= HEALTH.shortest_silence / 2:
                week = [pair for pair in self.long_gaps if abs(now - pair[1]) < 7 * DAY]
                self.long_gaps = sorted([*week, (gap, now)], reverse=True)[:20]
            if "silence" not in self.troubles:
                if self.gap.fading_factor > HEALTH.gap_fading:
                    self.gap = Average.from_plain([max(1 / self.posts, HEALTH.gap_fading), self.gap.get()])
                self.gap.update(min(gap, HEALTH.longest_usual_gap) + 1e-3)
        if "silence" in self.troubles:
            self.troubles.remove("silence")
        self.posts, self.last_post_at = self.posts + 1, now
        return alerts

    def check_silence(self, now: float) -> Iterator[Alert]:
        silence = now - self.last_post_at
        if self.posts < HEALTH.fewest_posts or silence <= max(
            HEALTH.shortest_silence, HEALTH.silent_gaps * self.gap.get()
        ):
            return
        week = [gap for gap, end in self.long_gaps if abs(now - end) < 7 * DAY and gap < DAY]
        if len(week) < 2 or silence > 1.5 * week[1]:  # or it is a crawler that sleeps every night
            why = reason("silence", span=duration(silence), gap=duration(self.gap.get()))
            yield from self._set("silence", now, "high", why)

    def check_sample(self, sample: HealthSample, now: float) -> Iterator[Alert]:
        if sample.records:
            share = sample.rejects / sample.records
            is_rising = share >= max(0.1, min(3 * self.reject_share.get(), 0.9))
            is_bad = is_rising and (sample.rejects >= HEALTH.least_rejects or "rejects" in self.troubles)
            why = reason("rejects", rejects=f"{sample.rejects:,}", records=f"{sample.records:,}")
            yield from self._set("rejects", now, "medium", why if is_bad else None)
            if not is_bad:
                self.reject_share.update(share + 1e-9)
        # It clears well below where it is raised, so that a value at the edge does not raise it again and again.
        is_behind = sample.lag_seconds > HEALTH.longest_lag / (5 if "lag" in self.troubles else 1)
        yield from self._set(
            "lag", now, "medium", reason("lag", span=duration(sample.lag_seconds)) if is_behind else None
        )
        if sample.free_bytes is not None:
            is_low = sample.free_bytes < HEALTH.least_free_bytes * (2 if "disk" in self.troubles else 1)
            yield from self._set(
                "disk", now, "high", reason("disk", free=sample.free_bytes // 10**6) if is_low else None
            )

    def report_loss(self, loss: Loss, now: float) -> Alert:
        """Every loss is raised, since each is of other messages."""
        self.raised += 1
        why = reason("loss", count=f"{loss.messages:,}", topic=loss.topic)
        return Alert(f"health-loss-{self.raised}", "health", now, "high", *why)

    def _set(self, trouble: str, now: float, severity: Severity, why: Reason | None) -> Iterator[Alert]:
        if why and trouble not in self.troubles:
            self.troubles.append(trouble)
            self.raised += 1
            yield Alert(f"health-{trouble}-{self.raised}", "health", now, severity, *why)
        elif not why and trouble in self.troubles:
            self.troubles.remove(trouble)
