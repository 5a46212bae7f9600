"""Measures, shortens and escapes the text that users wrote."""

import unicodedata
from functools import lru_cache

from tingchao.reports.charts.theme import TEXT_SIZE

# Plotly reads tags and entities everywhere, %{…} as a template, and $…$ as TeX where MathJax is loaded.
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "%": "&#37;", "$": "&#36;"})
# Controls and lone surrogates break SVG and JSON; private characters have no glyph; some formats reorder the line.
_UNDRAWABLE = {"Cc", "Cf", "Cs", "Co", "Cn"}
_TOOLTIP_WIDTH = 230
_TOOLTIP_LINES = 4


def escaped(text: str) -> str:
    """
    >>> escaped("<b>%{y}</b>")
    '&lt;b&gt;&#37;{y}&lt;/b&gt;'
    """
    return _drawable(text).translate(_ESCAPES)


def text_width(text: str, size: float = TEXT_SIZE) -> float:
    """In pixels. The reader's font is not known, so this errs on the wide side.

    >>> text_width("地铁", 20)
    40.0
    """
    return size * sum(map(_ems, _drawable(text)))


def shortened(text: str, width: float, size: float = TEXT_SIZE) -> str:
    """
    >>> shortened("云澜地铁3号线进水", 50, 10)
    '云澜地铁…'
    """
    text = _drawable(text)
    if _fitting(text, width / size) == len(text):
        return text
    return text[: _fitting(text, width / size - 1)].rstrip() + "…"


def wrapped(text: str, width: float, size: float, most_lines: int) -> list[str]:
    """
    >>> wrapped("metro line flooded", 70, 10, 2)
    ['metro line', 'flooded']
    """
    lines: list[str] = []
    rest = _drawable(text)
    while len(lines) < most_lines - 1 and (end := max(_fitting(rest, width / size), 1)) < len(rest):
        is_within_word = rest[end - 1 : end + 1].isascii()
        if is_within_word and (space := rest.rfind(" ", 0, end + 1)) > 0:
            end = space
        lines.append(rest[:end])
        rest = rest[end:].lstrip()
    return [*lines, shortened(rest, width, size)]


def tooltip(heading: str, *details: str) -> str:
    """Escaped, and in lines that fit a phone."""
    first, *others = (
        "<br>".join(map(escaped, wrapped(part, _TOOLTIP_WIDTH, TEXT_SIZE, _TOOLTIP_LINES)))
        for part in (heading, *filter(None, details))
    )
    return "<br>".join([f"<b>{first}</b>", *others])


def number(value: float) -> str:
    """
    >>> number(12000), number(2.0), number(0.012345), number(1234.5)
    ('12,000', '2', '0.0123', '1,234')
    """
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _drawable(text: str) -> str:
    line = " ".join(text.split())
    return line if line.isprintable() else "".join(c for c in line if unicodedata.category(c) not in _UNDRAWABLE)


def _fitting(text: str, ems: float) -> int:
    for count, character in enumerate(text):
        ems -= _ems(character)
        if ems < -1e-6:
            return count
    return len(text)


@lru_cache(maxsize=8192)
def _ems(character: str) -> float:
    if character.isascii():
        if character in "mwMW@%":
            return 1.0
        if character in " .,:;'|!ijlI()[]ft-":
            return 0.4
        return 0.64 if character.islower() or character.isdigit() else 0.8
    if unicodedata.category(character) == "So":  # emoji
        return 1.35
    if unicodedata.combining(character):
        return 0.0
    return 0.8 if unicodedata.east_asian_width(character) in ("Na", "H") else 1.0
