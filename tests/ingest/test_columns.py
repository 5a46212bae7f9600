"""Invented records in the shapes of other crawlers and platforms: which column is the post's own."""

import json
from pathlib import Path

import pytest

from commands import json_lines, tingchao
from tingchao.core.post import Post, Reject
from tingchao.errors import InputError
from tingchao.ingest.files import read_file, read_files
from tingchao.ingest.records import NO_HINTS, PostMaker
from tingchao.ingest.spool import Spool

PARENT, OWN, SIBLING = "5275842380835683", "5276295365656577", "5276295365656578"
TIME, EARLIER = "2026-03-14 09:05:07", "2026-03-13 03:05:07"
WORDS, OTHER = "早市今天搬到了河对岸", "说说你身边的新鲜事"
CELLS = {"P": PARENT, "I": OWN, "T": TIME, "E": EARLIER, "W": WORDS, "X": OTHER, "A": "纸鸢", "B": "南窗", "_": ""}


def make(columns):
    """Each `name=cell`, where a capital stands for one of CELLS."""
    pairs = (pair.split("=") for pair in columns.split())
    return PostMaker().make({name: CELLS.get(cell, cell) or None for name, cell in pairs})


def read(content):
    Path("input").write_text(content, encoding="utf-8")
    return list(read_file("input"))


@pytest.mark.parametrize(
    "columns",
    [
        "微博id=P 评论id=I 评论用户=A 评论内容=W 评论时间=T 点赞数=5",
        "评论ID=I 评论人=A 评论=W 评论时间=T 评论获赞数=5 所属微博ID=P",
        "微博id=P 博主昵称=B 微博正文=X 发布时间=E 点赞数=900 评论编号=I 用户昵称=A 评论正文=W 评论日期=T 评论点赞=5",
        "id=P 作者=B 正文=X 时间=E 赞=900 评论id=I 评论者=A 评论内容=W 评论时间=T 评论点赞数=5",
        "微博链接=https://weibo.com/1/5275842380835683 id=I 昵称=A 评论内容=W 时间=T 赞=5",
        "comment_id=I note_id=P content=W create_time=T nickname=A comment_like_count=5 parent_comment_id=0",
        "comment_id=I aweme_id=1 parent_comment_id=P content=W create_time=T nickname=A like_count=5",
        "post_id=P post_text=X post_time=E comment_id=I commenter=A comment_text=W comment_time=T comment_likes=5",
        "mid=P id=I text=W created_at=T screen_name=A like_counts=5",
        "id=P mid=I text=W created_at=T screen_name=A like_counts=5",
        "status_id=P _id=I text=W created_at=T user_name=A likes=5",
        "rpid=I oid=P mid=77 message=W ctime=T uname=A like=5",
        "cid=I aweme_id=P text=W create_time=T nickname=A digg_count=5",
        "id=I rootid=P text=W created_at=T screen_name=A like_count=5",
        "微博id=P 转发id=I 转发者昵称=A 转发内容=W 转发时间=T 转发点赞数=5",
        "原微博id=P 转发id=I 转发人=A 转发理由=W 转发时间=T 点赞数=5",
        "id=I in_reply_to_status_id_str=P full_text=W created_at=T username=A favorite_count=5",
        "微博id=P mid=I 评论者=A 评论内容=W 评论时间=T 赞=5",
        "微博id=P id=I 评论者=A 内容=W 评论时间=T 赞=5",
        "一级评论id=P 一级评论内容=X 二级评论id=I 二级评论内容=W 评论时间=T 昵称=A 赞=5",
        "_id=I mblog_id=P content=W created_at=T nick_name=A like_num=5",
        "帖子id=P 回复id=I 回复人=A 回复内容=W 回复时间=T 点赞=5",
    ],
)
def test_reply_keeps_its_own_fields_and_its_parents_id(columns):
    post = make(columns)
    assert (post.id, post.parent, post.text, post.author, post.likes) == (OWN, PARENT, WORDS, "纸鸢", 5)
    assert post.created_at == make("text=W time=T").created_at


