"""The views that show some hours up to a moment, under the time control."""

from datetime import datetime, timedelta
from functools import cached_property

from tingchao.core.timeline import Timeline
from tingchao.storage.read import stream
from tingchao.storage.read.periods import BUCKET_SECONDS, Period, moment_of
from tingchao.web.dashboard.site import Site
from tingchao.web.dashboard.views.view import View

MOST_HOURS = 24 * 366
_ENOUGH_POSTS = 1500  # to fill a board
_SLIDER_REACH = timedelta(days=7)


class WindowView(View):
    choices: tuple[int, ...] = (1, 6, 24, 72, 168)
    most_steps = 36

    def __init__(self, site: Site, at: datetime | None, hours: int | None) -> None:
        super().__init__(site)
        self.at, self._hours = at, hours

    @cached_property
    def hours(self) -> int:
        """Unless the reader chose: the fewest that hold enough posts, so that a trickle and a flood both fill it."""
        enough = min(_ENOUGH_POSTS, self.stream_state["posts"])
        filled = (hours for hours in self.choices[:-1] if stream.posts_in(self.store, self._last(hours)) >= enough)
        return self._hours or next(filled, self.choices[-1])

    @cached_property
    def period(self) -> Period:
        return self._last(self.hours)

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline.within(self.period.since, self.period.until, self.most_steps)

    @property
    def times(self) -> list[datetime]:
        return self.timeline.starts(self.settings.timezone)

    @property
    def moment(self) -> datetime:
        return moment_of(self.period.until) if self.at else self.clock

    @property
    def file_name(self) -> tuple[object, ...]:
        return self.moment, f"{self.hours}h"

    @cached_property
    def slider(self) -> tuple[datetime, datetime]:
        """From the first topic to the clock, as far as those are within reach of the moment shown."""
        first = min(stream.first_birth(self.store) or self.moment, self.moment)
        last = max(min(self.clock + timedelta(seconds=1), self.moment + _SLIDER_REACH), self.moment)
        span = Period.ending(last, max(first, self.moment - _SLIDER_REACH))
        return moment_of(span.since), moment_of(span.until)

    @cached_property
    def last_post(self) -> datetime | None:
        """The end of the last bucket with a post, up to the moment shown."""
        start = stream.last_bucket(self.store, self.period.until)
        return start + timedelta(seconds=BUCKET_SECONDS) if start else None

    def _last(self, hours: int) -> Period:
        return Period.ending(self.at or self.clock + timedelta(seconds=1), timedelta(hours=hours))
