import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from commands import tingchao
from rigs.fake_http import fake_server, name_by_keywords
from rigs.processes import Server
from stores import database_at, run, stored
from streams import as_lines, in_order, posts, texts, write_json_lines
from tingchao.post import Reject

NAME, SECRET = "纸灯_962", "鹈鹕巷保险柜密码"
TRACES = (NAME, json.dumps(NAME)[1:-1], "鹈鹕", "保险柜")


def everything_in(place):
    """Every table, the checkpoint and the log included, uncompressed."""
    with database_at(place) as database:
        tables = database.rows(
            "SELECT name FROM system.tables WHERE database = currentDatabase() AND engine LIKE '%Tree'"
        )
        query = "SELECT formatRow('RowBinary', *) AS blob FROM {table:Identifier}"
        dump = {
            table["name"]: b"".join(row["blob"] for row in database.rows(query, table=table["name"]))
            for table in tables
        }
        statements = database.rows("SELECT command FROM system.mutations WHERE database = currentDatabase()")
        return dump | {"mutations": repr(statements).encode()}


def traces(place):
    return sorted(
        {table for table, dump in everything_in(place).items() if any(word.encode() in dump for word in TRACES)}
    )


@pytest.fixture
def stream():
    own = posts([f"#{SECRET}#地铁停了"] * 12, author=NAME)
    others = posts(["地铁停了，大家绕路，地铁停了"] * 8, start=12)
    (mention,) = posts([f"同问@{NAME} //@{NAME}:鹈鹕在哪//@苔痕:几点恢复"], start=30)
    repost = replace(posts(["看看"], start=31)[0], text=f"看看 {own[0].text}", repost_of=own[0].id)
    return in_order(own, others, [mention, repost], posts(texts("zoo_cub", 20)))


def test_author_is_gone_from_every_table_and_does_not_come_back(place, stream):
    rejects = [Reject("a", 1, "no time", json.dumps({"author": NAME})), Reject("a", 2, "no time", f"{NAME}0,别人的")]
    run(place, stream, rejects[:1], encoder="none", min_authors=1)
    where = [f"--{name}={value}" for name, value in place.items()]
    with fake_server(name_by_keywords) as vendor:
        tingchao("label", *where, "--llm", "vllm", "--llm-url", vendor.url)
    before = stored(place)
    assert {"checkpoints", "keyword_rows", "label_rows", "post_rows", "reject_rows", "topic_rows"} <= set(traces(place))
    assert "12 posts erased" in tingchao("forget", "--author", NAME, *where).stderr
    assert traces(place) == []
    assert run(place, stream, rejects[:1]).new == 0
    assert traces(place) == []
    after = stored(place)
    assert (after["assignments"], after["prevalence"]) == (before["assignments"], before["prevalence"])
    assert [post["text"] for post in after["posts"][-2:]] == ["同问  几点恢复", "看看"]
    assert all(topic["label"] for topic in after["topics"])
    run(place, posts(["地铁停了，大家绕路"] * 3, start=40), rejects)
    tingchao("forget", "--author", NAME, *where, exit_code=2)
    assert [reject["raw"] for reject in stored(place)["rejects"]] == ["", rejects[1].raw]


def test_post_is_gone_from_a_running_trackers_log_and_from_the_disk(tmp_path):
    stream = posts([f"{SECRET} zq7-marker-4471", *texts("zoo_cub", 20)], author=None)
    stream[0] = replace(stream[0], author=NAME)

    def files_with(word):
        return [
            file for file in Path("tingchao-data").rglob("*") if file.is_file() and word.encode() in file.read_bytes()
        ]

    with Server("--encoder", "none") as server:
        server.become().post(as_lines(stream))
        assert files_with("zq7-marker")
        tingchao("forget", "--post", stream[0].id)
        server.kill()
    assert files_with("zq7-marker") == files_with(NAME) == []
    assert traces(Path("tingchao-data")) == []
    assert len(stored(Path("tingchao-data"))["posts"]) == 21


def test_retention_is_off_by_default_and_then_erases_only_old_text():
    old, new = posts(["#东桥封闭#绕行 鹈鹕"] + ["#东桥封闭#绕行"] * 9), posts(["#西市停电#抢修"] * 6)
    new = [replace(post, created_at=datetime.now(UTC) - timedelta(days=2)) for post in new]
    file, data = write_json_lines(Path("posts.jsonl"), old + new), Path("tingchao-data")
    tingchao("run", file, "--encoder", "none")
    assert all(post["text"] for post in stored(data)["posts"])
    tingchao("run", file, "--retention-days", 30)
    tables = stored(data)
    assert [bool(post["raw_text"] or post["author"]) for post in tables["posts"]] == [False] * 10 + [True] * 6
    assert [(topic["label"], topic["posts"]) for topic in tables["topics"]] == [("东桥封闭", 10), ("西市停电", 6)]
    assert "绕行 鹈鹕".encode() not in everything_in(data)["checkpoints"]
