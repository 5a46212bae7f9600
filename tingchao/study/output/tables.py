"""A study's tables as CSV that a spreadsheet opens safely."""

from collections.abc import Iterator
from typing import IO
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from tingchao.reports.spreadsheets import write_csv
from tingchao.study.findings import Findings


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
    for name, table in (("passages", study.passages), ("prevalence", study.prevalence)):
        if len(table):
            yield name, table


def write_table(file: IO[bytes], table: pd.DataFrame, zone: ZoneInfo) -> None:
    cells = table.astype(dict.fromkeys(table.select_dtypes("float"), float))
    cells = cells.round(dict.fromkeys(cells.select_dtypes("float"), 6)).astype(object)
    rows = cells.where(cells.notna(), None).to_dict("records")
    write_csv(file, dict.fromkeys(map(str, table.columns), ""), rows, zone)
