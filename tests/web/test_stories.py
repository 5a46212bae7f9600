"""Stories in the HTTP API and on the dashboard. Each test but the last leaves them as it found them."""

from dataclasses import replace
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from rigs.dashboard import PHONE, visiting
from rigs.processes import Server
from stores import run
from streams import DAY, as_lines, in_order, posts

# Unrelated to each other, so that only the analyst's hand makes them one story.
PARTS = ["东桥封闭", "西市停电", "南湖涨水", "北站晚点", "老城断网", "机场大雾"]
MARKUP = "<img src=x onerror=alert(1)>{story}$&"
OUTAGE = [posts([f"#{name}#"] * (14 - n), start=40 * n, every=1) for n, name in enumerate(PARTS)]
MATCH = posts(["#青岚男篮夺冠#总决赛球队主教练和球员赢下比赛"] * 20, start=250)
SHARES = posts(["#澄海银行股价大跌#上市公司财报净利润下降，市值蒸发百亿元"] * 8, start=280)
OLD = posts(["#山谷灯会#"] * 7, start=-90 * DAY)


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    directory = tmp_path_factory.mktemp("stories")
    run(directory, in_order(OLD, *OUTAGE, MATCH, SHARES), encoder="none")
    with Server("--data", directory, TINGCHAO_LANGUAGE="en") as started:
        started.become()
        *started.parts, started.match, started.shares, started.old = (
            started.get("/api/posts", author=group[-1].author)[0]["topic"] for group in (*OUTAGE, MATCH, SHARES, OLD)
        )
        started.story, started.emptied = (story_of(started, topic) for topic in started.parts[:2])
        for topic in started.parts[1:]:
            started.http.put(f"/api/stories/{started.story}/topics/{topic}").raise_for_status()
        started.http.patch(f"/api/stories/{started.story}", json={"name": "全城故障"}).raise_for_status()
        yield started
        assert "Traceback" not in started.log


@pytest.fixture
def visitor(browser, server):
    with visiting(browser, server) as started:
        yield started


def story_of(server, topic):
    return server.get(f"/api/topics/{topic}")["story"]


def test_api_ranks_filters_and_pages_stories(server):
    outage, match, shares, _ = stories = server.get("/api/stories")
    assert (outage["label"], outage["topics"], outage["posts"]) == ("全城故障", server.parts, 69)
    assert outage["first_post"] == OUTAGE[0][0].id and outage["born_at"].endswith("+08:00")
    assert (match["field"], shares["field"]) == ("sport", "business")
    assert server.get("/api/stories", field=["business", "sport"]) == [match, shares]
    assert server.get("/api/stories", limit=2, offset=1) == stories[1:3]
    assert server.get("/api/stories", q="全城") == server.get("/api/stories", topic=server.parts[3]) == [outage]
    assert server.get("/api/stories", since="2026-03-02T13:00") == [match, shares]
    assert server.get(f"/api/stories/{server.story}") == server.get(f"/api/stories/{server.emptied}") == outage
    (topic,) = server.get("/api/topics", field="sport")
    assert (topic["id"], topic["field"], topic["summary"]) == (server.match, "sport", match["summary"])


def test_api_gives_a_storys_lineage(server):
    events = server.get(f"/api/stories/{server.emptied}/lineage")
    joined = [(e["topic"], e["cause"]) for e in events if e["event"] == "joined" and e["story"] == server.story]
    assert joined[:5] == [(topic, "analyst") for topic in server.parts[1:]]
    assert ("merged", server.emptied, server.story) in [(e["event"], e["story"], e["other"]) for e in events]
    assert server.get(f"/api/stories/{server.story}/lineage", limit=2, offset=1) == events[1:3]
    assert server.get(f"/api/stories/{server.story}/lineage", until="2020-01-01") == []


def test_api_takes_a_topic_out_and_undoes_that(server):
    topic, before = server.parts[2], server.get(f"/api/stories/{server.story}")
    alone = server.http.delete(f"/api/stories/{server.story}/topics/{topic}").json()
    assert (alone["topics"], alone["label"]) == ([topic], PARTS[2]) and alone["id"] != server.story
    assert topic not in server.get(f"/api/stories/{server.story}")["topics"]
    assert server.http.post(f"/api/topics/{topic}/story/undo").json() == before


