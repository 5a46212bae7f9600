"""Tracks live posts in micro-batches, from recovery until the process stops, loses its lease, or loses ClickHouse."""

import logging
import time
import uuid
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

import msgspec

from tingchao.core.batch import Batch
from tingchao.core.entries import Erase, HealthSample, Loss, Tick
from tingchao.core.post import Post, Reject
from tingchao.core.settings import Settings
from tingchao.errors import InputError
from tingchao.ingest.records import Hints
from tingchao.storage.read.queries import Reader
from tingchao.stream.durable import DurableTracker
from tingchao.stream.live.metrics import Metrics
from tingchao.stream.live.refitter import Refitter
from tingchao.stream.parcels import Bookmark, Item
from tingchao.stream.sources.http import Requests
from tingchao.stream.sources.kafka.bookmarks import Positions, advance
from tingchao.stream.sources.kafka.consumer import Message
from tingchao.stream.sources.kafka.feed import Feed
from tingchao.stream.sources.kafka.messages import Opened, encoded_lane, encoded_topic, open_envelope, open_posts

logger = logging.getLogger(__name__)

TICK_SECONDS = 30.0
_RECOVERY_SECONDS = 8.0
_IDLE_SECONDS = 0.02
_BUFFERED_POSTS = 3000  # for each partition
_BUFFERED_ENCODED_POSTS = 25_000  # one partition carries all lanes, and how far they may drift apart
_DRAINING_POSTS = 250  # so that the last batch does not overrun the time to stop in
_JUDGED_RECORDS = 100
_HTTP = "http:"  # among the positions, once live posts have come that way; no Kafka topic can have this name


