"""Reads xlsx row by row: every sheet that holds posts."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, timedelta
from typing import IO, Any
from xml.etree.ElementTree import ParseError

import openpyxl

from tingchao.errors import InputError
from tingchao.ingest.fields import Wanted
from tingchao.ingest.limits import MAX_RECORD_LENGTH, MAX_UNSTREAMED_BYTES, check_expansion, record_too_long
from tingchao.ingest.records import Row
from tingchao.ingest.tables import Cells, NoHeaderError, NoPostsError, table_rows


def workbook_rows(file: IO[bytes], wanted: Wanted) -> Iterator[Row]:
    try:
        _check_size(zipfile.ZipFile(file).infolist())
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # about styles that other programs leave out
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        with closing(workbook):
            refusals, has_posts = [], False
            for sheet in workbook.worksheets:
                try:
                    for row in table_rows(_cells(sheet), wanted):
                        has_posts = True
                        yield row
                except NoHeaderError as refusal:
                    raise InputError(f"in the sheet {sheet.title!r}, {refusal}") from refusal
                except NoPostsError as refusal:
                    refusals.append(refusal)
        if refusals and not has_posts:
            raise refusals[0]
    except (zipfile.BadZipFile, KeyError, ParseError, ValueError) as error:
        raise InputError(f"it is a damaged xlsx workbook, or another zip file, to unpack first ({error}).") from error


def _check_size(parts: list[zipfile.ZipInfo]) -> None:
    """zipfile never gives more than a part's stated size, so that size can be trusted."""
    for part in parts:
        check_expansion(part.compress_size, part.file_size)
        if part.file_size > MAX_UNSTREAMED_BYTES and not part.filename.startswith(("xl/worksheets/", "xl/media/")):
            raise InputError(f"its text passes {MAX_UNSTREAMED_BYTES // 10**6} MB, the limit for xlsx. Save it as CSV.")


def _cells(sheet: Any) -> Iterator[Cells]:
    sheet.reset_dimensions()  # some programs state a size of one cell, and some the whole grid
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        values = list(map(_as_text, row))
        if sum(map(len, values)) > MAX_RECORD_LENGTH:
            raise record_too_long(number)
        yield Cells(number, "\t".join(values) + "\n", values)


def _as_text(value: object) -> str:
    if isinstance(value, datetime):  # stored as a fraction of a day, so 17:42 may come back as 17:41:59.999
        value = (value + timedelta(seconds=0.5)).replace(microsecond=0)
    return "" if value is None else str(value).replace("_x000D_", "\r")