@pytest.mark.parametrize(
    ("request_line", "status", "cause"),
    [
        ("GET /api/stories/99999", 404, "No story has the id 99999"),
        ("GET /api/stories/0/lineage", 404, "No story has the id 0"),
        ("GET /api/stories?field=weather", 422, "society"),
        ("PATCH /api/stories/{story}", 422, "required"),
        ("PUT /api/stories/99999/topics/{match}", 404, "No story has the id 99999"),
        ("PUT /api/stories/0/topics/{part}", 404, "No story has the id 0"),
        ("PUT /api/stories/{story}/topics/99999", 404, "No topic has the id 99999"),
        ("PUT /api/stories/{story}/topics/{part}", 400, "already"),
        ("DELETE /api/stories/{story}/topics/{match}", 404, "is not in story"),
        ("DELETE /api/stories/{old}/topics/{old}", 400, "a story by itself already"),
        ("POST /api/topics/{old}/story/undo", 400, "nothing to undo"),
        ("GET /api/briefing?since=2026-04-01", 400, "period is empty"),
        ("GET /stories/99999", 404, "No story has the id 99999"),
        ("GET /alerts?story=99999", 404, "No story has the id 99999"),
        ("GET /?field=weather", 422, "society"),
    ],
)
def test_refusals_name_their_cause(server, request_line, status, cause):
    ids = {"story": server.story, "part": server.parts[0], "match": server.match, "old": server.old}
    response = server.http.request(*request_line.format(**ids).split())
    assert (response.status_code, cause in response.text) == (status, True), response.text


def test_api_gives_the_briefing_of_some_fields(server):
    whole, sport = (
        server.http.get("/api/briefing", params=query) for query in ({}, {"field": "sport", "language": "zh"})
    )
    assert whole.headers["Content-Type"].startswith("text/markdown") and "### 1. 全城故障" in whole.text
    assert "### 1. 青岚男篮夺冠" in sport.text and "只收录体育类" in sport.text and "全城故障" not in sport.text


def test_board_ranks_stories_and_folds_their_topics(visitor, server):
    page = visitor.page
    visitor.open("/?hours=6")
    assert visitor.texts(".board .name a") == ["全城故障", "青岚男篮夺冠", "澄海银行股价大跌"]
    assert visitor.texts("td.posts") == ["69", "20", "8"]
    assert visitor.texts(".board .tag")[1:] == ["Sport", "Business"]
    assert visitor.texts(".gist p")[1] == server.get("/api/stories")[1]["summary"] != ""
    assert visitor.texts(".topics a:visible") == PARTS[:3]
    page.get_by_text("3 more topics").press("Enter")
    assert visitor.texts(".topics a:visible") == PARTS
    row = visitor.download("Board")[0]
    assert (row["label"], row["topics"].split()) == ("全城故障", list(map(str, server.parts)))
    server.http.patch(f"/api/topics/{server.parts[0]}", json={"muted": True})
    try:
        expect(page.locator("td.posts").first).to_have_text("55")  # by itself, and still unfolded
        assert visitor.texts(".topics a:visible") == PARTS[1:] and visitor.texts("td.authors")[0] == "55"
        assert sum(next(trace for trace in visitor.traces("river") if trace.get("name") == "青岚男篮夺冠")["y"]) == 20
    finally:
        server.http.patch(f"/api/topics/{server.parts[0]}", json={"muted": False})


def test_fields_stay_in_the_address_for_the_past_the_download_and_the_briefing(visitor):
    page = visitor.page
    visitor.open("/?hours=6")
    for name in ("Sport", "Business"):
        page.get_by_label(name).check()
        visitor.settle()
    assert parse_qs(urlsplit(page.url).query) == {"hours": ["6"], "field": ["sport", "business"]}
    assert visitor.texts("td.rank, .board .name a") == ["1", "青岚男篮夺冠", "2", "澄海银行股价大跌"]
    assert [row["field"] for row in visitor.download("Board")] == ["sport", "business"]
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Briefing").click()
    expect(opened.value.locator("h3")).to_contain_text(["1. 青岚男篮夺冠", "2. 澄海银行股价大跌"])
    expect(opened.value.locator("li:first-child")).to_contain_text(["Sport", "Business"])
    expect(opened.value.locator(".legend span")).to_have_count(2)
    page.locator("#at").fill("2026-03-02T13:35")
    expect(page.locator(".board .name a")).to_have_text(["青岚男篮夺冠"])
    page.get_by_label("Sport").uncheck()
    expect(page.locator("#board")).to_contain_text("No stories in these fields")
    visitor.follow("All")
    assert visitor.texts(".board .name a") == ["全城故障", "青岚男篮夺冠"]


def test_story_has_its_timeline_on_its_curve_and_its_first_post_in_any_period(visitor, server):
    page = visitor.page
    visitor.open("/")
    visitor.follow("全城故障")
    assert page.url.endswith(f"/stories/{server.story}")
    assert visitor.texts("#figures dd")[:2] == ["69", "69"]
    assert visitor.texts("#timeline li a") == visitor.texts("#topics a[href^='/topics']") == PARTS
    curve, _, marks = visitor.traces("curve")
    assert sum(curve["y"]) == 69 and marks["customdata"] == server.parts
    assert marks["text"] == visitor.texts("#timeline .step")
    alerted = [row["label"] for row in visitor.download("Alerts")]
    assert set(alerted) == set(PARTS) >= set(visitor.texts("#alerts li a")) and len(visitor.texts("#alerts li")) == 6
    assert any("“西市停电” joined" in event for event in visitor.texts("#lineage li"))
    assert len(visitor.download("Posts")) == 69
    visitor.open(f"/stories/{server.emptied}?since=2026-03-02T11:00&until=2026-03-02T12:00")
    assert visitor.texts(".banner") == [f"Story {server.emptied} has merged into this one."]
    assert visitor.texts("#first-post .post b") == [OUTAGE[0][0].author]
    assert visitor.traces("curve")[-1]["customdata"] == server.parts[3:5]
    assert len(visitor.download("Posts")) == 11 + 10


