"""Weibo's ids: restoring those that a spreadsheet destroyed, and reading the time in them."""

import re
import string
from datetime import UTC, datetime
from decimal import Decimal

_BASE_62 = string.digits + string.ascii_lowercase + string.ascii_uppercase
_BID = re.compile(r"[0-9A-Za-z]{9}")
_NUMERIC = re.compile(r"[3-9][0-9]{15}")
_ROW_NUMBER = re.compile(r"\d{1,8}")
_LONG_NUMBER = re.compile(r"[0-9]{16,20}")
_SCIENTIFIC = re.compile(r"\d(?:[.,](\d+))?[eE]\+?\d\d")
_DECORATED = re.compile(r"""'?(\d+|\d{1,3}(?:,\d{3})+)(?:\.0+)?|="(\w+)\"""")
_IN_URL = re.compile(r"weibo\.(?:com|cn)/(?:\d+|status|detail|comment|repost)/(\d{16}|[0-9A-Za-z]{9})(?![0-9A-Za-z])")
_ID_EPOCH = 515_483_463


def best_id(written: str, bid: str, url: str) -> str:
    """Empty if nothing tells the id.

    >>> best_id("5.33E+15", "RcybOeRDa", ""), best_id("", "", "https://weibo.com/99/RcybOeRDa?refer_flag=1")
    ('5329913643542752', '5329913643542752')
    """
    if written.isalnum() and not (bid or url or "e" in written or "E" in written):
        return written
    if found := _DECORATED.fullmatch(written):
        written = found[2] or found[1].replace(",", "")
    elif found := _SCIENTIFIC.fullmatch(written):
        written = f"{Decimal(written.replace(',', '.')):f}" if len(found[1] or "") >= 13 else ""
    in_url = _IN_URL.search(url)
    restored = _numeric(bid) or (_numeric(in_url[1]) if in_url else "")
    is_rounded = may_be_rounded(written) and restored and abs(int(written) - int(restored)) < 10
    return restored if restored and (not written or is_rounded or _ROW_NUMBER.fullmatch(written)) else written


def in_order_of_posting(one: str, other: str) -> tuple[str, str] | None:
    """Two long ids that rise with time. None unless they are of two posts on one platform.

    >>> in_order_of_posting("5331146011919767", "RcybOeRDa")
    ('RcybOeRDa', '5331146011919767')
    >>> in_order_of_posting("5331146011919767", "Rd4fv83pZ"), in_order_of_posting("5331146011919767", "7")
    (None, None)
    """
    digits = [_numeric(post_id) or post_id for post_id in (one, other)]
    if len(digits[0]) != len(digits[1]) or not all(map(_LONG_NUMBER.fullmatch, digits)):
        return None
    first, second = map(int, digits)
    is_rounded = abs(first - second) < first * 1e-14 and (len(digits[0]) > 16 or not first % 10 or not second % 10)
    return None if first == second or is_rounded else (one, other) if first < second else (other, one)


def may_be_row_number(post_id: str) -> bool:
    """Too short to be a platform's, so another file may use it for another post."""
    return len(post_id) < 9


def may_be_rounded(post_id: str) -> bool:
    """A spreadsheet keeps 15 digits, and writes a zero for the 16th."""
    return post_id.endswith("0") and bool(_NUMERIC.fullmatch(post_id))


def time_in(post_id: str) -> datetime | None:
    """
    >>> time_in("5329913643542752").isoformat(timespec="minutes")
    '2026-08-09T00:05+00:00'
    """
    number = _numeric(post_id)
    moment = datetime.fromtimestamp((int(number) >> 22) + _ID_EPOCH, UTC) if number else None
    return moment if moment and (moment - datetime.now(UTC)).days < 1 else None


def _numeric(post_id: str) -> str:
    """From the right, four characters of a bid stand for seven digits."""
    if _BID.fullmatch(post_id) and not post_id.isdigit():
        groups = (post_id[:1], post_id[1:5], post_id[5:])
        numbers = (sum(_BASE_62.index(digit) * 62**i for i, digit in enumerate(group[::-1])) for group in groups)
        post_id = "".join(f"{number:07}" for number in numbers).lstrip("0")
    return post_id if _NUMERIC.fullmatch(post_id) else ""
