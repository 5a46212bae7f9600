"""`tingchao encode`: does all the work on a post that needs no state. Any number share a topic's partitions."""

import logging
import threading
from functools import partial
from pathlib import Path

from tingchao.core.batch import Batch
from tingchao.core.post import Post, Reject
from tingchao.core.settings import Settings
from tingchao.ingest.records import Hints
from tingchao.models.annotators import annotate, standard_annotators
from tingchao.stream.parcels import Bookmark, Item
from tingchao.stream.profile import open_encoder
from tingchao.stream.sources.kafka.feed import Feed
from tingchao.stream.sources.kafka.messages import Envelope, encoded_topic, open_posts, sealed
from tingchao.stream.sources.kafka.producer import KafkaUnavailableError, Sender, open_sender

logger = logging.getLogger(__name__)

BATCH_POSTS = 200
_BUFFERED_POSTS = 1000
_PAUSE_SECONDS = 0.1


class EncodingWorker:
    """Writes each batch at least once; the tracker drops the posts that come twice."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._profile, encoder = open_encoder(settings, None)
        self._annotators = standard_annotators(encoder)
        opener = partial(open_posts, topic=settings.topic, hints=Hints.of(settings))
        group = f"tingchao-encode-{settings.topic}"
        self._feed = Feed(settings, settings.topic, lambda: group, opener, partition_limit=_BUFFERED_POSTS)
        self._lanes: set[int] = set()

    def run(self, stopping: threading.Event, heartbeat: Path | None) -> None:
        self._feed.source.start()
        items, bookmarks = self._feed.take(0)
        while not stopping.is_set():
            try:
                with open_sender(self._settings, encoded_topic(self._settings.topic), 1) as sender:
                    logger.info("Encoding %s into %s.", self._settings.topic, encoded_topic(self._settings.topic))
                    while True:
                        self._send(items, bookmarks, sender)  # after a failure, the same batch again
                        self._feed.source.commit(bookmarks)
                        if heartbeat and not self._feed.source.trouble:
                            heartbeat.touch()
                        if stopping.wait(_PAUSE_SECONDS if len(items) < BATCH_POSTS else 0):
                            break
                        items, bookmarks = self._feed.take(BATCH_POSTS)
            except KafkaUnavailableError as error:
                logger.warning("%s; trying again", error)
                stopping.wait(1)
        self._feed.source.stop(wait_seconds=5)

    def _send(self, items: list[Item], bookmarks: list[Bookmark], sender: Sender) -> None:
        if not (items or bookmarks):
            return
        posts = [item.record for item in items if isinstance(item.record, Post)]
        rejects = [item.record for item in items if isinstance(item.record, Reject)]
        lanes = [item.parcel.partition for item in items if isinstance(item.record, Post)]
        behind = {lane for lane in self._feed.lanes_behind if isinstance(lane, int)}
        has_more = {lane: lane in behind for lane in self._lanes | behind | set(lanes)}
        self._lanes = behind
        added = [name for annotator in self._annotators for name in annotator.columns]
        annotations = annotate(Batch.of(posts), self._annotators).select(added)
        for message in sealed(Envelope(posts, rejects, lanes, has_more, self._profile.probe, bookmarks, annotations)):
            sender.send(message, partition=0)
        sender.confirm()
