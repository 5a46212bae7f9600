"""A fitted study: loading and saving it, its edits, and the topics of new documents."""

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
from tingchao.study.comparison import groups_by
from tingchao.study.corpus.documents import Document, Documents, as_corpus
from tingchao.study.edits import Edits
from tingchao.study.fitted import Fitted, load_fitted
from tingchao.study.methods.cached_llm import CachedLlm
from tingchao.study.methods.outcome import Placement, placed
from tingchao.study.output.folder import write_folder
from tingchao.study.plots import Plots
from tingchao.study.progress import QUIET, Progress
from tingchao.study.reading import Reading
from tingchao.text.display import tidied
from tingchao.text.folding import fold

Place = str | os.PathLike[str]


class Study(Plots):
    """Made by `fit` or `Study.load`. Every table shows the topics as they have been edited."""

    def __init__(self, fitted: Fitted, settings: Settings, encoder: Encoder | None = None) -> None:
        super().__init__(fitted, settings)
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
        self.fitted.language, self.fitted.timezone = self.settings.language, self.settings.timezone.key
        write_folder(self, Path(folder), progress, svg=svg)

    def transform(
        self, documents: Documents, *, llm_cache: Place | None = None, progress: Progress = QUIET
    ) -> pd.DataFrame:
        """As `weights`, for new documents."""
        new = as_corpus(documents, self.settings).documents
        return self._weight_table(new, self._edited(self._place(new, llm_cache, progress)))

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
        if tidied(name):
            self.fitted.edits.names[int(topic)] = tidied(name)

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

    def split(self, topic: int) -> list[int]:
        """Into the topics that you merged into it, or else into its clusters. Returns their ids."""
        self._check(topic)
        edits = self.fitted.edits
        if absorbed := [other for other, survivor in edits.merged.items() if survivor == topic]:
            edits.merged = {other: survivor for other, survivor in edits.merged.items() if survivor != topic}
            return [topic, *absorbed]
        if not (theme := next((theme for theme in self.fitted.themes if theme.id == topic), None)):
            raise InputError(f"Topic {topic} is a single cluster. For narrower topics, fit again with more --topics.")
        edits.split.append(theme.id)
        return list(theme.clusters)

    def place_leftovers(self) -> None:
        """Gives each unassigned document its heaviest topic. `documents` marks those as `leftover`."""
        self.fitted.edits.places_leftovers = True

    def add_stop_words(self, *words: str) -> None:
        """They leave the keywords, and the names that are made of keywords. No document changes its topic."""
        known = self.fitted.edits.stop_words
        known += [word for word in dict.fromkeys(fold(word).strip() for word in words) if word and word not in known]

    def report_by(self, *columns: str) -> None:
        """The columns by which `save` compares the topics, in place of any earlier ones."""
        for column in columns:
            groups_by(column, self.fitted.corpus.documents)
        self.fitted.compared_by = list(dict.fromkeys(columns))

    def reset(self) -> None:
        """Undoes every edit."""
        self.fitted.edits = Edits()

    def _place(self, documents: Sequence[Document], llm_cache: Place | None, progress: Progress) -> Placement:
        fitted, words = self.fitted, self.fitted.vocabulary.words
        is_asked = fitted.options.summarize and is_configured(self.settings)
        llm = CachedLlm(self.settings, Path(llm_cache) if llm_cache else None) if is_asked else None
        reading = Reading.of(documents, fitted.options, fitted.setup, llm, progress, fitted.names).within(words)
        placement = Placement(np.zeros(0, int), csr_array((0, len(fitted.topics))))
        if reading.texts:
            placement = placed(fitted.model, reading.passages(documents, words, fitted.setup, self._encoder, progress))
        return reading.by_document(placement, documents) if documents else placement
