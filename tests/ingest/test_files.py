import gzip
import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tingchao.core.post import Post, Reject
from tingchao.errors import InputError
from tingchao.ingest.files import read_file
from tingchao.ingest.limits import MAX_RECORD_LENGTH
from tingchao.ingest.spool import Spool

CSV = (
    "id,created_at,text,author,likes\n"
    '5331146011919767,2025-08-12 17:42,"地铁停了，水漫到台阶,真的\n大家绕路[泪]",半糖,"1,204"\n'
    "5331146011919768,2025-08-12 17:43,血站说库存告急，雨小一点我就过去,苔痕,\n"
)
EXPECTED = [
    ("5331146011919767", datetime(2025, 8, 12, 9, 42, tzinfo=UTC), "地铁停了，水漫到台阶,真的 大家绕路", "半糖", 1204),
    ("5331146011919768", datetime(2025, 8, 12, 9, 43, tzinfo=UTC), "血站说库存告急，雨小一点我就过去", "苔痕", None),
]
GOOD = {"id": 1, "created_at": "2025-08-12 17:42", "text": "地铁停了"}


def read(content):
    Path("input").write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_file("input"))


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        CSV.encode("utf-8-sig"),
        CSV.encode("gb18030"),
        CSV.encode("utf-16"),
        gzip.compress(CSV.encode()),
        CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\r"),
        CSV.replace(",真", "\0").replace("1,2", "12").replace(",", ";").replace("\0", ",真"),
        "八月的帖子\n\n" + CSV + ",,,,\n\n",
        CSV + "\ufeff" + CSV.splitlines()[0],
        CSV.replace("id,created_at,text,author,likes", "ID, 发布时间 ,微博正文,用户昵称,点赞数"),
    ],
    ids=["plain", "bom", "gbk", "utf-16", "gzip", "crlf", "cr", "semicolons", "title", "appended", "chinese"],
)
def test_csv_as_people_save_it(content):
    assert [(p.id, p.created_at, p.text, p.author, p.likes) for p in read(content)] == EXPECTED


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (json.dumps(GOOD | {"text": None}), "no text"),
        (json.dumps(GOOD | {"text": " \n"}), "no text"),
        (json.dumps(GOOD | {"text": ["a"]}), "text is a list"),
        (json.dumps({"text": "地铁停了"}), "no time"),
        (json.dumps(GOOD | {"created_at": "soon"}), "'soon' is not understood"),
        (json.dumps(GOOD | {"created_at": "2099-01-01 08:00"}), "future"),
        (json.dumps(GOOD | {"id": "9" * 999}), "id is longer"),
        ('{"id": 3, "text": "断', "broken JSON"),
        ("[1, 2]", "not a JSON object"),
        ('{"a":' * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_record_is_rejected_whole_and_reading_goes_on(line, reason):
    reject, post = (
        read(f"{line}\n\n{json.dumps(GOOD)}\n") if line[0] == "{" else read(f"{json.dumps(GOOD)}\n{line}")[::-1]
    )
    assert reason in reject.reason
    assert reject.raw == line
    assert post.text == "地铁停了"


def test_day_and_time_in_columns_of_their_own():
    (post,) = read("日期,时间,内容\n2025/8/12,17:42,地铁停了\n")
    assert post.created_at == EXPECTED[0][1]


def test_csv_reject_has_its_line_number():
    reject = read(CSV + "7,2025-08-12 17:44,,苔痕,\n")[-1]
    assert reject == Reject("input", 5, "no text", "7,2025-08-12 17:44,,苔痕,")


def test_unquoted_comma_is_not_read_as_shifted_columns():
    assert "6 cells under 5 columns" in read(CSV + "7,2025-08-12 17:44,好,很好,苔痕,3\n")[-1].reason


def test_unclosed_quote_does_not_swallow_the_posts_after_it():
    rows = [
        '1,2025-08-12 17:44,"他说',
        "2,2025-08-12 17:45,雨停了",
        '3,2025-08-12 17:46,"好,走"',
        '4,2025-08-12 17:47,"断',
    ]
    found = read("\n".join(["id,created_at,text", *rows]))
    assert [getattr(record, "text", None) for record in found] == [None, "雨停了", "好,走", None]
    assert [record.line for record in found if isinstance(record, Reject)] == [2, 5]


def test_explicitly_empty_text_is_a_post_without_words():
    assert [post.text for post in read(json.dumps(GOOD | {"text": ""}))] == [""]


def test_lone_surrogate_is_replaced():
    (post,) = read(json.dumps(GOOD | {"text": "好\ud83d", "author": "\udc00"}))
    assert (post.raw_text, post.author) == ("好\ufffd", "\ufffd")


def test_rows_without_usable_ids_stay_distinct_and_get_the_same_ids_again():
    content = "id,time,text\n" + "5.33E+15,2025-08-12 17:42,加油\n" * 2 + ",2025-08-12 17:42,挺住\n"
    ids = [post.id for post in read(content)]
    assert len(set(ids)) == 3
    assert [post.id for post in read(content)] == ids


def test_ids_that_passed_through_a_float():
    lines = (f'{{"id": {id}, "time": 1754741100, "text": "{id}"}}\n' for id in ("5331146011919767.0", "5.33e15"))
    exact, rounded = read("".join(lines))
    assert exact.id == "5331146011919767"
    assert rounded.id.startswith("t")


@pytest.mark.parametrize("damage", [b"\xff", b"\xed\xa0\xbd", "雨".encode()[:2]])
def test_damaged_character_further_down_costs_only_itself(damage):
    line = json.dumps(GOOD, ensure_ascii=False).encode() + b"\n"
    found = read(line * 1000 + line.replace("了".encode(), damage) + line * 10)
    assert [post.text for post in found].count("地铁停了") == 1010


@pytest.mark.parametrize("content", ["", "\n\n", "id,created_at,text\n"])
def test_empty_file_has_no_records(content):
    assert read(content) == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,name\n1,半糖\n", "text column"),
        (b"PK\x03\x04...", "xlsx"),
        (json.dumps([GOOD, GOOD], indent=1).replace('"id"', "id"), "broken JSON on line 3"),
        (gzip.compress(CSV.encode())[:-20], "ended before"),
        (b"x" * 5 * MAX_RECORD_LENGTH, "the limit for a record"),
    ],
    ids=["no-text", "xlsx", "array", "cut-gzip", "endless-line"],
)
def test_unreadable_file_names_the_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_sorting_goes_by_time_then_id_and_sets_rejects_aside():
    late, tied, early = (
        Post(i, datetime(2025, 1, day, tzinfo=UTC), "", "") for i, day in (("1", 2), ("3", 1), ("2", 1))
    )
    reject = Reject("input", 2, "no text", "{}")
    source = Spool([late, reject, tied, early])
    assert (list(source.in_time_order()), list(source.rejects())) == ([early, tied, late], [reject])
    assert (source.post_count, source.reject_count) == (3, 1)
    source.close()
