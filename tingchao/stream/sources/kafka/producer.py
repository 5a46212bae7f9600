"""Writes to Kafka with kafka-python."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import msgspec
from kafka import KafkaAdminClient, KafkaProducer
from kafka.errors import KafkaError, TopicAlreadyExistsError, TopicAuthorizationFailedError

from tingchao.core.post import Post
from tingchao.core.settings import Settings
from tingchao.errors import TingchaoError
from tingchao.stream.sources.kafka.connection import client_options

NEW_TOPIC_PARTITIONS = 4
_IN_FLIGHT = 2000


class KafkaUnavailableError(TingchaoError):
    pass


class Sender:
    def __init__(self, producer: Any, topic: str) -> None:
        self._producer, self._topic = producer, topic
        self._unconfirmed: list[Any] = []

    def send(self, value: bytes, *, key: bytes | None = None, partition: int | None = None) -> None:
        self._unconfirmed.append(self._producer.send(self._topic, value, key, partition=partition))
        if len(self._unconfirmed) >= _IN_FLIGHT:
            self.confirm()

    def confirm(self) -> None:
        """Returns once every replica in sync has all that was sent."""
        self._producer.flush()
        while self._unconfirmed:
            self._unconfirmed.pop().get()


@contextmanager
def open_sender(settings: Settings, topic: str, partitions: int, **options: object) -> Iterator[Sender]:
    """Creates the topic, with so many partitions, if it is missing. Raises KafkaUnavailableError."""
    connection = client_options(settings) | {"bootstrap_timeout_ms": 10_000}
    try:
        with closing(KafkaAdminClient(**connection)) as admin, suppress(TopicAlreadyExistsError):
            if topic not in admin.list_topics():
                admin.create_topics(
                    {topic: {"num_partitions": partitions, "replication_factor": -1}}, wait_for_metadata=True
                )
        producer = KafkaProducer(acks="all", **connection, **options)
        try:
            sender = Sender(producer, topic)
            yield sender
            sender.confirm()
        finally:
            producer.close(timeout=1)
    except TopicAuthorizationFailedError:
        raise KafkaUnavailableError(
            f"Kafka's ACLs do not let this user write to the topic {topic}: grant it Write, and Create if it is missing"
        ) from None
    except KafkaError as error:
        cause = settings.without_secrets(str(error))
        raise KafkaUnavailableError(f"Cannot write to Kafka at {settings.kafka}: {cause}") from None


def produce(batches: Iterable[list[Post]], settings: Settings, report: Callable[[int], None]) -> None:
    options = {"compression_type": "gzip", "linger_ms": 20, "batch_size": 65_536, "max_request_size": 8_000_000}
    with open_sender(settings, settings.topic, NEW_TOPIC_PARTITIONS, **options) as sender:
        for batch in batches:
            for post in batch:
                sender.send(msgspec.json.encode(post), key=post.id.encode())
            report(len(batch))