@pytest.mark.parametrize(
    "columns",
    [
        "id=7 微博id=I 正文=W 时间=T 作者=A 评论数=3 评论=好",
        "id=5276295365656570 idstr=I text=W time=T author=A",
        "id=Qw0N2nJx7 mid=I text=W time=T author=A",
        "_id=65f0aa00bb11cc22dd33ee00 id=I text=W time=T author=A",
        "微博id=I 微博正文=W 发布时间=T 博主=A 评论内容=X",
        "微博id=I 微博正文=W 发布时间=T 博主=A 评论id=_ 评论内容=_ 评论时间=_",
        "id=I text=W time=T author=A repost_text=X repost_time=E repost_user=B",
        "笔记id=I 标题=_ 正文=W 发布时间=T 发布用户=A",
        "aweme_id=I desc=W title=W create_time=T nickname=A",
        "id=I 内容摘要=早市今天 博文正文=W 时间=T 作者=A",
        "id=I 内容=早市今天...全文 完整内容=W 时间=T 作者=A",
        "id=I text=早市今天… long_text=W time=T author=A",
        "id=I 正文=早市今天… 内容=W 时间=T 作者=A",
        "id=I 内容=W 全文内容=无 时间=T 作者=A",
        "id=I 标题=早市今天搬到... 内容=W 时间=T 作者=A",
        "id=I 视频标题=W 视频简介=- 发布时间=T UP主=A",
        "id=I 微博正文=纸鸢：早市今天搬到了河对岸 时间=T 作者=A",
    ],
)
def test_post_is_read_whole_and_has_no_parent(columns):
    post = make(columns)
    assert (post.id, post.parent, post.text, post.author) == (OWN, None, WORDS, "纸鸢")


@pytest.mark.parametrize(
    "columns", ["标题=X 内容=W", "title=X description=W", "笔记标题=X 笔记描述=W", "title=X desc=W"]
)
def test_title_comes_before_the_text(columns):
    assert make(f"{columns} time=T").text == f"{OTHER} {WORDS}"


@pytest.mark.parametrize(
    "columns",
    [
        "源用户昵称=B 源微博正文=X 用户昵称=A 正文=W",
        "原作者=B 原微博内容=X 转发者=A 内容=W",
        "原博主昵称=B 原博内容=X 发布者昵称=A 内容=W",
        "原文作者=B 转发/评论作者=A 标题/微博内容=W 原微博内容=X",
        "retweet_screen_name=B retweet_text=X user_nickname=A text=W",
        "original_author=B author=A text=W original_text=X",
    ],
)
def test_originals_author_is_not_the_reposter(columns):
    post = make(f"{columns} time=T")
    assert (post.author, post.original_author, post.text) == ("纸鸢", "南窗", f"{WORDS} {OTHER}")


@pytest.mark.parametrize(
    "record",
    [
        {"text": "转发微博", "retweeted_status": {"text": OTHER, "user": {"screen_name": "南窗"}}},
        {"text": f"转发理由:转发微博\n原始用户: 南窗\n转发内容: {OTHER}"},
        {"text": f"转发理由:转发微博 原始用户: 南窗 转发内容: {OTHER}"},
        {"text": f"RT @南窗: {OTHER}", "retweeted_status": 2032500000000000777},
    ],
)
def test_originals_author_is_found_wherever_the_record_names_them(record):
    post = PostMaker().make(record | {"time": TIME})
    assert (post.author, post.original_author, post.text) == (None, "南窗", OTHER)


def test_original_in_another_row_gives_its_author_and_a_chain_hides_the_parent():
    rows = f"a,,南窗,{TIME},{OTHER}\nb,a,纸鸢,{TIME},同问\nc,a,竹影,{TIME},对//@纸鸢:同问\n"
    found = Spool(read("mid,retweet_id,author,time,text\n" + rows)).in_file_order()
    assert [(post.parent, post.original_author) for post in found] == [(None, None), ("a", "南窗"), (None, "南窗")]


@pytest.mark.parametrize("parent", [None, SIBLING])
def test_export_reads_back_with_its_parent(parent):
    post = make(f"id=I created_at=T text=W raw_text=W repost_of=P parent={parent or '_'}")
    assert (post.repost_of, post.parent) == (PARENT, parent)


