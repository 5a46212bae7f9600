"""Dataclasses to bytes and back, as JSON and plain arrays in one npz archive. Never pickle.

Any other class takes part through `to_plain` and `from_plain`.
"""

import io
from typing import Any

import msgspec
import numpy as np


def pack(value: object) -> bytes:
    arrays: dict[str, Any] = {}

    def set_aside(array: Any) -> object:
        if not isinstance(array, np.ndarray):
            return array.to_plain()
        name = f"array{len(arrays)}"
        arrays[name] = array
        return name

    document = msgspec.json.encode(value, enc_hook=set_aside)
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, document=np.frombuffer(document, np.uint8), **arrays)
    return archive.getvalue()


def unpack(packed: bytes, kind: Any) -> Any:
    with np.load(io.BytesIO(packed), allow_pickle=False) as archive:

        def restore(own_kind: Any, plain: Any) -> Any:
            return archive[plain] if isinstance(plain, str) else own_kind.from_plain(plain)

        return msgspec.json.decode(archive["document"].data, type=kind, dec_hook=restore)
