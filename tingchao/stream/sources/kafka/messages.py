"""What is in a message: posts as JSON, or a batch that an encoder has packed."""

import zlib
from collections.abc import Iterator, Sequence
from zipfile import BadZipFile

import msgspec
import numpy as np

from tingchao.core.batch import Batch
from tingchao.core.packing import pack, unpack
from tingchao.core.post import Post, Reject
from tingchao.ingest.records import Hints
from tingchao.stream.profile import Profile
from tingchao.stream.sources.base import Record
from tingchao.stream.sources.decoding import read_message, rejected_whole
from tingchao.stream.sources.kafka.bookmarks import Bookmark
from tingchao.stream.sources.kafka.consumer import Message
from tingchao.stream.sources.kafka.merger import DecodedMessage, Split

ENCODED_FORMAT = 2
_MAX_PACKED_BYTES = 900_000
_MAX_UNPACKED_BYTES = 64_000_000


class Envelope(msgspec.Struct, frozen=True, rename={"splits": "lanes"}):
    """One message of the encoded topic. Its fields are sent by name, to trackers of other releases too."""

    posts: list[Post]
    rejects: list[Reject]
    splits: list[int]  # the partition that each post came from
    has_more: dict[int, bool]  # by such partition
    probe: np.ndarray
    bookmarks: list[Bookmark] = []  # in the posts topic, for the tracker to count losses by
    annotations: Batch | None = None  # the columns that the annotators added to the posts
    format: int = ENCODED_FORMAT


def encoded_topic(topic: str) -> str:
    return f"{topic}.encoded"


def decode_posts(message: Message, hints: Hints) -> DecodedMessage:
    """Whatever cannot be read becomes a reject, whose line is the message's offset."""
    records = read_message(message.value, _source(message), message.position.offset, hints)
    return _in_one_split(message, message.partition, records)


def decode_envelope(message: Message, profile: Profile) -> tuple[DecodedMessage, bool]:
    """Also says whether the encoder's model is the tracker's. If not, the posts are passed on without annotations."""
    own_split = encoded_split(message.partition)
    try:
        envelope: Envelope = unpack(zlib.decompressobj().decompress(message.value, _MAX_UNPACKED_BYTES), Envelope)
        posts = list(zip(envelope.splits, envelope.posts, strict=True))
    except (zlib.error, BadZipFile, msgspec.DecodeError, ValueError, KeyError, EOFError, OSError, TypeError):
        reject = rejected_whole(
            message.value, _source(message), message.position.offset, "not a batch from tingchao encode"
        )
        return _in_one_split(message, own_split, [reject]), True
    columns = envelope.annotations
    is_whole = columns is not None and len(columns) == len(posts)
    is_usable = is_whole and envelope.format == ENCODED_FORMAT and profile.has_model_of(envelope.probe)
    decoded = _in_one_split(message, own_split, envelope.rejects)
    decoded.records += [
        (split, Record(post, (columns, row) if columns and is_usable else None))
        for row, (split, post) in enumerate(posts)
    ]
    decoded.has_more.update(envelope.has_more.items())
    decoded.bookmarks += envelope.bookmarks
    return decoded, is_usable


def encoded_split(partition: int) -> Split:
    """Holds no posts. Waiting for it makes the tracker read ahead, to where the other encoders' posts are."""
    return "encoded", partition


def serialize_envelope(envelope: Envelope) -> Iterator[bytes]:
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
        half = envelope.posts[part], envelope.rejects[rejected], envelope.splits[part]
        yield from serialize_envelope(Envelope(*half, envelope.has_more, envelope.probe, bookmarks, annotations))


def _in_one_split(message: Message, split: Split, values: Sequence[Post | Reject]) -> DecodedMessage:
    records = [(split, Record(value)) for value in values]
    return DecodedMessage(message.partition, len(message.value), records, {split: message.has_more})


def _source(message: Message) -> str:
    return f"kafka:{message.topic}:{message.partition}"
