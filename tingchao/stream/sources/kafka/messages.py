"""What is in a message: posts as JSON, or a batch that an encoder has packed."""

import zlib
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from zipfile import BadZipFile

import msgspec
import numpy as np

from tingchao.core.batch import Batch
from tingchao.core.packing import pack, unpack
from tingchao.core.post import Post, Reject
from tingchao.errors import InputError
from tingchao.ingest.files import read_json
from tingchao.ingest.records import Hints
from tingchao.stream.parcels import Bookmark, Item, Parcel
from tingchao.stream.profile import Profile
from tingchao.stream.sources.kafka.consumer import Message

MAX_MESSAGE_BYTES = 256_000  # so that a post, encoded, still fits a broker's default limit
MAX_MESSAGE_RECORDS = 2000
ENCODED_FORMAT = 2
_MAX_PACKED_BYTES = 900_000
_MAX_UNPACKED_BYTES = 64_000_000


@dataclass
class Opened:
    parcel: Parcel
    items: list[tuple[Hashable, Item]]  # each with its lane
    has_more: dict[Hashable, bool] = field(default_factory=dict)


@dataclass(frozen=True)
class Envelope:
    posts: list[Post]
    rejects: list[Reject]
    lanes: list[int]  # the partition that each post came from
    has_more: dict[int, bool]  # by such partition
    probe: np.ndarray
    bookmarks: list[Bookmark] = field(default_factory=list)  # in the posts topic, for the tracker to count losses by
    annotations: Batch | None = None  # the columns that the annotators added to the posts
    format: int = ENCODED_FORMAT


def encoded_topic(topic: str) -> str:
    return f"{topic}.encoded"


def open_posts(message: Message, topic: str, hints: Hints) -> Opened:
    """Whatever cannot be read becomes a reject, whose line is the message's offset."""
    records: list[Post | Reject] = []
    reason = "an empty message"
    if len(message.value) > MAX_MESSAGE_BYTES:
        reason = f"a message of {len(message.value):,} bytes; the limit is {MAX_MESSAGE_BYTES:,}"
    elif message.value.strip():
        try:
            records = read_json(message.value, _source(topic, message), hints, MAX_MESSAGE_RECORDS)
            reason = "no post in the message"
        except Exception as error:  # even a fault of ours must not stall the partition
            reason = str(error) if isinstance(error, InputError) else f"unreadable: {type(error).__name__}"
    records = [
        Reject(record.source, message.position.offset, record.reason, record.raw)
        if isinstance(record, Reject)
        else record
        for record in records or [_rejected(message, topic, reason)]
    ]
    parcel = Parcel(len(records), len(message.value), message.partition)
    items: list[tuple[Hashable, Item]] = [(message.partition, Item(record, parcel)) for record in records]
    return Opened(parcel, items, {message.partition: message.has_more})


def open_envelope(message: Message, topic: str, profile: Profile) -> tuple[Opened, bool]:
    """Also says whether the encoder's model is the tracker's. If not, the posts are passed on without their vectors."""
    own_lane = encoded_lane(message.partition)
    try:
        envelope: Envelope = unpack(zlib.decompressobj().decompress(message.value, _MAX_UNPACKED_BYTES), Envelope)
        laned = list(zip(envelope.lanes, envelope.posts, strict=True))
    except (zlib.error, BadZipFile, msgspec.DecodeError, ValueError, KeyError, EOFError, OSError, TypeError):
        parcel = Parcel(1, len(message.value), message.partition)
        reject = _rejected(message, topic, "not a batch from tingchao encode")
        return Opened(parcel, [(own_lane, Item(reject, parcel))], {own_lane: message.has_more}), True
    parcel = Parcel(
        len(envelope.posts) + len(envelope.rejects), len(message.value), message.partition, envelope.bookmarks
    )
    columns = envelope.annotations
    is_whole = columns is not None and len(columns) == len(laned)
    is_usable = is_whole and envelope.format == ENCODED_FORMAT and profile.has_model_of(envelope.probe)
    items: list[tuple[Hashable, Item]] = [(own_lane, Item(reject, parcel)) for reject in envelope.rejects]
    items += [
        (lane, Item(post, parcel, (columns, row) if columns and is_usable else None))
        for row, (lane, post) in enumerate(laned)
    ]
    return Opened(parcel, items, {own_lane: message.has_more, **dict(envelope.has_more.items())}), is_usable


def encoded_lane(partition: int) -> Hashable:
    """Holds no posts. Waiting for it makes the tracker read ahead, to where the other encoders' posts are."""
    return "encoded", partition


def sealed(envelope: Envelope) -> Iterator[bytes]:
    """One message, or several where one would be too large."""
    packed = zlib.compress(plain := pack(envelope), 1)
    fits = len(packed) <= _MAX_PACKED_BYTES and len(plain) < _MAX_UNPACKED_BYTES
    if fits or len(envelope.posts) + len(envelope.rejects) <= 1:
        yield packed
        return
    posts, rejects = (len(envelope.posts) + 1) // 2, len(envelope.rejects) // 2
    for part, rejected in ((slice(posts), slice(rejects)), (slice(posts, None), slice(rejects, None))):
        bookmarks = envelope.bookmarks if part.stop is None else []  # they hold only once both halves are stored
        rows = range(len(envelope.posts))[part]
        annotations = None if envelope.annotations is None else envelope.annotations.take(rows)
        half = envelope.posts[part], envelope.rejects[rejected], envelope.lanes[part]
        yield from sealed(Envelope(*half, envelope.has_more, envelope.probe, bookmarks, annotations))


def _source(topic: str, message: Message) -> str:
    return f"kafka:{topic}:{message.partition}"


def _rejected(message: Message, topic: str, reason: str) -> Reject:
    raw = message.value[:MAX_MESSAGE_BYTES].decode(errors="replace")
    return Reject(_source(topic, message), message.position.offset, reason, raw)
