"""A study's tables as CSV that a spreadsheet opens safely."""

from collections.abc import Iterator
from typing import IO
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from tingchao.reports.spreadsheets import write_csv
from tingchao.study.findings import Findings

_ROWS_AT_ONCE = 50_000


def tables(study: Findings) -> Iterator[tuple[str, pd.DataFrame]]:
    """By the names of their files."""
    documents, topics = study.fitted.corpus.documents, study.topic_list()
    weights = study.placement().weights.tocoo()
    yield "topics", study.topics.reset_index()
    words = [(topic.id, word, weight) for topic in topics for word, weight in topic.word_weights.items()]
    yield "keywords", pd.DataFrame(words, columns=["topic", "word", "weight"])
    examples = [(topic.id, documents[e.document].id, e.text) for topic in topics for e in topic.examples]
    yield "examples", pd.DataFrame(examples, columns=["topic", "id", "text"])
    yield "documents", study.documents.reset_index()
    ids, topic_ids = np.array([d.id for d in documents], object), np.array([topic.id for topic in topics])
    yield "weights", pd.DataFrame({"id": ids[weights.row], "topic": topic_ids[weights.col], "weight": weights.data})
    yield "excluded", pd.DataFrame(study.fitted.corpus.excluded, columns=["kind", "where", "detail"])
    compared = {column: study.compare(column) for column in study.fitted.compared_by}
    if compared:
        yield "comparisons", pd.concat(compared, names=["column", None]).reset_index("column")
    optional = {"clusters": study.clusters.reset_index(), "passages": study.passages, "prevalence": study.prevalence}
    for name, table in optional.items():
        if len(table):
            yield name, table


def write_table(file: IO[bytes], table: pd.DataFrame, zone: ZoneInfo) -> None:
    parts = (table.iloc[start : start + _ROWS_AT_ONCE] for start in range(0, len(table), _ROWS_AT_ONCE))
    write_csv(file, dict.fromkeys(map(str, table.columns), ""), (row for part in parts for row in _rows(part)), zone)


def _rows(table: pd.DataFrame) -> Iterator[dict[str, object]]:
    """Our own shares and weights are rounded. The user's numbers, which are of a type that has NA, are not."""
    columns = (
        values.astype(float).round(6) if values.dtype in (np.float32, np.float64) else values
        for _, values in table.items()
    )
    cells = [values.astype(object).where(values.notna(), None).tolist() for values in columns]
    names = list(map(str, table.columns))
    return (dict(zip(names, row, strict=True)) for row in zip(*cells, strict=True))
