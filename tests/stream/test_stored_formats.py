"""A data directory of each released format, frozen as that release wrote it. Never write one again.

Each holds invented posts, a refit, a watch, an analyst's edits and an LLM's label, and `exports.json` from that time.
"""

import json
import tarfile
from dataclasses import replace
from pathlib import Path

import pytest

from stores import database_at, run, stored
from streams import posts, texts
from tingchao.storage.queries import Reader
from tingchao.storage.schema import FORMAT_VERSION


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_directory_opens_whole_and_goes_on(version, tmp_path):
    with tarfile.open(Path(__file__).with_name("formats") / f"{version}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    with database_at(tmp_path) as database:
        for what, rows in json.loads((tmp_path / "exports.json").read_bytes()).items():
            found = json.loads(json.dumps(list(Reader(database).export(what)), default=str))
            assert [{key: row[key] for key in rows[0]} for row in found] == rows, what
    named = next(topic for topic in stored(tmp_path)["topics"] if topic["label"] == "地铁进水")
    later = posts(texts("metro_flood", 10, skip=100), start=110) + posts(["蓝莓酱里吃出了玻璃渣"], start=120)
    assert run(tmp_path, [replace(post, id=f"later-{post.id}") for post in later]).new == 11
    tables = stored(tmp_path)
    assert next(topic["posts"] for topic in tables["topics"] if topic["id"] == named["id"]) >= named["posts"] + 8
    assert tables["alerts"][-1]["watch"] == "异物"
