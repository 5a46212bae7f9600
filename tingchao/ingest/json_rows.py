"""Finds the records in JSON: one a line, in an array, or anywhere inside an API's envelope."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import Any

from tingchao.errors import InputError
from tingchao.ingest.fields import ORIGINALS, Layout, Wanted, find_fields
from tingchao.ingest.limits import MAX_NESTING, MAX_RECORD_LENGTH, record_too_long, whole_lines
from tingchao.ingest.records import Row
from tingchao.ingest.values import unwrapped

CUT_OFF = "broken JSON: cut off"

_NESTED = (dict, list)
_DECODER = json.JSONDecoder(strict=False, parse_float=str)  # a float would round an id
_SEPARATORS = re.compile(r"[\s,:\ufeff]*")
_TOO_DEEP = f"JSON nested too deeply; the limit is {MAX_NESTING} levels"


def json_rows(head: list[str], rest: Iterator[str], wanted: Wanted) -> Iterator[Row]:
    """`head` and `rest` are the text's pieces. A broken line is a reject; a broken document raises InputError."""
    if len(head) == 1 and head[0].startswith("{") and len(head[0]) < MAX_RECORD_LENGTH:  # as most messages are
        rows = list(line_rows(iter([head[0].rstrip()]), wanted))
        if not any(isinstance(row.record, str) for row in rows):
            return iter(rows)
    if is_document([piece for piece in head if piece.strip()]):
        return _Document(chain(head, rest), wanted).rows()
    return line_rows(whole_lines(chain(head, rest)), wanted)


def is_document(head: list[str]) -> bool:
    first = head[0].strip() if head else ""
    if not first.startswith(("{", "[")):
        return False
    if len(head) == 1 or len(head[0]) >= MAX_RECORD_LENGTH:
        return True
    has_whole_lines = any(line.startswith("{") and line.rstrip().endswith("}") for line in head)
    return first.endswith(("{", "[", ",")) or not has_whole_lines


def line_rows(lines: Iterator[str], wanted: Wanted) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if line.isspace() or not line:
            continue
        try:
            value = _DECODER.decode(line)
            _check_nesting(value, line)
        except RecursionError:
            yield Row(number, line, _TOO_DEEP)
        except ValueError as error:
            yield Row(number, line, f"broken JSON: {getattr(error, 'msg', error)}")
        else:
            yield from _rows_in(value, number, line, wanted, must_be_post=True)


@lru_cache(maxsize=256)
def _is_plain_post(keys: tuple[str, ...], kinds: tuple[type, ...], wanted: Wanted) -> bool:
    """Whether every record of this shape is a post itself, so that nothing inside it need be looked at."""
    plain = tuple(key for key, kind in zip(keys, kinds, strict=True) if kind not in _NESTED)
    return plain[:1] == keys[:1] and _is_surely_post(find_fields(plain, wanted))


def _rows_in(value: Any, line: int, raw: str, wanted: Wanted, *, must_be_post: bool) -> list[Row]:
    if isinstance(value, dict) and _is_plain_post(tuple(value), tuple(map(type, value.values())), wanted):
        return [Row(line, raw, value)]
    records = _table_in(value, wanted) or list(_records_in(value, wanted))
    if must_be_post and not records:
        return [Row(line, raw, value if isinstance(value, dict) else "not a JSON object")]
    return [Row(line, raw if each is value else json.dumps(each, ensure_ascii=False), each) for each in records]


def _table_in(value: Any, wanted: Wanted) -> list[dict[str, Any]]:
    """The rows of a table that is written by columns, or as `columns` and `data`, as pandas does."""
    if not isinstance(value, dict) or not value or not isinstance(next(iter(value.values())), _NESTED):
        return []
    if isinstance(names := value.get("columns"), list) and isinstance(rows := value.get("data"), list):
        return [dict(zip(map(str, names), row, strict=False)) for row in rows if isinstance(row, list)]
    columns = {name: dict(enumerate(cells)) if isinstance(cells, list) else cells for name, cells in value.items()}
    index = next(iter(columns.values())).keys()
    if not all(isinstance(cells, dict) and cells.keys() == index for cells in columns.values()):
        return []
    layout = find_fields(tuple(columns), wanted)
    if not all(name in layout for name in wanted.needed):
        return []
    rows = [{name: cells[row] for name, cells in columns.items()} for row in index]
    return [] if any(isinstance(row[layout[name][0]], _NESTED) for row in rows for name in wanted.needed) else rows


def _records_in(value: Any, wanted: Wanted) -> Iterator[dict[str, Any]]:
    """What a post holds, such as the original of a repost, is part of it and not another post."""
    if not isinstance(value, dict | list):
        return
    layout = _layout(value, wanted) if isinstance(value, dict) else {}
    has_inner = False
    is_undated = "created_at" not in wanted.needed and all(name in layout for name in wanted.needed)
    if is_undated and not any(map(_is_list_of_records, value.values() if isinstance(value, dict) else ())):
        yield dict(value)
        return
    if not _is_surely_post(layout):  # an envelope may have a message and a timestamp of its own
        inner = [item for key, item in value.items() if key not in ORIGINALS] if isinstance(value, dict) else value
        for item in inner:
            for record in _records_in(item, wanted):
                has_inner = True
                yield record
    if isinstance(value, dict) and (is_undated or _is_post(layout)) and not has_inner:
        yield value


