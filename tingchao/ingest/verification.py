"""Whether an account is verified, from any of the ways in which files say it."""

import re

from tingchao.ingest.values import Record

_UNKNOWN = re.compile(r"|null|none|nan|n/?a|-|\\n|未知")
_UNVERIFIED = re.compile(r"false|f|no?|0(?:\.0)?|-1(?:\.0)?|否|无|[未非无没].*|普通.*|.*达人|.*会员")
_VERIFIED_CODES = range(8)  # 0 is a person and 1 to 7 are bodies. The codes above are for fans and hobbyists.


def is_verified(fields: Record) -> bool | None:
    """None when unknown.

    >>> [is_verified({"verified": value}) for value in (True, 0, "蓝V", "普通用户", "")]
    [True, False, True, False, None]
    >>> [is_verified({"verified_type": value}) for value in (0, -1, 220, "机构认证", "无")]
    [True, False, False, True, False]
    """
    for name in ("verified", "verified_type"):
        value = fields.get(name)
        if value is None or isinstance(value, list | dict) or _UNKNOWN.fullmatch(text := str(value).strip().lower()):
            continue
        if name == "verified_type" and (code := re.fullmatch(r"(-?\d{1,4})(?:\.0)?", text)):
            return int(code[1]) in _VERIFIED_CODES
        return not _UNVERIFIED.fullmatch(text)
    return None
