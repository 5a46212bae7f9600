"""What an aiokafka consumer asks the brokers before a topic is read, and what their refusals mean."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from zlib import crc32

from aiokafka import TopicPartition, errors
from aiokafka.protocol.metadata import MetadataRequest

from tingchao.stream.sources.kafka.bookmarks import Position
from tingchao.stream.sources.kafka.internals import client_of


async def partitions_of(consumer: Any, topic: str) -> list[Any]:
    """Empty while the topic is missing. It is asked for by name, since a list of all hides those that ACLs deny."""
    client = client_of(consumer)
    await client.force_metadata_update()
    answer = await client.send(client.get_random_node(), MetadataRequest([topic], allow_auto_topic_creation=False))
    code, _, _, partitions, *_ = answer.topics[0]
    if (error := errors.for_code(code)) not in (errors.NoError, errors.UnknownTopicOrPartitionError):
        raise error(topic)
    return [TopicPartition(topic, number) for _, number, *_ in partitions]


async def try_reading(consumer: Any, ends: Mapping[Any, int]) -> None:
    """Raises if the ACLs show the topic but do not let it be read, or deny the group."""
    for partition, end in ends.items():
        consumer.seek(partition, end)
    await consumer.committed(next(iter(ends)))
    await consumer.getmany(timeout_ms=300, max_records=1)


async def holds(consumer: Any, partition: Any, position: Position) -> bool:
    """False if the broker holds another message there: the topic was made anew, and is read from its start."""
    consumer.seek(partition, position.offset)
    with suppress(errors.OffsetOutOfRangeError):
        message = await asyncio.wait_for(consumer.getone(partition), 15)
        return Position(message.offset, crc32(message.value or b"")) == position
    return False


def explained(error: BaseException, topic: str) -> str:
    """`/readyz` shows anyone the part before the first colon."""
    if isinstance(error, errors.TopicAuthorizationFailedError):
        return f"Kafka's ACLs do not let this user read the topic: grant it Read on {topic}"
    if isinstance(error, errors.GroupAuthorizationFailedError):
        return "Kafka's ACLs do not let this user into its group: grant it Read on the groups prefixed tingchao-"
    return f"Kafka: {type(error).__name__}: {error}"
