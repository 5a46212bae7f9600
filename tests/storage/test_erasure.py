import json
import shutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from urllib.parse import quote

import pytest

from commands import tingchao
from formats import thaw
from rigs.dying import dies
from rigs.fake_http import fake_server, name_by_keywords
from rigs.processes import Server
from stores import commit, database_at, durable_at, run, settings_for, stored
from streams import START, as_lines, in_order, posts, texts, write_json_lines
from tingchao.core.changes import StoryDescription, StoryEvent, TopicDescription
from tingchao.core.entries import Regroup
from tingchao.core.packing import repack
from tingchao.core.post import Reject
from tingchao.errors import StorageError
from tingchao.storage.database import Database, connect
from tingchao.storage.erasure.aging import erase_older
from tingchao.storage.erasure.forgetting import forget
from tingchao.storage.labels import LabelStore, StoryCall
from tingchao.storage.lease import take_lease
from tingchao.storage.mutations import mutate
from tingchao.storage.write.checkpoints import last_checkpoint, read_checkpoint, store_checkpoint
from tingchao.storage.write.writer import Writer
from traces import everything_in, files_in, hashed, holding, vector_of, written

pytestmark = pytest.mark.slow

NAME, NAMESAKE = "纸灯_962", "纸灯_962的猫"
SECRET, UNCRAWLED, OLDER = "鹈鹕巷保险柜密码", "犀牛桥的钥匙藏在花盆底下", "海獭街的账本锁在阁楼里面"
TRACES = [*written(NAME, "鹈鹕", "保险柜", "犀牛", "海獭"), *hashed(NAME)]


def repost(raw_text, original="", minute=40, **origin):
    """With the original's words added from another field, as the readers do."""
    (post,) = posts([raw_text], start=minute)
    return replace(post, text=f"{post.text} {original}".strip(), **origin)


def quoting(own, minute):
    """A post for each way in which others carry the author's words or name, with the text that must be left of it."""
    profile = f"<a href='/n/{quote(NAME)}'>@{NAME}</a>"
    cases = [
        (repost(f"同问@{NAME} //@{NAME}:鹈鹕在哪//@苔痕:几点恢复"), "同问 几点恢复"),
        (repost(f"真的吗//{profile}:鹈鹕飞了<br />保险柜空了"), "真的吗"),
        (repost("看看", own.text, repost_of=own.id), "看看"),
        (repost("没有编号", own.text), "没有编号"),
        (repost("去找找", UNCRAWLED, repost_of="77000001", original_author=NAME), "去找找"),
        (repost("我也去//@北窗:同去", UNCRAWLED, repost_of="77000001"), "我也去 同去"),
        (repost("", UNCRAWLED), ""),
        (repost(f"转发理由:不会吧\n原始用户: {NAME}\n转发内容: {OLDER}  原图 ", repost_of="77000002"), "不会吧"),
        (repost("是真的", OLDER, repost_of="77000002"), "是真的"),
        (replace(repost(f"祝福@{NAME}早日康复"), text=f"祝福@{NAME}早日康复"), "祝福@…早日康复"),
        (repost(f"好看 L{NAME}的微博视频"), "好看"),
    ]
    moment = START + timedelta(minutes=minute)
    return {replace(post, created_at=moment): text for post, text in cases}


@pytest.fixture
def own():
    return posts([f"#{SECRET}#地铁停了"] * 12, author=NAME)


@pytest.fixture
def quotes(own):
    return quoting(own[0], 40)


@pytest.fixture
def stream(own, quotes):
    others = posts(["地铁停了，大家绕路，地铁停了"] * 8, start=12)
    return in_order(own, others, quotes, posts(texts("zoo_cub", 20)))


REJECTS = [
    Reject("a", 1, "no time", json.dumps({"author": NAME})),
    Reject("a", 2, "no time", json.dumps({"text": f"祝福@{NAME}早日康复"})),
    Reject("a", 3, "no time", f"8,,{UNCRAWLED}"),
]


def flags(place):
    return [f"--{name}={value}" for name, value in place.items()]


def forgotten(place, ids=(), authors=()):
    with durable_at(place) as durable:
        return forget(durable.store, list(ids), list(authors), durable.run_command)


