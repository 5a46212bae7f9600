"""A record as one line of JSON."""

import json
import re
from collections.abc import Mapping
from datetime import datetime
from functools import cache, lru_cache
from zoneinfo import ZoneInfo

_UNSAFE_IN_JSON = re.compile(r"[\x7f-\x9f\u2028\u2029]")  # some readers split lines on these


def json_line(record: Mapping[str, object], zone: ZoneInfo) -> str:
    return _UNSAFE_IN_JSON.sub(_escaped, _encoder(zone).encode(record))


@cache
def _encoder(zone: ZoneInfo) -> json.JSONEncoder:
    @lru_cache(maxsize=16)  # rows come in the order of time
    def local(moment: datetime) -> str:
        return moment.astimezone(zone).isoformat()

    return json.JSONEncoder(ensure_ascii=False, check_circular=False, default=local)


def _escaped(found: re.Match[str]) -> str:
    return f"\\u{ord(found[0]):04x}"