def _is_list_of_records(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _layout(record: dict[str, Any], wanted: Wanted) -> Layout:
    """Of the keys that hold one value: an envelope's `content` or `user` is no text or author."""
    plain = [key for key, v in record.items() if not (isinstance(v, _NESTED) and isinstance(unwrapped(v), _NESTED))]
    return find_fields(tuple(plain), wanted)


def _is_post(layout: Layout) -> bool:
    """Two of the three, so that a post that lacks its text or time is a reject and does not pass for a card."""
    return sum(name in layout for name in ("text", "created_at", "reposts")) >= 2


def _is_surely_post(layout: Layout) -> bool:
    return _is_post(layout) and any(name in layout for name in ("id", "author", "reposts"))


def _check_nesting(value: Any, raw: str, depth: int = 0) -> None:
    if depth + raw.count("{") + raw.count("[") <= MAX_NESTING:
        return
    level = [value]
    while level := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        if depth > MAX_NESTING:
            raise RecursionError
        level = [item for parent in level for item in (parent.values() if isinstance(parent, dict) else parent)]


class _CutOffError(Exception):
    pass


class _Document:
    """Decodes each value that fits a window of one record's length, and steps inside those that do not."""

    def __init__(self, text_pieces: Iterator[str], wanted: Wanted) -> None:
        self._pieces, self._overrides = text_pieces, wanted
        self._text, self._position, self._line = "", 0, 1
        self._is_all_read = False

    def rows(self) -> Iterator[Row]:
        try:
            while self._next_character():
                yield from self._walk(depth=0, must_be_post=True)
        except RecursionError:
            raise InputError(f"line {self._line}: {_TOO_DEEP}.") from None
        except _CutOffError:
            if rest := self._text[self._position :].strip():
                yield Row(self._line, rest, CUT_OFF)

    def _walk(self, depth: int, *, must_be_post: bool) -> Iterator[Row]:
        if depth > MAX_NESTING:
            raise RecursionError
        opening = self._next_character()
        line, text, start = self._line, self._text, self._position
        try:
            if opening == "[":
                raise json.JSONDecodeError("read item by item", "", 0)
            value, end = _DECODER.raw_decode(text, start)
        except ValueError as error:
            if opening == "[" or (opening == "{" and not self._opens_post()):
                yield from self._step_inside(depth, must_be_post=must_be_post and opening == "[")
                return
            raise self._failure(error) from None
        raw = text[start:end]
        _check_nesting(value, raw, depth)
        self._advance(end)
        yield from _rows_in(value, line, raw, self._overrides, must_be_post=must_be_post)

    def _step_inside(self, depth: int, *, must_be_post: bool) -> Iterator[Row]:
        self._advance(self._position + 1)
        while (character := self._next_character()) not in ("]", "}"):
            if not character:
                raise _CutOffError
            yield from self._walk(depth + 1, must_be_post=must_be_post)  # a key is a value that holds no post
        self._advance(self._position + 1)

    def _opens_post(self) -> bool:
        """Whether the object ahead, which does not decode whole, is a post and not an envelope, by its keys so far."""
        items: list[Any] = []
        position = self._position + 1
        try:
            while True:
                position = _skip_separators(self._text, position)
                item, position = _DECODER.raw_decode(self._text, position)
                items.append(item)
        except ValueError:
            is_in_plain_value = not self._text.startswith(("{", "["), position)
        pairs = zip(items[::2], items[1::2], strict=False)
        return is_in_plain_value or _is_surely_post(_layout({str(key): value for key, value in pairs}, self._overrides))

    def _failure(self, error: ValueError) -> Exception:
        reason, position = getattr(error, "msg", str(error)), getattr(error, "pos", self._position)
        is_at_end = reason.startswith("Unterminated") or len(self._text.rstrip()) - position < 6
        if is_at_end:
            return _CutOffError() if self._is_all_read else record_too_long(self._line)
        line = self._line + self._text.count("\n", self._position, position)
        return InputError(f"broken JSON on line {line}: {reason}.")

    def _next_character(self) -> str:
        while True:
            self._advance(_skip_separators(self._text, self._position))
            if self._is_all_read or len(self._text) - self._position > MAX_RECORD_LENGTH:
                return self._text[self._position : self._position + 1]
            self._refill()

    def _refill(self) -> None:
        parts = [self._text[self._position :]]
        length = len(parts[0])
        while length <= 1.25 * MAX_RECORD_LENGTH and not self._is_all_read:
            piece = next(self._pieces, None)
            self._is_all_read = piece is None
            parts.append(piece or "")
            length += len(parts[-1])
        self._text, self._position = "".join(parts), 0

    def _advance(self, position: int) -> None:
        self._line += self._text.count("\n", self._position, position)
        self._position = position


def _skip_separators(text: str, position: int) -> int:
    found = _SEPARATORS.match(text, position)
    return found.end() if found else position