def texts_of(place, wanted):
    found = {post["id"]: post["text"] for post in stored(place)["posts"]}
    return {post: found[post.id] for post in wanted}


def counts(tables):
    """All but those of tone, which goes with the words."""
    prevalence = [row | dict.fromkeys(("negative", "positive", "with_tone")) for row in tables["prevalence"]]
    return tables["assignments"], prevalence, [(t["id"], t["posts"], t["authors"]) for t in tables["topics"]]


def test_author_is_gone_from_everything_and_does_not_come_back(place, stream, own, quotes):
    run(place, stream, REJECTS, encoder="none", min_authors=1)
    with fake_server(name_by_keywords) as vendor:
        tingchao("label", *flags(place), "--llm", "vllm", "--llm-url", vendor.url)
    before = stored(place)
    tables = {"checkpoints", "keyword_rows", "label_rows", "placement_rows", "post_rows", "reject_rows", "topic_rows"}
    assert tables <= holding(place, TRACES)
    said = tingchao("forget", "--author", NAME, *flags(place)).stderr
    assert "12 posts erased, words or names cut out of 11 other posts, 3 rejects erased" in " ".join(said.split())
    assert holding(place, TRACES) == set()
    assert texts_of(place, quotes) == quotes
    assert counts(stored(place)) == counts(before)
    assert all(topic["label"] for topic in stored(place)["topics"])

    later, unrelated = quoting(own[1], 50), Reject("a", 4, "no time", f"{NAME}0,别人的")
    resent = [replace(reject, source="b") for reject in REJECTS]
    assert run(place, in_order(stream, later), [*REJECTS, *resent]).new == len(later)
    assert holding(place, TRACES) == set()
    assert texts_of(place, later) == later
    run(place, [], [unrelated])
    tingchao("forget", "--author", NAME, *flags(place), exit_code=2)
    assert sorted(reject["raw"] for reject in stored(place)["rejects"]) == [""] * 6 + [unrelated.raw]


@pytest.mark.parametrize("method", ["fused", "glmtopic"])
def test_vectors_are_gone_from_everything(tmp_path, method, stream, own, quotes):
    run(tmp_path, stream, method=method)
    vectors = [vector_of(post) for post in (own[0], *quotes) if "犀牛" in post.text or "鹈鹕" in post.text]
    assert all(vector in everything_in(tmp_path)["checkpoints"] for vector in vectors)
    forgotten(tmp_path, authors=[NAME])
    assert holding(tmp_path, [*TRACES, *vectors]) == set()


def test_other_peoples_names_and_words_stay(tmp_path):
    mentions = [
        f"祝福@{NAMESAKE}早日康复",
        f"@{NAME}0 你好",
        "回复@半糖主义:好",
        "@半糖主义真棒",
        "半糖去冰",
        "@半糖饼干快来",
    ]
    stream = [*posts(["我是猫"], author=NAMESAKE), *posts(["你好"], author="半糖"), *posts(mentions, start=5)]
    run(tmp_path, stream, encoder="none")
    forgotten(tmp_path, authors=[NAME, "半糖"])
    later = [*posts(["新来的"], start=20, author="半糖橘子"), *posts([*mentions, "@半糖橘子欢迎"], start=21)]
    run(tmp_path, later)
    left = [*mentions[:-1], "@…饼干快来"]
    assert [post["raw_text"] for post in stored(tmp_path)["posts"]] == [
        *("我是猫", "", *left),
        *("新来的", *left, "@半糖橘子欢迎"),
    ]


def test_later_posts_of_the_author_are_stored_and_may_be_reposted(tmp_path, own):
    run(tmp_path, own, encoder="none")
    forgotten(tmp_path, authors=[NAME])
    (back,) = posts(["我回来了，今天去看展览"], start=30, author=NAME)
    origin = {"repost_of": back.id, "original_author": NAME}
    reposts = [repost("欢迎", back.text, **origin), repost("同去", back.text, minute=41, **origin)]
    run(tmp_path, [back, reposts[0]])
    run(tmp_path, reposts[1:])
    forgotten(tmp_path, authors=["欢"])  # whose search meets one of the reposts
    assert [(post["author"], post["text"]) for post in stored(tmp_path)["posts"][12:]] == [
        (post.author, post.text) for post in (back, *reposts)
    ]


