"""`tingchao encode`: does all the work on a post that needs no state. Any number share a topic's partitions."""

import logging
import threading
from functools import partial
from pathlib import Path
from typing import cast

from tingchao.core.batch import Batch
from tingchao.core.post import Post, Reject
from tingchao.core.settings import Settings
from tingchao.ingest.records import Hints
from tingchao.models.annotators import annotate, standard_annotators
from tingchao.models.emotion.judging import load_classifier
from tingchao.stream.profile import open_encoder
from tingchao.stream.sources.base import Record
from tingchao.stream.sources.kafka.bookmarks import Bookmark
from tingchao.stream.sources.kafka.merger import Split
from tingchao.stream.sources.kafka.messages import Envelope, decode_posts, encoded_topic, serialize_envelope
from tingchao.stream.sources.kafka.producer import KafkaUnavailableError, Sender, open_sender
from tingchao.stream.sources.kafka.reader import TopicReader

logger = logging.getLogger(__name__)

BATCH_POSTS = 200
_BUFFERED_POSTS = 1000
_PAUSE_SECONDS = 0.1


class EncodingWorker:
    """Writes each batch at least once; the tracker drops the posts that come twice."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._profile, encoder = open_encoder(settings, None)
        self._annotators = standard_annotators(encoder, load_classifier(settings))
        decode = partial(decode_posts, hints=Hints.of(settings))
        group = f"tingchao-encode-{settings.topic}"
        self._reader = TopicReader(settings, settings.topic, lambda: group, decode, _BUFFERED_POSTS)
        self._were_behind: set[int] = set()

    def run(self, stopping: threading.Event, heartbeat: Path | None) -> None:
        self._reader.consumer.start()
        records, bookmarks = self._reader.take(0)
        while not stopping.is_set():
            try:
                with open_sender(self._settings, encoded_topic(self._settings.topic), 1) as sender:
                    logger.info("Encoding %s into %s.", self._settings.topic, encoded_topic(self._settings.topic))
                    while True:
                        self._send(records, bookmarks, sender)  # after a failure, the same batch again
                        self._reader.consumer.commit(bookmarks)
                        if heartbeat and not self._reader.consumer.trouble:
                            heartbeat.touch()
                        if stopping.wait(_PAUSE_SECONDS if len(records) < BATCH_POSTS else 0):
                            break
                        records, bookmarks = self._reader.take(BATCH_POSTS)
            except KafkaUnavailableError as error:
                logger.warning("%s; trying again", error)
                stopping.wait(1)
        self._reader.consumer.stop(wait_seconds=5)

    def _send(self, records: list[tuple[Split, Record]], bookmarks: list[Bookmark], sender: Sender) -> None:
        if not (records or bookmarks):
            return
        posts = [record.value for _, record in records if isinstance(record.value, Post)]
        rejects = [record.value for _, record in records if isinstance(record.value, Reject)]
        splits = [cast(int, split) for split, record in records if isinstance(record.value, Post)]
        behind = {split for split in self._reader.splits_behind if isinstance(split, int)}
        has_more = {split: split in behind for split in self._were_behind | behind | set(splits)}
        self._were_behind = behind
        added = [name for annotator in self._annotators for name in annotator.columns]
        annotations = annotate(Batch.of(posts), self._annotators).select(added)
        envelope = Envelope(posts, rejects, splits, has_more, self._profile.probe, bookmarks, annotations)
        for message in serialize_envelope(envelope):
            sender.send(message, partition=0)
        sender.confirm()
