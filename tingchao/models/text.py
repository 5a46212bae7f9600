"""The parts of a text that similarity looks at: its hashtags and its terms."""

import re
import unicodedata
from zlib import crc32

from opencc import OpenCC

HAN = "\u3400-\u9fff"
TERM_SPACE = 1 << 20  # terms are hashed, so that no vocabulary grows with the stream
OPENING_LENGTH = 300  # a post names its subject early; the rest only adds noise and cost

HASHTAG = re.compile(r"#([^#，。！？]{1,40})#")
_TERM = re.compile(rf"(?=([{HAN}]{{2}}))|([^\W_{HAN}]+)")
_SIMPLIFIER = OpenCC("t2s")


def fold(text: str) -> str:
    """One spelling for traditional and simplified, full and half width, upper and lower case.

    >>> fold("颱風ＡＰＰ")
    '台风app'
    """
    return str(_SIMPLIFIER.convert(unicodedata.normalize("NFKC", text))).lower()


def hashtags(text: str) -> list[str]:
    return list(dict.fromkeys(tag.strip() for tag in HASHTAG.findall(text) if tag.strip()))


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


def term_id(term: str) -> int:
    return crc32(term.encode()) % TERM_SPACE


def terms(folded: str) -> list[str]:
    """Chinese character bigrams, and whole words of other scripts. A lone character says too little to count.

    >>> terms("停运了 和 gt3")
    ['停运', '运了', 'gt3']
    """
    return [bigram or word for bigram, word in _TERM.findall(folded)]
