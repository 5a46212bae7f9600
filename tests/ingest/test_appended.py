"""However a file is cut while it is written, following it gives what reading it whole does."""

import json
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tingchao.core.post import Post, Reject
from tingchao.errors import InputError
from tingchao.ingest import appended
from tingchao.ingest.appended import Bookmark, Stamp, read_appended
from tingchao.ingest.files import read_file
from tingchao.ingest.records import NO_HINTS

SAMPLES = Path(__file__).with_name("samples")
FILE = Path("posts")
ROWS = [f'{n},"第{n}条，\r\n他说""好""",3/{15 - n % 15}/2026 08:05\r\n' for n in range(15)]
MADE = {
    "quoted cells": f"\ufeffid,微博正文,发布时间\r\n{''.join(ROWS)}".encode(),
    "two headers": "导出报表\n内容,时间\n封桥,2026-08-09 08:05\n时间,作者,内容\n2026-08-09 08:06,甲,绕行\n".encode(),
    "the same row from many people": ("发布时间,微博正文\n" + "2026-08-09 08:05,加油\n" * 30).encode(),
    "ascii, then GBK": ("created_at,text\n" + "2026-08-09 08:05,ok\n" * 3).encode()
    + "".join(f"2026-08-09 08:{n:02},今天早上东桥因为施工封闭了，请大家绕行第{n}街\n" for n in range(9)).encode("gbk"),
    "an array": json.dumps([{"id": n, "text": "桥", "time": "2026-08-09 08:05"} for n in range(9)], indent=1).encode(),
}
SAMPLED = ["weibo-search.csv", "weibo-crawler.csv", "weibo-crawler.json", "weibospider-dataabc.csv"]
SAMPLED += ["weibospider-nghuyong.jsonl", "mediacrawler.jsonl", "weibo-search-excel-resaved.csv", "weiboscope.csv"]


class Follower:
    def __init__(self):
        self.bookmark, self.records = Bookmark(), []

    def look(self, *, is_finished=False):
        """What is new. As in the service, a failure leaves the bookmark where it was."""
        reading, found = read_appended(FILE, self.bookmark, Stamp(FILE.stat().st_size, 0, is_finished), NO_HINTS), []
        try:
            while True:
                found.append(next(reading))
        except StopIteration as end:
            self.bookmark, self.records = end.value, self.records + found
        except InputError:
            assert not is_finished
            return []
        return found


@pytest.mark.parametrize("name", [*MADE, *SAMPLED])
@pytest.mark.parametrize("seed", range(4))
def test_pieces_of_any_size_give_the_records_of_the_whole(name, seed, monkeypatch):
    content, rng, follower = MADE.get(name) or (SAMPLES / name).read_bytes(), random.Random(seed), Follower()
    monkeypatch.setattr(appended, "_CONTEXT_BYTES", [32_000, 900][seed % 2])
    written = 0
    while written < len(content):
        FILE.write_bytes(content[: (written := written + rng.randint(1, [7, 60, 400, 900][seed]))])
        follower.look()
    follower.look(is_finished=True)
    assert list(dict.fromkeys(follower.records)) == list(dict.fromkeys(read_file(str(FILE))))


def test_only_the_end_of_a_long_file_is_read_again(monkeypatch):
    monkeypatch.setattr(appended, "_PIECE_BYTES", 100_000)
    lines = [f"{n},东桥封闭，请绕行{n},2026-08-09 08:05\n" for n in range(9001)]
    FILE.write_text("id,text,time\n" + "".join(lines[:-1]), encoding="utf-8")
    follower = Follower()
    assert [post.id for post in follower.look()] == list(map(str, range(9000)))
    assert FILE.stat().st_size - follower.bookmark.offset <= 32_000
    with FILE.open("ab") as file:
        file.write("9,早上好大家早上好,2026-08-09 08:05\n".encode("gbk") + b"10,,\n" + lines[-1].encode())
    alien, empty, last = follower.look()
    assert (alien.line, alien.reason, empty.line, last.id) == (9002, "it is not in the encoding utf-8", 9003, "9000")


def test_last_line_without_its_end_waits_unless_it_is_whole_json():
    FILE.write_text("time,text\n2026-08-09 08:05,东桥封", encoding="utf-8")
    follower = Follower()
    assert follower.look() == [] and follower.bookmark.is_held_back
    assert [post.text for post in follower.look(is_finished=True)] == ["东桥封"]
    line = '{"id": 1, "text": "桥", "time": "2026-08-09 08:05"}'
    FILE.write_text(f"{line}\n{line.replace('1,', '2,')}", encoding="utf-8")
    assert [post.id for post in Follower().look()] == ["1", "2"]
    FILE.write_text(f"{line}\n{line[:20]}", encoding="utf-8")
    assert [[type(record) for record in Follower().look(is_finished=over)] for over in (False, True)] == [
        [Post],
        [Post, Reject],
    ]


def test_database_gives_its_new_rows_and_all_once_it_is_filled_anew():
    follower = Follower()
    with closing(sqlite3.connect(FILE, isolation_level=None)) as database:

        def add(*ids):
            database.executemany("INSERT OR REPLACE INTO weibo VALUES (?, '桥', '2026-08-09 08:05')", ids)
            return [post.id for post in follower.look()]

        database.execute("CREATE TABLE weibo (id text PRIMARY KEY, text, created_at)")
        assert [add("a", "b"), add("c"), add()] == [["a", "b"], ["c"], []]
        database.execute("DELETE FROM weibo")
        assert add("d", "e", "f", "g") == ["d", "e", "f", "g"]
