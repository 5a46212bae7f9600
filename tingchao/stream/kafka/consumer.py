"""A Faust app that hands raw messages on, in a thread of its own.

Faust's acknowledgements are switched off, since they commit batches that failed. An offset is committed only when the
caller says that everything before it is stored.
"""

import asyncio
import logging
import tempfile
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple
from zlib import crc32

import aiokafka
import faust
from aiokafka.errors import OffsetOutOfRangeError
from faust.transport.drivers.aiokafka import Consumer
from faust.types import TP

from tingchao.config import Settings
from tingchao.stream.kafka.connection import client_options
from tingchao.stream.parcels import Position

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 1.0
_POLL_SECONDS = 0.1
_BEAT_SECONDS, _BEATS_A_PROBE = 0.25, 20
_ANSWER_SECONDS = 15
_CONTROL_RECORDS = 2  # a transaction's markers take offsets and are never delivered


class Message(NamedTuple):
    partition: int
    position: Position
    value: bytes
    has_more: bool  # in the broker, behind this one


class KafkaSource:
    """Reads a topic until it is stopped, and starts over whenever the connection or Faust fails.

    With `positions` it is the topic's only reader, and resumes after those. Without, the group's offsets decide.
    """

    def __init__(
        self,
        settings: Settings,
        topic: str,
        group: Callable[[], str],
        deliver: Callable[[Message], None],
        expect: Callable[[int], None],
        full_partitions: Callable[[], set[int]],
        positions: Mapping[int, Position] | None = None,
    ) -> None:
        self.trouble = "connecting to Kafka"  # empty while it reads
        self.topic, self.full_partitions = topic, full_partitions
        self._options, self._group, self._deliver, self._expect = client_options(settings), group, deliver, expect
        self._is_alone, self._positions = positions is not None, dict(positions or {})
        self._unread: dict[int, int] = {}
        self._uncommitted: dict[int, Position] = {}
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._supervise()), name="kafka", daemon=True)

    @property
    def unread(self) -> int:
        """Messages still in the broker, as of each partition's last fetch."""
        return sum(list(self._unread.values()))

    def start(self) -> None:
        self._thread.start()

    def stop(self, wait_seconds: float = 0) -> None:
        self._stopping.set()
        self._thread.join(wait_seconds)

    def commit(self, positions: Mapping[int, Position]) -> None:
        """All up to these messages is stored."""
        self._positions = self._positions | dict(positions)
        self._uncommitted = self._uncommitted | dict(positions)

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
                trouble = f"Kafka: {type(error).__name__}: {error}"
                if trouble != self.trouble:
                    logger.warning("%s; trying again", trouble)
                self.trouble = trouble
                await asyncio.sleep(_RETRY_SECONDS)

    async def _prepare(self, group: str) -> None:
        """Waits for the topic and, for its only reader, gives the new group the offsets to start from."""
        options = self._options | {"enable_auto_commit": False, "auto_offset_reset": "none", "fetch_max_wait_ms": 100}
        consumer = aiokafka.AIOKafkaConsumer(group_id=group, request_timeout_ms=15_000, **options)
        try:
            await consumer.start()
            if self.topic not in await consumer.topics():
                logger.info("Kafka has no topic %s yet. It is read once a producer has made it.", self.topic)
                self.trouble = ""
            while self.topic not in await consumer.topics() and not self._stopping.is_set():
                await asyncio.sleep(_RETRY_SECONDS / 2)
            if not self._is_alone or self._stopping.is_set():
                return
            metadata = await consumer._client.fetch_all_metadata()
            partitions = [
                aiokafka.TopicPartition(self.topic, number) for number in metadata.partitions_for_topic(self.topic)
            ]
            consumer.assign(partitions)
            starts, ends = await consumer.beginning_offsets(partitions), await consumer.end_offsets(partitions)
            for partition in partitions:
                consumer.seek(partition, starts[partition])
            for partition in partitions:
                position = self._positions.get(partition.partition)
                if position and starts[partition] <= position.offset < ends[partition]:
                    starts[partition] = await _offset_after(consumer, partition, position) or starts[partition]
                elif position and position.offset + 1 < starts[partition]:
                    logger.error("Kafka deleted messages of partition %d before they were read.", partition.partition)
                self._unread[partition.partition] = ends[partition] - starts[partition]
                if self._unread[partition.partition] > _CONTROL_RECORDS:
                    self._expect(partition.partition)
            await consumer.commit(starts)
        finally:
            await consumer.stop()

    async def _consume(self, group: str, folder: str) -> None:
        app = self._app(group, folder)
        failures: list[Exception] = []

        async def read(stream: Any) -> None:
            async for event in stream.events():
                try:
                    if not failures and not self._stopping.is_set():
                        self._hand_on(event.message, app.monitor.tp_end_offsets[event.message.tp])
                except Exception as error:  # Faust would restart the agent past this message
                    failures.append(error)

        topic = app.topic(self.topic, value_serializer="raw", key_serializer="raw", acks=False, allow_empty=True)
        app.agent(topic)(read)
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

    def _hand_on(self, message: Any, end_offset: int | None) -> None:
        value = message.value or b""
        unread = self._unread[message.partition] = max((end_offset or 0) - message.offset - 1, 0)
        self._deliver(
            Message(message.partition, Position(message.offset, crc32(value)), value, unread > _CONTROL_RECORDS)
        )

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
            consumer_auto_offset_reset="earliest",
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
        app.transport.Consumer = type("Consumer", (_PausingConsumer,), {"source": self})
        return app


class _PausingConsumer(Consumer):  # type: ignore[misc]
    """Faust's own `pause_partitions` throws away what it has already fetched. This just does not fetch."""

    source: KafkaSource

    async def _getmany(self, active_partitions: set[TP], timeout: float) -> Any:
        full = self.source.full_partitions()
        if wanted := {tp for tp in active_partitions if tp.partition not in full}:
            return await super()._getmany(wanted, _POLL_SECONDS if full else timeout)
        await asyncio.sleep(_POLL_SECONDS)
        return {}

    async def commit_offsets(self, offsets: dict[TP, int]) -> None:
        await self._commit(offsets)

    async def verify_all_partitions_active(self) -> None:
        """Faust would warn that its acknowledgements have stalled."""


async def _offset_after(consumer: Any, partition: Any, position: Position) -> int | None:
    """None if the broker holds another message there: the topic was made anew, and is read from its start."""
    consumer.seek(partition, position.offset)
    with suppress(OffsetOutOfRangeError):
        message = await asyncio.wait_for(consumer.getone(partition), 15)
        if Position(message.offset, crc32(message.value or b"")) == position:
            return position.offset + 1
    return None
