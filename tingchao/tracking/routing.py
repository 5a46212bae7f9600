"""Sorts arriving posts by their dates: current ones go on, late ones go to history, and early ones wait."""

from bisect import insort
from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec
import numpy as np

from tingchao.models.batch import Batch, EncodedPost
from tingchao.tracking.clock import DAY, MOST_WITNESSES, EventClock, is_fresh


class Arrival(msgspec.Struct, gc=False):
    post: EncodedPost
    vector: np.ndarray
    # Each post uses up an id, whether it opens a candidate or not. If another CPU replays the log and rounds one
    # decision the other way, no later id shifts and none is issued twice.
    id: int
    now: float = 0.0  # its lane's clock when it is placed
    is_in_run: bool = False  # of the early posts since the last current one
    is_checked: bool = False  # against the watches, while it waited


@dataclass
class Routes:
    present: list[Arrival] = field(default_factory=list)  # in the order to place them
    late: list[Arrival] = field(default_factory=list)
    early: list[Arrival] = field(default_factory=list)  # new, and not placed yet


@dataclass
class Router:
    """Looks only at times, so every CPU routes a log alike."""

    clock: EventClock = field(default_factory=EventClock)
    waiting: list[Arrival] = field(default_factory=list)  # earliest first
    has_run: bool = False

    def route(self, arrivals: list[Arrival], received: float) -> Routes:
        routes, clock = Routes(), self.clock
        for arrival in arrivals:
            time = arrival.post.time
            if clock.is_late(time):
                routes.late.append(arrival)
            elif clock.is_early(time, received):
                routes.early.append(arrival)
                arrival.is_in_run = self.has_run = True
                insort(self.waiting, arrival, key=_time)
                del self.waiting[MOST_WITNESSES:]
                self._jump_if_witnessed(received, routes.present)
            else:
                if self.has_run and clock.is_current(time):
                    self._end_run()
                if self.waiting:
                    self._release(time, routes.present)
                self._accept(arrival, routes.present)
        routes.early = [arrival for arrival in routes.early if not arrival.now]
        return routes

    def let_pass(self, seconds: float) -> list[Arrival]:
        """Returns the waiting posts whose time has come."""
        released: list[Arrival] = []
        now = self.clock.now + seconds
        self._release(now, released)
        self.clock.now = now
        return released

    def batch_size(self, times: Sequence[float], placed: int, every: int) -> int:
        """How many of these posts can be routed before the present, with `placed` so far, may reach a multiple."""
        times = times[:every]
        reach = max(times) + DAY
        room = max(every - placed % every - sum(arrival.post.time <= reach for arrival in self.waiting), 1)
        counted = [size for size, time in enumerate(times, 1) if not self.clock.is_late(time)]
        return counted[room - 1] if len(counted) >= room else len(times)

    def _jump_if_witnessed(self, received: float, placed: list[Arrival]) -> None:
        clock = self.clock
        fresh = [time for time in map(_time, self.waiting) if is_fresh(time, received)]
        if fresh and len(fresh) >= clock.fresh_witnesses_needed(fresh[0]):
            self._release(fresh[-1], placed)
        while run := [arrival.post.time for arrival in self.waiting if arrival.is_in_run]:
            witnesses = [time for time in run if not clock.is_impossible(time, received)] or run
            if clock.is_early(run[0], received) and len(witnesses) < clock.witnesses_needed(run[0], received):
                return
            self._release(run[0], placed)
            while self.waiting and not clock.is_early(_time(self.waiting[0]), received):
                self._accept(self.waiting.pop(0), placed)

    def _end_run(self) -> None:
        self.has_run = False
        for arrival in self.waiting:
            arrival.is_in_run = False

    def _release(self, until: float, placed: list[Arrival]) -> None:
        while self.waiting and self.waiting[0].post.time <= until:
            self._accept(self.waiting.pop(0), placed)

    def _accept(self, arrival: Arrival, placed: list[Arrival]) -> None:
        self.clock.follow(arrival.post.time)
        arrival.now = self.clock.now
        placed.append(arrival)


def batch_of(arrivals: list[Arrival]) -> Batch:
    return Batch([arrival.post for arrival in arrivals], np.stack([arrival.vector for arrival in arrivals]))


def _time(arrival: Arrival) -> float:
    return arrival.post.time