def test_one_post_goes_with_its_quotes_and_nothing_leads_to_it_from_its_author(tmp_path):
    gone, stays = posts([f"#地铁停运#{OLDER}//@北窗:路上小心", "#地铁停运#地铁停了"], every=7, author=NAME)

    def answers(minute):
        return {
            repost(f"是吗//@{NAME}:#地铁停运#{OLDER}//@北窗:路上小心", minute=minute): "是吗 路上小心",
            repost(f"哪里//@{NAME}:海獭街的账", minute=minute, parent=gone.id, repost_of="7"): "哪里",
            repost(f"对//@{NAME}:地铁停了", minute=minute): "对 地铁停了",
            repost(f"回复@{NAME}:好的", minute=minute, parent=gone.id): "好的",
        }

    earlier, later = answers(40), answers(50)
    run(tmp_path, in_order([gone, stays], posts(["#地铁停运#地铁停了"] * 8), earlier), encoder="none")
    before = stored(tmp_path)
    assert before["assignments"][0]["topic"] == next(a["topic"] for a in before["assignments"] if a["id"] == stays.id)
    forgotten(tmp_path, [gone.id])
    assert counts(stored(tmp_path)) == counts(before)
    run(tmp_path, list(later))
    assert holding(tmp_path, written("海獭")) == set()
    assert texts_of(tmp_path, [*earlier, *later, stays]) == earlier | later | {stays: stays.text}
    assert not any(NAME in post["raw_text"] for post in stored(tmp_path)["posts"] if post["parent"])
    with database_at(tmp_path) as database:
        keyed = database.rows(f"SELECT DISTINCT id FROM placement_rows WHERE author_key = {stays.author_key}")
    assert keyed == [{"id": stays.id}]


def test_post_that_only_reposts_held_is_erased_and_stays_so_when_it_is_crawled(tmp_path):
    (post,) = posts([UNCRAWLED], author=NAME)
    run(tmp_path, [repost("去找找", UNCRAWLED, repost_of=post.id, original_author=NAME)], encoder="none")
    assert forgotten(tmp_path, [post.id]).others == 1
    assert run(tmp_path, [post]).new == 1
    assert holding(tmp_path, TRACES) == set()


def test_no_statement_holds_a_name_its_hash_or_words(tmp_path, stream, monkeypatch):
    run(tmp_path, stream, REJECTS, encoder="none", min_authors=1)
    sent = []

    def recording(send):
        return lambda database, text, **values: sent.append((text, values)) or send(database, text, **values)

    for method in ("execute", "rows", "stream"):
        monkeypatch.setattr(Database, method, recording(getattr(Database, method)))
    forgotten(tmp_path, authors=[NAME])
    assert sum("UPDATE" in text for text, _ in sent) >= 6
    assert [text for text in map(repr, sent) if any(trace in text.encode() for trace in TRACES)] == []


def test_post_is_gone_from_a_running_trackers_log_and_from_the_disk_and_is_not_taken_again():
    data = Path("tingchao-data")
    stream = posts([f"{SECRET} zq7-xjvwkb-4471", *texts("zoo_cub", 20)])
    stream[0] = replace(stream[0], author=NAME)
    again = {"id": "again", "created_at": "2026-03-02 10:00", "text": "看看"}
    again["retweeted_status"] = {"id": stream[0].id, "text": stream[0].text}
    with Server("--encoder", "none") as server:
        server.become().post(as_lines(stream))
        assert b"zq7-xjvwkb" in files_in(data)
        tingchao("forget", "--post", stream[0].id)
        server.post([json.dumps(again), json.dumps({"id": stream[0].id, "text": stream[0].text})])
        server.kill()
    assert b"zq7-xjvwkb" not in files_in(data)
    assert holding(data, [*TRACES, b"zq7-xjvwkb"]) == set()
    assert [len(stored(data)[table]) for table in ("posts", "rejects")] == [22, 1]


class Killed(BaseException):
    pass


