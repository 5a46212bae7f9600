"""Dataclasses to bytes and back, as JSON and plain arrays in one npz archive. Never pickle.

Any other class takes part through `to_plain` and `from_plain`.
"""

import io
from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np


def pack(value: object) -> bytes:
    arrays: dict[str, Any] = {}

    def set_aside(other: Any) -> object:
        plain = other if isinstance(other, np.ndarray) else other.to_plain()
        if not isinstance(plain, np.ndarray):
            return plain
        name = f"array{len(arrays)}"
        arrays[name] = plain
        return name

    return _archive(msgspec.json.encode(value, enc_hook=set_aside), arrays)


def unpack(packed: bytes, kind: Any) -> Any:
    with np.load(io.BytesIO(packed), allow_pickle=False) as archive:

        def restore(own_kind: Any, plain: Any) -> Any:
            plain = archive[plain] if isinstance(plain, str) else plain
            return plain if own_kind is np.ndarray else own_kind.from_plain(plain)

        return msgspec.json.decode(archive["document"].data, type=kind, dec_hook=restore)


def repack(packed: bytes, change: Callable[[Any, dict[str, np.ndarray]], None]) -> bytes:
    """`change` edits the plain document, in which each array is its name, and the arrays by those names."""
    with np.load(io.BytesIO(packed), allow_pickle=False) as archive:
        arrays = dict(archive)
    document = msgspec.json.decode(arrays.pop("document").data)
    change(document, arrays)
    return _archive(msgspec.json.encode(document), arrays)


def _archive(document: bytes, arrays: dict[str, Any]) -> bytes:
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, document=np.frombuffer(document, np.uint8), **arrays)
    return archive.getvalue()
