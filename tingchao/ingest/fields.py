"""Which column or key holds which field of a post. The names are data, in fields.toml."""

import re
import tomllib
import unicodedata
from dataclasses import dataclass, field, replace
from functools import lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

Layout = dict[str, list[str]]  # for each field that is present, its columns, best first
_Keys = dict[str, str]  # each column's name in the form that is compared


class Wanted(NamedTuple):
    """What a file must have to be read, and the columns that the user named."""

    named: tuple[tuple[str, str], ...] = ()  # a field, and its column
    needed: tuple[str, ...] = ("text", "created_at")


POSTS = Wanted()
NO_COLUMN = "-"  # named for a field that the input must be read without


@dataclass(frozen=True, eq=False)
class Layouts:
    """The ways to read a record that has these columns."""

    columns: tuple[str, ...]
    usual: Layout
    reply_columns: list[str]  # where comments stand beside their posts: a record with none of these is the post
    of_post: Layout
    of_format_1: Layout | None  # None where it is sure to give the same id


@dataclass(frozen=True)
class _Rule:
    names: list[str]
    like: str = "(?!)"
    unlike: str = "(?!)"
    last_resort: list[str] = field(default_factory=list)
    spare: list[str] = field(default_factory=list)
    is_like_spare: bool = False
    is_about_original: bool = False
    is_on_request: bool = False


def _load(name: str) -> dict[str, Any]:
    return tomllib.loads(files("tingchao.ingest").joinpath(name).read_text(encoding="utf-8"))


def _rules(table: dict[str, Any]) -> dict[str, _Rule]:
    rules = {name: _Rule(**rule) for name, rule in table["fields"].items()}
    return {
        name: rule if rule.is_about_original else replace(rule, unlike=f"{rule.unlike}|{table['unlike']}")
        for name, rule in rules.items()
    }


_TABLE = _load("fields.toml")
_RULES, _FORMAT_1_RULES, _REPLIES = _rules(_TABLE), _rules(_load("format_1_fields.toml")), _TABLE["replies"]
ORIGINALS = _RULES["original"].names
_LONGEST_NAME = 60  # a longer cell is a sentence, not a name
_UNIT = re.compile(r"[(（].*[)）]$")
_SIMPLIFIED = str.maketrans(
    "發佈時間內點讚贊數評論轉戶暱稱標題鏈區屬號編覆帳", "发布时间内点赞赞数评论转户昵称标题链区属号编复账"
)
_BESIDE_TEXT = ("full_text", "title", "description")


def find_fields(columns: tuple[str, ...], wanted: Wanted = POSTS) -> Layout:
    """
    >>> find_fields(("博文正文", "Created At", "点赞量(个)", "原微博点赞量"))
    {'text': ['博文正文'], 'created_at': ['Created At'], 'likes': ['点赞量(个)']}
    >>> find_fields(("微博id", "评论id", "评论内容"))
    {'text': ['评论内容'], 'id': ['评论id'], 'parent': ['微博id']}
    """
    return find_layouts(columns, wanted).usual


@lru_cache(maxsize=1024)
def find_layouts(columns: tuple[str, ...], wanted: Wanted = POSTS) -> Layouts:
    keys = {column: _key(column) for column in columns if len(column) <= _LONGEST_NAME}
    named = {name: [column] if column in columns else _named(keys, [column]) for name, column in wanted.named}
    named |= {name: [] for name, column in wanted.named if column == NO_COLUMN}

    def finished(layout: Layout) -> Layout:
        layout = layout | named
        unwanted = {name for name, rule in _RULES.items() if rule.is_on_request and name not in wanted.needed}
        unwanted.update(_BESIDE_TEXT if "text" in named else () if "title" in layout else ["description"])
        return {name: found for name, found in layout.items() if found and name not in unwanted}

    post = _match(keys, _RULES)
    reply, reply_columns = _as_reply(keys, post)
    usual, former = finished(reply or post), finished(_match(keys, _FORMAT_1_RULES))
    is_alike = all(
        former.get(name) == usual.get(name) and len(usual.get(name, ())) <= 1
        for name in (*_FORMAT_1_RULES, *_BESIDE_TEXT)
    )
    reply_columns = reply_columns if "text" in post and "text" not in named else []
    return Layouts(columns, usual, reply_columns, finished(post), None if is_alike or "text" not in former else former)


def _match(keys: _Keys, rules: dict[str, _Rule]) -> Layout:
    layout = {}
    for name, rule in rules.items():
        found = _named(keys, rule.names)
        found += _alike(keys, rule) if rule.is_like_spare or not found else []
        if found := (found or _named(keys, rule.last_resort)[:1]) + _named(keys, rule.spare):
            layout[name] = list(dict.fromkeys(found))
    return layout


