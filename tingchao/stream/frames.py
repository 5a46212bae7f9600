"""What passes over the private channel: MessagePack, which keeps times and bytes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec

from tingchao.core.post import Post, Reject

_LENGTH_BYTES = 4


@dataclass(frozen=True)
class Statement:
    kind: Literal["rows", "stream", "execute", "insert"]
    text: str  # for an insert, the table
    parameters: dict[str, Any] = field(default_factory=dict)
    rows: list[Any] = field(default_factory=list)


@dataclass(frozen=True)
class Delivery:
    posts: list[Post]
    rejects: list[Reject]
    is_replay: bool
    wanted: dict[str, Any]  # the sender's encoder, dimensions and method


def frame(value: object) -> bytes:
    packed = msgspec.msgpack.encode(value)
    return len(packed).to_bytes(_LENGTH_BYTES) + packed


def unframed(chunks: Iterable[bytes]) -> Iterator[Any]:
    buffer = bytearray()
    for chunk in chunks:
        buffer += chunk
        while len(buffer) >= (end := _LENGTH_BYTES + int.from_bytes(buffer[:_LENGTH_BYTES])):
            yield msgspec.msgpack.decode(buffer[_LENGTH_BYTES:end])
            del buffer[:end]
