"""Times as files spell them. Without a zone they are Beijing time, whatever the machine's zone."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, timezone
from functools import lru_cache

from dateutil import parser as english

BEIJING = timezone(timedelta(hours=8))

_EARLIEST = datetime(1990, 1, 1, tzinfo=UTC)  # zeros and other placeholders fall before it
_LATEST_FROM_NOW = timedelta(days=366)  # generous, because the machine's own clock may be wrong
_LONGEST = 100
_SLACK = timedelta(days=1)  # between a shown time and the id's, or the crawl's

_ISO = re.compile(r"\d{4}-\d\d-\d\d[ T](?:[01]\d|2[0-3]):\d\d:\d\d(?:Z|[+-]\d\d:\d\d)?", re.ASCII)
_API = re.compile(r"[A-Z][a-z]{2} ([A-Z][a-z]{2}) (\d\d) (\d\d:\d\d:\d\d [+-]\d{4}) (20\d\d)", re.ASCII)
_MONTH_NAMES = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
_MONTHS = {name: number for number, name in enumerate(_MONTH_NAMES.split("|"), 1)}
_REMARK = re.compile(
    r"^(?:发布于|发表于|') ?| ?(?:转赞人数|来自|发布于|已编辑|via ).*| ?\(.*\)$|(?:星期|周)[一二三四五六日天]"
)
_HALF_DAY = re.compile(r" ?([上下])午 ?(.*)")
_SPOKEN_CLOCK = re.compile(r"(\d{1,2})[时点](\d{1,2})分?(?:(\d{1,2})秒)?")
_NAMED_OFFSET = re.compile(r" ?(?:UTC|GMT)([+-])(\d{1,2}):?(\d\d)?")
_ONE_DIGIT = re.compile(r":(\d)(?!\d)")
_EPOCH = re.compile(r"(1\d{9})(?:\.(\d{1,3})\d*|(\d{3})(?:\d{3}){0,2}(?:\.0)?)?")
_COMPACT = re.compile(r"(20\d{6})(\d{4}|\d{6})")
_SPREADSHEET_DAYS = re.compile(r"[3-5]\d{4}(?:[.,]\d+)?")
_SPREADSHEET_ORIGIN = datetime(1899, 12, 30, tzinfo=BEIJING)
_CLOCK = r"(?:[ T,]*(?P<hour>\d{1,2})(?P<rest>:.*?)(?P<half> ?[APap][Mm])?)?(?: ?(?P<utc>UTC|GMT))?"
_DATE = re.compile(r"(\d{4}|\d{1,2}) ?[-/.年] ?(\d{1,2}) ?[-/.月] ?(\d{4}|\d{1,2})[日号]?" + _CLOCK)
_YEAR_NOT_FIRST = re.compile(r"\s?\d{1,2}[-/.]\d{1,2}[-/.]\d")
_ORDERS = ["ymd", "dmy", "mdy"]
_YEARLESS = re.compile(r"(\d{1,2})[-/月](\d{1,2})[日号]?" + _CLOCK)
_NAMED_DAY = re.compile(r"(今天|昨天|前天)" + _CLOCK)
_DAYS_BACK = {"今天": 0, "昨天": 1, "前天": 2}
_AGO = re.compile(r"刚刚|(\d{1,4}) ?(秒|分|小时|天)钟?前")
_UNIT_SECONDS = {"秒": 1, "分": 60, "小时": 3600, "天": 86_400}
_ENGLISH = re.compile(rf"(?=.*\b20\d\d\b).*\b(?:{_MONTH_NAMES})", re.IGNORECASE)
_ZONES = {None: BEIJING, "UTC": UTC, "GMT": UTC, "Z": UTC}


class UndecidedTimeError(ValueError):
    """The time is well formed, but only the user can say what it means."""


class UnknownOrderError(UndecidedTimeError):
    """The day, the month and the year may be in more than one order."""


@dataclass(frozen=True)
class Clues:
    """What completes a time that does not stand on its own."""

    in_id: datetime | None = None
    crawled_at: datetime | None = None
    date_order: str | None = None


_NO_CLUES = Clues()


class DateOrder:
    """What the dates of one file show of their order: 3/14/2026 settles 3/4/2026."""

    def __init__(self) -> None:
        self._possible, self._is_relied_on = set(_ORDERS), False

    @property
    def is_settled(self) -> bool:
        return len(self._possible) <= 1

    @property
    def only(self) -> str | None:
        return min(self._possible) if len(self._possible) == 1 else None

    def observe(self, value: str) -> None:
        if _YEAR_NOT_FIRST.match(value) and (fitting := {order for order in _ORDERS if _fits(value, order)}):
            self._possible &= fitting

    def parse(self, value: str, clues: Clues) -> datetime:
        """As `parse_time`. Dates in two orders raise UndecidedTimeError, if one order has settled any."""
        if clues.date_order or not _YEAR_NOT_FIRST.match(value):
            return parse_time(value, clues)
        self.observe(value)
        if self._is_relied_on and not self._possible:
            raise UndecidedTimeError(f"time {value[:40]!r} is not in the order of those before; pass --date-order")
        try:
            return parse_time(value, clues)
        except UnknownOrderError:
            if not self.only:
                raise
        self._is_relied_on = True
        return parse_time(value, replace(clues, date_order=self.only))


def _fits(value: str, order: str) -> bool:
    with suppress(ValueError):
        return bool(parse_time(value, Clues(date_order=order)))
    return False


def relative_unit(value: str) -> str:
    """For a time that is counted from its crawl, whether it is good to minutes, hours or days. Otherwise empty.

    >>> [relative_unit(value) for value in ("刚刚", "2小时前", "3天前", "昨天 21:08", "2026-08-09 20:05")]
    ['m', 'h', 'd', 'm', '']
    """
    value = _tidied(value)
    if found := _AGO.fullmatch(value):
        return {"小时": "h", "天": "d"}.get(found[2], "m")
    found = _NAMED_DAY.fullmatch(value) or _YEARLESS.fullmatch(value)
    return "" if not found else "m" if found["hour"] else "d" * (found.re is _NAMED_DAY)


def parse_time(value: str, clues: Clues = _NO_CLUES) -> datetime:
    """In UTC. Raises ValueError with the reason.

    >>> parse_time("2026/8/9 8:05").isoformat()
    '2026-08-09T00:05:00+00:00'
    >>> parse_time("12月31日 23:38", Clues(crawled_at=parse_time("2026-01-02"))).isoformat()
    '2025-12-31T15:38:00+00:00'
    """
    return plain_time(value) or _checked(value, lambda: _read(_tidied(value), clues))


def plain_time(value: str) -> datetime | None:
    """As `parse_time`, for the two spellings that large feeds have and that need no clues: ISO 8601, and Weibo's."""
    return _plain_time(value) if len(value) <= _LONGEST else None


