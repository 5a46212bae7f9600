"""From pandas to a worker, and back."""

import json
import os
import reprlib
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.parquet

from tingchao.api.rows import Rows
from tingchao.errors import InputError

_DTYPES = {pyarrow.int64(): pd.Int64Dtype(), pyarrow.string(): pd.StringDtype(), pyarrow.bool_(): pd.BooleanDtype()}


def as_rows(posts: object) -> Rows:
    if isinstance(posts, pd.DataFrame):
        return Rows(list(map(_line, _records(posts))), "DataFrame", has_header=True)
    if isinstance(posts, str | bytes | os.PathLike):
        raise InputError("Give a DataFrame or a list of records. Read a file with pandas first, or use `tingchao run`.")
    if isinstance(posts, Mapping) or not isinstance(posts, Iterable):
        raise InputError(f"Give a DataFrame or a list of records, and not one {type(posts).__name__}.")
    return Rows(list(map(_line, posts)), "records", has_header=False)


def as_dataframe(parquet: bytes) -> pd.DataFrame:
    """No gap turns integers into floats, and a list is a list, where pandas would make it an array."""
    table = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(parquet)).read()
    frame = table.to_pandas(types_mapper=_DTYPES.get)
    for field in table.schema:
        if pyarrow.types.is_list(field.type):
            frame[field.name] = pd.Series(table[field.name].to_pylist(), dtype=object)
    return frame


def _records(frame: pd.DataFrame) -> Iterable[dict[str, object]]:
    """An index with a name is a column too, as after `set_index("created_at")`. Of equal names the first counts."""
    columns: dict[str, Iterable[object]] = {}
    for name, column in frame.items():
        columns.setdefault(str(name), column)
    for level, name in enumerate(frame.index.names):
        if name is not None:
            columns.setdefault(str(name), frame.index.get_level_values(level))
    rows = zip(*columns.values(), strict=True) if columns else [()] * len(frame)
    return (dict(zip(columns, cells, strict=True)) for cells in rows)


def _line(record: object) -> str:
    record = record._asdict() if isinstance(record, tuple) and hasattr(record, "_asdict") else record
    try:
        return json.dumps(record, ensure_ascii=False, default=_plain, skipkeys=True)
    except (ValueError, RecursionError):  # it holds itself, and is rejected for being no record
        return json.dumps(reprlib.repr(record), ensure_ascii=False)


def _plain(value: object) -> object:
    """Whatever else a cell holds, such as a Timestamp or a Decimal, reads as it prints."""
    if isinstance(value, np.datetime64):
        value = pd.Timestamp(value)
    if value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, Mapping | pd.Series):
        return dict(value)
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
