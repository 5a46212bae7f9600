from pathlib import Path

import pytest

from commands import json_lines, tingchao
from tingchao.core.post import Copy, Post
from tingchao.errors import InputError
from tingchao.ingest.duplicates import deduplicate
from tingchao.ingest.files import read_file, read_files
from tingchao.ingest.records import NO_HINTS, Hints

TEXTS = ["青禾镇的早市今天搬到了河对岸", "图书馆三楼的空调终于修好了", "环湖步道的路灯晚上九点就灭了"]
HEADER = "id,author,text,time\n"


def rows(count, first_id=5276295365656570):
    return "".join(
        f"{first_id + n if first_id else ''},南窗听雨{n},{TEXTS[n % 3]},2026-03-14 09:{n % 60:02}:07\n"
        for n in range(count)
    )


def read(content, hints=NO_HINTS):
    Path("input").write_bytes(content)
    return list(read_file("input", hints))


@pytest.mark.parametrize(
    ("encoding", "first_id"),
    [("utf-8", 5276295365656570), ("utf-8", 1), ("utf-8", None), ("gb18030", 5276295365656570), ("gb18030", 1)],
)
def test_any_damaged_byte_costs_only_its_record_and_the_repaired_file_restores_that(encoding, first_id):
    whole = (HEADER + rows(12, first_id)).encode(encoding)
    sound = read(whole)
    start, end = (len((HEADER + rows(count, first_id)).encode(encoding)) for count in (4, 5))
    for position in range(start, end - 1):
        damaged = read(whole[:position] + b"\xff" + whole[position + 1 :])
        assert damaged[:4] + damaged[5:] == sound[:4] + sound[5:]
        stored = {post.id: Copy.of(post) for post in damaged if isinstance(post, Post)}
        again = deduplicate(sound, lambda _, stored=stored: dict(stored))
        assert (len(stored) + len(again.new), again.clashes) == (12, []), position


def test_damaged_records_are_counted_and_a_replacement_character_in_the_file_is_not():
    content = (HEADER + rows(9)).replace("早市", "\ufffd").encode()
    Path("a.csv").write_bytes(content.replace("空".encode(), b"\xe7\xa9", 2))
    told = []
    list(read_files(["a.csv"], NO_HINTS, told.append))
    assert "2 of 9 records held bytes that would not decode as utf-8, the first on line 3" in told[-1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ((HEADER + rows(30)).encode().replace("空".encode(), b"\xff"), "10 of 30 records, from line 3 on, are not"),
        ((HEADER + rows(300)).encode() + rows(1).encode("gbk"), "line 302 is not"),
        (HEADER.encode() + b"1,a,walk,2026-03-14\n" * 60_000 + rows(3).encode("gbk"), "line 60002 is not"),
    ],
    ids=["damaged", "appended", "late"],
)
def test_more_than_a_few_are_refused_with_the_encoding_and_the_line(content, cause):
    with pytest.raises(InputError, match=f"{cause} in the encoding utf-8"):
        read(content)


def test_little_text_is_read_as_big5_only_if_the_header_or_the_user_confirms_it():
    row = "颱風來了大家出門要小心,2026-03-14\n"
    assert read(f"內容,發布時間\n{row}".encode("big5"))[0].text == row[:11]
    with pytest.raises(InputError, match="--encoding"):
        read(f"text,time\n{row}".encode("big5"))
    assert read(f"text,time\n{row}".encode("big5"), Hints(encoding="big5"))[0].text == row[:11]
    assert read(f"text,time\n{row * 20}".encode("big5"))[0].text == row[:11]


def test_user_names_the_encoding():
    Path("a.csv").write_bytes((HEADER + rows(3)).encode("utf-16-le"))
    assert "--encoding" in tingchao("preview", "a.csv", exit_code=2).stderr
    assert [post["text"] for post in json_lines(tingchao("preview", "a.csv", "--encoding", "utf-16-le"))] == TEXTS
    assert "not known" in tingchao("preview", "a.csv", "--encoding", "zip", exit_code=2).stderr