def test_forget_that_is_cut_short_at_any_mutation_finishes_when_run_again(tmp_path, stream, quotes, monkeypatch):
    run(whole := tmp_path / "whole", stream, REJECTS, encoder="none", min_authors=1)
    before, execute = counts(stored(whole)), Database.execute
    for fatal in count(1):
        mutations = count(1)

        def dying(database, text, mutations=mutations, fatal=fatal, **values):
            execute(database, text, **values)
            if "mutations_sync" in text and next(mutations) == fatal:
                raise Killed

        folder = shutil.copytree(whole, tmp_path / str(fatal), symlinks=True)
        with monkeypatch.context() as patch:
            patch.setattr(Database, "execute", dying)
            try:
                forgotten(folder, authors=[NAME])
                break
            except Killed:
                pass
        forgotten(folder, authors=[NAME])
        assert holding(folder, TRACES) == set()
        assert everything_in(folder)["erasure_operands"] == b""
        assert texts_of(folder, quotes) == quotes
        assert counts(stored(folder)) == before
    assert fatal > 7


def test_forget_that_is_killed_again_and_again_finishes(tmp_path, stream):
    run(tmp_path, stream, REJECTS, encoder="none", min_authors=1)
    before, command = counts(stored(tmp_path)), ("forget", "--author", NAME, "--data", tmp_path)
    assert all(dies(write, "during", *command) for write in (5, 18, 31))
    tingchao(*command)
    assert holding(tmp_path, TRACES) == set()
    assert counts(stored(tmp_path)) == before


@pytest.mark.parametrize("by_age", [False, True])
def test_no_request_waits_for_a_mutation(clickhouse, own, by_age, monkeypatch):
    """The server holds the mutation back until the client has come back three times to ask about it."""
    place, rows, asked = {"clickhouse": clickhouse}, Database.rows, count(1)
    run(place, own, encoder="none")

    def releasing(database, text, **values):
        found = rows(database, text, **values)
        if "NOT is_done" in text and any(row["table"] == "post_rows" for row in found) and next(asked) == 3:
            database.execute("SYSTEM START MERGES post_rows")
        return found

    with monkeypatch.context() as patch, durable_at(place) as durable:
        patch.setattr(Database, "rows", releasing)
        durable.store.execute("SYSTEM STOP MERGES post_rows")
        if by_age:
            erase_older(durable.store, int(START.timestamp()) + 3600, durable.run_command)
        else:
            forget(durable.store, [], [NAME], durable.run_command)
    assert next(asked) > 3
    assert holding(place, TRACES) == set()


def test_new_key_cannot_be_worked_out_from_the_name(clickhouse):
    place = {"clickhouse": clickhouse}
    for start in (0, 10):
        run(place, posts(["地铁停了"] * 2, start=start, author=NAME), encoder="none")
        forgotten(place, authors=[NAME])
    with database_at(place) as database:
        keys = [row["author_key"] for row in database.rows("SELECT author_key FROM placements ORDER BY created_at")]
    assert keys[0] == keys[1] != keys[2] == keys[3]


def test_mutation_that_fails_is_an_error_with_its_cause(tmp_path, own):
    run(tmp_path, own, encoder="none")
    with database_at(tmp_path) as database, pytest.raises(StorageError, match=r"(?s)cannot finish .* no room"):
        mutate(database, "post_rows", "DELETE WHERE throwIf(id != '', 'no room')")


def test_retention_is_off_by_default_and_then_erases_only_what_is_old():
    old = [*posts(["#东桥封闭#绕行 鹈鹕"], author=NAME), *posts(["#东桥封闭#绕行"] * 9, start=1)]
    new = [replace(post, created_at=datetime.now(UTC) - timedelta(days=2)) for post in posts(["#西市停电#抢修"] * 6)]
    file, data = write_json_lines(Path("posts.jsonl"), old + new), Path("tingchao-data")
    tingchao("run", file, "--encoder", "none")
    before = stored(data)
    assert all(post["text"] for post in before["posts"])
    tingchao("run", file, "--retention-days", 30)
    tables = stored(data)
    assert [bool(post["raw_text"] or post["author"]) for post in tables["posts"]] == [False] * 10 + [True] * 6
    assert [(topic["label"], topic["posts"]) for topic in tables["topics"]] == [("东桥封闭", 10), ("西市停电", 6)]
    assert counts(tables) == counts(before)
    assert holding(data, [*written(NAME, "绕行 鹈鹕"), *(key for post in old for key in hashed(post.author))]) == set()


