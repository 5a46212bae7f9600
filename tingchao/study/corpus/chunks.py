"""Cuts a long text into passages, between sentences where it can."""

import math
import re

from tingchao.text.folding import HAN

CHUNK_LENGTH = 300  # encoders and the fused similarity read about this far

_UNIT = re.compile(rf"[{HAN}]|[^\W_{HAN}]{{1,30}}")
_SENTENCE_END = re.compile(r"(?<=[。！？；!?;])(?![。！？；!?;”’」)）])|(?<=\.)(?=\s)")


def length(text: str) -> int:
    """In Chinese characters, and words of other scripts.

    >>> length("地铁 flooded again")
    4
    """
    return len(_UNIT.findall(text))


def sentences(text: str) -> list[str]:
    return _SENTENCE_END.split(text)


def chunks(text: str, most: int) -> list[str]:
    """Of about equal length, and none longer than `most`.

    >>> chunks("地铁停了。水很深。改坐公交。", 7)
    ['地铁停了。水很深。', '改坐公交。']
    """
    total = length(text)
    even = total / max(math.ceil(total / most), 1)
    made, filled = [""], 0
    for piece in (piece for sentence in sentences(text) for piece in _pieces(sentence, most)):
        size = length(piece)
        if size and (filled >= even or filled + size > most):
            made.append("")
            filled = 0
        made[-1] += piece
        filled += size
    return [chunk.strip() for chunk in made]


def _pieces(sentence: str, most: int) -> list[str]:
    cuts = [unit.start() for unit in _UNIT.finditer(sentence)][most::most]
    return [sentence[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
