"""The layouts in samples/ and reported/, whose posts are invented, and layouts that are listed nowhere."""

import csv
import gzip
import io
import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from commands import json_lines, tingchao
from tingchao.core.post import Post, Reject
from tingchao.errors import InputError
from tingchao.ingest.files import read_file, read_files, read_json
from tingchao.ingest.records import NO_HINTS, Hints
from tingchao.ingest.spool import Spool

SAMPLES = Path(__file__).with_name("samples")
EXPECTED = json.loads((SAMPLES / "expected.json").read_bytes())
ANSWERS = {
    folder / name: answer
    for folder in (SAMPLES, SAMPLES.with_name("reported"))
    for name, answer in json.loads((folder / "expected.json").read_bytes()).items()
}
REFUSED = {"appended-gbk-then-utf8.csv", "crawler-header-one-short.csv"}  # of those that may be read or refused
MOMENT = datetime(2026, 8, 12, 9, 42, tzinfo=UTC)
ID = "5331146011919767"


def read(content, hints=NO_HINTS):
    Path("input").write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_file("input", hints))


def sample(name):
    return list(read_file(str(SAMPLES / name)))


def posts_in(records):
    return [record for record in records if isinstance(record, Post)]


def table(name):
    return list(csv.reader(io.StringIO((SAMPLES / name).read_bytes().decode("utf-8-sig"), newline="")))


def workbook(*sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize("path", ANSWERS, ids=lambda path: path.name)
def test_preview_agrees_with_the_expected_answers(path):
    expected = ANSWERS[path]
    refusal = expected.get("or_refusal") if path.name in REFUSED else expected.get("refusal")
    done = tingchao("preview", path, exit_code=2 if refusal else 0, TZ="America/Lima")
    if refusal:
        assert refusal in done.stderr.replace(str(path), "")
        assert done.stdout == ""
        return
    assert "text = " in done.stderr.splitlines()[0]
    assert done.stderr.splitlines()[-1] == f"{len(expected['posts'])} posts, {expected['rejected']} rejected"
    for post, wanted in zip(json_lines(done), expected["posts"], strict=True):
        wanted = dict(wanted)
        assert wanted.pop("text_contains") in post["text"]
        assert [part for part in wanted.pop("text_lacks", ()) if part in post["text"]] == []
        assert {key: post[key] for key in wanted} == wanted


def test_authors_and_regions():
    assert len({post.author for post in sample("mediacrawler.jsonl")}) == 6
    assert {post.author for post in posts_in(sample("weibo-crawler.csv"))} == {None}
    first = sample("m-weibo-cn-getindex.json")[0]
    assert (first.author, first.region) == ("盐汽小样本_314", "广东")
    assert first.text == "#云澜动物园# 小熊猫宝宝今天第一次下树 围观的人排了三层"
    assert first.raw_text.startswith("<a  href=")


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.endswith((".json", ".jsonl"))])
def test_message_is_read_like_a_file(name):
    assert posts_in(read_json((SAMPLES / name).read_bytes(), "http", NO_HINTS, 100)) == posts_in(sample(name))


@pytest.mark.parametrize(
    "header",
    [
        "序号,博文ID,博主名称,博文正文,发文日期,转发量,评论量,获赞数,采集时间",
        "No,Weibo MID,Author Name,Post Content,Publish Date,Shares,Replies,Num Likes,Scraped At",
        "行,文章编号,发布者,信息内容,发布时间(北京),转发总数,回复数,点赞量(个),入库时间",
        "n,status_id,poster,weibo_cont,createdAt,retweetCount,commentCount,digg_count,updated_at",
    ],
)
def test_unlisted_layout_is_recognised_by_meaning(header):
    (post,) = read(f"{header}\n1,{ID},半糖,地铁停了,2026-08-12 17:42,1.2万,3,4,2026-08-14 09:00\n")
    assert post == Post(ID, MOMENT, "地铁停了", "地铁停了", "半糖", None, 12_000, 3, 4)


def test_columns_of_the_original_are_not_the_posts_own():
    header = "原微博内容,原微博发布时间,原微博点赞量,博文正文,发文日期,获赞量\n"
    (post,) = read(header + "地铁停了,2026-01-01 08:00,900,转发微博,2026-08-12 17:42,2\n")
    assert (post.text, post.raw_text, post.created_at, post.likes) == ("地铁停了", "转发微博", MOMENT, 2)


