"""xls, zips and the crawlers' SQLite databases."""

import gzip
import io
import sqlite3
import zipfile
from contextlib import closing
from datetime import datetime, timedelta, timezone
from pathlib import Path

import openpyxl
import pytest
import xlwt

from tingchao.core.post import Post
from tingchao.errors import InputError
from tingchao.ingest.fields import Wanted
from tingchao.ingest.files import read_file, read_files
from tingchao.ingest.opening import Input
from tingchao.ingest.records import NO_HINTS, Hints
from tingchao.ingest.sample import sample_of

SAMPLES = Path(__file__).with_name("samples")
EIGHT = datetime(2026, 8, 9, 8, 5, tzinfo=timezone(timedelta(hours=8)))
POST, COMMENT, ANSWER, REPOST = "5329913643542752", "5329914643542753", "5329915643542754", "5329916643542755"
TABLE = "id,微博正文,发布时间\n5329913643542752,东桥封闭,2026-08-09 08:05\n"


def read(name, hints=NO_HINTS):
    notes = []
    return list(read_files([str(name)], hints, notes.append)), notes


def zipped(members, name="crawl.zip"):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, content in members.items():
            archive.writestr(member, content)
    return Path(name)


def database(name, tables, journal="delete"):
    connection = sqlite3.connect(name, isolation_level=None)
    connection.execute(f"PRAGMA journal_mode = {journal}")
    for definition, rows in tables.items():
        connection.execute(f"CREATE TABLE {definition}")
        for row in rows:
            connection.execute(f"INSERT INTO {definition.split()[0]} VALUES ({', '.join('?' * len(row))})", row)
    return connection


WEIBO_CRAWLER = {
    "user (id varchar(64) PRIMARY KEY, nick_name text, birthday text, reg_date DATETIME, bio text)": [
        ("7", "半糖", "1990-01-01", "2012-01-01", "爱喝茶")
    ],
    "weibo (id varchar(20) PRIMARY KEY, bid text, user_id text, screen_name text, text text, created_at DATETIME, "
    "attitudes_count INT, comments_count INT, reposts_count INT, retweet_id text)": [
        (POST, "RcybOeRDa", "7", "半糖", "东桥封闭", "2026-08-09T08:05:00", 3, 2, 1, "")
    ],
    "bins (id integer PRIMARY KEY, ext text, data blob, weibo_id text, path text, url text)": [
        (1, "jpg", bytes(5_000_000), POST, "a.jpg", "")
    ],
    "comments (id text PRIMARY KEY, bid text, weibo_id text, root_id text, user_id text, created_at text, "
    "user_screen_name text, text text, like_count integer)": [
        (COMMENT, "", POST, COMMENT, "8", "Sun Aug 09 08:09:00 +0800 2026", "北窗", "几点恢复", 4),
        (ANSWER, "", POST, COMMENT, "9", "Sun Aug 09 08:13:00 +0800 2026", "南门", "据说中午", 0),
    ],
    "reposts (id text PRIMARY KEY, bid text, weibo_id text, user_id text, created_at text, user_screen_name text, "
    "text text, like_count integer)": [(REPOST, "", POST, "6", "Sun Aug 09 08:17:00 +0800 2026", "西巷", "绕行吧", 1)],
}


def test_xls_reads_like_the_same_cells_in_xlsx():
    rows = [["监测报表"], ["微博id", "微博正文", "发布时间", "点赞数", "是否认证"]]
    rows += [[POST, "东桥封闭", EIGHT.replace(tzinfo=None), 12, True], [17, "请绕行", "2026-08-09 08:06", None, False]]
    old, new = xlwt.Workbook(), openpyxl.Workbook()
    old.add_sheet("说明").write(0, 0, "本表由系统导出")
    sheet = old.add_sheet("数据")
    for number, row in enumerate(rows):
        for column, value in enumerate(row):
            sheet.write(number, column, value, xlwt.easyxf(num_format_str="M/D/YY h:mm" if column == 2 else "0"))
        new.active.append(row)
    old.save("posts.xls")
    new.save("posts.xlsx")
    first, second = read_file("posts.xls")
    assert [first, second] == list(read_file("posts.xlsx"))
    assert (first.id, first.created_at, first.likes, first.verified, second.id) == (POST, EIGHT, 12, True, "17")
    Path("cut.xls").write_bytes(Path("posts.xls").read_bytes()[:2000])
    with pytest.raises(InputError, match=r"cut\.xls: .* damaged xls"):
        read("cut.xls")


