"""A record as one line of JSON."""

import json
import re
from collections.abc import Mapping
from datetime import datetime
from zoneinfo import ZoneInfo

_UNSAFE_IN_JSON = re.compile(r"[\x7f-\x9f\u2028\u2029]")  # some readers split lines on these


def json_line(record: Mapping[str, object], zone: ZoneInfo) -> str:
    def local(moment: datetime) -> str:
        return moment.astimezone(zone).isoformat()

    line = json.dumps(record, ensure_ascii=False, default=local)
    return _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", line)
