"""Patterns that most texts do not match, and that are therefore looked for only where they can begin."""

import re


class RarePattern:
    """`re` skips quickly to a pattern's first character only if that is a plain one. Otherwise it tries every place.

    >>> RarePattern("转分", r"(?<!\\S)(?:转发|分享)").sub("", "转发 不转发")
    ' 不转发'
    """

    def __init__(self, openers: str, pattern: str, flags: int = 0) -> None:
        """`openers` are all the characters that a match can begin with, as they would stand in a set."""
        self.pattern = pattern
        self._compiled = re.compile(f"(?=[{openers}])(?:{pattern})", flags)
        self.occurs_in = re.compile(rf"[{openers}](?<=(?={pattern})[\s\S])", flags).search

    def sub(self, replacement: str, text: str) -> str:
        return self._compiled.sub(replacement, text) if self.occurs_in(text) else text

    def findall(self, text: str) -> list[str]:
        return self._compiled.findall(text) if self.occurs_in(text) else []
