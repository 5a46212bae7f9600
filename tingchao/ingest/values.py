"""The values of a record's fields, taken from its columns."""

import re
from collections.abc import Mapping, Set

from tingchao.ingest.fields import Layout

MAX_NAME_LENGTH = 200
PLACEHOLDERS = frozenset({"无", "null", "NULL", "None", "nan", "NaN", "N/A", "NA", "-", r"\N"})

Record = Mapping[str, object]

_SURROGATE = re.compile("[\ud800-\udfff]")
_NOT_TEXT = (bool, list, dict)
_WHOLE_VALUES = {"original"}  # the fields that may hold a record


def storable(text: str) -> str:
    """Half an emoji, left where a crawler cut a text short, has no UTF-8 form."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def flattened(record: Record) -> dict[str, object]:
    """Adds the keys of nested objects, as `user.name`."""
    flat = dict(record)
    for key, value in record.items():
        if isinstance(value, dict):
            flat[key] = value = unwrapped(value)
            for inner, item in value.items() if isinstance(value, dict) else ():
                flat[f"{key}.{inner}"] = unwrapped(item) if isinstance(item, dict) else item
    return flat


def unwrapped(value: object) -> object:
    """MongoDB exports a plain value as `{"$oid": value}`."""
    while isinstance(value, dict) and len(value) == 1 and str(key := next(iter(value))).startswith("$"):
        value = value[key]
    return value


def field_values(flat: Record, layout: Layout, blanks: Set[str] = PLACEHOLDERS) -> dict[str, object]:
    """Each field from its best column that holds a plain value, or else whatever the best one holds."""
    values: dict[str, object] = {}
    for name, columns in layout.items():
        if (isinstance(best := flat[columns[0]], str) and best and best not in blanks) or type(best) is int:
            values[name] = best
            continue
        present = [value for column in columns if (value := flat[column]) is not None and value == value]  # not NaN
        if present:
            plain = (
                value
                for value in present
                if (name in _WHOLE_VALUES if isinstance(value, _NOT_TEXT) else value != "" and value not in blanks)
            )
            values[name] = next(plain, present[0])
    return values


def is_blank(value: object) -> bool:
    return value is None or value != value or (isinstance(value, str) and value.strip() in ("", *PLACEHOLDERS))


def as_text(fields: Record, name: str) -> str | None:
    if (value := fields.get(name)) is None:
        return None
    if isinstance(value, _NOT_TEXT):
        raise ValueError(f"{name} is a {type(value).__name__}, not text")
    return storable(str(value))


def as_name(fields: Record, name: str) -> str:
    """A short value, such as an id or an author. Empty where there is none."""
    if (given := fields.get(name)) is None or (name != "id" and isinstance(given, _NOT_TEXT)):
        return ""
    value = (storable(given) if isinstance(given, str) else as_text(fields, name) or "").strip()
    if len(value) > MAX_NAME_LENGTH:
        raise ValueError(f"{name} is longer than {MAX_NAME_LENGTH} characters")
    return "" if value in PLACEHOLDERS else value
