"""Which column or key holds which field of a post. The names are data, in fields.toml."""

import re
import tomllib
import unicodedata
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.resources import files

Layout = dict[str, list[str]]  # for each field that is present, its columns, best first


@dataclass(frozen=True)
class Wanted:
    """What a file must have to be read, and the columns that the user named."""

    named: tuple[tuple[str, str], ...] = ()  # a field, and its column
    needed: tuple[str, ...] = ("text", "created_at")


POSTS = Wanted()


@dataclass(frozen=True)
class _Rule:
    names: list[str]
    like: str = "(?!)"
    unlike: str = "(?!)"
    last_resort: list[str] = field(default_factory=list)
    spare: list[str] = field(default_factory=list)
    is_about_original: bool = False
    is_on_request: bool = False


_TABLE = tomllib.loads(files("tingchao.ingest").joinpath("fields.toml").read_text(encoding="utf-8"))
_RULES = {name: _Rule(**rule) for name, rule in _TABLE["fields"].items()}
ORIGINALS = _RULES["original"].names
_LONGEST_NAME = 60  # a longer cell is a sentence, not a name
_UNIT = re.compile(r"[(（].*[)）]$")


@lru_cache(maxsize=1024)
def find_fields(columns: tuple[str, ...], wanted: Wanted = POSTS) -> Layout:
    """
    >>> find_fields(("博文正文", "Created At", "点赞量(个)", "原微博点赞量"))
    {'text': ['博文正文'], 'created_at': ['Created At'], 'likes': ['点赞量(个)']}
    """
    keys = {column: _key(column) for column in columns if len(column) <= _LONGEST_NAME}
    layout = {
        name: (_named(keys, rule.names) or _alike(keys, rule) or _named(keys, rule.last_resort)[:1])
        + _named(keys, rule.spare)
        for name, rule in _RULES.items()
        if name in wanted.needed or not rule.is_on_request
    }
    layout |= {name: [column] if column in columns else _named(keys, [column]) for name, column in wanted.named}
    return {name: found for name, found in layout.items() if found}


def _named(keys: dict[str, str], names: list[str]) -> list[str]:
    known = dict.fromkeys(map(_known_key, names))
    return [column for name in known for column, key in keys.items() if key == name]


def _alike(keys: dict[str, str], rule: _Rule) -> list[str]:
    unlike = rule.unlike if rule.is_about_original else f"{rule.unlike}|{_TABLE['unlike']}"
    found = [
        column
        for column, key in keys.items()
        if re.search(rule.like, key) and not re.search(unlike, key) and not column.startswith("user.")
    ]
    return sorted(found, key=lambda column: "." in column)[:1]


def _key(name: str) -> str:
    plain = unicodedata.normalize("NFKC", _UNIT.sub("", name.strip())).replace("@", "at")  # @用户 is not 用户
    return re.sub(r"[\W_]", "", plain).lower()


_known_key = lru_cache(maxsize=1024)(_key)
