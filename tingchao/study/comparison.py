"""The user's own columns, and the topics' shares in each group of documents that a column makes."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from tingchao.errors import InputError
from tingchao.study.corpus.documents import Document

OTHERS = "(others)"
_OURS = ("id", "topic", "name", "weight", "leftover", "created_at", "author", "tone", "mark", "copy_of", "text")
_MOST_GROUPS, _MOST_NUMBERS, _QUANTILES = 50, 12, 4
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,13})(?:\.\d{1,15})?")  # an id or a code with leading zeros stays text
_Z = 1.959964  # for 95%


def own_columns(documents: Sequence[Document]) -> dict[str, pd.Series]:
    """One that has the name of a study's column gets `your_` before it."""
    names = list(dict.fromkeys(name for document in documents for name in document.columns))
    columns = {}
    for name in names:
        shown = name
        while shown in _OURS or (shown != name and shown in names):
            shown = f"your_{shown}"
        values = pd.Series([document.columns.get(name) for document in documents], dtype=object)
        is_numeric = all(type(value) is float or _NUMBER.fullmatch(str(value)) for value in values.dropna())
        columns[shown] = pd.to_numeric(values, dtype_backend="numpy_nullable") if is_numeric else values
    return columns


def groups_by(column: str, documents: Sequence[Document]) -> pd.Categorical:
    """Each document's, or NA. Many numbers fall into quartiles, and rare values into OTHERS. Raises InputError."""
    ours = {name: pd.Series([getattr(d, name) for d in documents], dtype=object) for name in ("tone", "mark", "author")}
    known = {name: values for name, values in (own_columns(documents) | ours).items() if values.notna().any()}
    if column not in known:
        raise InputError(f"The documents have no column {column!r} to compare by. They have: {', '.join(known)}.")
    values = known[column]
    if values.dtype != object and values.nunique() > _MOST_NUMBERS:
        quartiles = pd.qcut(values.astype(float), _QUANTILES, labels=False, duplicates="drop")
        spans = values.groupby(quartiles).agg(lambda own: f"{own.min()} to {own.max()}")
        return pd.Categorical(quartiles.map(spans), spans.tolist())
    order = sorted(set(values.dropna().astype(object)), key=str if values.dtype == object else None)
    names = values.astype(object).map(str, na_action="ignore")
    common = set(names.value_counts().index[:_MOST_GROUPS])
    names = names.where(names.isin(common) | names.isna(), OTHERS)
    used = set(names.dropna())
    return pd.Categorical(names, [name for name in dict.fromkeys([*map(str, order), OTHERS]) if name in used])


def comparison(groups: pd.Categorical, positions: np.ndarray, topics: pd.Series) -> pd.DataFrame:
    """`positions` are the documents' topics, and `topics` the names by id. `low` and `high` are Wilson's interval.

    >>> groups, topics = pd.Categorical(["a"] * 10), pd.Series(["雨"], [7])
    >>> comparison(groups, np.array([0] * 3 + [-1] * 7), topics).round(2).to_numpy().tolist()
    [[7, '雨', 'a', 3, 10, 0.3, 0.11, 0.6]]
    """
    counts, has_group = np.zeros((len(topics) + 1, len(groups.categories)), int), groups.codes >= 0
    np.add.at(counts, (positions[has_group], groups.codes[has_group]), 1)
    documents, totals = counts[:-1].ravel(), np.tile(counts.sum(axis=0), len(topics))
    centre = (documents + _Z**2 / 2) / (totals + _Z**2)
    reach = _Z / (totals + _Z**2) * np.sqrt(documents * (totals - documents) / totals + _Z**2 / 4)
    columns = {
        "topic": np.repeat(topics.index, counts.shape[1]),
        "name": np.repeat(topics.to_numpy(), counts.shape[1]),
        "group": np.tile(groups.categories, len(topics)),
        "documents": documents,
        "all_documents": totals,
        "share": documents / totals,
        "low": np.clip(centre - reach, 0, documents / totals),
        "high": np.clip(centre + reach, documents / totals, 1),
    }
    return pd.DataFrame(columns)
