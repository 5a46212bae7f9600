"""Editing, finding and comparing in a browser, where a slip or a stale figure would mislead."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from rigs.dashboard import DESKTOP, PHONE, visiting
from rigs.processes import Server
from stores import database_at, run
from streams import START, as_lines, in_order, posts
from tingchao.storage.outbox import Attempt, Outbox

TOKEN = os.urandom(12).hex()
_NAMES = "东桥封闭 西市停电 南湖涨水 北山起火 港口罢工 机场延误 球队夺冠 新片上映 油价下调 高考放榜 老街改造 熊猫出生"
NAMES = _NAMES.split()
STREAM = in_order(
    *(posts([f"#{name}#全城关注"] * (30 - n), start=7 * n, every=0.5) for n, name in enumerate(NAMES)),
    posts(["特斯拉 Model Y 降价了", "Y 字路口有辆 Model 车降价"], start=20),
)


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    directory = tmp_path_factory.mktemp("jobs")
    run(directory, STREAM, encoder="none")
    with database_at(directory) as store:
        (message,) = store.rows("SELECT id FROM messages ORDER BY at LIMIT 1")
        Outbox(store).record("desk", [message["id"]], Attempt(START, False, "HTTP 500"))
    desk = {"kind": "webhook", "url": "http://127.0.0.1:9/", "secret": "s3cret", "only_watches": True}
    settings = {"TINGCHAO_TOKEN": TOKEN, "TINGCHAO_LANGUAGE": "en", "TINGCHAO_CHANNELS": json.dumps({"desk": desk})}
    with Server("--data", directory, **settings) as started:
        started.ids = {topic["label"]: topic["id"] for topic in started.become().get("/api/topics")}
        assert list(started.ids) == NAMES
        for topic in started.get("/api/topics"):
            if topic["story"] != topic["id"]:  # the words that they share make them one story
                started.http.delete(f"/api/stories/{topic['story']}/topics/{topic['id']}").raise_for_status()
        yield started
        assert "Traceback" not in started.log


@pytest.fixture
def visitor(request, browser, server):
    with visiting(browser, server, getattr(request, "param", DESKTOP)) as started:
        started.page.request.post("/session", headers={"Authorization": f"Bearer {TOKEN}"})
        yield started


def compared(visitor):
    return [trace["name"] for trace in visitor.traces("comparison")]


@pytest.mark.parametrize(
    ("words", "found"),
    [("Model\u3000降价", 2), ("Model\xa0降价", 2), ('"Model Y"', 1), ("“model\u3000y” 降价", 1), ('"', 0)],
)
def test_search_takes_any_space_and_a_phrase_in_quotes(server, words, found):
    assert len(server.get("/api/posts", q=words)) == found
    page = server.http.get("/search", params={"q": words, "by": "posts"}).text
    assert page.count('<article class="post">') == found
    assert (f"<dd>{found}</dd>" in page) == bool(found)


def test_search_finds_a_topic_by_words_that_only_its_posts_have(visitor, server):
    assert len(server.get("/api/topics", q="城关")) == len(server.get("/api/stories", q="城关")) == len(NAMES)
    visitor.open("/search?q=城关")
    assert visitor.texts("#results .entry > div > a") == NAMES[::-1]


def test_search_adds_to_a_comparison_up_to_its_limit(visitor, server):
    page = visitor.page
    visitor.open("/explore?" + "&".join(f"compare={server.ids[name]}" for name in NAMES[:9]))
    page.locator("#search").fill("全城")
    visitor.press("Search")
    page.get_by_label(f"Compare {NAMES[11]}").check()
    expect(page.get_by_label(f"Compare {NAMES[10]}")).to_be_disabled()
    visitor.press("Compare the ticked")
    assert sorted(compared(visitor)) == sorted([*NAMES[:9], NAMES[11]])
    expect(page.locator("#chart-comparison")).to_be_in_viewport(ratio=0.9)
    assert visitor.texts("#comparison header small") == ["In steps of 5 min"]
    assert max(visitor.traces("comparison")[0]["y"]) == 10
    visitor.open("/explore?" + "&".join(f"compare={topic}" for topic in server.ids.values()))
    assert compared(visitor) == NAMES[:10] and "the last 2 are left out" in visitor.texts(".banner")[0]


def test_story_has_one_colour_in_the_map_and_the_tree(visitor):
    visitor.open("/explore")
    (bubbles,), (_, bars) = visitor.traces("map"), visitor.traces("tree")
    assert bubbles["customdata"] == bars["customdata"]
    drawn = [bytes(map(int, colour[5:].split(",")[:3])).hex() for colour in bubbles["marker"]["color"]]
    assert drawn == [colour[1:] for colour in bars["marker"]["color"]]


@pytest.mark.parametrize("visitor", [DESKTOP, PHONE], indirect=True, ids=["mouse", "finger"])
@pytest.mark.parametrize("chart", ["map", "tree", "graph"])
def test_each_name_in_a_chart_opens_its_own_page(visitor, chart):
    visitor.open("/explore")
    links = visitor.page.locator(f"#chart-{chart}").get_by_role("link")
    names = links.all_text_contents()
    assert len(names) >= 5
    for number, name in list(enumerate(names))[:: 1 if chart == "map" else 4]:
        link = links.nth(number)
        if number == 0:
            link.press("Enter")
        else:
            link.tap() if visitor.page.viewport_size == PHONE["viewport"] else link.click()
        expect(visitor.page.locator("h1")).to_have_text(name)
        visitor.page.go_back()
        expect(links).to_have_count(len(names))
        visitor.settle()


def test_time_field_stays_while_it_is_typed_in(visitor):
    visitor.open("/?at=2026-03-02T10:30")
    field = visitor.page.locator("#at")
    field.focus()
    for key in ("Tab", "Tab", "Tab", "0", "9"):
        visitor.page.keyboard.press(key)
    expect(visitor.page.locator("#clock time")).to_have_text("2026-03-02 09:30")
    visitor.page.keyboard.type("45")
    expect(visitor.page.locator("#clock time")).to_have_text("2026-03-02 09:45")


def test_board_tells_of_a_failing_channel_and_leads_to_its_messages(visitor):
    visitor.open("/")
    assert "The channel desk failed at 2026-03-02 09:00: HTTP 500" in visitor.texts("#health .banner")[0]
    visitor.follow("See the failed messages")
    assert visitor.texts("#history li bdi") == NAMES[:1]


def test_bad_parameter_keeps_the_page_and_is_explained_in_the_readers_language(visitor, server):
    page = visitor.page
    assert visitor.open("/?hours=0&field=sport&lang=zh").status == 200
    assert visitor.texts("#ignored") == ["地址中有无效的参数，已忽略：hours"]
    assert parse_qs(urlsplit(page.url).query)["field"] == ["sport"]
    visitor.open(f"/topics/{server.ids['东桥封闭']}")
    page.locator("#until").fill("2026-03-01T08:00")
    visitor.press("查看")
    assert visitor.texts("#notice, h1") == ["东桥封闭", "操作未完成：结束时间必须晚于开始时间。"]
    visitor.open("/watches")
    visitor.press("保存关注项")
    assert visitor.texts("#watch .problem") == ["操作未完成：请填写关注内容、关键词或必须包含的词。"]
    page.locator("#phrase").fill("长" * 300)
    visitor.press("回测 24 小时")
    assert visitor.texts("#watch .problem") == ["操作未完成：关注内容：不能超过 200 个字符"]
    visitor.open("/topics/999999")
    assert visitor.texts("#cause") == ["没有编号为 999999 的话题。"]


def test_form_outlives_the_session(visitor, server):
    page = visitor.page
    visitor.open("/watches")
    page.locator("#words").fill("停水, 停气")
    page.context.clear_cookies()
    visitor.press("Save the watch")
    page.locator("#sign-in-dialog input").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.locator("#watches")).to_contain_text("停水")
    assert [watch["words"] for watch in server.get("/api/watches")] == [["停水", "停气"]]


def test_merge_needs_a_fresh_choice_marks_a_muted_one_and_can_be_undone(visitor, server):
    page, (own, muted, other) = visitor.page, (server.ids[name] for name in NAMES[:3])
    server.http.patch(f"/api/topics/{muted}", json={"muted": True}).raise_for_status()
    visitor.open(f"/topics/{own}")
    search, choices = page.locator("#merge-dialog input"), page.locator("#merge-into")
    visitor.press("Merge")
    search.fill(NAMES[1])
    choices.select_option(label=f"{NAMES[1]} (29) · Muted")
    expect(page.locator("#merge-dialog .warning")).to_be_visible()
    visitor.press("Cancel")
    visitor.press("Merge")
    expect(choices).to_have_value("")
    search.fill(NAMES[2])
    choices.select_option(str(other))
    search.press("Enter")
    expect(choices).to_have_value("")
    assert server.get(f"/api/topics/{own}")["id"] == own
    choices.select_option(str(other))
    visitor.press("Merge them")
    assert visitor.texts("h1, #total dd") == [NAMES[2], "58"]
    visitor.press("Undo")
    assert visitor.texts("h1, #total dd") == [NAMES[0], "30"]


def test_open_topic_page_follows_in_all_its_parts(visitor, server):
    page, topic = visitor.page, server.ids["熊猫出生"]
    visitor.open(f"/topics/{topic}")
    (first,) = posts(["#熊猫出生#最早的消息"], start=76, author="动物园")
    server.post(as_lines([replace(first, reposts=99, region="四川")])).raise_for_status()
    server.http.patch(f"/api/topics/{topic}", json={"muted": True, "name": "幼崽"}).raise_for_status()
    expect(page.locator("#mute")).to_have_text("Unmute")
    expect(page.locator("#posts .post p").first).to_have_text(first.text)
    expect(page.locator("#authors td").first).to_have_text("动物园")
    expect(page.locator("#chart-regions")).to_contain_text("四川")
    expect(page.locator("#spread")).to_contain_text("动物园")
    assert page.title().startswith("幼崽") and page.locator("#rename-dialog input").input_value() == "幼崽"


def test_past_explore_has_the_labels_of_the_past_board(visitor, server):
    topic = server.ids["老街改造"]
    server.post(
        as_lines(posts(["#老街改造#全城关注#青石巷拆迁#"] * 10 + ["#青石巷拆迁#全城关注"] * 90, start=90, every=0.1))
    )
    server.http.post(f"/api/topics/{server.get('/api/posts')[0]['topic']}/merge", json={"into": topic})
    server.http.patch(f"/api/topics/{topic}", json={"name": ""}).raise_for_status()
    assert server.get(f"/api/topics/{topic}")["label"] == "青石巷拆迁"
    visitor.open("/?at=2026-03-02T10:25")
    then = visitor.texts(".board .name a")
    visitor.open(f"/explore?at=2026-03-02T10:25&compare={topic}")
    assert visitor.texts("#stories a") == then and "老街改造" in visitor.texts("#mapped a")
    assert "青石巷" not in "".join(then + visitor.texts("#mapped a"))
    assert compared(visitor) == ["老街改造"]


def test_open_dashboards_share_a_refresh_until_an_edit(server):
    def refreshed(language="en"):
        answer = server.http.get(
            "/?hours=48", headers={"X-Tingchao-Refresh": "1", "Cookie": f"tingchao-language={language}"}
        )
        return answer.headers["X-Tingchao-Refresh"], answer.text

    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(refreshed, ["en"] * 6))
    assert [kind for kind, _ in answers].count("shared") >= 4 and 'lang="zh' in refreshed("zh")[1]
    story = server.get(f"/api/topics/{server.ids['油价下调']}")["story"]
    server.http.patch(f"/api/stories/{story}", json={"name": "成品油降价"}).raise_for_status()
    kind, page = refreshed()
    assert kind == "new" and "成品油降价" in page