def _as_reply(keys: _Keys, post: Layout) -> tuple[Layout, list[str]]:
    """The layout of a file of comments or reposts, and the columns that only a reply fills. Empty for other files."""
    if not (own := _comment_fields(keys, post) or _repost_fields(keys)):
        return {}, []
    marks = [column for name in ("text", "id", "created_at") for column in own.get(name, ())]
    taken = {column for columns in own.values() for column in columns}
    rest = {column: key for column, key in keys.items() if column not in taken}
    neutral = {column: key for column, key in rest.items() if not re.search(_REPLIES["of_parent"], key)}
    layout, parent = _match(neutral, _RULES), _match(rest, _RULES)
    if "text" in own and "text" in parent:  # in a joined table, the post's columns come first
        place = list(keys).index
        start = min(map(place, taken))
        starts = {"author": min(start, place(parent["text"][0])), "crawled_at": 0, "label": 0}
        layout = {name: [c for c in found if place(c) >= starts.get(name, start)] for name, found in layout.items()}
    for name in ("text", "created_at", "day"):
        layout[name] = layout.get(name) or parent.get(name, [])
    layout = own | {name: found for name, found in layout.items() if name not in (*own, *_BESIDE_TEXT, "url", "bid")}
    ids = [*_named(rest, _REPLIES["parent_ids"]), *parent.get("id", ()), *parent.get("bid", ())]
    ids += _match({c: key for c, key in rest.items() if c not in neutral}, _RULES).get("id", ())
    if not layout.get("id") and "text" not in parent and len(set(ids)) > 1:  # beside 微博id, `mid` is the reply's
        layout["id"] = _named(rest, ["mid"])
    layout["parent"] = [c for c in dict.fromkeys([*parent.get("parent", ()), *ids]) if c not in layout.get("id", ())]
    layout["parent_url"] = parent.get("url", [])
    return layout, marks


def _comment_fields(keys: _Keys, post: Layout) -> Layout:
    """A table of posts may quote a comment too, but then says nothing more of it, and has given its own time."""
    own, place = _prefixed(keys, _REPLIES["comment"]), list(keys).index
    if "created_at" in own and "text" not in own and "text" not in post and (bare := _named(keys, ["评论"])):
        own["text"] = bare
    if "text" not in own:
        has_own_time = "created_at" in own and ("author" in own or post.get("created_at") == own["created_at"])
        return own if has_own_time or "id" in own else {}
    is_before_time = "created_at" in post and place(own["text"][0]) < place(post["created_at"][0])
    is_alone = post.get("text", own["text"]) == own["text"]
    return own if is_alone or is_before_time or own.keys() & {"id", "created_at", "author"} else {}


def _repost_fields(keys: _Keys) -> Layout:
    """Beside a post's own text and time, the same names stand for its original."""
    if not (own := _prefixed(keys, _REPLIES["repost"])):
        return {}
    others = _match({column: key for column, key in keys.items() if not re.match(_REPLIES["repost"], key)}, _RULES)
    return own if any(name in own and name not in others for name in POSTS.needed) else {}


def _prefixed(keys: _Keys, prefix: str) -> Layout:
    stripped = {column: re.sub(prefix, "", key, count=1) for column, key in keys.items() if re.match(prefix, key)}
    stripped = dict(sorted(stripped.items(), key=lambda pair: not re.match(_REPLIES["deeper"], keys[pair[0]])))
    for pattern, name in _REPLIES["renames"].items():
        stripped = {column: re.sub(pattern, name, key) for column, key in stripped.items()}
    return _match(stripped, _RULES) if stripped else {}


def _named(keys: _Keys, names: list[str]) -> list[str]:
    known = dict.fromkeys(map(_known_key, names))
    return [column for name in known for column, key in keys.items() if key == name]


def _alike(keys: _Keys, rule: _Rule) -> list[str]:
    found = [
        column
        for column, key in keys.items()
        if re.search(rule.like, key) and not re.search(rule.unlike, key) and not column.startswith("user.")
    ]
    if named := _named(keys, rule.names):  # beside these, a nested key is another post's
        found = [column for column in found if column not in named and "." not in column]
    return sorted(found, key=lambda column: "." in column)[:1]


def _key(name: str) -> str:
    plain = unicodedata.normalize("NFKC", _UNIT.sub("", name.strip())).replace("@", "at")  # @用户 is not 用户
    return re.sub(r"[\W_]", "", plain).lower().translate(_SIMPLIFIED)


_known_key = lru_cache(maxsize=1024)(_key)
