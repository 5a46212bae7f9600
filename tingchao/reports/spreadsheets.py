"""Rows as CSV or xlsx, so that a spreadsheet neither runs a post as a formula nor rounds an id."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import IO, Any
from zoneinfo import ZoneInfo

SHEET_ROWS = 1_048_575  # under the header
_CELL_LENGTH = 32_767
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_NUMBER_LIKE = re.compile(r"[\d.,]+(?:[eE]\d+)?")
_WIDTHS = {"id": 19, "text": 60, "raw_text": 60, "label": 30, "keywords": 40, "reason": 50, "reason_zh": 50, "raw": 60}

Columns = dict[str, str]  # each one's ClickHouse type
Rows = Iterable[Mapping[str, object]]


def write_csv(file: IO[bytes], columns: Columns, rows: Rows, zone: ZoneInfo) -> None:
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
    table.writerow(f"'{name}" if _FORMULA.match(name) else name for name in columns)  # a study's may be the user's
    table.writerows(map(cell, row.values()) for row in rows)
    text.detach().flush()


def write_xlsx(file: IO[bytes], columns: Columns, rows: Rows, zone: ZoneInfo) -> None:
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


def _joined(value: object) -> object:
    return " ".join(map(str, value)) if isinstance(value, list) else value
