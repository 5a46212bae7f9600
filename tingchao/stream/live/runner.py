"""Tracks live posts in micro-batches, from recovery until the process stops, loses its lease, or loses ClickHouse."""

import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from itertools import islice
from typing import TypeVar

import msgspec

from tingchao.core.entries import Command, Erase, HealthSample, Loss, Tick
from tingchao.core.post import Post, Reject
from tingchao.core.settings import Settings
from tingchao.errors import InputError
from tingchao.storage.read.queries import Reader
from tingchao.storage.write.writer import KeyedPositions
from tingchao.stream.annotating import Annotated, batch_of
from tingchao.stream.durable import DurableTracker
from tingchao.stream.live.metrics import Metrics
from tingchao.stream.live.pacing import Pacing
from tingchao.stream.live.refitter import Refitter
from tingchao.stream.replies import Replies
from tingchao.stream.sources.base import Json, Outcome, Poll, Record, Source

TICK_SECONDS = 30.0
_RECOVERY_SECONDS = 4.0
_IDLE_SECONDS = 0.02
_DRAINING_POSTS = 250  # so that the last batch does not overrun the time to stop in
_JUDGED_RECORDS = 100

S = TypeVar("S", bound=Source)


class LiveRunner:
    """Starts the sources at their stored positions. Whoever makes one must `close` it."""

    def __init__(
        self,
        durable: DurableTracker,
        sources: Sequence[Source],
        settings: Settings,
        refitter: Refitter,
        metrics: Metrics,
    ) -> None:
        if len({source.name for source in sources}) < len(sources):
            raise ValueError("Each source needs a name of its own, to store its position under.")
        self.durable, self._sources = durable, sources
        self._settings, self._refitter, self._metrics = settings, refitter, metrics
        self._positions = msgspec.json.decode(durable.positions, type=dict[str, msgspec.Raw])
        self._expects_posts = any(source.expects_posts for source in sources)
        self._commands: deque[tuple[Command, Future[None]]] = deque()
        self._replies = Replies[None]()
        self._checkpointer = ThreadPoolExecutor(1, "checkpoint")
        self._checkpoint: Future[None] | None = None
        self._closed_at = self._checked_at = self._placed_at = self._advanced_at = self._caught_up_at = time.monotonic()
        self._pacing = Pacing(settings.slow_batch_seconds, self._closed_at)
        self._records = self._rejects = 0  # since the Tracker was last told
        durable.warm_up()
        with ExitStack() as started:
            for source in sources:
                source.start(self._stored_position(source))
                started.callback(source.close)
            self._started = started.pop_all()

    def source(self, kind: type[S]) -> S:
        return next(source for source in self._sources if isinstance(source, kind))

    @property
    def waiting(self) -> int:
        return sum(source.buffered for source in self._sources)

    @property
    def trouble(self) -> str:
        return next(filter(None, (source.trouble for source in self._sources)), "")

    @property
    def is_live(self) -> bool:
        """Time stands still for a stream that only files have fed: its silence is no fault, and ends no topic."""
        return self._expects_posts or self.durable.is_live

    def submit(self, command: Command) -> Future[None]:
        """From any thread. The future is done once the command is stored."""
        reply = self._replies.new()
        self._commands.append((command, reply))
        return reply

    def step(self, *, is_draining: bool = False) -> None:
        """Commits what is due, or sleeps a moment."""
        self._run_commands()
        now = time.monotonic()
        limit = min(self._settings.batch_posts, _DRAINING_POSTS) if is_draining else self._settings.batch_posts
        if not is_draining and limit > self.waiting and not self._is_batch_due(now):
            time.sleep(_IDLE_SECONDS)
            return
        polls = self._poll(limit)
        has_entries = self._adopt_refit() | self._check_health(now)
        if not (polls or has_entries or self.durable.tracker.undescribed_topics):
            time.sleep(_IDLE_SECONDS)
            return
        self._closed_at = now
        self._pacing.spend(now, sum(len(poll.records) for poll in polls.values()))
        # A commit's alerts are pushed or not as a whole, so a replay has a commit to itself.
        for is_replay in sorted({poll.is_replay for poll in polls.values()}, reverse=True) or [False]:
            with self._metrics.batch_seconds.time():
                self._commit({source: poll for source, poll in polls.items() if poll.is_replay == is_replay}, is_replay)
        self._start_side_work()

    def stop(self) -> None:
        """Takes in nothing more. Further steps store what is waiting."""
        self._replies.stop()
        for source in self._sources:
            source.stop()

    def close(self) -> None:
        """Gives up what is not stored, without a call to storage."""
        self._replies.close()
        self._checkpointer.shutdown(wait=False)
        self._started.close()

    def finish(self) -> None:
        """After an orderly stop, leaves a checkpoint."""
        self._await_checkpoint()
        self.durable.close()

    def _is_batch_due(self, now: float) -> bool:
        if now - self._closed_at < self._settings.batch_seconds:
            return False
        is_awaited = any(source.buffered for source in self._sources if source.is_awaited)
        return is_awaited or self._pacing.allows(now, self.waiting)

    def _stored_position(self, source: Source) -> Json:
        if source.has_many_positions:
            return {key: msgspec.json.decode(text) for key, text in self.durable.positions_of(source.name).items()}
        return msgspec.json.decode(self._positions.get(source.name, b"null"))

    def _poll(self, room: int) -> dict[Source, Poll]:
        """The polls that bring something new. Each source has an equal share, and the fuller ones get what is left."""
        polls = {}
        for number, source in enumerate(sorted(self._sources, key=lambda source: source.buffered)):
            if room > 0:
                poll = source.poll(room // (len(self._sources) - number) or 1)
                room -= len(poll.records)
                has_moved = poll.position is not None and _raw(poll) != self._positions.get(source.name)
                if poll.records or poll.losses or has_moved:
                    polls[source] = poll
        return {source: polls[source] for source in self._sources if source in polls}

    def _commit(self, polls: dict[Source, Poll], is_replay: bool) -> None:
        tracker = self.durable.tracker
        unplaced, present_posts = tracker.unplaced_posts, tracker.present_posts
        outcomes = self._track([record for poll in polls.values() for record in poll.records])
        if tracker.present_posts != present_posts:  # a backfill is no sign of life
            self._advanced_at = time.monotonic()
            # A source that expects posts makes the stream live only for as long as it is set up.
            self.durable.is_live |= not (self._expects_posts or is_replay)
        keyed: KeyedPositions = {}
        for source, poll in polls.items():
            for topic, lost in poll.losses.items():
                self.durable.apply(Loss(time.time(), topic, lost))
            if source.has_many_positions:
                for key, value in (poll.position or {}).items():
                    keyed[source.name, key] = "" if value is None else msgspec.json.encode(value).decode()
            elif poll.position is not None:
                self._positions[source.name] = _raw(poll)
        positions = msgspec.json.encode(self._positions).decode()
        self.durable.commit(positions=positions, keyed=keyed, is_replay=is_replay, defer_keywords=True)

        new, known = outcomes.count("new"), outcomes.count("known")
        rejected = len(outcomes) - new - known
        self._records, self._rejects = self._records + len(outcomes), self._rejects + rejected
        self._metrics.count_batch(new, tracker.unplaced_posts - unplaced, known, rejected)
        self._metrics.clock.set(tracker.now)
        remaining = iter(outcomes)
        for source, poll in polls.items():
            source.acknowledge(list(islice(remaining, len(poll.records))))

    def _track(self, records: list[Record]) -> list[Outcome]:
        posts = [record.value for record in records if isinstance(record.value, Post)]
        rejects = [record.value for record in records if isinstance(record.value, Reject)]
        verdicts = iter(self.durable.admit(posts, rejects).verdicts)
        new: list[Post] = []
        annotations: list[Annotated | None] = []
        outcomes: list[Outcome] = []
        for record in records:
            if isinstance(record.value, Reject):
                outcomes.append("rejected")
            elif isinstance(verdict := next(verdicts), Post):
                outcomes.append("new")
                new.append(verdict)
                annotations.append(record.annotations if verdict is record.value else None)  # or it was changed
            else:
                outcomes.append("clashing" if verdict else "known")
        if new:
            self.durable.place(batch_of(new, annotations, self.durable.annotators))
            self._placed_at = time.monotonic()
        return outcomes

    def _run_commands(self) -> None:
        while self._commands:
            command, reply = self._commands.popleft()
            self._await_checkpoint()  # or one from before an erasure could land after it
            if isinstance(command, Erase) and not command.is_empty:
                self._refitter.discard()  # it works on copies of what is being erased
            try:
                self.durable.run_command(command)
            except InputError as error:
                reply.set_exception(error)
            else:
                reply.set_result(None)

    def _adopt_refit(self) -> bool:
        if finished := self._refitter.collect(self):
            self.durable.apply(finished[0])
            self._metrics.refit_seconds.observe(finished[1])
        return finished is not None

    def _start_side_work(self) -> None:
        tracker = self.durable.tracker
        # With glmtopic only a refit finds a topic, so a stream that has gone quiet gets a last one.
        is_quiet = time.monotonic() - self._placed_at >= TICK_SECONDS
        lane = tracker.lane_to_refit() or (tracker.stranded_lane if is_quiet else None)
        if self._refitter.is_idle and lane:
            self._refitter.submit(tracker.plan_refit(lane), self)
        if self._checkpoint is None or self._checkpoint.done():
            self._await_checkpoint()
            if self.durable.is_checkpoint_due(_RECOVERY_SECONDS):
                self._checkpoint = self._checkpointer.submit(self.durable.plan_checkpoint())

    def _await_checkpoint(self) -> None:
        if self._checkpoint:
            self._checkpoint.result()

    def _check_health(self, now: float) -> bool:
        unread = sum(source.unread for source in self._sources)
        if self.waiting + unread <= self._settings.batch_posts:
            self._caught_up_at = now
        # The rate of a quiet minute says nothing of how soon a sudden batch is done.
        lag = min((self.waiting + unread) / max(self._metrics.rate, 1), now - self._caught_up_at)
        self._metrics.queued.set(self.waiting)
        self._metrics.lag_messages.set(unread)
        self._metrics.lag_seconds.set(lag)
        if now - self._checked_at < TICK_SECONDS:
            return False
        if self.is_live and self._advanced_at <= self._checked_at:
            self.durable.apply(Tick(now - self._checked_at))
        self._checked_at = now
        records = rejects = 0
        if self._records >= _JUDGED_RECORDS or self._rejects >= _JUDGED_RECORDS / 5:
            records, rejects, self._records, self._rejects = self._records, self._rejects, 0, 0
        self.durable.apply(HealthSample(time.time(), records, rejects, lag, Reader(self.durable.store).free_bytes()))
        return True


def _raw(poll: Poll) -> msgspec.Raw:
    return msgspec.Raw(msgspec.json.encode(poll.position))
