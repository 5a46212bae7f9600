"""`export`: rows as JSON Lines, CSV, xlsx or Parquet."""

import csv
import io
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import IO, Any
from zoneinfo import ZoneInfo

from tingchao.cli.output import json_line
from tingchao.errors import InputError
from tingchao.storage.queries import Reader, Selection
from tingchao.storage.store import Row

FORMATS = ("jsonl", "csv", "xlsx", "parquet")
SHEET_ROWS = 1_048_575  # under the header
_CELL_LENGTH = 32_767
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_NUMBER_LIKE = re.compile(r"[\d.,]+(?:[eE]\d+)?")
_WIDTHS = {"id": 19, "text": 60, "raw_text": 60, "label": 30, "keywords": 40, "reason": 50, "reason_zh": 50, "raw": 60}

Columns = dict[str, str]


def export_rows(
    reader: Reader, what: str, selection: Selection, form: str | None, output: Path | None, zone: ZoneInfo
) -> None:
    form = form or (output.suffix.lower().lstrip(".") if output else "jsonl")
    if form not in FORMATS:
        raise InputError(f"The format {form!r} is not one of {', '.join(FORMATS)}. Name one with --format.")
    if form in ("xlsx", "parquet") and not output and sys.stdout.isatty():
        raise InputError(f"Name a file for the {form} with --output.")
    table = "posts_with_topics" if what == "posts" and form != "jsonl" else what
    columns, rows = reader.columns(table), reader.export(table, selection)
    write = {"jsonl": _write_jsonl, "csv": _write_csv, "xlsx": _write_xlsx, "parquet": _write_parquet}[form]
    if output is None:
        write(sys.stdout.buffer, columns, rows, zone)
        return
    try:
        # An export that fails part-way leaves an earlier file as it was.
        with tempfile.TemporaryFile() as draft:
            write(draft, columns, rows, zone)
            draft.seek(0)
            with output.open("wb") as file:
                shutil.copyfileobj(draft, file)
    except OSError as error:
        raise InputError(f"Cannot write {output}: {error.strerror}") from error


def _write_jsonl(file: IO[bytes], _: Columns, rows: Iterator[Row], zone: ZoneInfo) -> None:
    file.writelines(f"{json_line(row, zone)}\n".encode() for row in rows)
    file.flush()


def _write_csv(file: IO[bytes], columns: Columns, rows: Iterator[Row], zone: ZoneInfo) -> None:
    """As Excel needs it: a byte order mark, a tab after what it would round, and a quote before what it would run."""

    def cell(value: object) -> object:
        if isinstance(value, datetime):
            return value.astimezone(zone).isoformat(" ", "seconds").removesuffix("+08:00")  # what no zone stands for
        text = _joined(value)
        if not isinstance(text, str):
            return text
        return f"'{text}" if _FORMULA.match(text) else f"{text}\t" if _NUMBER_LIKE.fullmatch(text) else text

    file.write("\ufeff".encode())
    text = io.TextIOWrapper(file, "utf-8", newline="")
    table = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)  # or a ; in a post starts a cell, where that separates
    table.writerow(columns)
    table.writerows(map(cell, row.values()) for row in rows)
    text.detach().flush()


def _write_xlsx(file: IO[bytes], columns: Columns, rows: Iterator[Row], zone: ZoneInfo) -> None:
    import xlsxwriter

    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd hh:mm:ss", "use_zip64": False}
    with xlsxwriter.Workbook(file, options) as workbook:
        sheet = _new_sheet(workbook, columns)
        for number, row in enumerate(rows):
            if number and number % SHEET_ROWS == 0:
                sheet = _new_sheet(workbook, columns)
            for column, value in enumerate(map(_joined, row.values())):
                at = number % SHEET_ROWS + 1, column
                if isinstance(value, str):
                    # XlsxWriter takes a string in <r> tags for its own markup.
                    sheet.write_string(*at, value[: _CELL_LENGTH - 1] + " " * value.endswith("</r>"))
                elif isinstance(value, datetime):
                    sheet.write_datetime(*at, value.astimezone(zone).replace(tzinfo=None))
                elif value is not None:
                    sheet.write(*at, value)


def _new_sheet(workbook: Any, columns: Columns) -> Any:
    sheet = workbook.add_worksheet()
    sheet.freeze_panes(1, 0)
    for position, (name, kind) in enumerate(columns.items()):
        sheet.set_column(position, position, 19 if "DateTime" in kind else _WIDTHS.get(name, 12))
    sheet.write_row(0, 0, list(columns), workbook.add_format({"bold": True}))
    return sheet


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


def _joined(value: object) -> object:
    return " ".join(map(str, value)) if isinstance(value, list) else value
