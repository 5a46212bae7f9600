"""Reads xlsx and xls row by row: every sheet that holds posts."""

import io
import struct
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime, timedelta
from typing import IO, Any
from xml.etree.ElementTree import ParseError

import openpyxl
import xlrd

from tingchao.errors import InputError
from tingchao.ingest.fields import Wanted
from tingchao.ingest.limits import MAX_RECORD_LENGTH, MAX_UNSTREAMED_BYTES, check_expansion, record_too_long
from tingchao.ingest.records import Row
from tingchao.ingest.tables import Cells, NoHeaderError, NoPostsError, table_rows

_Sheet = tuple[str, Iterable[Iterable[object]]]  # its title, and its rows
_XLS_FAULTS = (xlrd.XLRDError, xlrd.compdoc.CompDocError, struct.error, LookupError, ValueError, AssertionError)


def xlsx_rows(file: IO[bytes], wanted: Wanted) -> Iterator[Row]:
    try:
        _check_size(zipfile.ZipFile(file).infolist())
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # about styles that other programs leave out
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        with closing(workbook):
            yield from _sheet_rows(map(_xlsx_sheet, workbook.worksheets), wanted)
    except (zipfile.BadZipFile, KeyError, ParseError, ValueError) as error:
        raise InputError(f"it is a damaged xlsx workbook ({error}).") from error


def xls_rows(file: IO[bytes], wanted: Wanted) -> Iterator[Row]:
    if len(content := file.read(MAX_UNSTREAMED_BYTES + 1)) > MAX_UNSTREAMED_BYTES:
        raise InputError(f"it passes {MAX_UNSTREAMED_BYTES // 10**6} MB, the limit for xls. Save it as CSV.")
    try:
        with xlrd.open_workbook(file_contents=content, logfile=io.StringIO(), on_demand=True, ragged_rows=True) as book:
            yield from _sheet_rows(_xls_sheets(book), wanted)
    except _XLS_FAULTS as error:
        raise InputError(
            f"it is a workbook with a password, or a damaged xls file ({error}). Save it as plain xlsx or CSV."
        ) from error


def _sheet_rows(sheets: Iterable[_Sheet], wanted: Wanted) -> Iterator[Row]:
    refusals, has_posts = [], False
    for title, rows in sheets:
        try:
            for row in table_rows(_cells(rows), wanted):
                has_posts = True
                yield row
        except NoHeaderError as refusal:
            raise InputError(f"in the sheet {title!r}, {refusal}") from refusal
        except NoPostsError as refusal:
            refusals.append(refusal)
    if refusals and not has_posts:
        raise refusals[0]


def _check_size(parts: list[zipfile.ZipInfo]) -> None:
    """zipfile never gives more than a part's stated size, so that size can be trusted."""
    for part in parts:
        check_expansion(part.compress_size, part.file_size)
        if part.file_size > MAX_UNSTREAMED_BYTES and not part.filename.startswith(("xl/worksheets/", "xl/media/")):
            raise InputError(f"its text passes {MAX_UNSTREAMED_BYTES // 10**6} MB, the limit for xlsx. Save it as CSV.")


def _xlsx_sheet(sheet: Any) -> _Sheet:
    sheet.reset_dimensions()  # some programs state a size of one cell, and some the whole grid
    return sheet.title, sheet.iter_rows(values_only=True)


def _xls_sheets(book: Any) -> Iterator[_Sheet]:
    for number in range(book.nsheets):
        sheet = book.sheet_by_index(number)
        yield sheet.name, ([_xls_value(cell, book.datemode) for cell in row] for row in sheet.get_rows())
        book.unload_sheet(number)


def _xls_value(cell: Any, date_mode: int) -> object:
    """As openpyxl would give it. In xls every number is a float."""
    if cell.ctype == xlrd.XL_CELL_DATE and cell.value < 100_000:
        moment = xlrd.xldate_as_datetime(cell.value, date_mode)
        return moment if cell.value >= 1 else f"{moment + timedelta(seconds=0.5):%H:%M:%S}"
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return bool(cell.value)
    if isinstance(cell.value, float) and cell.value.is_integer() and abs(cell.value) < 1e16:
        return int(cell.value)
    return None if cell.ctype == xlrd.XL_CELL_ERROR else cell.value


def _cells(rows: Iterable[Iterable[object]]) -> Iterator[Cells]:
    for number, row in enumerate(rows, 1):
        values = list(map(_as_text, row))
        if sum(map(len, values)) > MAX_RECORD_LENGTH:
            raise record_too_long(number)
        yield Cells(number, "\t".join(values) + "\n", values)


def _as_text(value: object) -> str:
    if isinstance(value, datetime):  # stored as a fraction of a day, so 17:42 may come back as 17:41:59.999
        value = (value + timedelta(seconds=0.5)).replace(microsecond=0)
    return "" if value is None else str(value).replace("_x000D_", "\r")
