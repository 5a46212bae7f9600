"""The stock transformer. Its vectors are kept in a folder, with the time that they took, to be used again.

python benchmarks/study_embeddings.py CACHE FILE...
"""

import hashlib
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from tingchao.ingest.files import read_file
from tingchao.models.encoders import STATIC_MODEL
from tingchao.text.folding import fold

CACHE = Path(tempfile.gettempdir(), "tingchao-benchmarks")
_SHARD = 1000


def key(text):
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


class CachedTransformer:
    """`cpu_seconds` is what the distinct texts asked for so far took when first embedded."""

    def __init__(self, folder, model=STATIC_MODEL):
        self._folder, self._model, self._encoder = Path(folder) / model.replace("/", "--"), model, None
        self._folder.mkdir(parents=True, exist_ok=True)
        self._known, self._asked = {}, set()
        self.seconds_spent = 0.0  # by this object, on texts that the folder lacked
        for shard in self._folder.glob("*.npz"):
            self._load(shard)

    @property
    def cpu_seconds(self):
        return sum(self._known[asked][1] for asked in self._asked)

    def encode(self, texts):
        missing = sorted({text for text in texts if key(text) not in self._known}, key=len)
        started = time.process_time()
        for start in range(0, len(missing), _SHARD):
            self._embed(missing[start : start + _SHARD])
        self.seconds_spent += time.process_time() - started
        self._asked.update(map(key, texts))
        return np.stack([self._known[key(text)][0] for text in texts])

    def _embed(self, texts):
        from sentence_transformers import SentenceTransformer

        self._encoder = self._encoder or SentenceTransformer(self._model)
        started = time.process_time()
        vectors = self._encoder.encode(texts, normalize_embeddings=True)
        seconds = [time.process_time() - started]
        draft = self._folder / f"{key(json.dumps(texts))}.draft"
        with draft.open("wb") as file:
            np.savez(file, keys=list(map(key, texts)), vectors=vectors, seconds=seconds)
        self._load(draft.rename(draft.with_suffix(".npz")))

    def _load(self, path):
        with np.load(path) as shard:
            each = shard["seconds"][0] / len(shard["keys"])
            self._known |= {str(k): (vector, each) for k, vector in zip(shard["keys"], shard["vectors"], strict=True)}


if __name__ == "__main__":
    for name in sys.argv[2:]:
        CachedTransformer(sys.argv[1]).encode([fold(post.text).replace("#", " ") for post in read_file(name)])
