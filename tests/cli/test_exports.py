import csv
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import get_args

import openpyxl
import pyarrow.parquet
import pytest

from commands import json_lines, tingchao
from stores import database_at, run
from streams import DAY, START, in_order, posts
from tingchao.core.exports import Export
from tingchao.ingest.files import read_file
from tingchao.ingest.times import BEIJING
from tingchao.reports import exports, spreadsheets
from tingchao.storage.read.queries import EVERYTHING, Reader

RISKY = ["=1+1 地铁停了", "@北窗 地铁停了", "+86 地铁停了", "-地铁停了", '地铁;=2停了,"真的"\n绕路', "<r>地铁停了</r>"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    directory = tmp_path_factory.mktemp("exports")
    risky = [replace(post, id=f"533114601191976{i}", likes=i) for i, post in enumerate(posts(RISKY))]
    run(directory, in_order(risky, posts(["#奶茶涨价#又贵了"] * 6, start=DAY)), encoder="none")
    return directory


def test_csv_opens_in_excel(data):
    tingchao("export", "posts", "--data", data, "-o", "posts.csv")
    assert Path("posts.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with Path("posts.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["raw_text"] for row in rows[:6]] == [f"'{text}" for text in RISKY[:4]] + RISKY[4:]
    assert (rows[1]["id"], rows[1]["created_at"], rows[1]["likes"]) == (
        "5331146011919761\t",
        "2026-03-02 09:01:00",
        "1",
    )
    assert rows[-1]["label"] == "奶茶涨价"


def test_xlsx_holds_text_as_text(data):
    tingchao("export", "posts", "--data", data, "-o", "posts.xlsx")
    header, *rows = openpyxl.load_workbook("posts.xlsx").active.iter_rows()
    cells = [dict(zip((cell.value for cell in header), row, strict=True)) for row in rows]
    assert [(row["raw_text"].value.strip(), row["raw_text"].data_type) for row in cells[:6]] == [
        (t, "s") for t in RISKY
    ]
    assert [cells[1][name].value for name in ("id", "likes")] == ["5331146011919761", 1]
    assert cells[0]["created_at"].value == datetime.fromisoformat("2026-03-02 09:00")


@pytest.mark.parametrize("name", ["posts.jsonl", "posts.csv", "posts.xlsx", "posts.parquet"])
def test_export_reads_back_as_the_same_posts(data, name):
    tingchao("export", "posts", "--data", data, "-o", name)
    found = list(read_file(name))
    assert [(post.id[-1], post.raw_text.strip(), post.likes) for post in found[:6]] == [
        (str(i), t, i) for i, t in enumerate(RISKY)
    ]
    assert (len(found), found[0].created_at) == (12, START)


@pytest.mark.parametrize("what", [what for what in get_args(Export) if what != "posts"])
def test_every_table_has_every_format_even_when_empty(data, what):
    with database_at(data) as database:
        reader = Reader(database)
        for form in exports.FORMATS:
            exports.export_rows(reader, what, EVERYTHING, None, Path(f"out.{form}"), exports.ZoneInfo("Asia/Shanghai"))
        assert pyarrow.parquet.read_table("out.parquet").to_pylist() == list(reader.export(what))
        assert next(openpyxl.load_workbook("out.xlsx").active.values) == tuple(reader.columns(what))


def test_rows_beyond_a_sheet_go_on_to_the_next(data, monkeypatch):
    monkeypatch.setattr(spreadsheets, "SHEET_ROWS", 5)
    with database_at(data) as database:
        exports.export_rows(Reader(database), "posts", EVERYTHING, None, Path("out.xlsx"), BEIJING)
    assert [sheet.max_row for sheet in openpyxl.load_workbook("out.xlsx")] == [6, 6, 3]


def test_period_and_topic_filter(data):
    def exported(*arguments):
        return json_lines(tingchao("export", *arguments, "--data", data))

    assert len(exported("posts", "--since", "2026-03-02 09:02", "--until", "2026-03-02 09:04")) == 2
    (tea,) = exported("topics", "--since", "2026-03-03")
    assert {post["text"] for post in exported("posts", "--topic", tea["id"])} == {"#奶茶涨价#又贵了"}
    assert "no time" in tingchao("export", "rejects", "--since", "2026-03-03", "--data", data, exit_code=2).stderr