def test_author_whose_posts_grow_old_on_different_days_is_still_counted_once(tmp_path):
    regular = posts(["#东桥封闭#还在绕行"] * 3, every=120, author=NAME)
    run(tmp_path, in_order(regular, posts(["#东桥封闭#还在绕行"] * 9, every=30)), encoder="none")
    before = counts(stored(tmp_path))
    assert before[2][0][1:] == (12, 10)
    for post in regular:
        with durable_at(tmp_path) as durable:
            erase_older(durable.store, int(post.created_at.timestamp()) + 600, durable.run_command)
        assert counts(stored(tmp_path)) == before
    assert holding(tmp_path, hashed(NAME)) == set()


def test_name_leaves_the_label_of_a_topic_whose_posts_have_grown_old(tmp_path):
    run(tmp_path, posts([f"#{NAME}道歉#终于等到"] * 9), encoder="none")
    with durable_at(tmp_path) as durable:
        erase_older(durable.store, int(START.timestamp()) + 3600, durable.run_command)
    assert "topic_rows" in holding(tmp_path, written(NAME))
    forgotten(tmp_path, authors=[NAME])
    assert holding(tmp_path, written(NAME)) == set()


def test_what_format_1_erased_is_erased_again_by_the_first_writer(tmp_path):
    with connect(settings_for(thaw(1, tmp_path)), create=False) as database:
        query = "SELECT id, text, author FROM post_rows WHERE length(text) > 60 ORDER BY created_at DESC LIMIT 1"
        gone = database.rows(query)[0] | {"text": SECRET}
        ids = [row["id"] for row in database.rows("SELECT id FROM post_rows WHERE author = {author:String}", **gone)]
        # What its `forget` did, and a repost that it took afterwards.
        mutate(
            database,
            "post_rows",
            "UPDATE text = '', raw_text = '', author = '' WHERE id IN {ids:Array(String)}",
            ids=ids,
        )
        database.execute(
            """INSERT INTO post_rows SELECT * REPLACE ('again' AS id, concat('看看 ', {text:String}) AS text,
            '看看' AS raw_text, '北窗' AS author, {id:String} AS repost_of, 0 AS block) FROM post_rows LIMIT 1""",
            **gone,
        )
        database.execute(
            """INSERT INTO post_rows SELECT * REPLACE ('masked' AS id, {text:String} AS text,
            concat('原始用户: …\\n转发内容: ', {text:String}) AS raw_text, 0 AS block) FROM post_rows LIMIT 1""",
            text=OLDER,
        )

        def blank(document, _):
            for topic in document["state"]["book"]["topics"].values():
                for member in (topic["first"], *topic["recent"], *topic["earlier"]):
                    member["text"] *= member["id"] not in ids

        number = last_checkpoint(database)
        store_checkpoint(database, number + 1, repack(read_checkpoint(database, number), blank))
    traces = [*hashed(gone["author"]), *written(SECRET, OLDER)]
    assert {"checkpoints", "placement_rows", "post_rows"} <= holding(tmp_path, traces)
    with database_at(tmp_path) as database:
        before = database.rows("SELECT id, posts, authors FROM topics ORDER BY id")
    with durable_at(tmp_path) as durable:
        assert durable.admit([repost("又来", SECRET, repost_of=gone["id"], id="later")]).new[0].text == "又来"
        assert durable.store.rows("SELECT id, posts, authors FROM topics ORDER BY id") == before
        assert durable.store.rows("SELECT * FROM tombstones WHERE salt = ''") == []
    assert holding(tmp_path, traces) == set()


REPORT = "#东桥封闭#2日，交警发布通报称，东桥因鹈鹕筑巢（记者 林舟）封闭，车辆须绕行。"


