"""The part of a post that shows why it matched."""

from typing import NamedTuple

from tingchao.text.folding import HASHTAG

_LENGTH, _LEAD = 70, 20


class Excerpt(NamedTuple):
    before: str
    matched: str
    after: str

    def __str__(self) -> str:
        return "".join(self)


def excerpt_around(text: str, span: tuple[int, int] | None) -> Excerpt:
    """Without a span it is the opening.

    >>> str(excerpt_around("天气不错。" * 9 + "茶里有异物", (48, 50)))
    '…错。天气不错。天气不错。天气不错。茶里有异物'
    """
    start, end = span or (0, 0)
    first = max(start - _LEAD, 0) if end > _LENGTH - _LEAD or len(text) <= end else 0
    last = max(first + _LENGTH, end + _LEAD)
    return Excerpt("…" * (first > 0) + text[first:start], text[start:end], text[end:last] + "…" * (last < len(text)))


def is_in_hashtag(text: str, position: int) -> bool:
    return any(tag.start() <= position < tag.end() for tag in HASHTAG.finditer(text))