def test_zip_reads_like_the_folder_that_it_was_made_from():
    names = ["weibo-search.csv", "octoparse.xlsx", "open-api-statuses.jsonl.gz", "weibo-crawler-users.csv"]
    members = {f"抓取/{name}": (SAMPLES / name).read_bytes() for name in names}
    members |= {"抓取/图.jpg": b"\xff\xd8", "__MACOSX/抓取/._a.csv": b"\0\5"}
    zipfile.ZipFile(zipped(members)).extractall("unpacked")
    (inside, notes), (outside, _) = read("crawl.zip"), read("unpacked")
    assert [r for r in inside if isinstance(r, Post)] == [r for r in outside if isinstance(r, Post)] != []
    assert any(note.startswith("Passed over. Cannot read crawl.zip/抓取/weibo-crawler-users.csv") for note in notes)


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
def test_names_in_a_zip_from_windows_or_macos_are_readable(encoding):
    name = "八月份微博搜索结果汇总.csv"
    stand_in = "x" * len(name.encode(encoding))
    content = zipped({stand_in: TABLE + "2,,\n"}).read_bytes()
    Path("crawl.zip").write_bytes(content.replace(stand_in.encode(), name.encode(encoding)))
    assert read("crawl.zip")[0][1].source == f"crawl.zip/{name}"


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        (lambda: {"a.csv": TABLE + " " * 30_000_000}, "250 times"),
        (lambda: {"a.csv.gz": gzip.compress(bytes(50_000_000))}, "shrinks it over 10 times"),
        (lambda: {"a.zip": zipped({"a.csv": TABLE}, "inner.zip").read_bytes()}, "zip inside a zip"),
        (lambda: {f"{number}.csv": "" for number in range(10_001)}, "10,000 files"),
        (lambda: {"图.jpg": "x"}, "no file of posts"),
    ],
)
def test_zip_past_a_limit_is_refused_before_any_post(members, cause):
    with pytest.raises(InputError, match=cause):
        next(read_files([str(zipped(members()))], NO_HINTS, print))


def test_weibo_crawlers_database_gives_posts_comments_and_reposts():
    database("weibodata.db", WEIBO_CRAWLER).close()
    found = [(p.id, p.author, p.text, p.parent, p.repost_of, p.likes) for p in read_file("weibodata.db")]
    assert found == [
        (POST, "半糖", "东桥封闭", None, None, 3),
        (COMMENT, "北窗", "几点恢复", POST, None, 4),
        (ANSWER, "南门", "据说中午", COMMENT, None, 0),
        (REPOST, "西巷", "绕行吧", POST, POST, 1),
    ]


def test_mediacrawlers_database_is_read_while_it_is_open_and_also_from_a_zip():
    own = "id INTEGER PRIMARY KEY, creator_hash text, add_ts BIGINT, last_modify_ts BIGINT"
    when, late = "create_time BIGINT, create_date_time text", int(EIGHT.timestamp()) + 8 * 3600
    tables = {
        f"kuaishou_video ({own}, video_id text, title text, create_time BIGINT)": [
            (1, "c", 0, 0, "3xk2m9abcdefghi", "桥上实拍", int(EIGHT.timestamp()))
        ],
        f"weibo_note ({own}, note_id BIGINT, content text, {when}, liked_count text)": [
            (1, "a", 0, 0, int(POST), "东桥封闭", late, "2026-08-09 08:05:00+08:00", "5")
        ],
        f"weibo_note_comment ({own}, comment_id BIGINT, note_id BIGINT, content text, {when}, parent_comment_id)": [
            (1, "b", 0, 0, int(COMMENT), int(POST), "几点恢复", late, "2026-08-09 08:05:00+08:00", COMMENT)
        ],
        f"weibo_creator ({own}, nickname text, desc text)": [(1, "a", 0, 0, "半糖", "爱喝茶")],
    }
    expected = [("3xk2m9abcdefghi", EIGHT, None), (POST, EIGHT, None), (COMMENT, EIGHT, POST)]
    with closing(database("sqlite_tables.db", tables, "wal")):
        assert [(post.id, post.created_at, post.parent) for post in read_file("sqlite_tables.db")] == expected
    zipped({"sqlite_tables.db": Path("sqlite_tables.db").read_bytes()})
    assert [(post.id, post.created_at, post.parent) for post in read_file("crawl.zip")] == expected


def test_database_without_posts_or_with_damage_names_the_cause():
    database("other.db", {"cities (name, people)": [("云澜", 3)]}).close()
    with pytest.raises(InputError, match=r"no text column.*name, people"):
        read("other.db")
    database("whole.db", WEIBO_CRAWLER).close()
    Path("cut.db").write_bytes(Path("whole.db").read_bytes()[:5000])
    with pytest.raises(InputError, match="damaged or locked"):
        read("cut.db")


def test_folder_passes_over_a_data_directory_and_other_programs_databases():
    for name, content in {
        "a.csv.1": TABLE.encode(),
        "Thumbs.db": b"\xd0\xcf\x11\xe0",
        "x.db": b"\0" * 3_000_000,
    }.items():
        Path(name).write_bytes(content)
    Path("out").mkdir()
    for name in ("tingchao.lock", "columns.txt"):
        Path("out", name).write_text(TABLE.replace("东桥", "西桥"), encoding="utf-8")
    assert [post.text for post in read(".")[0]] == ["东桥封闭"]


def test_sample_offers_the_columns_of_a_file_that_cannot_be_read_yet():
    def sample(*named):
        content = "序号,甲,乙\n1,东桥封闭,2026-08-09 08:05\n".encode()
        return sample_of(Input("a.csv", lambda: io.BytesIO(content)), Hints(Wanted(named)))

    assert (sample().columns, sample().posts) == (["序号", "甲", "乙"], []) and "no text column" in sample().failure
    named = ("text", "甲"), ("created_at", "乙")
    assert [post.id for post in sample(*named, ("id", "序号")).posts] == ["1"]
    assert sample(*named, ("id", "-")).fields == {"text": "甲", "created_at": "乙"}
