"""Every use of Faust's and aiokafka's private attributes. Check this file whenever either is upgraded."""

import asyncio
from collections.abc import Callable
from typing import Any

from aiokafka.errors import NoOffsetForPartitionError, OffsetOutOfRangeError
from aiokafka.structs import ConsumerRecord
from faust.transport.drivers.aiokafka import Consumer
from faust.types import TP

from tingchao.stream.sources.kafka.bookmarks import Gap

_POLL_SECONDS = 0.08
_WORTH_A_FETCH = 500  # messages; after fewer, more are let gather

Take = Callable[[list[Any], int | None], None]  # one partition's records, and its end offset


def client_of(consumer: Any) -> Any:
    """The connection of an aiokafka consumer, which has no public way to ask for one topic's metadata."""
    return consumer._client


def use_batch_consumer(app: Any, full_partitions: Callable[[], set[int]], take: Take) -> None:
    callbacks = {"full_partitions": staticmethod(full_partitions), "take": staticmethod(take)}
    app.transport.Consumer = type("Consumer", (_BatchConsumer,), callbacks)


class _BatchConsumer(Consumer):  # type: ignore[misc]
    """Faust's consumer, changed so that it gives whole fetches, can pause, and tells of what Kafka has deleted."""

    full_partitions: Callable[[], set[int]]
    take: Take

    async def _getmany(self, active_partitions: set[TP], timeout: float) -> Any:
        """A message's way through a Faust stream costs more than all else that is done with a post."""
        fetched = await self._fetch(active_partitions, timeout)
        for tp, records in fetched.items():
            self.take(records, self.highwater(tp))
        if sum(map(len, fetched.values())) < _WORTH_A_FETCH:
            await asyncio.sleep(_POLL_SECONDS)
        return {}

    async def _fetch(self, active_partitions: set[TP], timeout: float) -> Any:
        """Faust's own `pause_partitions` throws away what it has already fetched. This just does not fetch."""
        full = self.full_partitions()
        if not (wanted := {tp for tp in active_partitions if tp.partition not in full}):
            return {}
        try:
            return await super()._getmany(wanted, _POLL_SECONDS if full else timeout)
        except OffsetOutOfRangeError as error:
            return {tp: [await self._skip_to_oldest(tp, offset)] for tp, offset in error.args[0].items()}
        except NoOffsetForPartitionError as error:
            return {error.args[0]: [await self._skip_to_oldest(error.args[0], None)]}

    async def _skip_to_oldest(self, tp: TP, wanted: int | None) -> Any:
        """The gap is given as a record, so that it keeps its place behind those fetched before it."""
        oldest = (await self.earliest_offsets(tp))[tp]
        await self.seek_wait({tp: oldest})
        return ConsumerRecord(tp.topic, tp.partition, oldest, 0, 0, None, Gap(wanted, oldest), None, 0, 0, ())

    async def commit_offsets(self, offsets: dict[TP, int]) -> None:
        await self._commit(offsets)

    async def verify_all_partitions_active(self) -> None:
        """Faust would warn that its acknowledgements have stalled."""
