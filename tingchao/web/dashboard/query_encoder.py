"""The data's own encoder, for search, trials and the map."""

import threading
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tingchao.core.settings import Settings
from tingchao.core.watch import Watch
from tingchao.models.encoders import Encoder, load_encoder
from tingchao.models.relevance import Relevance
from tingchao.storage.read.queries import Reader
from tingchao.text.words import Segmenter


class QueryEncoder:
    """An encoder serves one thread at a time, so this loads its own, on first use, and never holds up placement."""

    def __init__(self, reader: Reader, settings: Settings) -> None:
        self._reader, self._settings, self._lock = reader, settings, threading.Lock()

    def relevance(self, texts: Sequence[str], watches: Sequence[Watch]) -> list[dict[str, float]]:
        with self._lock:
            return self._relevance.of(texts, watches) if texts else []

    def vectors(self, texts: Sequence[str]) -> np.ndarray | None:
        """Without what they all share. None if the data has no encoder."""
        if not texts:
            return None
        with self._lock:
            vectors = self._encoder.encode(texts)
        return vectors - vectors.mean(axis=0) if vectors.size else None

    @cached_property
    def _encoder(self) -> Encoder:
        stream_state = self._reader.stream_state()
        return load_encoder(stream_state["encoder"], self._settings.model_folder, stream_state["dimensions"] or None)

    @cached_property
    def _relevance(self) -> Relevance:
        return Relevance(self._encoder, Segmenter())
