"""Topics over time, as shares with their denominators, and whether the times can be trusted."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from tingchao.core.timeline import Timeline
from tingchao.study.corpus.documents import Document
from tingchao.study.methods.outcome import Placement
from tingchao.study.methods.sparse import membership

LEAST_DENOMINATOR = 10

_BEIJING = ZoneInfo("Asia/Shanghai")
_MOST_PERIODS, _LEAST_PERIODS = 60, 6
_DOCUMENTS_A_PERIOD = 20
_STRAY_SHARE = 0.005
_BUNCHED_HOUR, _BUNCHED_MINUTE = 0.2, 0.15  # people's busiest hour holds under a tenth of a day's posts
_LEAST_DAYS, _LEAST_JUDGED = 3, 100


@dataclass(frozen=True)
class Bunching:
    kind: str  # `hour` of the day, or a single `minute`
    when: str
    share: float


@dataclass(frozen=True)
class Prevalence:
    starts: list[datetime]
    totals: np.ndarray  # of each period
    counts: np.ndarray  # periods by topics, of main topics
    weights: np.ndarray  # periods by topics, summed
    undated: int
    strays: int  # so far from the rest in time that they would squeeze it into one period
    bunching: Bunching | None

    @classmethod
    def of(cls, documents: Sequence[Document], placement: Placement, zone: ZoneInfo) -> "Prevalence":
        counted = {at: document.created_at for at, document in enumerate(documents) if document.copy_of is None}
        dated = {at: moment.astimezone(zone) for at, moment in counted.items() if moment}
        shown = _without_strays(dated)
        periods, starts = np.full(len(documents), -1), []
        if shown:
            most = min(max(len(shown) // _DOCUMENTS_A_PERIOD, _LEAST_PERIODS), _MOST_PERIODS)
            timeline = Timeline.over(min(shown.values()), max(shown.values()), zone, most)
            periods[list(shown)] = list(map(timeline.position, shown.values()))
            starts = [timeline.start(position, zone) for position in range(timeline.length)]
        members = membership(periods, len(starts))
        counts = (members @ membership(placement.topics, placement.weights.shape[1]).T).toarray().astype(int)
        totals, weights = members.sum(axis=1).astype(int), (members @ placement.weights).toarray()
        undated, strays = len(counted) - len(dated), len(dated) - len(shown)
        return cls(starts, totals, counts, weights, undated, strays, bunching(list(shown.values())))

    @property
    def is_thin(self) -> np.ndarray:
        """For each period, that it has a few documents, but too few beside the others to draw a share of."""
        is_thin = (self.totals > 0) & (self.totals < LEAST_DENOMINATOR)
        return np.asarray(is_thin & (self.totals[is_thin].sum() < self.totals.sum() / 4))

    def table(self, topic_ids: Sequence[int]) -> pd.DataFrame:
        totals = np.tile(self.totals, len(topic_ids))
        known = np.where(totals > 0, totals, np.nan)
        columns = {
            "topic": np.repeat(topic_ids, len(self.starts)),
            "start": self.starts * len(topic_ids),
            "documents": self.counts.T.ravel(),
            "all_documents": totals,
            "share": self.counts.T.ravel() / known,
            "mean_weight": self.weights.T.ravel() / known,
        }
        return pd.DataFrame(columns)


def bunching(moments: Sequence[datetime]) -> Bunching | None:
    """A crawler that takes each day's last pages fills one hour of the day. One that writes its own time, a minute."""
    # Midnight is a date without a time.
    timed = [moment for moment in moments if time(0) not in (moment.time(), moment.astimezone(_BEIJING).time())]
    if len(timed) < _LEAST_JUDGED:
        return None
    [(minute, count)] = Counter(f"{moment:%Y-%m-%d %H:%M}" for moment in timed).most_common(1)
    if count >= _BUNCHED_MINUTE * len(timed):
        return Bunching("minute", minute, count / len(timed))
    [(hour, count)] = Counter(moment.hour for moment in timed).most_common(1)
    days = Counter(moment.date() for moment in timed if moment.hour == hour)
    is_daily = len(days) >= _LEAST_DAYS and max(days.values()) <= count / 2  # and not one night's event
    if is_daily and count >= _BUNCHED_HOUR * len(timed):
        return Bunching("hour", f"{hour:02}:00", count / len(timed))
    return None


def _without_strays(dated: dict[int, datetime]) -> dict[int, datetime]:
    """Crawls hold pinned posts that are years old."""
    if not dated:
        return {}
    ordered, margin = sorted(dated.values()), int(_STRAY_SHARE * len(dated))
    first, last = ordered[margin], ordered[-1 - margin]
    reach = max(last - first, timedelta(days=1)) / 2
    return {at: moment for at, moment in dated.items() if first - reach <= moment <= last + reach}