def test_user_names_the_columns():
    Path("a.csv").write_text("甲,乙,内容\n地铁停了,2026-08-12 17:42,别的\n", encoding="utf-8")
    assert "--time-column" in tingchao("preview", "a.csv", exit_code=2).stderr
    done = tingchao("preview", "a.csv", "--text-column", "甲", "--time-column", "乙")
    assert json_lines(done)[0]["text"] == "地铁停了"
    assert "text = 甲, created_at = 乙" in done.stderr
    assert "no column '丙'" in tingchao("preview", "a.csv", "--text-column", "丙", exit_code=2).stderr


def test_reference_time_settles_relative_times():
    file = SAMPLES / "search-page-no-reference-time.csv"
    shown = json_lines(tingchao("preview", file, "--reference-time", "2026-08-12 13:00"))
    times = ["12T13:00:00", "12T12:59:40", "12T12:52:00", "12T12:30:00", "12T08:02:00", "11T17:42:00"]
    assert [post["created_at"] for post in shown] == [f"2026-08-{time}+08:00" for time in times]
    assert [post["reposts"] for post in shown] == [0, 1, 2, 3, 4, 5]


def test_day_first_or_month_first_is_refused_until_something_tells():
    content = "id,time,text\n{},12/08/2026 17:42,地铁停了\n"
    with pytest.raises(InputError, match=r"line 2, column time: .* --date-order"):
        read(content.format(1))
    assert read(content.format(1), Hints(date_order="dmy"))[0].created_at == MOMENT
    assert read(content.format(ID))[0].created_at == MOMENT


@pytest.mark.parametrize("written", ["5.33E+15", "5331146011919760", "5.33114601191977E+15", "", "7"])
def test_destroyed_id_is_restored_from_a_url(written):
    (post,) = read(f"id,time,text,微博链接\n{written},2026-08-12 17:42,停了,https://weibo.com/99/Rd4fv83pZ?from=x\n")
    assert post.id == ID


def test_posts_whose_ids_were_rounded_together_stay_distinct():
    rows = "".join(f"5331146011919760,2026-08-12 17:42,{text}\n" for text in ("地铁停了", "奶茶涨价", "地铁停了"))
    Path("a.csv").write_text("id,time,text\n" + rows, encoding="utf-8")
    assert [post["text"] for post in json_lines(tingchao("preview", "a.csv", "a.csv"))] == ["地铁停了", "奶茶涨价"]


def test_repost_takes_its_original_from_another_row():
    rows = "mid,retweet_id,time,text\nb,a,2026-08-12,转发微博\nc,a,2026-08-12,同问\na,,2026-08-12,几点恢复\n"
    assert [post.text for post in Spool(read(rows)).in_file_order()] == ["几点恢复", "同问 几点恢复", "几点恢复"]


def test_workbook_and_parquet_give_the_same_posts_as_csv():
    header, *rows = table("weibo-search.csv")
    expected = posts_in(sample("weibo-search.csv"))
    time = header.index("发布时间")
    typed = [[int(row[0]), *row[1:time], datetime.fromisoformat(row[time]), *row[time + 1 :]] for row in rows]
    notes, title = [["说明"], ["数据来自搜索"]], [["微博内容与发布时间导出：2026年8月"], []]
    book = workbook(notes, [*title, header, *typed[:3]], [header[::-1], *(row[::-1] for row in typed[3:])])
    assert posts_in(read(book)) == posts_in(read(gzip.compress(book))) == expected
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([dict(zip(header, row, strict=True)) for row in typed]), "a")
    assert [(p.id, p.created_at, p.text) for p in posts_in(read_file("a"))] == [
        (p.id, p.created_at, p.text) for p in expected
    ]


def test_appended_run_with_other_columns():
    content = "id,time,text\n1,2026-08-12 17:42,甲\n\ufefftext,likes,id,time\n乙,5,2,2026-08-12 17:42\n"
    assert [(post.id, post.text, post.likes) for post in read(content)] == [("1", "甲", None), ("2", "乙", 5)]


