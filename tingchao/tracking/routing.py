"""Sorts arriving posts by their dates: current ones go on, late ones go to history, and early ones wait."""

from bisect import insort
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from tingchao.core.batch import Batch
from tingchao.core.time import DAY
from tingchao.tracking.clock import EventClock, is_fresh
from tingchao.tracking.parameters import CLOCK

Accepted = dict[int, float]  # rows in the order to place them, each with the clock at its turn


class Routes(NamedTuple):
    present: Batch | None  # with the columns `now`, the clock at each post's turn, and `has_waited`
    late: Batch | None
    early: Batch | None  # the new posts that are left waiting


@dataclass(slots=True)
class Wait:
    time: float
    row: int  # in the router's `waiting`
    is_in_run: bool = True  # of the early posts since the last current one


@dataclass
class Router:
    """Looks only at times, so every CPU routes a log alike."""

    clock: EventClock = field(default_factory=EventClock)
    waiting: Batch | None = None
    waits: list[Wait] = field(default_factory=list)  # earliest first
    has_run: bool = False

    def route(self, batch: Batch, received: float) -> Routes:
        clock, waited = self.clock, len(self.waits)
        accepted: Accepted = {}
        late, early = [], []
        for row, time in enumerate(batch["time"], waited):
            if clock.is_late(time) and not clock.take_back_jump(time, received):
                late.append(row)
            elif clock.is_early(time, received):
                early.append(row)
                self.has_run = True
                insort(self.waits, Wait(time, row), key=attrgetter("time"))
                del self.waits[CLOCK.most_witnesses :]
                self._jump_if_witnessed(received, accepted)
            else:
                if self.has_run and clock.is_current(time):
                    self._end_run()
                if self.waits:
                    self._release(time, accepted)
                accepted[row] = clock.follow(time)
        rows = Batch.concat([self.waiting, batch]) if self.waiting else batch
        early = [row for row in early if row not in accepted]
        return Routes(self._hand_out(rows, accepted, waited), _taken(rows, late), _taken(rows, early))

    def let_pass(self, seconds: float) -> Batch | None:
        """Returns the waiting posts whose time has come, as `Routes.present` has them."""
        accepted: Accepted = {}
        now, waited = self.clock.now + seconds, len(self.waits)
        self._release(now, accepted)
        self.clock.now = now
        return self._hand_out(self.waiting, accepted, waited) if self.waiting else None

    def drop(self, ids: Collection[str], before: float) -> None:
        if self.waiting:
            held = self.waiting["id"]
            self.waits = [wait for wait in self.waits if held[wait.row] not in ids and wait.time >= before]
            self._keep_waiting(self.waiting)

    def batch_size(self, times: Sequence[float], placed: int, every: int) -> int:
        """How many of these posts can be routed before the present, with `placed` so far, may reach a multiple."""
        times = times[:every]
        reach = max(times) + DAY
        room = max(every - placed % every - sum(wait.time <= reach for wait in self.waits), 1)
        counted = [size for size, time in enumerate(times, 1) if not self.clock.is_late(time)]
        return counted[room - 1] if len(counted) >= room else len(times)

    def _jump_if_witnessed(self, received: float, accepted: Accepted) -> None:
        clock = self.clock
        fresh = [wait.time for wait in self.waits if is_fresh(wait.time, received)]
        if fresh and len(fresh) >= clock.fresh_witnesses_needed(fresh[0]):
            self._release(fresh[-1], accepted)
        while run := [wait.time for wait in self.waits if wait.is_in_run]:
            witnesses = [time for time in run if not clock.is_impossible(time, received)] or run
            if clock.is_early(run[0], received) and len(witnesses) < clock.witnesses_needed(run[0], received):
                return
            self._release(run[0], accepted)
            while self.waits and not clock.is_early(self.waits[0].time, received):
                self._release(self.waits[0].time, accepted)

    def _end_run(self) -> None:
        self.has_run = False
        for wait in self.waits:
            wait.is_in_run = False

    def _release(self, until: float, accepted: Accepted) -> None:
        while self.waits and self.waits[0].time <= until:
            wait = self.waits.pop(0)
            accepted[wait.row] = self.clock.follow(wait.time)

    def _hand_out(self, rows: Batch, accepted: Accepted, waited: int) -> Batch | None:
        self._keep_waiting(rows)
        present = rows if list(accepted) == list(range(len(rows))) and rows else _taken(rows, list(accepted))
        if present is None:
            return None
        return present.with_columns(now=np.array(list(accepted.values())), has_waited=np.array(list(accepted)) < waited)

    def _keep_waiting(self, rows: Batch) -> None:
        self.waiting = _taken(rows, [wait.row for wait in self.waits])
        for row, wait in enumerate(self.waits):
            wait.row = row


def _taken(batch: Batch, rows: list[int]) -> Batch | None:
    return batch.take(rows) if rows else None
