"""What is remembered of a topic in order to alert on it once."""

from dataclasses import dataclass, field

import msgspec

from tingchao.tracking.alerting.baseline import Baseline
from tingchao.tracking.alerting.mood import Mood
from tingchao.tracking.alerting.pace import Burst

STORY = ""  # in place of a watch's name, for the messages about the story as such


@dataclass(frozen=True, slots=True)
class LastMessage:
    """The last message about a topic."""

    level: int  # a position in SEVERITIES
    at: float
    volume: float
    is_stale: bool = False  # a watch's, whose posts were too old to be pushed when they came


@dataclass(slots=True)
class TopicBaselines:
    posts: Baseline = field(default_factory=Baseline)
    engagement: Baseline = field(default_factory=Baseline)
    periods: int = 0
    surged_at: float | None = None


class AlertMemory(msgspec.Struct, gc=False):
    pulse: TopicBaselines | None = None  # only a listed topic has one
    told: dict[str, LastMessage] = {}  # by watch
    hits: dict[str, int] = {}  # by watch
    untold: dict[str, int] = {}  # by watch, for a hit in a story that is known: the size at which to look at it again
    burst: Burst | None = None
    mood: Mood | None = None
    is_told_hostile: bool = False  # to a watch
    unmarked_share: float = 1.0  # of its latest posts, as of the last look
    review_in: int = 0  # posts until its story's pace is next looked at

    @property
    def was_pushed(self) -> bool:
        """Above the severity that any topic gets at birth."""
        return STORY in self.told and self.told[STORY].level > 0

    def note_tone(self, time: float, tone: str) -> None:
        self.mood = self.mood or Mood()
        self.mood.add(time, tone)

    def has_told(self, watch: str) -> bool:
        return watch in self.hits and not (watch in self.told and self.told[watch].is_stale)

    def forget_stale(self) -> None:
        for watch in [watch for watch in self.hits if not self.has_told(watch)]:
            del self.hits[watch], self.told[watch]
            self.untold.pop(watch, None)

    def absorb(self, other: "AlertMemory", volume: float) -> None:
        """`volume` is the merged topic's. A merge is no escalation, so growth is counted from there."""
        for watch in dict.fromkeys([*self.told, *other.told]):
            told = [memory.told[watch] for memory in (self, other) if watch in memory.told]
            was = max(each.volume for each in told)
            level, at, is_stale = max(t.level for t in told), max(t.at for t in told), all(t.is_stale for t in told)
            self.told[watch] = LastMessage(level, at, max(volume, was) if other.pulse else was, is_stale)
        waiting = (
            watch
            for watch in self.untold | other.untold
            if all(watch in m.untold or watch not in m.hits for m in (self, other))
        )
        self.untold = dict.fromkeys(waiting, 0)
        self.hits |= {watch: max(count, self.hits.get(watch, 0)) for watch, count in other.hits.items()}
        if self.burst and other.burst:
            self.burst.add(other.burst.at, other.burst.counts)
        if other.mood:
            self.mood = self.mood or Mood()
            self.mood.absorb(other.mood)
        if self.pulse and other.pulse:
            self.pulse.posts.absorb(other.pulse.posts)
            self.pulse.engagement.absorb(other.pulse.engagement)
            self.pulse.periods = min(self.pulse.periods, other.pulse.periods)
            self.pulse.surged_at = max(self.pulse.surged_at or 0.0, other.pulse.surged_at or 0.0) or None