def test_dates_name_their_year(visitor, server):
    visitor.open(f"/stories/{server.old}")
    assert visitor.texts("#first-post time") == ["2025-12-02 09:00"]
    assert "2025-12-02" in "".join(visitor.texts("#chart-curve .xtick"))
    visitor.open(f"/stories/{server.story}")
    assert visitor.texts("#first-post time") == ["2026-03-02 09:00"]


def test_topics_search_alerts_and_explore_lead_to_the_story(visitor, server):
    (alert,) = server.get("/api/alerts", topic=server.parts[3], kind="emerging")
    addresses = "/search?q=全城", "/search?q=北站", "/search?q=北站&by=posts", "/alerts", f"/alerts/{alert['id']}"
    for address in (*addresses, f"/topics/{server.parts[3]}", "/explore?hours=6"):
        assert f'href="/stories/{server.story}"' in server.http.get(address).text, address
    visitor.open("/explore?hours=6")
    assert "全城故障" in visitor.texts("#chart-tree .annotation-text")
    visitor.page.locator("#chart-tree .point").first.click(force=True)
    expect(visitor.page.locator("h1")).to_have_text("全城故障")
    visitor.follow("Its alerts")
    assert {row["story"] for row in visitor.download("Alerts")} == {str(server.story)}


def test_story_is_named_added_to_and_taken_from_by_keyboard_and_each_is_undone(visitor, server):
    page, notice, own = visitor.page, visitor.page.locator("#notice span"), story_of(server, server.match)
    topics = page.locator("#topics a[href^='/topics']")

    def undo(then):
        expect(page.locator("#notice").get_by_role("button", name="Undo")).to_be_focused()
        page.keyboard.press("Enter")
        expect(notice).to_have_text(then)

    visitor.open(f"/stories/{server.story}")
    page.locator("#name-story").press("Enter")
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(MARKUP)
    for address in ("/", "/search?q=北站", "/explore", f"/topics/{server.parts[0]}", "/briefing"):
        html = server.http.get(address).text
        assert "&lt;img src=x" in html and "<img src=x" not in html, address
    undo("The story has its earlier name again.")
    assert visitor.texts("h1") == ["全城故障"]

    page.locator("#add").press("Enter")
    page.keyboard.insert_text("男篮")
    expect(page.locator("#add-choices option")).to_have_text(["青岚男篮夺冠 (20)"])
    for key in ("Tab", "ArrowDown", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(notice).to_have_text("“青岚男篮夺冠” is now in the story “全城故障”.")
    expect(topics).to_have_text(["青岚男篮夺冠", *PARTS])
    undo("“青岚男篮夺冠” is back where it was.")
    assert story_of(server, server.match) == own

    page.get_by_role("button", name="Take out: 南湖涨水").press("Enter")
    expect(notice).to_have_text("“南湖涨水” has left “全城故障”, and is a story by itself.")
    expect(topics).to_have_count(5)
    visitor.open(page.url)  # the notice is gone, and the lineage still offers to undo
    page.locator(f"#undo-{server.parts[2]}").press("Enter")
    expect(topics).to_have_text(PARTS)


def test_topic_is_moved_by_touch_in_chinese_and_every_page_fits_a_phone(browser, server):
    with visiting(browser, server, PHONE) as visitor:
        page = visitor.page
        for address in ("/?lang=zh", f"/stories/{server.story}", "/search?q=全城", f"/topics/{server.shares}"):
            visitor.open(address)
            assert page.evaluate("document.documentElement.scrollWidth") == 360, address
        page.locator("#move").tap()
        page.locator("#move-dialog input").fill("没有这个")
        expect(page.locator("#move-choices option")).to_have_text(["没有找到"])
        page.locator("#move-dialog input").fill(str(server.story))
        page.locator("#move-choices").select_option(label="全城故障 (69)")
        page.locator("#move-dialog .primary").tap()
        expect(page.locator("#notice span")).to_have_text("已将“澄海银行股价大跌”加入事件“全城故障”。")
        expect(page.locator("#story a")).to_have_text("全城故障")
        page.locator("#notice").get_by_role("button", name="撤销").tap()
        expect(page.locator("#story")).to_contain_text("该事件只有本话题")


def test_story_page_follows_the_stream(visitor, server):
    visitor.open(f"/stories/{story_of(server, server.shares)}")
    more = [replace(p, id=f"more-{p.id}", created_at=p.created_at + timedelta(minutes=10)) for p in SHARES[:4]]
    server.post(as_lines(more)).raise_for_status()
    expect(visitor.page.locator("#figures dd").first).to_have_text("12")
    visitor.page.wait_for_function(
        "() => document.getElementById('chart-curve').data[0].y.reduce((a, b) => a + b) == 12"
    )
