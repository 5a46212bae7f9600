"""The demo stream has the shape that the demo and other tests rely on."""

import re
from collections import Counter
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

import pytest

from tingchao.demo.stream import invented_records

Records = list[dict[str, Any]]


@pytest.fixture(scope="module")
def records() -> Records:
    return invented_records()


def times(records: Records) -> list[datetime]:
    return [datetime.fromisoformat(record["created_at"]) for record in records]


def of_story(records: Records, story: str | None) -> Records:
    return [record for record in records if record["story"] == story]


def test_every_call_gives_the_same_stream(records: Records) -> None:
    assert invented_records() == records


def test_three_days_in_order_with_quiet_nights(records: Records) -> None:
    moments = times(records)
    assert moments == sorted(moments)
    assert {moment.date().isoformat() for moment in moments} == {"2026-05-11", "2026-05-12", "2026-05-13"}
    assert {moment.utcoffset() for moment in moments} == {timedelta(hours=8)}
    assert sum(1 <= moment.hour < 6 for moment in moments) < 0.03 * len(moments)


def test_ids_are_unique_and_sixteen_digits(records: Records) -> None:
    assert len({record["id"] for record in records}) == len(records)
    assert all(re.fullmatch(r"\d{16}", record["id"]) for record in records)


def test_size_and_mix(records: Records) -> None:
    sizes = Counter(record["story"] for record in records)
    assert 3000 <= len(records) <= 3500
    assert 0.30 <= sizes.pop(None) / len(records) <= 0.35
    assert len(sizes) == 14
    assert all(20 <= size <= 350 for size in sizes.values())
    assert len({record["author"] for record in records}) > 1300


def test_texts_are_distinct_and_fully_expanded(records: Records) -> None:
    texts = {record["text"] for record in records}
    assert len(texts) >= 0.95 * len(records)
    assert not [text for text in texts if re.search(r"[{|}]", text)]


def test_chatter_shares_no_common_phrase(records: Records) -> None:
    posts_with: Counter[str] = Counter()
    for record in of_story(records, None):
        posts_with.update(set(re.findall(r"(?=([\u4e00-\u9fff]{5}))", record["text"])))
    assert max(posts_with.values()) <= 4


def test_dolphin_returns_after_a_long_silence(records: Records) -> None:
    last, back = max(pairwise(times(of_story(records, "stranded_dolphin"))), key=lambda pair: pair[1] - pair[0])
    assert last.day == 11 and last.hour < 12
    assert back.day == 13
    assert back - last > timedelta(hours=36)


def test_milk_tea_surges_after_a_slow_day(records: Records) -> None:
    hourly = Counter((moment.day, moment.hour) for moment in times(of_story(records, "milk_tea")))
    assert max(hourly.values()) >= 5 * max(count for hour, count in hourly.items() if hour < (12, 12))


def test_river_strands_begin_apart_and_then_merge(records: Records) -> None:
    posts = of_story(records, "river_pollution")
    mentions = [("怪味" in post["text"], "死鱼" in post["text"]) for post in posts]
    joined = mentions.index((True, True))
    assert mentions[:joined].count((True, False)) >= 25
    assert mentions[:joined].count((False, True)) >= 25
    assert mentions[joined:].count((True, True)) > joined
