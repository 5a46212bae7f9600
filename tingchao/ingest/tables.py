"""Finds the header and the records of a table, and splits CSV into one."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import NamedTuple

from tingchao.errors import InputError
from tingchao.ingest.decoding import UNDECODED
from tingchao.ingest.fields import NO_COLUMN, Wanted, find_fields
from tingchao.ingest.limits import MAX_RECORD_LENGTH
from tingchao.ingest.records import Row
from tingchao.ingest.times import UndecidedTimeError, parse_time

HEADER_LINES = 20  # titles and notes may stand above the header
LAST_LINE_CUT_OFF = "the last line is cut off"

_DELIMITERS = ",\t;|"
_LONGEST_CELL = 200  # lines. A quote that is open for longer is a stray one, and not a record being written.
_DIGITS = re.compile(r"(?<![:\d])\d+|\d")  # of any length, but for minutes and seconds
_SENTENCE = re.compile(r"[，。！：:]|\d{4}|^.{41}")
_LABEL = re.compile(
    r".{0,12}(?:时间|日期|[:：]|date|time|(?:export|generat|creat|updat)ed(?: \w+)?)[:：]?", re.IGNORECASE
)

csv.field_size_limit(MAX_RECORD_LENGTH)


class NoPostsError(InputError):
    """A readable file that holds something other than posts."""

    def __init__(self, message: str, columns: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.columns = list(columns)


class NoHeaderError(NoPostsError):
    """A table that opens with a record, and does not name its columns."""


class Cells(NamedTuple):
    line: int
    raw: str
    values: Sequence[str] | None  # None if a quote is not closed


def table_rows(table: Iterator[Cells], wanted: Wanted, note: Callable[[Cells], None] = lambda _: None) -> Iterator[Row]:
    """A later header, as an appended run writes one, holds from there on, even if its columns differ.

    `note` is told of each header.
    """
    head = list(islice(table, HEADER_LINES))
    filled = [cells.values for cells in head if cells.values and any(cells.values)]
    if not filled:
        return
    scores = [_header_score(values, wanted) for values in filled]
    # Where a text is all that is needed, a title such as 微博内容 would pass for the header.
    wide_scores = [score * (sum(map(bool, values)) > 1) for values, score in zip(filled, scores, strict=True)]
    scores = wide_scores if any(wide_scores) else scores
    fitting = (values for values, score in zip(filled, scores, strict=True) if 2 * score > max(scores))
    header = next(fitting, None) or max(filled, key=len)
    if not any(scores) and _is_like_record(filled[0]):
        raise NoHeaderError(
            f"it has no header in its first {HEADER_LINES} lines. Put a line that names the columns at its top, "
            "such as: id,author,text,time"
        )
    check_columns(header, wanted)
    start = next(position for position, cells in enumerate(head) if cells.values is header) + 1
    _check_width(head[start - 1], head[start:])
    note(head[start - 1])
    yield from _rows_above(header, head[: start - 1], wanted)
    shortest: Sequence[str] = ()
    for line, raw, values in chain(head[start:], table):
        if values and len(values) == len(header) - 1 and raw.count(UNDECODED) == 1:  # the byte was a separator
            values = [part for cell in values for part in cell.split(UNDECODED)]
        if values is None:
            yield Row(line, raw, "a quote is not closed")
        elif not raw.endswith(("\n", "\r")) and _is_cut_off(values, shortest):
            yield Row(line, raw, LAST_LINE_CUT_OFF)
        elif len(set(values).intersection(header) - {""}) >= 2 and _header_score(values, wanted):
            header = values
            note(Cells(line, raw, values))
        elif len(header) == 1 < len(values):  # with nothing to separate, a comma belongs to the text
            yield Row(line, raw, {header[0]: raw.strip()})
        elif any(cell.strip() for cell in values[len(header) :]):
            yield Row(line, raw, f"{len(values)} cells under {len(header)} columns; is a quote missing?")
        elif any(cell.strip() for cell in values):
            yield Row(line, raw, _record(header, values))
            shortest = values if not shortest or len(values) <= len(shortest) else shortest


def _record(header: Sequence[str], values: Sequence[str]) -> dict[str, object]:
    record: dict[str, object] = dict.fromkeys(header)
    record.update(reversed([(name, cell) for name, cell in zip(header, values, strict=False) if cell]))
    return record


def _check_width(header: Cells, below: list[Cells]) -> None:
    """Nothing tells which column lacks its name, and a guess would put likes under reposts."""
    width, rows = len(header.values or ()), [cells.values for cells in below if cells.values and any(cells.values)]
    is_overrun = any(cell.strip() for values in rows for cell in values[width:])
    if width > 1 and is_overrun and len(set(map(len, rows))) == 1:
        raise InputError(
            f"the header on line {header.line} names {width} columns, but the rows have {len(rows[0])} cells. "
            "Add the missing name to the header."
        )


def _rows_above(header: Sequence[str], above: list[Cells], wanted: Wanted) -> Iterator[Row]:
    """A run that appends to a file without a header leaves records above its own. Titles and notes are none."""
    layout = find_fields(tuple(header), wanted)
    for line, raw, values in above:
        record = _record(header, values or ())
        text, time = (str(record[layout[name][0]] or "") if name in layout else "" for name in ("text", "created_at"))
        if values and len(values) <= len(header) and text and not _is_labelled(values) and _is_time(time):
            yield Row(line, raw, record)
        elif values and _is_like_record(values):
            yield Row(line, raw, "it stands above the header, and does not fit its columns")


def _is_like_record(values: Sequence[str]) -> bool:
    has_words = any(len(cell) > 3 and not _is_time(cell) and any(map(str.isalpha, cell)) for cell in values)
    return has_words and not _is_labelled(values) and any(_is_time(cell) and not cell.isdigit() for cell in values)


def _is_labelled(values: Sequence[str]) -> bool:
    """As the note `导出时间,2026-08-12` is."""
    return any(_LABEL.fullmatch(cell.strip()) and _is_time(after) for cell, after in pairwise(values))


def _is_time(cell: str) -> bool:
    try:
        return bool(parse_time(cell))
    except ValueError as error:
        return isinstance(error, UndecidedTimeError)


def _is_cut_off(values: Sequence[str], shortest_row: Sequence[str]) -> bool:
    """Many files simply end without a line break, so it takes a missing cell, or a time that stops early."""
    if not any(values) or len(values) != len(shortest_row):
        return any(values) and len(values) < len(shortest_row)
    shape, whole_shape = (_DIGITS.sub("0", row[-1]) for row in (values, shortest_row))
    return ":" in whole_shape and shape.startswith("0") and shape != whole_shape and whole_shape.startswith(shape)


def check_columns(columns: Sequence[str], wanted: Wanted) -> None:
    layout, shown = find_fields(tuple(columns), wanted), ", ".join(columns)[:300]
    for name, column in wanted.named:
        if name not in layout and column != NO_COLUMN:
            raise NoPostsError(f"it has no column {column!r}. Its columns are: {shown}", columns)
    for name in wanted.needed:
        if name not in layout:
            word = "time" if name == "created_at" else name
            lack = f"it has no {word} column. Name one with --{word}-column. Its columns are: {shown}"
            raise NoPostsError(lack, columns)


def _header_score(values: Sequence[str], wanted: Wanted) -> int:
    """How many fields the cells name, or 0 without the needed ones. A title may mention those, but as a sentence."""
    named = {column for _, column in wanted.named}
    layout = find_fields(tuple(cell for cell in values if cell in named or not _SENTENCE.search(cell)), wanted)
    columns = {layout[name][0] for name in wanted.needed if name in layout}
    return len(layout) if len(columns) == len(wanted.needed) else 0


def csv_rows(head: list[str], lines: Iterator[str], wanted: Wanted) -> Iterator[Row]:
    """`head` is the first of `lines`, to judge the separator by."""
    return table_rows(split_cells(lines, separator_of(head, wanted)), wanted)


def separator_of(head: list[str], wanted: Wanted) -> str:
    def fitness(delimiter: str) -> tuple[int, int]:
        rows = [next(_read([line], delimiter, strict=False), []) for line in head if len(line) < 20_000]
        return max(((_header_score(cells, wanted), len(cells)) for cells in rows), default=(0, 0))

    return max(_DELIMITERS, key=fitness)


def split_cells(lines: Iterator[str], delimiter: str, *, may_grow: bool = False) -> Iterator[Cells]:
    """A line that opens a quote in vain has no cells, and swallows no later row.

    With `may_grow`, it stops before a record whose quote the next lines may yet close.
    """
    unread: deque[str] = deque()
    taken: list[str] = []
    number = 1

    def take() -> str:
        taken.append(unread.popleft() if unread else next(lines))
        return taken[-1]

    while True:
        try:
            for cells in _read(iter(take, ""), delimiter, strict=True):
                yield Cells(number, "".join(taken), list(map(_unshielded, cells)))
                number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            if may_grow and "end of data" in str(error) and len(taken) <= _LONGEST_CELL:
                return
            # An even number of quotes is a text that merely begins with a quotation.
            is_open = taken[0].count('"') % 2
            yield Cells(number, taken[0], None if is_open else next(_read(taken[:1], delimiter, strict=False)))
            number += 1
            unread.extendleft(reversed(taken[1:]))
            taken.clear()


def _unshielded(cell: str) -> str:
    """Exports put a quote before what a spreadsheet would take for a formula."""
    return cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell


def _read(lines: Iterable[str], delimiter: str, *, strict: bool) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
