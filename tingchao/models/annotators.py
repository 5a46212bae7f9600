"""All the work on a post that needs no state, so that any number of threads or `encode` workers can do it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np
import pyarrow as pa

from tingchao.core.batch import Batch, Column, matrix_column, ragged_column
from tingchao.core.watch import Watch
from tingchao.models.emotion.judging import Classifier, decide, judged_words
from tingchao.models.emotion.network import fitted_network
from tingchao.models.encoders import Encoder
from tingchao.models.relevance import Relevance
from tingchao.text.folding import abridge, body, fold, hashtags
from tingchao.text.promotion import mark_of
from tingchao.text.reactions import is_reaction
from tingchao.text.terms import packed_terms

MAX_HASHTAGS = 12
RELEVANCE_TYPE = pa.map_(pa.string(), pa.float64())


class Annotator(Protocol):
    """Adds columns to a batch.

    A post's values may depend only on that post, and not on the others in its batch or on earlier calls, because a
    post may be annotated on another machine, or twice. An annotator may read the columns of those before it in
    `standard_annotators`. A column that `post_rows` has too is stored with the post. docs/contributing.md shows how to
    add one, and tests/models/test_annotators.py holds each to this contract.

    >>> class Length:
    ...     columns = ("length",)
    ...     def annotate(self, batch):
    ...         return {"length": pa.array(map(len, batch["text"]), pa.uint32())}
    >>> annotate(Batch(pa.record_batch({"text": ["雨停了"]})), [Length()])["length"]
    [3]
    """

    columns: ClassVar[tuple[str, ...]]

    def annotate(self, batch: Batch) -> dict[str, Column]:
        """An Arrow array for each of `columns`, with a value for each post and the same type at every call."""


def standard_annotators(encoder: Encoder, classifier: Classifier | None = None) -> list[Annotator]:
    """Those that every post goes through, in this order."""
    return [Excerpts(), Terms(), Vectors(encoder), Emotions(classifier or fitted_network()), Marks()]


def annotate(batch: Batch, annotators: Iterable[Annotator]) -> Batch:
    """Runs those whose columns the batch does not have yet."""
    for annotator in annotators:
        if not all(name in batch for name in annotator.columns):
            batch = batch.with_columns(**annotator.annotate(batch))
    return batch


class Excerpts:
    """As much of the text as the Tracker keeps."""

    columns: ClassVar[tuple[str, ...]] = ("excerpt",)

    def annotate(self, batch: Batch) -> dict[str, Column]:
        return {"excerpt": pa.array(list(map(abridge, batch["text"])), pa.string())}


class Terms:
    """The terms outside hashtags, and then each hashtag's. A post that has none is counted and joins no topic."""

    columns: ClassVar[tuple[str, ...]] = ("terms",)

    def annotate(self, batch: Batch) -> dict[str, Column]:
        return {"terms": ragged_column(*packed_terms(list(map(_parts, batch["text"]))))}


@dataclass(frozen=True)
class Vectors:
    """The encoder's raw vector, which is empty with the `none` encoder."""

    columns: ClassVar[tuple[str, ...]] = ("vector",)
    encoder: Encoder

    def annotate(self, batch: Batch) -> dict[str, Column]:
        vectors = self.encoder.encode([fold(excerpt).replace("#", " ") for excerpt in batch["excerpt"]])
        return {"vector": matrix_column(vectors.astype(np.float16))}


@dataclass(frozen=True)
class Emotions:
    """Of the writer's own words. Both are null where there are none, or none in Chinese."""

    columns: ClassVar[tuple[str, ...]] = ("emotion", "tone")
    classifier: Classifier

    def annotate(self, batch: Batch) -> dict[str, Column]:
        words = list(map(judged_words, batch["raw_text"], batch["original_author"]))
        distinct = [text for text in dict.fromkeys(words) if text]
        judged = decide(self.classifier.chances(distinct), self.classifier.labels) if distinct else ([], [])
        by_text = (dict(zip(distinct, column, strict=True)) for column in judged)
        return dict(zip(self.columns, (pa.array(map(of.get, words), pa.string()) for of in by_text), strict=True))


class Marks:
    """`advert`, `stuffed`, or null."""

    columns: ClassVar[tuple[str, ...]] = ("mark",)

    def annotate(self, batch: Batch) -> dict[str, Column]:
        pairs = zip(batch["text"], batch["tone"], strict=True)
        return {"mark": pa.array([mark_of(text, is_negative=tone == "negative") for text, tone in pairs], pa.string())}


@dataclass(frozen=True)
class WatchRelevance:
    """Each post's relevance by watch. It runs beside the Tracker, which alone knows the watches of the moment."""

    columns: ClassVar[tuple[str, ...]] = ("relevance",)
    relevance: Relevance
    watches: Sequence[Watch]

    def annotate(self, batch: Batch) -> dict[str, Column]:
        scores = self.relevance.matrix(batch["text"], self.watches, batch["tone"])
        names = pa.array([watch.name for watch in self.watches], pa.string())
        keys = names.take(np.tile(np.arange(len(names)), len(batch)))
        bounds = np.arange(len(batch) + 1, dtype=np.int32) * len(names)
        return {"relevance": pa.MapArray.from_arrays(bounds, keys, scores.ravel(), RELEVANCE_TYPE)}


def _parts(written: str) -> list[str]:
    """A mere reaction has no terms."""
    words, tags = fold(body(written)), hashtags(written)[:MAX_HASHTAGS]
    return [""] if not tags and is_reaction(words) else [words, *dict.fromkeys(map(fold, tags))]
