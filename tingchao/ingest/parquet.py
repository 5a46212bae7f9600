"""Reads Parquet in small batches."""

import json
from collections.abc import Iterator
from typing import IO

import pyarrow
import pyarrow.parquet

from tingchao.errors import InputError
from tingchao.ingest.fields import Wanted
from tingchao.ingest.limits import MAX_RECORD_LENGTH, MAX_UNSTREAMED_BYTES, check_expansion, record_too_long
from tingchao.ingest.records import Row
from tingchao.ingest.tables import check_columns

_BATCH_ROWS = 64  # a dictionary can repeat one long text in every row


def parquet_rows(file: IO[bytes], wanted: Wanted) -> Iterator[Row]:
    size, unpacked, number = file.seek(0, 2), 0, 0
    try:
        table = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        _check_size(table.metadata, size)
        check_columns([*table.schema_arrow.names, *(column.path for column in table.schema)], wanted)
        for batch in table.iter_batches(_BATCH_ROWS):
            unpacked += batch.nbytes
            check_expansion(size, unpacked)
            for record in batch.to_pylist():
                number += 1
                record = {key: _as_cell(value) for key, value in record.items()}
                raw = json.dumps(record, ensure_ascii=False, default=str)
                if len(raw) > MAX_RECORD_LENGTH:
                    raise record_too_long(number)
                yield Row(number, raw, record)
    except pyarrow.ArrowException as error:
        raise InputError(f"it is a damaged Parquet file ({error}).") from error


def _as_cell(value: object) -> object:
    """As in any table, an empty cell is a missing value."""
    value = value.decode(errors="replace") if isinstance(value, bytes) else value
    return None if value == "" else value


def _check_size(metadata: pyarrow.parquet.FileMetaData, size: int) -> None:
    groups = [metadata.row_group(position) for position in range(metadata.num_row_groups)]
    check_expansion(size, sum(group.total_byte_size for group in groups))
    for group in groups:
        if any(group.column(i).total_uncompressed_size > MAX_UNSTREAMED_BYTES for i in range(group.num_columns)):
            raise InputError(
                f"a row group's column passes {MAX_UNSTREAMED_BYTES // 10**6} MB, the limit. Use smaller groups."
            )
