"""`export`: rows as JSON Lines, CSV, xlsx or Parquet."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import IO
from zoneinfo import ZoneInfo

from tingchao.errors import InputError
from tingchao.reports.json_lines import json_line
from tingchao.reports.spreadsheets import Columns, write_csv, write_xlsx
from tingchao.storage.read.queries import Reader, Selection
from tingchao.storage.store import Row

FORMATS = ("jsonl", "csv", "xlsx", "parquet")


def export_rows(
    reader: Reader, what: str, selection: Selection, form: str | None, output: Path | None, zone: ZoneInfo
) -> None:
    form = form or (output.suffix.lower().lstrip(".") if output else "jsonl")
    if form not in FORMATS:
        raise InputError(f"The format {form!r} is not one of {', '.join(FORMATS)}. Name one with --format.")
    if form in ("xlsx", "parquet") and not output and sys.stdout.isatty():
        raise InputError(f"Name a file for the {form} with --output.")
    if output is None:
        write_export(sys.stdout.buffer, reader, what, selection, form, zone)
        return
    try:
        # An export that fails part-way leaves an earlier file as it was.
        with tempfile.TemporaryFile() as draft:
            write_export(draft, reader, what, selection, form, zone)
            draft.seek(0)
            with output.open("wb") as file:
                shutil.copyfileobj(draft, file)
    except OSError as error:
        raise InputError(f"Cannot write {output}: {error.strerror}") from error


def write_export(file: IO[bytes], reader: Reader, what: str, selection: Selection, form: str, zone: ZoneInfo) -> None:
    table = "posts_with_topics" if what == "posts" and form != "jsonl" else what
    columns, rows = reader.columns(table), reader.export(table, selection)
    writers: dict[str, Callable[[IO[bytes], Columns, Iterator[Row], ZoneInfo], None]]
    writers = {"jsonl": _write_jsonl, "csv": write_csv, "xlsx": write_xlsx, "parquet": _write_parquet}
    writers[form](file, columns, rows, zone)


def _write_jsonl(file: IO[bytes], _: Columns, rows: Iterator[Row], zone: ZoneInfo) -> None:
    file.writelines(f"{json_line(row, zone)}\n".encode() for row in rows)
    file.flush()


def _write_parquet(file: IO[bytes], columns: Columns, rows: Iterator[Row], zone: ZoneInfo) -> None:
    import pyarrow
    import pyarrow.parquet

    kinds = {
        "DateTime": pyarrow.timestamp("ms", zone.key),
        "String": pyarrow.string(),
        "Float": pyarrow.float64(),
        "Bool": pyarrow.bool_(),
        "Int": pyarrow.int64(),
    }
    types = {name: next(kinds[part] for part in kinds if part in kind) for name, kind in columns.items()}
    schema = pyarrow.schema({name: pyarrow.list_(t) if "Array" in columns[name] else t for name, t in types.items()})
    with pyarrow.parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        while chunk := list(islice(rows, 20_000)):
            writer.write_table(pyarrow.Table.from_pylist(chunk, schema))