@pytest.mark.parametrize("indent", [None, 2])
def test_large_appended_and_cut_off_documents_are_streamed(indent):
    statuses = [
        {"id": n, "created_at": 1754741100, "text": "停" * 300, "retweet": {"text": "原", "time": 1}}
        for n in range(4000)
    ]
    page = json.dumps({"ok": 1, "data": {"statuses": statuses}}, indent=indent, ensure_ascii=False)
    found = read(page + "\n" + page[:-700])
    assert [post.id for post in posts_in(found)][:4001] == [*map(str, range(4000)), "0"]
    assert len(found) in (7998, 7999)
    assert [reject.reason for reject in found if isinstance(reject, Reject)] == ["broken JSON: cut off"]


def test_folder_is_read_whole_and_what_holds_no_posts_is_passed_over():
    Path("crawl/img").mkdir(parents=True)
    for name in ("weibo-crawler-users.csv", "weibo-crawler.json", "octoparse.xlsx"):
        shutil.copy(SAMPLES / name, "crawl/img" if name.endswith("x") else "crawl")
    Path("crawl/img/a.jpg").write_bytes(b"\xff\xd8")
    Path("crawl/~$octoparse.xlsx").write_bytes(b"\0")
    Path("crawl/config.json").write_text('{"since_date": 3, "cookie": "x"}')
    told = []
    assert len(list(read_files(["crawl"], NO_HINTS, told.append))) == 13
    assert sum("Passed over" in line for line in told) == 2
    Path("empty").mkdir()
    with pytest.raises(InputError, match="no file of posts"):
        list(read_files(["empty"], NO_HINTS, told.append))


@pytest.mark.parametrize("copies", [2, 9000])
def test_envelope_with_a_message_and_a_time_of_its_own_is_no_post(copies):
    posts = [{"text": "停" * 120, "time": 1754741100}] * copies
    found = read(json.dumps({"message": "success", "timestamp": 1754741100, "data": posts}, ensure_ascii=False))
    assert [post.text for post in found] == ["停" * 120] * copies


def test_mongodb_export():
    record = {"_id": {"$numberLong": ID}, "created_at": {"$date": {"$numberLong": "1786527720000"}}, "text": "停了"}
    assert [(post.id, post.created_at) for post in read(json.dumps([record]))] == [(ID, MOMENT)]


@pytest.mark.parametrize(
    "header", ["用户创建时间,微博创建时间,标题,内容", "user_created_at,status_created_at,title,text"]
)
def test_accounts_time_is_not_the_posts_and_a_title_stands_in_for_no_text(header):
    found = read(f"{header}\n2012-01-01,2026-08-12 17:42,标题甲,正文\n2012-01-01,2026-08-12 17:42,标题乙,\n")
    assert [(post.created_at, post.text) for post in found] == [(MOMENT, "标题甲 正文"), (MOMENT, "标题乙")]


@pytest.mark.parametrize(
    ("last", "is_whole"),
    [("乙,2026-8-2 9:05", True), ("乙,2026-08-1", False), ("乙,2026-08-12 17:4", False), ("乙", False)],
)
def test_last_line_without_a_break_is_a_reject_only_if_it_is_cut_off(last, is_whole):
    assert isinstance(read(f"text,time\n甲,2026-08-12 17:42\n{last}")[-1], Post) == is_whole


def test_shared_hashtag_does_not_make_two_posts_one():
    rows = [
        ("5331146011919760", 12, "地铁停了"),
        ("5331146011919760", 12, "学校停课"),
        ("1", 9, "道路积水"),
        ("1", 12, "航班取消"),
    ]
    lines = "".join(f"{id},2026-08-{day:02} 17:42,#云澜暴雨最新消息#{text}\n" for id, day, text in rows)
    assert tingchao("preview", "-", stdin="id,time,text\n" + lines).stderr.splitlines()[-1] == "3 posts, 1 rejected"


@pytest.mark.parametrize("name", ["mediacrawler.jsonl", "mediacrawler-older.json"])
def test_json_under_a_comment_or_in_a_fence(name):
    assert posts_in(read(b"# exported\n```json\n" + (SAMPLES / name).read_bytes() + b"\n```\n")) == sample(name)


def test_crawl_time_in_an_unknown_order_names_its_option():
    with pytest.raises(InputError, match="--date-order"):
        read("text,time,crawl_time\n停了,刚刚,12/08/2026 17:42\n")
