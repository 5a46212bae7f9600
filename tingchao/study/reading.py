"""From documents to the passages that a model reads, and from their topics back to the documents."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from tingchao.errors import InputError, TingchaoError
from tingchao.models.encoders import Encoder, load_encoder
from tingchao.models.llm.client import BusyLlmError, Llm, NoAnswerError, UnusableLlmError
from tingchao.models.llm.key_points import key_points
from tingchao.study.corpus.chunks import CHUNK_LENGTH, chunks, length
from tingchao.study.corpus.documents import Document
from tingchao.study.corpus.passages import Passages
from tingchao.study.corpus.vocabulary import Tokenizer
from tingchao.study.methods.outcome import UNASSIGNED, Placement
from tingchao.study.methods.sparse import heaviest_in_rows, membership, shares_in_rows
from tingchao.study.options import Options
from tingchao.study.progress import Progress

OWN_ENCODER = "an encoder passed in Python"
_SUMMARIZED_AT_ONCE = 2000  # characters or words, which fit the context of a small model
_CALLS_AT_ONCE = 4


@dataclass(frozen=True)
class Setup:
    """What new documents must be read with, to be read as the study's own were."""

    encoder: str
    dimensions: int | None
    user_words: list[str]
    stop_words: list[str]

    def encoder_loader(self, folder: Path | None, own: Encoder | None) -> Callable[[], Encoder]:
        @cache
        def load() -> Encoder:
            if own is None and self.encoder == OWN_ENCODER:
                raise InputError("This study was fitted with an encoder of your own. Pass it again, as `encoder`.")
            return own or load_encoder(self.encoder, folder, self.dimensions)

        return load


@dataclass
class Reading:
    owners: list[int] = field(default_factory=list)  # the position of each passage's document
    texts: list[str] = field(default_factory=list)
    words: list[list[str]] = field(default_factory=list)
    unsummarized: int = 0
    names: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        documents: Sequence[Document],
        options: Options,
        setup: Setup,
        llm: Llm | None,
        progress: Progress,
        names: list[str] | None = None,
    ) -> "Reading":
        """Passes over copies. Without `names`, finds them. Raises TingchaoError when the LLM stays away."""
        reading, tokenize = cls(), Tokenizer.for_modelling(setup.user_words, setup.stop_words, names or ())
        own = {at: document.text for at, document in enumerate(documents) if document.copy_of is None and document.text}
        points = _summaries(list(dict.fromkeys(own.values())), options, llm, progress) if options.summarize else {}
        for owner, text in own.items():
            reading.unsummarized += options.summarize and text not in points
            for passage in points[text] if text in points else _cut(text, options):
                reading.owners.append(owner)
                reading.texts.append(passage)
        if names is None:
            progress.step("Finding names")
            tokenize.learn_names(reading.texts)
        reading.names = sorted(tokenize.names)
        for text in reading.texts:
            progress.step("Cutting words", len(reading.words), len(reading.texts))
            reading.words.append(tokenize(text))
        return reading

    def within(self, vocabulary: Sequence[str]) -> "Reading":
        """Without other words, and without the passages that then have none."""
        known, kept = set(vocabulary), Reading(unsummarized=self.unsummarized, names=self.names)
        for owner, text, words in zip(self.owners, self.texts, self.words, strict=True):
            if not known.isdisjoint(words):
                kept.owners.append(owner)
                kept.texts.append(text)
                kept.words.append([word for word in words if word in known])
        return kept

    def passages(
        self,
        documents: Sequence[Document],
        vocabulary: list[str],
        setup: Setup,
        encoder: Callable[[], Encoder],
        progress: Progress,
    ) -> Passages:
        moments = (documents[owner].created_at for owner in self.owners)
        times = np.array([moment.timestamp() if moment else np.nan for moment in moments])
        is_marked = np.array([documents[owner].mark is not None for owner in self.owners], bool)
        is_static = setup.encoder == "static"
        return Passages(self.texts, self.words, times, is_marked, vocabulary, encoder, is_static, progress)

    def by_document(self, placement: Placement, documents: Sequence[Document]) -> Placement:
        """The mean of each document's passages, by their words: of the assigned ones, if it has any.

        Where nothing speaks for any topic the mixture is even. A copy takes its original's.
        """
        owners, is_placed = np.array(self.owners, int), placement.topics != UNASSIGNED
        is_assigned = np.bincount(owners[is_placed], minlength=len(documents)) > 0
        voters = membership(np.where(is_placed | ~is_assigned[owners], owners, -1), len(documents))
        voters.data *= np.array(list(map(len, self.words)), np.float32)[voters.indices]
        weights = csr_array(voters @ placement.weights)
        is_blank = csr_array((weights.sum(axis=1) == 0)[:, None].astype(np.float32))
        weights = shares_in_rows(weights + is_blank @ csr_array(np.ones((1, weights.shape[1]), np.float32)))
        weights.sort_indices()  # so that a tie goes the same way in any table
        topics = np.where(is_assigned, heaviest_in_rows(weights), UNASSIGNED)
        originals = [at if document.copy_of is None else document.copy_of for at, document in enumerate(documents)]
        return Placement(topics[originals], weights[originals])


def _cut(text: str, options: Options) -> list[str]:
    is_long = len(text) > options.chunk_above and length(text) > options.chunk_above
    return chunks(text, min(CHUNK_LENGTH, options.chunk_above)) if is_long else [text]


def _summaries(texts: list[str], options: Options, llm: Llm | None, progress: Progress) -> dict[str, list[str]]:
    """Without the texts that the LLM refused, or answered uselessly."""
    if llm is None:
        raise InputError("--summarize needs an LLM: --llm vllm, --llm zhipu, or --llm-url URL --llm-model NAME.")

    def summarize(text: str) -> list[str] | None:
        try:
            return [p for part in chunks(text, _SUMMARIZED_AT_ONCE) for p in key_points(llm, part, options.prompt)]
        except NoAnswerError:
            return None

    summaries: dict[str, list[str]] = {}
    with ThreadPoolExecutor(_CALLS_AT_ONCE) as pool:
        try:
            for done, points in enumerate(pool.map(summarize, texts)):
                progress.step("Summarizing", done + 1, len(texts))
                if points is not None:
                    summaries[texts[done]] = points
        except (BusyLlmError, UnusableLlmError) as error:
            raise TingchaoError(f"{error}\nRun this again to go on: the answers so far are in the cache.") from error
        finally:
            pool.shutdown(cancel_futures=True)
    return summaries
