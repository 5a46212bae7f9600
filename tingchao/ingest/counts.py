"""Counts of reposts, comments and likes, as pages and spreadsheets show them."""

import re
import unicodedata

_LARGEST = 2**32 - 1
_BUTTON = re.compile(r"(?:转发|评论|点?赞)[\s:\[(]{0,3}|[\])]$")
_GROUPING = re.compile(r"(?<=\d)[,.'\s](?=\d{3}(?![\d万亿千wke]))")
_COUNT = re.compile(r"(\d{1,12}(?:[.,]\d{1,16})?(?:e\+?\d{1,2})?) ?([万亿千wk])?\+?")
_UNITS = {None: 1, "千": 1000, "k": 1000, "万": 10_000, "w": 10_000, "亿": 100_000_000}


def parse_count(value: object) -> int | None:
    """None when unknown. A button that shows only its word stands for zero.

    >>> [parse_count(value) for value in (7, "1,204", "1.2万", "100万+", "1.204E+03", "转发", "赞[3]", "", -1)]
    [7, 1204, 12000, 1000000, 1204, 0, 3, None, None]
    """
    if value is None:
        return None
    if type(value) is int and value >= 0:
        return min(value, _LARGEST)
    text = unicodedata.normalize("NFKC", str(value).strip()[:40]).lower().lstrip("\ue604\ue605\ue606 '")
    number = _BUTTON.sub("", text)
    if text and not number:
        return 0
    found = _COUNT.fullmatch(_GROUPING.sub("", number))
    return min(round(float(found[1].replace(",", ".")) * _UNITS[found[2]]), _LARGEST) if found else None
