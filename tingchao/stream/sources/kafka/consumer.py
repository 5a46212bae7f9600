"""A Faust app that hands raw messages on, in a thread of its own.

Faust's acknowledgements are switched off, since they commit batches that failed. An offset is committed only when the
caller says that everything before it is stored.
"""

import asyncio
import logging
import tempfile
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple
from zlib import crc32

import aiokafka
import faust
from faust.types import TP

from tingchao.core.settings import Settings
from tingchao.stream.sources.kafka.bookmarks import Bookmark, Gap, Position
from tingchao.stream.sources.kafka.connection import client_options
from tingchao.stream.sources.kafka.internals import use_batch_consumer
from tingchao.stream.sources.kafka.probes import explained, holds, partitions_of, try_reading

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 1.0
_BEAT_SECONDS, _BEATS_A_PROBE = 0.25, 20
_ANSWER_SECONDS = 15
_CONTROL_RECORDS = 2  # a transaction's markers take offsets and are never delivered


class Message(NamedTuple):
    topic: str
    partition: int
    position: Position
    value: bytes
    has_more: bool  # in the broker, behind this one
    gap: Gap | None = None  # then this is no message, and stands for those that were deleted


class TopicConsumer:
    """Reads a topic until it is stopped, and starts over whenever the connection or Faust fails."""

    def __init__(
        self,
        settings: Settings,
        topic: str,
        group: Callable[[], str],
        deliver: Callable[[Message], None],
        expect: Callable[[int], None],
        full_partitions: Callable[[], set[int]],
    ) -> None:
        self.trouble = "connecting to Kafka"  # empty while it reads
        self.topic, self._full_partitions = topic, full_partitions
        self._options, self._group, self._deliver, self._expect = client_options(settings), group, deliver, expect
        self._is_alone = False
        self._positions: dict[int, Position] = {}
        self._unread: dict[int, int] = {}
        self._uncommitted: dict[int, Position] = {}
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._supervise()), name="kafka", daemon=True)

    @property
    def unread(self) -> int:
        """Messages still in the broker, as of each partition's last fetch."""
        return sum(list(self._unread.values()))

    def start(self, positions: Mapping[int, Position] | None = None) -> None:
        """With `positions` it is the topic's only reader, and resumes after those. Without, the group decides."""
        self._is_alone, self._positions = positions is not None, dict(positions or {})
        self._thread.start()

    def stop(self, wait_seconds: float = 0) -> None:
        self._stopping.set()
        self._thread.join(wait_seconds)

    def commit(self, bookmarks: Iterable[Bookmark]) -> None:
        """All up to these is stored."""
        own = {bookmark.partition: bookmark.position for bookmark in bookmarks if bookmark.topic == self.topic}
        self._uncommitted = self._uncommitted | own

    async def _supervise(self) -> None:
        while not self._stopping.is_set():
            try:
                group = self._group()
                await self._prepare(group)
                if self._stopping.is_set():
                    return
                with tempfile.TemporaryDirectory() as folder:
                    await self._consume(group, folder)
            except Exception as error:  # whatever it is, nothing was acknowledged that is not stored
                trouble = explained(error, self.topic)
                if trouble != self.trouble:
                    logger.warning("%s; trying again", trouble)
                self.trouble = trouble
                await asyncio.sleep(_RETRY_SECONDS)

    async def _prepare(self, group: str) -> None:
        """Waits for the topic, tries the ACLs and, for its only reader, gives the new group its offsets."""
        options = self._options | {"enable_auto_commit": False, "auto_offset_reset": "none", "fetch_max_wait_ms": 100}
        consumer = aiokafka.AIOKafkaConsumer(group_id=group, request_timeout_ms=15_000, **options)
        try:
            await consumer.start()
            if not await partitions_of(consumer, self.topic):
                logger.info("Kafka has no topic %s yet. It is read once a producer has made it.", self.topic)
                self.trouble = ""
            while not (partitions := await partitions_of(consumer, self.topic)):
                if self._stopping.is_set():
                    return
                await asyncio.sleep(_RETRY_SECONDS / 2)
            consumer.assign(partitions)
            starts, ends = await consumer.beginning_offsets(partitions), await consumer.end_offsets(partitions)
            await try_reading(consumer, ends)
            if self._is_alone:
                await consumer.commit({tp: await self._resume(consumer, tp, starts[tp], ends[tp]) for tp in partitions})
        finally:
            await consumer.stop()

    async def _resume(self, consumer: Any, partition: Any, start: int, end: int) -> int:
        """The offset to read from."""
        number, position = partition.partition, self._positions.get(partition.partition)
        if position and start <= position.offset < end and await holds(consumer, partition, position):
            start = position.offset + 1
        elif not position or position.offset + 1 != start:
            self._hand_on(number, start, Gap(position.offset + 1 if position else None, start), end)
        self._unread[number] = end - start
        if end - start > _CONTROL_RECORDS:
            self._expect(number)
        return start

    async def _consume(self, group: str, folder: str) -> None:
        app = self._app(group, folder)
        failures: list[Exception] = []

        def take(records: list[Any], end: int | None) -> None:
            try:
                for record in records:
                    if not failures and not self._stopping.is_set():
                        self._hand_on(record.partition, record.offset, record.value or b"", end)
            except Exception as error:  # Faust would go on past these messages
                failures.append(error)

        async def subscribe(stream: Any) -> None:
            async for _ in stream:
                pass

        use_batch_consumer(app, self._full_partitions, take)
        topic = app.topic(self.topic, value_serializer="raw", key_serializer="raw", acks=False, allow_empty=True)
        app.agent(topic)(subscribe)
        consumer: Any = app.consumer
        starting = asyncio.create_task(app.start())
        try:
            for beat in count(1):
                await asyncio.sleep(_BEAT_SECONDS)
                if failure := next(iter(failures), None) or app.crash_reason:
                    raise failure
                if starting.done():
                    starting.result()
                    self.trouble = ""
                    await asyncio.wait_for(
                        self._report(consumer, is_probing=beat % _BEATS_A_PROBE == 0), _ANSWER_SECONDS
                    )
                if self._stopping.is_set():
                    break
        finally:
            starting.cancel()
            with suppress(Exception):
                await asyncio.wait_for(app.stop(), 10)

    def _hand_on(self, partition: int, offset: int, value: bytes | Gap, end_offset: int | None) -> None:
        if isinstance(value, Gap):
            position, body, gap = Position(value.end - 1, 0), b"", value
            if value.first is not None and value.first < value.end:
                logger.error("Kafka deleted unread messages of %s, partition %d.", self.topic, partition)
        else:
            position, body, gap = Position(offset, crc32(value)), value, None
        unread = self._unread[partition] = max((end_offset or 0) - position.offset - 1, 0)
        self._deliver(Message(self.topic, partition, position, body, unread > _CONTROL_RECORDS, gap))
        self._positions[partition] = position  # the caller keeps what it got, also when the connection starts over

    async def _report(self, consumer: Any, *, is_probing: bool) -> None:
        """Without the probe, a broker that went away would look like a quiet topic."""
        if is_probing and (assigned := consumer.assignment()):
            await consumer.highwaters(*assigned)
        positions, self._uncommitted = self._uncommitted, {}
        if positions:
            await consumer.commit_offsets({TP(self.topic, number): at.offset + 1 for number, at in positions.items()})

    def _app(self, group: str, folder: str) -> Any:
        options, credentials = self._options, None
        if "sasl_mechanism" in options:
            credentials = faust.SASLCredentials(
                username=options["sasl_plain_username"],
                password=options["sasl_plain_password"],
                mechanism=options["sasl_mechanism"],
                ssl_context=options["ssl_context"],
            )
        elif options["ssl_context"]:
            credentials = faust.SSLCredentials(options["ssl_context"])
        app: Any = faust.App(
            group,
            broker=[f"kafka://{server}" for server in options["bootstrap_servers"]],
            broker_credentials=credentials,
            broker_session_timeout=10,
            broker_heartbeat_interval=1,
            broker_rebalance_timeout=15,
            broker_request_timeout=30,
            consumer_auto_offset_reset="none",  # or deleted messages would be skipped in silence
            consumer_metadata_max_age_ms=30_000,
            datadir=folder,
            loop=asyncio.get_running_loop(),
            stream_wait_empty=False,
            stream_recovery_delay=0,
            table_standby_replicas=0,
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
        )
        return app
