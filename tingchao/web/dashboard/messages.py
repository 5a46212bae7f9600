"""Error messages in Chinese. They are raised in English, deep in code that knows no reader, and translated here."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from tingchao.core.settings import Language

_LONGEST = 2000  # characters; matching is quadratic


def translated(language: Language, message: str) -> str:
    """A message may hold another. What is not known, such as a library's words, stays as it is.

    >>> translated("zh", "Cannot read a.csv: line 3 is longer than 5 characters, the limit for a record.")
    '无法读取 a.csv：第 3 行超过单条记录的上限 5 个字符。'
    """
    if language == "zh" and len(message) <= _LONGEST:
        for pattern, chinese in _catalogue():
            if found := pattern.fullmatch(message):
                parts = found.groupdict().items()
                return chinese.format(*(translated(language, p) if "inner" in hole else p for hole, p in parts))
    return message


@cache
def _catalogue() -> list[tuple[re.Pattern[str], str]]:
    """The most particular first."""
    table = tomllib.loads(files(__package__).joinpath("messages.toml").read_text(encoding="utf-8"))
    return [(_pattern(english), table[english]) for english in sorted(table, key=len, reverse=True)]


def _pattern(english: str) -> re.Pattern[str]:
    pieces = re.split(r"(\{\*?\})", english)
    holes = {"{}": "(?P<plain{}>.*?)", "{*}": "(?P<inner{}>.+?)"}
    return re.compile("".join(holes[p].format(n) if p in holes else re.escape(p) for n, p in enumerate(pieces)), re.S)