TABLE = {"id": [OWN, SIBLING], "text": [WORDS, OTHER], "time": [TIME, TIME]}


@pytest.mark.parametrize(
    "document",
    [
        TABLE,
        {name: dict(enumerate(cells)) for name, cells in TABLE.items()},
        {"columns": list(TABLE), "index": [0, 1], "data": list(zip(*TABLE.values(), strict=True))},
        {row: {name: cells[row] for name, cells in TABLE.items()} for row in (0, 1)},
    ],
    ids=["lists", "columns", "split", "index"],
)
def test_json_table_in_any_orientation(document):
    assert [(post.id, post.text) for post in read(json.dumps(document))] == [(OWN, WORDS), (SIBLING, OTHER)]


def test_one_date_settles_the_order_of_those_before_and_after_it():
    def days(*dates):
        found = read("time,text\n" + "".join(f"{date} 12:00,{WORDS}\n" for date in dates))
        return [f"{post.created_at:%m-%d}" for post in found]

    assert days("3/4/2026", "3/14/2026", "4/3/2026") == ["03-04", "03-14", "04-03"]
    assert days("3/4/2026", "14/3/2026") == ["04-03", "03-14"]
    assert days("3/14/2026", "15/3/2026") == ["03-14", "03-15"]
    for dates in (["3/4/2026", "4/3/2026"], ["3/4/2026", "3/14/2026", "15/3/2026"]):
        with pytest.raises(InputError, match="--date-order"):
            days(*dates)


def test_records_above_the_header_are_read_and_notes_are_not():
    above = f"三月的帖子\n导出时间,{TIME}\n{WORDS},{TIME}\n1,纸鸢,{OTHER},{TIME}\n"
    first, misfit, last = read(f"{above}text,time\n{OTHER},{TIME}\n")
    assert (first.text, last.text) == (WORDS, OTHER)
    assert (misfit.line, "above the header" in misfit.reason) == (4, True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"{WORDS}\t{TIME}\n" * 30 + "text\ttime\n", "no header"),
        (f"text,time\n1,{WORDS},{TIME}\n2,{OTHER},{TIME}\n", "header on line 1 names 2 columns"),
        (f"INSERT INTO weibo (text,time) VALUES ('{WORDS}','{TIME}');\n", "SQL"),
        ("/*\n Navicat\n*/\n\nSET NAMES utf8mb4;\n", "SQL"),
        ("<!DOCTYPE html>\n<title>登录</title>", "web page"),
    ],
    ids=lambda value: value[:12],
)
def test_file_that_would_be_misread_is_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_unused_columns_are_named_and_the_user_can_name_the_parent():
    Path("a.csv").write_text(f"甲,text,time,爱心\n{PARENT},{WORDS},{TIME},5\n", encoding="utf-8")
    assert "a.csv: unused columns: 甲, 爱心\n" in tingchao("preview", "a.csv").stderr
    done = tingchao("preview", "a.csv", "--parent-column", "甲", "--likes-column", "爱心")
    assert ("unused" in done.stderr, json_lines(done)[0]["parent"]) == (False, PARENT)


@pytest.mark.parametrize("content", ["", "[]", "text,time\n", '{"text": "停了", "time": "soon"}\n'])
def test_file_without_a_post_is_an_error_after_the_rest_is_read(content):
    Path("crawl").mkdir()
    Path("crawl/a.txt").write_text(content, encoding="utf-8")
    Path("crawl/b.csv").write_text(f"text,time\n{WORDS},{TIME}\n", encoding="utf-8")
    done = tingchao("preview", "crawl/a.txt", "crawl/b.csv", exit_code=2)
    assert (len(json_lines(done)), "a.txt gave no post" in done.stderr) == (1, True)
    told = []
    found = list(read_files(["crawl"], NO_HINTS, told.append))
    assert list(map(type, found)) == [Reject] * ("soon" in content) + [Post]
    assert "a.txt gave no post" in told[0]
    Path("crawl/b.csv").unlink()
    with pytest.raises(InputError, match="no file of posts"):
        list(read_files(["crawl"], NO_HINTS, told.append))
