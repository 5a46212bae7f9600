"""Times as files spell them. Without a zone they are Beijing time, whatever the machine's zone."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone

BEIJING = timezone(timedelta(hours=8))

_EARLIEST = datetime(1990, 1, 1, tzinfo=UTC)  # zeros and other placeholders fall before it
_LATEST_FROM_NOW = timedelta(days=366)  # generous, because the machine's own clock may be wrong
_EPOCH = re.compile(r"\d{9,10}(?:\.\d+)?|(\d{12,13})")
_HALF_DAY = re.compile(r" ?([上下])午 ?(.*)")
_SPREADSHEET_DAYS = re.compile(r"[3-5]\d{4}(?:\.\d+)?")
_SPREADSHEET_ORIGIN = datetime(1899, 12, 30, tzinfo=BEIJING)
_YEAR_FIRST = re.compile(
    r"(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})日?"  # the date, then any time and zone
    r"(?:[ T]*(\d{1,2})(:.*?)( ?[AP]M)?)?(?: ?(UTC|GMT))?"
)


def parse_time(value: str) -> datetime:
    """Raises ValueError with the reason. Day-first and month-first dates are refused: they cannot be told apart.

    >>> parse_time("2026/8/9 8:05").isoformat()
    '2026-08-09T00:05:00+00:00'
    """
    moment = _read(value.strip())
    if moment is None:
        raise ValueError(f"time {value[:40]!r} is not understood; write it year first, like 2026-08-15 09:30")
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=BEIJING)
    if moment < _EARLIEST:
        raise ValueError(f"time {value[:40]!r} is before {_EARLIEST.year}")
    if moment > datetime.now(UTC) + _LATEST_FROM_NOW:
        raise ValueError(f"time {value[:40]!r} is more than a year in the future")
    return moment.astimezone(UTC).replace(microsecond=moment.microsecond // 1000 * 1000)


def _read(value: str) -> datetime | None:
    if epoch := _EPOCH.fullmatch(value):
        return datetime.fromtimestamp(float(value) / (1000 if epoch[1] else 1), UTC)
    if _SPREADSHEET_DAYS.fullmatch(value):
        return _SPREADSHEET_ORIGIN + timedelta(seconds=round(float(value) * 86_400))
    if len(value) < 64 and (parts := _YEAR_FIRST.fullmatch(_HALF_DAY.sub(_half_day_last, value))):
        year, month, day, hour, rest, half, utc = parts.groups()
        hours = int(hour or 0) % 12 + 12 * ("P" in half) if half else int(hour or 0)
        value = f"{year}-{month:0>2}-{day:0>2}T{hours:02}{rest or ''}{'Z' if utc else ''}"
    with suppress(ValueError):
        return datetime.fromisoformat(value)
    with suppress(ValueError):
        return datetime.strptime(value, "%a %b %d %H:%M:%S %z %Y")
    return None


def _half_day_last(found: re.Match[str]) -> str:
    return f" {found[2]} {'AM' if found[1] == '上' else 'PM'}"