@lru_cache(maxsize=4096)  # a dense stream has many posts in each second
def _plain_time(value: str) -> datetime | None:
    written = value
    if (found := _API.fullmatch(value)) and (month := _MONTHS.get(found[1])):
        written = f"{found[4]}-{month:02}-{found[2]}T{found[3].replace(' ', '')}"
    elif not _ISO.fullmatch(value):
        return None
    return _checked(value, lambda: datetime.fromisoformat(written))


def _checked(value: str, read: Callable[[], datetime]) -> datetime:
    try:
        moment = _zoned(read())
    except UndecidedTimeError as error:
        raise type(error)(f"time {value[:40]!r} {error}") from None
    except (ValueError, ArithmeticError):
        raise ValueError(f"time {value[:40]!r} is not understood; write it like 2026-08-15 09:30") from None
    if moment < _EARLIEST:
        raise ValueError(f"time {value[:40]!r} is before {_EARLIEST.year}")
    if moment > datetime.now(UTC) + _LATEST_FROM_NOW:
        raise ValueError(f"time {value[:40]!r} is more than a year in the future")
    moment = moment.astimezone(UTC)
    return moment.replace(microsecond=moment.microsecond // 1000 * 1000) if moment.microsecond else moment


def _tidied(value: str) -> str:
    value = " ".join(unicodedata.normalize("NFKC", " ".join(value.split())[:_LONGEST]).split())
    value = _SPOKEN_CLOCK.sub(lambda found: f"{found[1]}:{found[2]:0>2}:{found[3] or 0:0>2}", _REMARK.sub("", value))
    value = _NAMED_OFFSET.sub(lambda found: f" {found[1]}{found[2]:0>2}{found[3] or '00'}", value)
    value = _ONE_DIGIT.sub(r":0\1", value.replace("半小时", "30分钟").replace(" CST", " +0800"))
    return _HALF_DAY.sub(lambda found: f" {found[2]} {'AM' if found[1] == '上' else 'PM'}", value).strip()


def _read(value: str, clues: Clues) -> datetime:
    if found := _DATE.fullmatch(value):
        return _dated(found, clues)
    if found := _EPOCH.fullmatch(value):
        return datetime.fromtimestamp(int(found[1]), UTC) + timedelta(seconds=float(f"0.{found[2] or found[3] or 0}"))
    if found := _COMPACT.fullmatch(value):
        return datetime.fromisoformat(f"{found[1]}T{found[2]}")
    if _SPREADSHEET_DAYS.fullmatch(value):
        return _SPREADSHEET_ORIGIN + timedelta(seconds=round(float(value.replace(",", ".")) * 86_400))
    if found := _YEARLESS.fullmatch(value):
        return _yearless(found, clues)
    if found := _NAMED_DAY.fullmatch(value):
        return _on_named_day(found, clues)
    if found := _AGO.fullmatch(value):
        return clues.in_id or _crawl_time(clues) - timedelta(
            seconds=int(found[1] or 0) * _UNIT_SECONDS.get(found[2], 0)
        )
    if _ENGLISH.match(value):
        moment: datetime = english.parse(value, default=_EARLIEST.replace(tzinfo=None), tzinfos=_zone_named)
        return moment
    return datetime.fromisoformat(value)


def _dated(found: re.Match[str], clues: Clues) -> datetime:
    orders = ["ymd"] if len(found[1]) == 4 or "年" in found[0] else _ORDERS
    dates = [dict(zip(order, found.groups()[:3], strict=True)) for order in orders if _allows(order, orders, clues)]
    dates = [date for date in dates if len(date["y"]) > 1 and len(date["d"] + date["m"]) <= 4]
    readings = _readings([(int(f"20{d['y']}"[-4:]), int(d["m"]), int(d["d"])) for d in dates], found)
    if len(readings) > 1:
        if confirmed := _confirmed(readings, clues):
            return confirmed
        readings = [moment for moment in readings if moment < datetime.now(UTC) + _LATEST_FROM_NOW] or readings
    if len(readings) > 1:
        raise UnknownOrderError("can be read in more than one way; pass --date-order dmy, mdy or ymd")
    is_ids_day = not found["hour"] and clues.in_id and timedelta() <= clues.in_id - readings[0] < timedelta(days=1)
    return clues.in_id if clues.in_id and is_ids_day else readings[0]


def _allows(order: str, orders: list[str], clues: Clues) -> bool:
    return len(orders) == 1 or clues.date_order in (None, order)


def _yearless(found: re.Match[str], clues: Clues) -> datetime:
    def around(moment: datetime) -> list[datetime]:
        return _readings([(moment.year + step, int(found[1]), int(found[2])) for step in range(-4, 2)], found)

    if clues.in_id and (confirmed := _confirmed(around(clues.in_id), clues)):
        return confirmed
    crawled_at = _crawl_time(clues)
    return max(moment for moment in around(crawled_at) if moment <= crawled_at + _SLACK)


def _on_named_day(found: re.Match[str], clues: Clues) -> datetime:
    if clues.in_id:
        return _readings([clues.in_id.astimezone(BEIJING).timetuple()[:3]], found)[0] if found["hour"] else clues.in_id
    day = _crawl_time(clues).astimezone(BEIJING) - timedelta(days=_DAYS_BACK[found[1]])
    return _readings([day.timetuple()[:3]], found)[0]


def _readings(dates: list[tuple[int, int, int]], clock: re.Match[str]) -> list[datetime]:
    """Those of the dates that exist, at the matched time of day. Raises ValueError if none does."""
    hour = int(clock["hour"] or 0)
    if clock["half"]:
        hour = hour % 12 + 12 * ("P" in clock["half"].upper())
    time = f"{hour:02}{(clock['rest'] or '').replace(' ', '')}{'Z' if clock['utc'] else ''}"
    moments = []
    for year, month, day in dict.fromkeys(dates):
        with suppress(ValueError):
            moments.append(_zoned(datetime.fromisoformat(f"{year:04}-{month:02}-{day:02}T{time}")))
    if not moments:
        raise ValueError
    return moments


def _confirmed(readings: list[datetime], clues: Clues) -> datetime | None:
    return next((moment for moment in readings if clues.in_id and abs(moment - clues.in_id) <= _SLACK), None)


def _crawl_time(clues: Clues) -> datetime:
    if clues.crawled_at is None:
        raise UndecidedTimeError(
            "depends on when it was crawled, and no id or crawl time tells; pass --reference-time '2026-08-15 09:30'"
        )
    return clues.crawled_at


def _zoned(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=BEIJING)


def _zone_named(name: str | None, offset: int | None) -> timezone:
    if offset is None and name not in _ZONES:
        raise ValueError
    return _ZONES[name] if offset is None else timezone(timedelta(seconds=offset))
