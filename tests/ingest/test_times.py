from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tingchao.ingest.ids import time_in
from tingchao.ingest.times import BEIJING, Clues, parse_time


@pytest.mark.parametrize(
    "spelling",
    [
        "2025-08-09T20:05:00+08:00",
        "2025-08-09T12:05:00Z",
        "2025-08-09 12:05:00 UTC",
        "2025-08-09 20:05",
        " 2025/8/9 20:05 ",
        "2025/8/9 8:05 PM",
        "2025-08-09 20:5",
        "2025-08-09 20:05:00 CST",
        "2025-08-09 19:05:00 UTC+7",
        "Sat Aug 09 2025 20:05:00 UTC+8",
        "Sat Aug 09 2025 20:05:00 GMT+0800 (中国标准时间)",
        "2025/8/9 下午 8:05",
        "2025.08.09 20:05:00",
        "2025年8月9日 20:05",
        "Sat Aug 09 20:05:00 +0800 2025",
        "45878.8368055556",
        "1754741100",
        "1754741100000",
    ],
)
def test_spellings_of_one_moment(spelling):
    assert parse_time(spelling) == datetime(2025, 8, 9, 12, 5, tzinfo=UTC)


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        ("01/02/2024 10:00", "--date-order"),
        ("昨天 21:08", "--reference-time"),
        ("2025-02-30 10:00", "not understood"),
        ("Aug 9 2025 10:" + "1" * 30, "not understood"),
        ("0001-01-01 00:00", "before 1990"),
        ("2099-01-01 00:00", "future"),
        ("9999-12-31T23:59:59-12:00", "future"),
    ],
)
def test_unusable_time_gives_its_reason(value, reason):
    with pytest.raises(ValueError, match=reason):
        parse_time(value)


@given(st.integers(10**9, 17 * 10**8), st.integers(-12, 14))
def test_iso_times_keep_their_instant_in_any_zone(seconds, offset):
    moment = datetime.fromtimestamp(seconds, timezone(timedelta(hours=offset)))
    assert parse_time(moment.isoformat()) == moment


SPELLINGS = [
    "%Y-%m-%d %H:%M:%S",
    "%Y/%m/%d %I:%M:%S %p",
    "%Y年%m月%d日 %H时%M分%S秒",
    "%Y%m%d%H%M%S",
    "%a %b %d %H:%M:%S +0800 %Y",
    "%a %b %d %H:%M:%S CST %Y",
    "%a, %d %b %Y %H:%M:%S +0800",
    "%B %d, %Y %H:%M:%S",
    "%Y-%m-%d %H：%M：%S 来自 iPhone客户端",
]
moments = st.integers(13 * 10**8, 17 * 10**8).map(lambda seconds: datetime.fromtimestamp(seconds, BEIJING))


@given(moments, st.sampled_from(SPELLINGS))
def test_full_spellings_come_back(moment, spelling):
    assert parse_time(moment.strftime(spelling)) == moment


@given(moments, st.sampled_from(["%m月%d日 %H:%M", "%m-%d %H:%M"]), st.integers(0, 360 * 86_400))
def test_missing_year_comes_from_the_crawl_time(moment, spelling, age):
    assert parse_time(moment.strftime(spelling), Clues(crawled_at=moment + timedelta(seconds=age))) == moment.replace(
        second=0
    )


@given(moments, st.sampled_from(["%m月%d日 %H:%M", "昨天 %H:%M", "%d/%m/%Y %H:%M", "%m/%d/%y %H:%M", "%y-%m-%d %H:%M"]))
def test_the_id_settles_whatever_is_left_open(moment, spelling):
    in_id = time_in(str((int(moment.timestamp()) - 515_483_463) << 22))
    assert parse_time(moment.strftime(spelling), Clues(in_id)) == moment.replace(second=0)


@given(st.text("0123456789-/:. T+年月日前天分钟Aug", max_size=24))
def test_anything_else_is_a_time_in_range_or_a_reason(text):
    with suppress(ValueError):
        assert (
            1990
            <= parse_time(text, Clues(crawled_at=datetime(2026, 1, 1, tzinfo=UTC))).year
            <= datetime.now(UTC).year + 2
        )