class LiveRunner:
    def __init__(
        self, durable: DurableTracker, reader: Reader, settings: Settings, refitter: Refitter, metrics: Metrics
    ) -> None:
        self.durable, self.requests = durable, Requests(settings.queue_posts)
        self._reader, self._settings, self._refitter, self._metrics = reader, settings, refitter, metrics
        self._positions = msgspec.json.decode(durable.positions, type=Positions)
        self._checkpointer = ThreadPoolExecutor(1, "checkpoint")
        self._checkpoint: Future[None] | None = None
        self._closed_at = self._checked_at = self._placed_at = self._advanced_at = self._caught_up_at = time.monotonic()
        self._records = self._rejects = 0  # since the Tracker was last told
        self._has_warned = False
        durable.warm_up()
        self.feed = self._open_feed() if settings.kafka else None

    @property
    def waiting(self) -> int:
        return len(self.requests) + len(self.feed or ())

    @property
    def is_live(self) -> bool:
        """Time stands still for a stream that only files have fed: its silence is no fault, and ends no topic."""
        return self.feed is not None or _HTTP in self._positions

    def step(self, *, is_draining: bool = False) -> None:
        """Handles what is due, in one commit, or sleeps a moment."""
        self._run_commands()
        now = time.monotonic()
        limit = min(self._settings.batch_posts, _DRAINING_POSTS) if is_draining else self._settings.batch_posts
        if not is_draining and limit > self.waiting and now - self._closed_at < self._settings.batch_seconds:
            time.sleep(_IDLE_SECONDS)
            return
        items = self.requests.take(limit // (2 if self.feed else 1) or 1)
        is_replay = bool(items) and items[0].parcel.is_replay
        positions: list[Bookmark] = []
        if self.feed is not None and not is_replay:
            from_kafka, positions = self.feed.take(limit - len(items))
            items += from_kafka
        has_entries = self._adopt_refit() | self._check_feed(now)
        if not (items or positions or has_entries or self.durable.tracker.undescribed_topics):
            time.sleep(_IDLE_SECONDS)
            return
        self._closed_at = now
        with self._metrics.batch_seconds.time():
            self._commit(items, positions, is_replay=is_replay)
        self._start_side_work()

    def finish(self) -> None:
        self._await_checkpoint()
        self.durable.close()

    def abandon(self, reason: str) -> None:
        self.requests.abandon(reason)
        self._checkpointer.shutdown(wait=False)
        if self.feed is not None:
            self.feed.source.stop()

    def _commit(self, items: list[Item], positions: list[Bookmark], *, is_replay: bool) -> None:
        posted = [item for item in items if isinstance(item.record, Post)]
        rejects = [item.record for item in items if isinstance(item.record, Reject)]
        deduplicated = self.durable.admit([item.record for item in posted if isinstance(item.record, Post)], rejects)
        annotations = []
        for item, verdict in zip(posted, deduplicated.verdicts, strict=True):
            progress = item.parcel.progress
            progress.new += isinstance(verdict, Post)
            progress.known += verdict is None
            progress.clashing += isinstance(verdict, Reject)
            if isinstance(verdict, Post):
                annotations.append(item.annotations if verdict is item.record else None)
        tracker = self.durable.tracker
        unplaced, present_posts = tracker.unplaced_posts, tracker.present_posts
        if deduplicated.new:
            self.durable.place(_batch_of(deduplicated.new, annotations))
            self._placed_at = time.monotonic()
        if tracker.present_posts != present_posts:  # a backfill is no sign of life
            self._advanced_at = time.monotonic()
            if self.feed is None and not is_replay:
                self._positions[_HTTP] = {}
        for topic, lost in advance(self._positions, positions).items():
            self.durable.apply(Loss(time.time(), topic, lost))
        self.durable.commit(
            positions=msgspec.json.encode(self._positions).decode(), is_replay=is_replay, defer_keywords=True
        )

        if self.feed is not None:
            self.feed.source.commit(positions)
        rejected = len(rejects) + len(deduplicated.clashes)
        self._records, self._rejects = self._records + len(items), self._rejects + rejected
        self._metrics.count_batch(
            len(deduplicated.new), tracker.unplaced_posts - unplaced, len(deduplicated.recrawls), rejected
        )
        self._metrics.clock.set(tracker.now)
        for parcel in {item.parcel for item in items if not item.parcel.remaining and not item.parcel.bookmarks}:
            parcel.stored.set_result(parcel.progress)

    def _run_commands(self) -> None:
        while order := self.requests.take_command():
            command, done = order
            self._await_checkpoint()  # or one from before an erasure could land after it
            if isinstance(command, Erase) and not command.is_empty:
                self._refitter.discard()  # it works on copies of what is being erased
            try:
                self.durable.run_command(command)
            except InputError as error:
                done.set_exception(error)
            else:
                done.set_result(None)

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

    def _check_feed(self, now: float) -> bool:
        unread = self.feed.source.unread if self.feed is not None else 0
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
        self.durable.apply(HealthSample(time.time(), records, rejects, lag, self._reader.free_bytes()))
        return True

    def _open_feed(self) -> Feed:
        """Where to resume is in the last commit, so each start takes a new group and waits for no dead member."""
        settings = self._settings
        topic = encoded_topic(settings.topic) if settings.encoded else settings.topic
        feed = Feed(
            settings,
            topic,
            lambda: f"tingchao-track-{uuid.uuid4().hex[:12]}",
            self._open_envelope if settings.encoded else partial(open_posts, topic=topic, hints=Hints.of(settings)),
            partition_limit=_BUFFERED_ENCODED_POSTS if settings.encoded else _BUFFERED_POSTS,
            positions=self._positions.get(topic, {}),
            lane_of=encoded_lane if settings.encoded else lambda partition: partition,
        )
        feed.source.start()
        return feed

    def _open_envelope(self, message: Message) -> Opened:
        opened, is_usable = open_envelope(message, encoded_topic(self._settings.topic), self.durable.profile)
        if not is_usable and not self._has_warned:
            self._has_warned = True
            logger.warning("An encoder runs another model or release than the tracker, which encodes its posts again.")
        return opened


def _batch_of(posts: list[Post], annotations: list[tuple[Batch, int] | None]) -> Batch:
    ready = list(filter(None, annotations))
    return Batch.of(posts).with_columns(**Batch.gather(ready).columns if len(ready) == len(posts) else {})
