"""How a document words times, counts, tones and quotations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from tingchao.core.emotions import Tone
from tingchao.core.settings import Settings
from tingchao.core.timeline import Timeline
from tingchao.core.wording import wording
from tingchao.reports.charts import theme
from tingchao.reports.documents.blocks import Quote, Series
from tingchao.reports.wording import post_link, short_time, words
from tingchao.storage.read.queries import Reader
from tingchao.storage.read.volume import Tally
from tingchao.storage.store import Row, Store
from tingchao.text.display import excerpt, tidied

_EXCERPT = 160
_DAY = 86_400


@dataclass(frozen=True)
class Voice:
    settings: Settings
    now: datetime  # a time of another year is written with its year

    @classmethod
    def of(cls, store: Store, settings: Settings) -> "Voice":
        state = Reader(store).stream_state()
        return cls(settings, state["clock"] if state["posts"] else datetime.now(UTC))

    def __call__(self, key: str, /, **values: object) -> str:
        """A whole number gets its commas, a fraction is written as a percentage, and a time to the minute."""
        return self._words[key].format(**{name: self._written(value) for name, value in values.items()})

    def minute(self, moment: datetime) -> str:
        return short_time(moment, self.settings.timezone, self.now)

    def period(self, since: datetime, until: datetime) -> str:
        since_text, until_text = (
            f"{edge.astimezone(self.settings.timezone):%Y-%m-%d %H:%M}" for edge in (since, until)
        )
        return self("period", since=since_text, until=until_text)

    def labels(self, timeline: Timeline) -> list[str]:
        starts = map(self.minute, timeline.starts(self.settings.timezone))
        return [start.removesuffix(" 00:00") if timeline.step >= _DAY else start for start in starts]

    def span(self, seconds: int) -> str:
        unit, size = next(pair for pair in (("days", _DAY), ("hours", 3600), ("minutes", 60)) if not seconds % pair[1])
        return self("hours", n=24) if seconds == _DAY else self(unit, n=seconds // size)

    def negative(self, tally: Tally) -> str:
        return self("share_of", share=tally.negative_share, n=tally.with_tone) if tally.with_tone else "–"

    def quote(self, post: Row, role: str = "", said: str = "") -> Quote:
        """`said` is a part of the post, in place of its opening."""
        byline = " ".join(filter(None, [self.minute(post["created_at"]), post["author"]]))
        text = said or excerpt(tidied(post["text"] or post.get("raw_text")), _EXCERPT)
        return Quote(role and self(role), byline, text, post_link(post["id"]))

    def by_tone(self, steps: Sequence[Tally]) -> list[Series]:
        """They add up to all the posts."""
        tones: tuple[Tone, ...] = ("negative", "positive", "neutral")
        stacks = [Series(self(t), [getattr(step, t) for step in steps], theme.TONE_COLOURS[t]) for t in tones]
        without = [step.posts - step.with_tone for step in steps]
        return [*stacks, Series(self("no_tone"), without, theme.GRID)] if any(without) else stacks

    @cached_property
    def _words(self) -> Mapping[str, str]:
        language = self.settings.language
        return {**words(language), **wording("tingchao.reports", language, "report_wording.toml")}

    def _written(self, value: object) -> object:
        if isinstance(value, datetime):
            return self.minute(value)
        return f"{value:,}" if isinstance(value, int) else f"{value:.0%}" if isinstance(value, float) else value


def change(now: int, before: int) -> str:
    """
    >>> change(30, 20), change(3, 0)
    ('+50%', '–')
    """
    return f"{now / before - 1:+,.0%}" if before else "–"
