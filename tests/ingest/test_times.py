from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tingchao.ingest.times import parse_time


@pytest.mark.parametrize(
    "spelling",
    [
        "2025-08-09T20:05:00+08:00",
        "2025-08-09T12:05:00Z",
        "2025-08-09 12:05:00 UTC",
        "2025-08-09 20:05",
        " 2025/8/9 20:05 ",
        "2025/8/9 8:05 PM",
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
