"""What a fitted study found, as tables. All output is written from these."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from tingchao.core.settings import Settings
from tingchao.errors import InputError
from tingchao.study.comparison import comparison, groups_by, own_columns
from tingchao.study.corpus.documents import Document
from tingchao.study.corpus.vocabulary import Tokenizer
from tingchao.study.document_map import DocumentMap
from tingchao.study.fitted import Fitted
from tingchao.study.methods.outcome import UNASSIGNED, Placement
from tingchao.study.prevalence import Prevalence
from tingchao.study.quality import qualities
from tingchao.study.topics import Topic


class Findings:
    """The part of a `Study` that only reads. Every table shows the topics as they have been edited."""

    def __init__(self, fitted: Fitted, settings: Settings) -> None:
        self.fitted, self.settings = fitted, settings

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
        quality = qualities(topics, documents, np.where(counted, placement.topics, UNASSIGNED))
        return pd.DataFrame(columns).join(quality).set_index(self._topic_index())

    @property
    def clusters(self) -> pd.DataFrame:
        """What `split` would make of each `theme` that has several clusters, by the ids that they would have."""
        fitted, counted = self.fitted, self.is_counted()
        sizes = np.bincount(fitted.assigned[counted] + 1, minlength=len(fitted.topics) + 1)[1:]
        by_id = {topic.id: (topic, size) for topic, size in zip(fitted.topics, sizes.tolist(), strict=True)}
        rows = [
            (topic.id, theme.id, topic.name, size, topic.keywords, topic.stability)
            for theme in fitted.themes
            for topic, size in map(by_id.__getitem__, theme.clusters)
        ]
        columns = ["cluster", "theme", "name", "documents", "keywords", "stability"]
        return pd.DataFrame(rows, columns=columns).set_index("cluster")

    @property
    def documents(self) -> pd.DataFrame:
        """By id, each with its main `topic`, which may be NA, that topic's `weight`, and your own columns."""
        return self._document_table(self.fitted.corpus.documents, self._fitted_placement())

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

    def compare(self, by: str) -> pd.DataFrame:
        """Each topic's `share` of each `group` of documents that this column makes, from `low` to `high` at 95%."""
        counted, topics = self.is_counted(), self.topic_list()
        documents = [document for document in self.fitted.corpus.documents if document.copy_of is None]
        names = pd.Series([topic.name for topic in topics], [topic.id for topic in topics])
        return comparison(groups_by(by, documents), self.placement().topics[counted], names)

    def document_map(self) -> DocumentMap:
        """It is laid out when it is first asked for, and then kept with the study."""
        fitted = self.fitted
        if fitted.document_map is None:
            tokenize = Tokenizer.for_modelling(fitted.setup.user_words, fitted.setup.stop_words, fitted.names)
            fitted.document_map = DocumentMap.of(fitted.corpus.documents, tokenize, fitted.vocabulary.words)
        return fitted.document_map

    def topic_list(self) -> list[Topic]:
        masses = self.is_counted() @ self.fitted.weights.matrix
        return self.fitted.edits.topics(self.fitted.topics, self.fitted.themes, masses)

    def placement(self) -> Placement:
        """Of the documents, by position in `topic_list`."""
        return self._edited(self._fitted_placement())

    def is_counted(self) -> np.ndarray:
        """For each document, that it is no collapsed copy."""
        return np.array([document.copy_of is None for document in self.fitted.corpus.documents])

    def over_time(self) -> Prevalence:
        return Prevalence.of(self.fitted.corpus.documents, self.placement(), self.settings.timezone)

    def _check(self, *topics: int) -> None:
        """Raises InputError for one that is not among the topics, saying what became of it."""
        edits, left = self.fitted.edits, set(self._topic_index())
        for topic in (topic for topic in topics if topic not in left):
            if topic in edits.merged:
                raise InputError(f"Topic {topic} was merged into {edits.merged[topic]}.")
            for theme in self.fitted.themes:
                if topic == theme.id and topic in edits.split:
                    raise InputError(f"Topic {topic} was split into {', '.join(map(str, theme.clusters))}.")
                if topic in theme.clusters and theme.id not in edits.split:
                    raise InputError(f"{topic} is a cluster of topic {theme.id}. Split that first.")
            raise InputError(f"Topic {topic} was dropped." if topic in edits.dropped else f"No topic is {topic}.")

    def _fitted_placement(self) -> Placement:
        return Placement(self.fitted.assigned, self.fitted.weights.matrix)

    def _edited(self, placement: Placement) -> Placement:
        return self.fitted.edits.placement(placement, self.fitted.topics, self.fitted.themes)

    def _topic_index(self) -> pd.Index:
        return pd.Index([topic.id for topic in self.topic_list()], name="topic")

    def _ids(self, positions: np.ndarray) -> pd.api.extensions.ExtensionArray:
        return pd.array(self._topic_index(), "Int64").take(positions, allow_fill=True)

    def _weight_table(self, documents: Sequence[Document], placement: Placement) -> pd.DataFrame:
        ids = pd.Index([document.id for document in documents], name="id")
        return pd.DataFrame(placement.weights.toarray(), ids, self._topic_index())

    def _document_table(self, documents: Sequence[Document], unedited: Placement) -> pd.DataFrame:
        names, placement = [*(topic.name for topic in self.topic_list()), None], self._edited(unedited)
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
            "leftover": (unedited.topics == UNASSIGNED) & (placement.topics != UNASSIGNED),
            "tone": [document.tone for document in documents],
            "mark": [document.mark for document in documents],
        } | {name: values.array for name, values in own_columns(documents).items()}
        return pd.DataFrame(columns, pd.Index([document.id for document in documents], name="id"))
