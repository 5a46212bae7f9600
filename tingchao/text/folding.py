"""The parts of a text that similarity looks at: its hashtags and its terms."""

import re
import unicodedata
from functools import lru_cache

from opencc import OpenCC

HAN = "\u3400-\u9fff"
OPENING_LENGTH = 300  # a post names its subject early; the rest only adds noise and cost

HASHTAG = re.compile(r"#([^#，。！？]{1,40})#")
_TERM = re.compile(rf"(?=([{HAN}]{{2}}))|([^\W_{HAN}]+)")
_SIMPLIFIER = OpenCC("t2s")
_IDEOGRAPHS = [*map(chr, range(0x3400, 0xA000))]
_SIMPLIFIED = _SIMPLIFIER.convert(" ".join(_IDEOGRAPHS)).split()
_CHANGED = "".join(old for old, new in zip(_IDEOGRAPHS, _SIMPLIFIED, strict=True) if old != new)
_MAY_BE_TRADITIONAL = re.compile(f"[{_CHANGED}\U00020000-\U0003ffff]")
_WIDE_PUNCTUATION = [(mark, unicodedata.normalize("NFKC", mark)) for mark in "，！？：；（）～…｜"]


def fold(text: str) -> str:
    """One spelling for traditional and simplified, full and half width, upper and lower case.

    >>> fold("颱風ＡＰＰ")
    '台风app'
    """
    return _folded_lately(text) if len(text) <= 2 * OPENING_LENGTH else _folded(text)


def _folded(text: str) -> str:
    for wide, narrow in _WIDE_PUNCTUATION:  # most texts are then in normal form, which is far quicker to confirm
        if wide in text:
            text = text.replace(wide, narrow)
    text = unicodedata.normalize("NFKC", text)
    return (str(_SIMPLIFIER.convert(text)) if _MAY_BE_TRADITIONAL.search(text) else text).lower()


_folded_lately = lru_cache(maxsize=8192)(_folded)  # several annotators, and then a topic, read each post


def hashtags(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, HASHTAG.findall(text))))) if "#" in text else []


def body(text: str) -> str:
    """The opening of the text, without its hashtags."""
    return HASHTAG.sub(" ", text)[:OPENING_LENGTH]


def abridge(text: str) -> str:
    """The opening of the text, and the hashtags that come after it."""
    if len(text) <= OPENING_LENGTH:
        return text
    opening = text[:OPENING_LENGTH]
    if opening.count("#") % 2:
        opening = "".join(opening.rsplit("#", 1))
    later = [f"#{tag}#" for tag in hashtags(text) if f"#{tag}#" not in opening]
    return " ".join([opening, *later[:4]])


def terms(folded: str) -> list[str]:
    """Chinese character bigrams, and whole words of other scripts. A lone character says too little to count.

    >>> terms("停运了 和 gt3")
    ['停运', '运了', 'gt3']
    """
    return [bigram or word for bigram, word in _TERM.findall(folded)]
