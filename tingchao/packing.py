"""Dataclasses to bytes and back, as JSON and plain arrays in one npz archive. Never pickle."""

import io
from typing import Any

import msgspec
import numpy as np


def pack(value: object) -> bytes:
    arrays: dict[str, Any] = {}

    def set_aside(array: np.ndarray) -> str:
        name = f"array{len(arrays)}"
        arrays[name] = array
        return name

    document = msgspec.json.encode(value, enc_hook=set_aside)
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, document=np.frombuffer(document, np.uint8), **arrays)
    return archive.getvalue()


def unpack(packed: bytes, kind: Any) -> Any:
    with np.load(io.BytesIO(packed), allow_pickle=False) as archive:
        return msgspec.json.decode(archive["document"].data, type=kind, dec_hook=lambda _, name: archive[name])
