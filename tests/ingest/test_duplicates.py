from datetime import UTC, datetime
from itertools import permutations

import pytest

from tingchao.core.post import Copy
from tingchao.ingest.duplicates import deduplicate
from tingchao.ingest.records import PostMaker

ID, TIME = "5276295365656577", "2026-03-14 09:05:07"
WORDS = "青禾镇的早市今天搬到了河对岸"


class Stored(dict):
    def add(self, *records):
        """Reads them as one file. Gives the numbers of new posts, copies and clashes."""
        maker = PostMaker()
        deduplicated = deduplicate(
            [maker.make(record) for record in records], lambda ids: {i: self[i] for i in ids if i in self}
        )
        self.update({post.id: Copy.of(post) for post in deduplicated.new})
        assert all(post.id in self for post in deduplicated.recrawls)
        return len(deduplicated.new), len(deduplicated.recrawls), len(deduplicated.clashes)

    def erase(self):
        self.update({post_id: Copy(copy.created_at, "", None) for post_id, copy in self.items()})


NEW, COPY, CLASH = (1, 0, 0), (0, 1, 0), (0, 0, 1)


@pytest.mark.parametrize("author", [None, "纸鸢"])
@pytest.mark.parametrize(
    ("first", "second"),
    [(WORDS, "空调修好了"), (WORDS, "南屏路的早市今天搬到了河对岸"), ("😭", "👍"), ("[泪]", "[赞]"), ("好", WORDS)],
)
def test_rows_of_two_sheets_with_one_number_and_date_are_different_posts(first, second, author):
    stored, row = Stored(), {"id": "1", "date": "2026-03-14", "author": author}
    assert [stored.add(row | {"text": text}) for text in (first, second, first)] == [NEW, CLASH, COPY]


@pytest.mark.parametrize("post_id", ["1", ID])
@pytest.mark.parametrize("texts", [*permutations([WORDS, "😭😭", "[泪]"], 2), ("😭", "👍")])
def test_post_without_words_is_not_like_any_other(post_id, texts):
    stored = Stored()
    stored.add({"id": post_id, "time": TIME, "text": texts[0]})
    assert stored.add({"id": post_id, "time": "2026-03-15 10:00", "text": texts[1]}) == CLASH


@pytest.mark.parametrize(
    "record",
    [{"id": ID}, {"id": ID[:-1] + "0"}, {"id": "1", "time": "2026-03-14"}, {}, {"time": "5分钟前", "crawl_time": TIME}],
)
def test_erased_post_is_neither_stored_again_nor_a_reject(record):
    stored, record = Stored(), {"time": TIME, "text": WORDS, "author": "纸鸢"} | record
    stored.add(record)
    stored.erase()
    assert stored.add(record) == COPY


SIGHTINGS = [
    ("刚刚", "2026-03-14 23:40:30"),
    ("5分钟前", "2026-03-14 23:45:50"),
    ("1小时前", "2026-03-15 01:31:00"),
    ("昨天 23:40", "2026-03-15 09:00:00"),
    ("3天前", "2026-03-18 20:00:00"),
    ("03月14日 23:40", "2026-04-20 09:00:00"),
]


def sighting(time, crawled_at, author="纸鸢"):
    return {"time": time, "crawl_time": crawled_at, "text": WORDS, "author": author}


@pytest.mark.parametrize("author", [None, "纸鸢"])
def test_post_with_a_relative_time_is_known_at_any_other_crawl(author):
    in_full = ("2026-03-14 23:40", "2026-05-01 09:00:00")
    for first, second in [*permutations(SIGHTINGS, 2), *((each, in_full) for each in SIGHTINGS)]:
        stored = Stored()
        assert [stored.add(sighting(*each, author)) for each in (first, second)] == [NEW, COPY], (first, second)


def test_same_words_at_another_time_or_by_another_are_another_post():
    stored, crawl, later = Stored(), "2026-03-14 09:00:00", "2026-03-14 09:20:00"
    assert stored.add(*(sighting(time, crawl) for time in ("1分钟前", "3分钟前", "40分钟前", "昨天 08:59"))) == (
        4,
        0,
        0,
    )
    assert stored.add(*(sighting(time, later) for time in ("刚刚", "21分钟前", "23分钟前", "1小时前"))) == (1, 3, 0)
    assert stored.add(sighting("1分钟前", crawl, "南窗")) == NEW
    assert stored.add(*[sighting("1分钟前", crawl, None)] * 3) == (3, 0, 0)
    assert stored.add(*[sighting("21分钟前", later, None)] * 4) == (1, 3, 0)


MOMENT = datetime(2026, 3, 14, 1, 5, 7, tzinfo=UTC)
# Each record, and the id, text and author that storage format 1 holds for it.
FORMAT_1 = [
    ({"text": WORDS, "author": "纸鸢"}, "t58144c4d49c70829e7b7", WORDS, "纸鸢"),
    ({"text": WORDS}, "teed343f3c01babe89bad", WORDS, None),
    ({"text": WORDS, "发帖人": "纸鸢"}, "teed343f3c01babe89bad", WORDS, None),
    ({"video_id": "113000000000001", "title": WORDS, "desc": "-"}, "t84f868384f6e64f21602", "-", None),
    ({"title": "周末随手记", "content": WORDS}, "teed343f3c01babe89bad", WORDS, None),
    ({"text": WORDS, "time": "刚刚", "crawl_time": TIME}, "teed343f3c01babe89bad", WORDS, None),
    ({"id": ID, "weibo_id": "5275842380835683", "text": WORDS}, "5275842380835683", WORDS, None),
    ({"_id": "65f0aa00bb11cc22dd33ee00", "id": ID, "text": WORDS}, "65f0aa00bb11cc22dd33ee00", WORDS, None),
    ({"id": ID, "原文作者": "南窗", "转发/评论作者": "纸鸢", "text": WORDS}, ID, WORDS, "南窗"),
    ({"id": "1", "text": f"{WORDS}O绿洲", "author": "纸鸢"}, "1", f"{WORDS}O绿洲", "纸鸢"),
]


@pytest.mark.parametrize("is_erased", [False, True])
@pytest.mark.parametrize(("record", "post_id", "text", "author"), FORMAT_1)
def test_record_that_format_1_stored_is_a_copy(record, post_id, text, author, is_erased):
    stored = Stored({post_id: Copy(MOMENT, text, author, text)})
    if is_erased:
        stored.erase()
    assert stored.add({"time": TIME} | record) == COPY


def test_ids_made_from_a_full_time_are_those_of_format_1():
    assert [PostMaker().make({"time": TIME} | record).id for record, *_ in FORMAT_1[:2]] == [
        row[1] for row in FORMAT_1[:2]
    ]


@pytest.mark.parametrize("post_id", ["1", ID, ID[:-1] + "0"])
def test_repaired_file_is_a_copy_of_what_was_stored_as_mojibake(post_id):
    text, author = (words.encode().decode("gb18030", "replace") for words in (WORDS, "纸鸢看云"))
    stored = Stored({post_id: Copy(MOMENT, text.replace("\ue100", ""), author, text)})
    assert stored.add({"id": post_id, "time": TIME, "text": WORDS, "author": "纸鸢看云"}) == COPY


def test_comment_is_no_copy_of_its_parent():
    stored, parent = Stored(), {"id": "5275842380835683", "time": "2026-03-14 09:05:00", "text": WORDS}
    stored.add(parent)
    comment = {"id": ID, "weibo_id": parent["id"], "time": TIME, "text": WORDS}
    assert stored.add(comment) == NEW
    assert PostMaker().make(comment).parent == parent["id"]
