"""Kafka as a Source: the posts topic itself, or what `encode` workers make of it."""

import logging
import uuid
from collections.abc import Sequence
from functools import partial

import msgspec

from tingchao.core.settings import Settings
from tingchao.ingest.records import Hints
from tingchao.stream.profile import Profile
from tingchao.stream.sources.base import Json, Outcome, Poll, Source
from tingchao.stream.sources.kafka.bookmarks import Bookmark, Positions, advance
from tingchao.stream.sources.kafka.consumer import Message
from tingchao.stream.sources.kafka.merger import DecodedMessage
from tingchao.stream.sources.kafka.messages import decode_envelope, decode_posts, encoded_split, encoded_topic
from tingchao.stream.sources.kafka.reader import TopicReader

logger = logging.getLogger(__name__)

_BUFFERED_POSTS = 3000  # for each partition
_BUFFERED_ENCODED_POSTS = 25_000  # one partition carries all splits, and how far they may drift apart


class KafkaSource(Source):
    """Its position is the last message read, by topic and partition.

    That holds every topic that was ever read, directly or through encoders, so a change of `--topic` or `--encoded`
    forgets none.
    """

    name = "kafka"

    def __init__(self, settings: Settings, profile: Profile) -> None:
        self._profile, self._has_warned = profile, False
        self._positions: Positions = {}
        self._polled: list[Bookmark] = []
        if settings.encoded:
            topic = encoded_topic(settings.topic)
            self._reader = TopicReader(
                settings, topic, _new_group, self._decode_envelope, _BUFFERED_ENCODED_POSTS, encoded_split
            )
        else:
            decode = partial(decode_posts, hints=Hints.of(settings))
            self._reader = TopicReader(settings, settings.topic, _new_group, decode, _BUFFERED_POSTS)

    def start(self, position: Json) -> None:
        self._positions = msgspec.convert(position or {}, Positions, str_keys=True)
        self._reader.consumer.start(self._positions.get(self._reader.consumer.topic, {}))

    def poll(self, limit: int) -> Poll:
        taken, self._polled = self._reader.take(limit)
        losses = advance(self._positions, self._polled)
        position = msgspec.to_builtins(self._positions, str_keys=True) if self._polled else None
        return Poll([record for _, record in taken], position, losses)

    def acknowledge(self, outcomes: Sequence[Outcome]) -> None:
        self._reader.consumer.commit(self._polled)

    def stop(self) -> None:
        self._reader.consumer.stop()

    @property
    def buffered(self) -> int:
        return len(self._reader)

    @property
    def unread(self) -> int:
        return self._reader.consumer.unread

    @property
    def trouble(self) -> str:
        return self._reader.consumer.trouble

    def _decode_envelope(self, message: Message) -> DecodedMessage:
        decoded, is_usable = decode_envelope(message, self._profile)
        if not is_usable and not self._has_warned:
            self._has_warned = True
            logger.warning("An encoder runs another model or release than the tracker, which encodes its posts again.")
        return decoded


def _new_group() -> str:
    """Where to resume is in the last commit, so each start takes a new group and waits for no dead member."""
    return f"tingchao-track-{uuid.uuid4().hex[:12]}"
