"""What `run` stores and says when a file gives no post, or is crawled again."""

from pathlib import Path

from commands import json_lines, tingchao

HEADER = "author,text,time,crawl_time,likes\n"


def run(*names, exit_code=0):
    return tingchao("run", *names, "--data", "out", "--encoder", "none", exit_code=exit_code).stderr


def export(what):
    return json_lines(tingchao("export", what, "--data", "out"))


def test_empty_file_is_an_error_and_makes_no_data_directory():
    Path("a.csv").write_text(HEADER)
    assert "a.csv gave no post" in run("a.csv", exit_code=2)
    assert not Path("out").exists()


def test_rejects_and_other_files_are_stored_before_the_error_and_a_later_crawl_only_raises_counts():
    rows = {
        "bad.csv": "纸鸢,早市搬了,soon,,",
        "first.csv": "南窗,空调修好了,5分钟前,2026-03-14 09:05:30,1",
        "later.csv": "南窗,空调修好了,2小时前,2026-03-14 11:40:00,7",
    }
    for name, row in rows.items():
        Path(name).write_text(f"{HEADER}{row}\n", encoding="utf-8")
    assert "bad.csv gave no post: line 2: time 'soon'" in run("bad.csv", "first.csv", exit_code=2)
    assert [reject["raw"] for reject in export("rejects")] == [rows["bad.csv"]]
    assert "0 new posts, 1 already counted" in run("later.csv")
    assert [(post["text"], post["likes"]) for post in export("posts")] == [("空调修好了", 7)]
