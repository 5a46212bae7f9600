"""The columns of a record that are the user's own, such as a phase or a group."""

from dataclasses import fields

from tingchao.core.post import Cell, Post, PostWithColumns
from tingchao.ingest.fields import Layout
from tingchao.ingest.values import Record, storable, unwrapped

_OF_THE_POST = ("id", "text", "full_text", "raw_text", "created_at", "author", "original")
_LARGEST = 2**53  # a greater number is an id, which a table of floats would round
_FIELDS = [field.name for field in fields(Post)]


def with_columns(post: Post, record: Record, layout: Layout) -> PostWithColumns:
    """Those that hold a plain value. A region or a verified mark is also given under that name, wherever it was."""
    taken = {layout[name][0] for name in _OF_THE_POST if name in layout}
    own = {name.strip(): unwrapped(value) for name, value in record.items() if name.strip() and name not in taken}
    found = {name: getattr(post, name) for name in ("region", "verified") if name not in own}
    columns = {storable(name): cell for name, value in (own | found).items() if (cell := _cell(value)) != ""}
    return PostWithColumns(**{name: getattr(post, name) for name in _FIELDS}, columns=columns)


def _cell(value: object) -> Cell:
    if value is None or isinstance(value, list | dict) or value != value:
        return ""
    if isinstance(value, int | float) and abs(value) < _LARGEST:
        return float(value) if isinstance(value, float) else value  # NumPy's is a float too, but cannot be stored
    return storable(str(value)).strip()
