"""Which column or key holds which field of a post."""

import re
import tomllib
import unicodedata
from functools import lru_cache
from importlib.resources import files

FIELD_NAMES: dict[str, list[str]] = tomllib.loads(
    files("tingchao.ingest").joinpath("fields.toml").read_text(encoding="utf-8")
)
REQUIRED_FIELDS = ("text", "created_at")


@lru_cache(maxsize=256)
def find_fields(columns: tuple[str, ...]) -> dict[str, int]:
    """The position of each field that is present.

    >>> find_fields(("正文", "Created At", "other"))
    {'created_at': 1, 'text': 0}
    """
    keys = [_key(column) for column in columns]
    found = {}
    for field, names in FIELD_NAMES.items():
        if positions := [keys.index(key) for key in map(_key, names) if key in keys]:
            found[field] = positions[0]
    return found


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name)).lower()
