"""A fitted study: its tables, its edits, and the topics of new documents."""

import os
from collections.abc import Sequence
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from tingchao.core.settings import Settings, load_settings
from tingchao.errors import InputError
from tingchao.models.encoders import Encoder
from tingchao.models.llm.client import is_configured
from tingchao.models.llm.topic_labels import one_line
from tingchao.study.corpus.documents import Document, Documents, as_corpus
from tingchao.study.edits import Edits
from tingchao.study.fitted import Fitted, load_fitted
from tingchao.study.methods.cached_llm import CachedLlm
from tingchao.study.methods.outcome import UNASSIGNED, Placement
from tingchao.study.prevalence import Prevalence
from tingchao.study.progress import QUIET, Progress
from tingchao.study.reading import Reading
from tingchao.study.topics import Topic

Place = str | os.PathLike[str]


class Study:
    """Made by `fit` or `Study.load`. Every table shows the topics as they have been edited."""

    def __init__(self, fitted: Fitted, settings: Settings, encoder: Encoder | None = None) -> None:
        self.fitted, self.settings = fitted, settings
        self._encoder = fitted.setup.encoder_loader(settings.model_folder, encoder)

    @classmethod
    def load(cls, folder: Place, *, settings: Settings | None = None, encoder: Encoder | None = None) -> "Study":
        """Runs no code from the file. Raises InputError when the folder holds no study."""
        fitted, settings = load_fitted(Path(folder)), settings or load_settings()
        remembered = {"language": fitted.language, "timezone": ZoneInfo(fitted.timezone)}
        unsaid = {name: value for name, value in remembered.items() if name not in settings.model_fields_set}
        return cls(fitted, settings.model_copy(update=unsaid), encoder)

    def save(self, folder: Place, *, svg: bool = True, progress: Progress = QUIET) -> None:
        """The model, tables, report, figures and manifest. Raises InputError when the folder cannot be written."""
        from tingchao.study.output.folder import write_folder  # which needs this class

        self.fitted.language, self.fitted.timezone = self.settings.language, self.settings.timezone.key
        write_folder(self, Path(folder), progress, svg=svg)

    @property
    def topics(self) -> pd.DataFrame:
        """By id. `documents` counts collapsed copies once, and `with_copies` each. `share` is of all documents."""
        topics, placement, documents = self.topic_list(), self.placement(), self.fitted.corpus.documents
        counted = self.is_counted()
        sizes, with_copies = (
            np.bincount(main[main != UNASSIGNED], minlength=len(topics))
            for main in (placement.topics[counted], placement.topics)
        )
        columns = {
            "name": [topic.name for topic in topics],
            "documents": sizes,
            "with_copies": with_copies,
            "share": sizes / counted.sum(),
            "mean_weight": placement.weights[counted].sum(axis=0, dtype=float) / counted.sum(),
            "keywords": [topic.keywords for topic in topics],
            "description": [topic.description for topic in topics],
            "named_by": [topic.named_by for topic in topics],
            "examples": [[documents[example.document].id for example in topic.examples] for topic in topics],
        }
        return pd.DataFrame(columns, self._topic_index())

    @property
    def documents(self) -> pd.DataFrame:
        """By id, each with its main `topic`, which may be NA, and that topic's `weight`."""
        return self._document_table(self.fitted.corpus.documents, self.placement())

    @property
    def weights(self) -> pd.DataFrame:
        """A row for each document and a column for each topic. A row sums to 1, less what dropped topics had."""
        return self._weight_table(self.fitted.corpus.documents, self.placement())

    @property
    def passages(self) -> pd.DataFrame:
        """The chunks and key points, each with its `document` and `topic`."""
        parts, documents = self.fitted.parts, self.fitted.corpus.documents
        unweighted = Placement(
            np.array([p.topic for p in parts], int), csr_array((len(parts), len(self.fitted.topics)))
        )
        topics = self._ids(self._edited(unweighted).topics)
        ids = [documents[part.document].id for part in parts]
        return pd.DataFrame({"document": ids, "topic": topics, "text": [part.text for part in parts]})

    @property
    def prevalence(self) -> pd.DataFrame:
        """Each topic's `documents` in each period, `all_documents` then, and their `share`. Empty without times."""
        return self.over_time().table([topic.id for topic in self.topic_list()])

    def transform(
        self, documents: Documents, *, llm_cache: Place | None = None, progress: Progress = QUIET
    ) -> pd.DataFrame:
        """As `weights`, for new documents."""
        new = as_corpus(documents, self.settings).documents
        return self._weight_table(new, self._place(new, llm_cache, progress))

    def predict(
        self, documents: Documents, *, llm_cache: Place | None = None, progress: Progress = QUIET
    ) -> pd.DataFrame:
        """As `documents`, for new ones."""
        new = as_corpus(documents, self.settings).documents
        return self._document_table(new, self._place(new, llm_cache, progress))

    def rename(self, topic: int, name: str) -> None:
        """An empty name withdraws yours."""
        self._check(topic)
        self.fitted.edits.names.pop(topic, None)
        if one_line(name):
            self.fitted.edits.names[int(topic)] = one_line(name)

    def merge(self, into: int, *others: int) -> None:
        """`into` keeps its id and name."""
        self._check(into, *others)
        absorbed, edits = set(map(int, others)) - {into}, self.fitted.edits
        if not absorbed:
            raise InputError("A merge needs two different topics.")
        absorbed |= {topic for topic, survivor in edits.merged.items() if survivor in absorbed}
        edits.merged |= dict.fromkeys(sorted(absorbed), int(into))

    def drop(self, *topics: int) -> None:
        """Their documents become unassigned, and stay in the denominators."""
        self._check(*topics)
        if len(set(topics)) == len(self.topic_list()):
            raise InputError("That would drop every topic.")
        self.fitted.edits.dropped += sorted(set(map(int, topics)))

    def reset(self) -> None:
        """Undoes every edit."""
        self.fitted.edits = Edits()

    def topic_list(self) -> list[Topic]:
        masses = self.fitted.weights.matrix[self.is_counted()].sum(axis=0)
        return self.fitted.edits.topics(self.fitted.topics, masses)

    def placement(self) -> Placement:
        """Of the documents, by position in `topic_list`."""
        return self._edited(Placement(self.fitted.assigned, self.fitted.weights.matrix))

    def is_counted(self) -> np.ndarray:
        """For each document, that it is no collapsed copy."""
        return np.array([document.copy_of is None for document in self.fitted.corpus.documents])

    def over_time(self) -> Prevalence:
        return Prevalence.of(self.fitted.corpus.documents, self.placement(), self.settings.timezone)

    def _place(self, documents: Sequence[Document], llm_cache: Place | None, progress: Progress) -> Placement:
        fitted, words = self.fitted, self.fitted.vocabulary.words
        is_asked = fitted.options.summarize and is_configured(self.settings)
        llm = CachedLlm(self.settings, Path(llm_cache) if llm_cache else None) if is_asked else None
        reading = Reading.of(documents, fitted.options, fitted.setup, llm, progress, fitted.names).within(words)
        placement = Placement(np.zeros(0, int), csr_array((0, len(fitted.topics))))
        if reading.texts:
            placement = fitted.model.place(reading.passages(documents, words, fitted.setup, self._encoder, progress))
        return self._edited(reading.by_document(placement, documents) if documents else placement)

    def _edited(self, placement: Placement) -> Placement:
        return self.fitted.edits.placement(placement, self.fitted.topics)

    def _check(self, *topics: int) -> None:
        edits, left = self.fitted.edits, set(self._topic_index())
        for topic in topics:
            if topic in edits.merged:
                raise InputError(f"Topic {topic} was merged into {edits.merged[topic]}.")
            if topic not in left:
                raise InputError(f"Topic {topic} was dropped." if topic in edits.dropped else f"No topic is {topic}.")

    def _topic_index(self) -> pd.Index:
        return pd.Index([topic.id for topic in self.topic_list()], name="topic")

    def _ids(self, positions: np.ndarray) -> pd.api.extensions.ExtensionArray:
        return pd.array(self._topic_index(), "Int64").take(positions, allow_fill=True)

    def _weight_table(self, documents: Sequence[Document], placement: Placement) -> pd.DataFrame:
        ids = pd.Index([document.id for document in documents], name="id")
        return pd.DataFrame(placement.weights.toarray(), ids, self._topic_index())

    def _document_table(self, documents: Sequence[Document], placement: Placement) -> pd.DataFrame:
        names = [*(topic.name for topic in self.topic_list()), None]
        weights, rows = np.full(len(documents), np.nan), np.flatnonzero(placement.topics != UNASSIGNED)
        if len(rows):
            weights[rows] = placement.weights[rows, placement.topics[rows]]
        times = pd.to_datetime([document.created_at for document in documents], utc=True)
        columns = {
            "topic": self._ids(placement.topics),
            "name": [names[position] for position in placement.topics],
            "weight": weights,
            "created_at": times.tz_convert(self.settings.timezone),
            "author": [document.author for document in documents],
            "copy_of": [None if d.copy_of is None else documents[d.copy_of].id for d in documents],
            "text": [document.text for document in documents],
        }
        return pd.DataFrame(columns, pd.Index([document.id for document in documents], name="id"))
