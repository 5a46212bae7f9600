"""Users' text as it is shown: without the characters that steer a terminal or reorder a line, and cut to length."""

import re

_UNSHOWABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Line feeds stay."""
    return _UNSHOWABLE.sub(" ", text)


def one_line(text: str) -> str:
    return printable(text).replace("\n", " ")


def tidied(value: object) -> str:
    r"""One line with single spaces. What is not a string, as in an LLM's reply, gives an empty one.

    >>> tidied(" 暴雨\x1b\n 停课 "), tidied(7)
    ('暴雨 停课', '')
    """
    return " ".join(printable(value).split()) if isinstance(value, str) else ""


def excerpt(text: str, length: int) -> str:
    """
    >>> excerpt("云澜地铁", 2), excerpt("云澜", 2)
    ('云澜…', '云澜')
    """
    return text[:length] + "…" * (len(text) > length)
