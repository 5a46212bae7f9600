"""Rows that a Python program gives, each as a JSON object, to posts."""

import json
from collections.abc import Iterable, Iterator

from tingchao.core.post import Post, Reject
from tingchao.errors import InputError
from tingchao.ingest.limits import MAX_RECORD_LENGTH, record_too_long
from tingchao.ingest.records import Hints, PostMaker, Row
from tingchao.ingest.tables import check_columns
from tingchao.ingest.values import flattened, storable

_EXACT_FLOATS = 2**53


def read_objects(lines: Iterable[str], source: str, hints: Hints, *, has_header: bool) -> Iterator[Post | Reject]:
    """One for each line, which are counted from 0. Raises InputError when they cannot be read as a whole.

    Without `has_header`, as in a JSON file, a column that the user named need only be there if a post needs it.
    """
    wanted = hints.columns
    if not has_header:
        wanted = wanted._replace(named=tuple(pair for pair in wanted.named if pair[0] in wanted.needed))
    try:
        rows = [_row(position, line) for position, line in enumerate(lines)]
        if columns := {key: None for row in rows if not isinstance(row.record, str) for key in flattened(row.record)}:
            check_columns(list(columns), wanted)
        elif rows:
            raise InputError("no row has named fields. Each needs a text and a time, as in a dict.")
        yield from PostMaker(hints).make_all(rows, source, may_refuse=True)
    except InputError as error:
        raise InputError(storable(f"Cannot read the {source}: {error}")) from error


def _row(position: int, line: str) -> Row:
    if len(line) > MAX_RECORD_LENGTH:
        raise record_too_long(position)
    record = json.loads(line, parse_float=_number, parse_constant=lambda _: None)
    return Row(position, line, record if isinstance(record, dict) else "not a record of named fields")


def _number(written: str) -> int | float:
    """One gap turns a column of integers into floats, and the author 12345.0 must stay the author 12345."""
    number = float(written)
    return int(number) if number.is_integer() and abs(number) <= _EXACT_FLOATS else number
