from pathlib import Path

import pytest

from tingchao.errors import InputError
from tingchao.ingest.documents import read_documents, read_labels
from tingchao.ingest.records import NO_HINTS, UNDATED

TEXTS = ["地铁进水，停运了", "Tea, past its date"]


def read(name):
    return list(read_documents([name], NO_HINTS, lambda _: None))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'text\n{0}\n"{1}"\n'),
        ("a.csv", "text\n{0}\n{1}\n"),
        ("a.csv", '微博内容\n\n序号,正文\n1,{0}\n2,"{1}"\n'),
        ("a.txt", "label\ttext\nx\t{0}\ny\t{1}\n"),
        ("a.txt", "{0}\r\n\r\n{1}"),
        ("a.jsonl", '{{"text": "{0}", "meta": {{"title": "x"}}}}\n{{"text": "{1}"}}\n'),
        ("a.json", '{{"message": "ok", "data": [{{"content": "{0}"}}, {{"content": "{1}"}}]}}'),
        ("a.csv", 'text,date\n{0},\n"{1}",unknown\n'),
    ],
)
def test_a_corpus_needs_no_times(name, content):
    Path(name).write_text(content.format(*TEXTS), encoding="utf-8")
    assert [(post.text, post.created_at) for post in read(name)] == [(text, UNDATED) for text in TEXTS]


def test_a_folder_of_plain_text_has_a_document_to_a_file():
    Path("books/old").mkdir(parents=True)
    Path("books/old/一.txt").write_text("第一章的内容\n地铁进水，停运了。", encoding="gb18030")
    assert [(post.id, post.text) for post in read("books")] == [("old/一.txt", "第一章的内容 地铁进水，停运了。")]


def test_a_crawl_is_read_without_its_list_of_accounts():
    Path("crawl").mkdir()
    Path("crawl/posts.csv").write_text("text,time\n地铁进水,2026-05-11 07:15\n", encoding="utf-8")
    Path("crawl/users.csv").write_text("name,desc\n北窗,爱喝奶茶\n", encoding="utf-8")
    assert [post.text for post in read("crawl")] == ["地铁进水"]


def test_labels_come_from_a_table_of_ids_or_from_the_corpus_itself():
    Path("coded.csv").write_text('id,类别\n"5290001728022344\t",无\n2,\n', encoding="utf-8")
    assert read_labels("coded.csv", NO_HINTS) == {"5290001728022344": "无"}
    Path("corpus.jsonl").write_text(
        '{"text": "地铁进水", "label": 0}\n{"text": "奶茶", "label": 1}\n', encoding="utf-8"
    )
    assert read_labels("corpus.jsonl", NO_HINTS) == dict(zip((p.id for p in read("corpus.jsonl")), "01", strict=True))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,label\n1,a\n1,b\n", "line 3: 1 is labelled both"),
        ("id,code\n1,a\n", "Name one with --label-column"),
        ("number,label\n1,a\n", "--id-column"),
        ("id,topic,weight\n1,4,0.9\n", "--label-column"),
    ],
)
def test_labels_that_cannot_be_used_are_refused(content, message):
    Path("coded.csv").write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read_labels("coded.csv", NO_HINTS)
