"""For each Source, a way to send it messages and to make it anew, and a LiveRunner to put sources in."""

import json
from contextlib import closing, contextmanager
from functools import cache
from types import SimpleNamespace

import pytest

from rigs.processes import wait_for
from stores import durable_at, settings_for
from tingchao.core.batch import Batch
from tingchao.core.post import Post
from tingchao.core.settings import load_settings
from tingchao.ingest.records import NO_HINTS
from tingchao.models.annotators import annotate, standard_annotators
from tingchao.stream.live.metrics import Metrics
from tingchao.stream.live.runner import LiveRunner
from tingchao.stream.profile import open_encoder
from tingchao.stream.replies import UnavailableError
from tingchao.stream.sources.base import Poll, Record, Source
from tingchao.stream.sources.decoding import read_message
from tingchao.stream.sources.folder.source import FolderSource
from tingchao.stream.sources.http import HttpSource
from tingchao.stream.sources.kafka.messages import Envelope, encoded_topic, serialize_envelope
from tingchao.stream.sources.kafka.source import KafkaSource

NO_REFITS = SimpleNamespace(is_idle=False, collect=lambda owner: None)  # a Refitter that is busy for ever


def read(message):
    return read_message(message.encode(), "test", 1, NO_HINTS)


@cache
def model(encoder="none"):
    return open_encoder(load_settings(encoder=encoder), None)


def envelope_of(records, encoder="none"):
    """As an `encode` worker makes it."""
    profile, annotators = model(encoder)[0], standard_annotators(model(encoder)[1])
    posts, rejects = [r for r in records if isinstance(r, Post)], [r for r in records if not isinstance(r, Post)]
    columns = annotate(Batch.of(posts), annotators).select(name for each in annotators for name in each.columns)
    return Envelope(posts, rejects, [0] * len(posts), {0: False}, profile.probe, [], columns)


@contextmanager
def running(place, sources, encoder="none", **flags):
    with durable_at(place, encoder=encoder) as durable:
        settings = settings_for(place, **{"batch_seconds": 0, "slow_batch_seconds": 0} | flags)
        with closing(LiveRunner(durable, sources, settings, NO_REFITS, Metrics())) as runner:
            yield runner


class ListSource(Source):
    """The least that a source can be."""

    name = "list"

    def __init__(self, records):
        self._records = records

    def start(self, position):
        self._offset = position["offset"] if position else 0

    def poll(self, limit):
        records = self._records[self._offset : self._offset + limit]
        self._offset += len(records)
        return Poll([each if isinstance(each, Record) else Record(each) for each in records], {"offset": self._offset})


class Rig:
    """`send` takes messages, each one or more lines of JSON. `make` gives a new Source over the same input."""

    marks = ()

    def started(self, position=None):
        source = self.make()
        source.start(json.loads(json.dumps(position)))
        return closing(source)


class ListRig(Rig):
    def __init__(self, request):
        self._records = []

    def make(self):
        return ListSource(self._records)

    def send(self, messages):
        self._records += [record for message in messages for record in read(message)]


class HttpRig(Rig):
    """A client that sends a request again unless it was told that it is stored."""

    def __init__(self, request):
        self._replies = {}

    def make(self):
        self._source = HttpSource(1000)
        self.send([message for message, reply in self._replies.items() if not reply or reply.exception(timeout=0)])
        return self._source

    def send(self, messages):
        for message in messages:
            try:
                self._replies[message] = self._source.submit(read(message), len(message))
            except UnavailableError:
                self._replies[message] = None


class FolderRig(Rig):
    def __init__(self, request):
        self.folder = request.getfixturevalue("tmp_path")

    def make(self):
        return FolderSource(self.folder, NO_HINTS)

    def send(self, messages):
        with (self.folder / "posts.jsonl").open("a", encoding="utf-8") as file:
            file.write("".join(f"{message}\n" for message in messages))


class KafkaRig(Rig):
    is_encoded, marks = False, pytest.mark.integration

    def __init__(self, request):
        self.broker = request.getfixturevalue("broker")
        self.topic = self.broker.new_topic(1)

    def make(self):
        settings = load_settings(kafka=self.broker.address, topic=self.topic, encoded=self.is_encoded)
        return KafkaSource(settings, model()[0])

    def send(self, messages):
        self.broker.send(self.topic, messages, partitions=1)


class EncodedKafkaRig(KafkaRig):
    is_encoded = True

    def __init__(self, request):
        super().__init__(request)
        self.broker.new_topic(1, encoded_topic(self.topic))

    def send(self, messages):
        values = [value for message in messages for value in serialize_envelope(envelope_of(read(message)))]
        self.broker.send(encoded_topic(self.topic), values, partitions=1)


class Commits:
    """Does with a source what the runner does."""

    def __init__(self):
        self.values, self.position = [], None

    @property
    def ids(self):
        return [value.id for value in self.values if isinstance(value, Post)]

    def store(self, source, limit):
        poll = source.poll(limit)
        assert len(poll.records) <= limit and not poll.losses
        if poll.records or poll.position not in (None, self.position):
            self.values += [record.value for record in poll.records]
            if source.has_many_positions:
                merged = (self.position or {}) | (poll.position or {})
                self.position = {key: value for key, value in merged.items() if value is not None}
            elif poll.position is not None:
                self.position = poll.position
            source.acknowledge(["new" if isinstance(record.value, Post) else "rejected" for record in poll.records])

    def reach(self, source, count):
        wait_for(lambda: self.store(source, min(3, count - len(self.values))) or len(self.values) == count, every=0.01)