@pytest.mark.parametrize("how", ["post", "author", "age"])
def test_summary_of_a_topic_and_of_its_story_goes_with_its_post(tmp_path, how):
    (report,) = posts([REPORT], author=NAME)
    others = posts(["#东桥封闭#车辆须绕行"] * 14, start=5) + posts(["#西市停电#抢修"] * 10, start=30)
    run(tmp_path, [report, *others], encoder="none")
    with durable_at(tmp_path) as durable:
        durable.run_command(Regroup(16, 1))
    assert {"topic_rows", "story_rows", "checkpoints"} <= holding(tmp_path, written("鹈鹕筑巢封闭"))
    with durable_at(tmp_path) as durable:
        if how == "age":
            erase_older(durable.store, int(START.timestamp()) + 60, durable.run_command)
        else:
            forget(durable.store, [report.id] * (how == "post"), [NAME] * (how == "author"), durable.run_command)
        assert all(row["summary"] for row in durable.store.rows("SELECT summary FROM stories"))
    single_words = () if how == "age" else ("鹈鹕", "林舟")  # keywords outlive a retention
    assert holding(tmp_path, written("桥因鹈", "报称，", "筑巢封闭", *single_words)) == set()


@pytest.mark.parametrize("by_age", [False, True])
def test_what_only_storage_holds_of_a_story_goes_and_other_quotations_stay(place, by_age):
    """The Tracker never knew these topics. Topic 1 has left story 2, whose description still quotes it."""
    gone, stays, other = posts([f"{OLDER}。", REPORT, f"{UNCRAWLED}。"], every=10)
    kept = "2日，交警发布通报称，东桥因鹈鹕筑巢封闭，车辆须绕行。"
    first = commit([(gone, 1), (stays, 2), (other, 3)], listed=[3])
    for topic, summary in ((1, gone.text), (2, kept)):
        first.changes.topics[topic] = TopicDescription(topic, "东桥", [], "ended", 0.0, summary=summary)
    first.changes.stories[2] = StoryDescription(2, "东桥：海獭街", ["阁楼", "东桥"], gone.text)
    first.changes.stories[3] = StoryDescription(3, "东桥封闭", [], kept)
    events = ("born", 2, 2), ("joined", 2, 1), ("born", 3, 3), ("born", 1, 1, 2), ("joined", 3, 2, 2)
    first.changes.story_lineage += [StoryEvent(0.0, *event) for event in events]
    with database_at(place) as database, take_lease(database) as lease:
        Writer(database, lease).commit(first)
        LabelStore(database).record(StoryCall(2, "labelled", "new", "glm", "海獭街风波", topics=[1, 2], sizes=[1, 1]))
    assert holding(place, written("海獭")) >= {"topic_rows", "story_rows", "story_label_rows"}
    with durable_at(place, encoder="none") as durable:
        if by_age:
            erase_older(durable.store, int(START.timestamp()) + 60, durable.run_command)
        else:
            forget(durable.store, [gone.id], [], durable.run_command)
        stories = durable.store.rows("SELECT label, keywords, summary FROM story_rows ORDER BY id")
        topics = durable.store.rows("SELECT summary FROM descriptions ORDER BY id")
    assert [row["summary"] for row in (*topics, *stories)] == ["", kept, "", "", kept]
    assert (stories[0]["label"], stories[0]["keywords"]) == (
        ("东桥：海獭街", ["阁楼", "东桥"]) if by_age else ("", ["东桥"])
    )
    assert holding(place, written("账本") if by_age else written("账本", "海獭", "阁楼")) == set()


def test_name_leaves_the_labels_of_a_story_whose_posts_have_grown_old(tmp_path):
    first = commit(listed=[1, 2])
    first.changes.stories[1] = StoryDescription(1, f"{NAME}道歉", [NAME])
    first.changes.story_lineage += [StoryEvent(0.0, "born", 1, 1), StoryEvent(0.0, "born", 2, 2)]
    with database_at(tmp_path) as database, take_lease(database) as lease:
        Writer(database, lease).commit(first)
        LabelStore(database).record(StoryCall(2, "labelled", "new", "glm", "道歉", f"{NAME}发文道歉"))
    with durable_at(tmp_path, encoder="none") as durable:
        forget(durable.store, [], [NAME], durable.run_command)
    assert holding(tmp_path, written(NAME)) == set()
