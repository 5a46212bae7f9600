"""The dashboard on a finished run."""

import html
import io
import re
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import openpyxl
import pytest
from playwright.sync_api import expect

from rigs.dashboard import PHONE, visiting
from rigs.processes import Server
from stores import run
from streams import in_order, posts, texts

MARKUP = '<img src=x onerror=alert(1)><script>alert(2)</script><a href="/x">%{y}'
FLOOD = [
    replace(post, id=f"53311460119197{i:02}", region="北京" if i % 3 else "广东", reposts=900 if i == 30 else 1)
    for i, post in enumerate(posts(texts("metro_flood", 40), every=2))
]
HOSTILE = [
    replace(post, text=f"=1+1 东桥封闭绕行 {MARKUP}", author=f"{MARKUP}{i}", region=f"<b>{MARKUP}")
    for i, post in enumerate(posts(["东桥"] * 8, start=200))
]
STREAM = in_order(
    FLOOD,
    posts(texts("zoo_cub", 24), start=150),
    posts(texts("milk_tea", 30), start=270),
    HOSTILE,
    posts(["#西市停电#抢修中"] * 7 + ["#南湖封路#请绕道"] * 6, start=220),
)


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    directory = tmp_path_factory.mktemp("finished")
    run(directory, STREAM)
    with Server("--data", directory, TINGCHAO_LANGUAGE="en") as started:
        started.become()
        started.flood, started.hostile = (
            started.get("/api/posts", author=p[-1].author)[0]["topic"] for p in (FLOOD, HOSTILE)
        )
        started.http.patch(f"/api/topics/{started.hostile}", json={"name": MARKUP}).raise_for_status()
        yield started
        assert "Traceback" not in started.log


@pytest.fixture
def visitor(browser, server):
    with visiting(browser, server) as started:
        yield started


def addresses(server):
    return [
        "/",
        "/?at=2026-03-02T12:40",
        f"/topics/{server.hostile}",
        f"/explore?compare={server.hostile}&compare={server.flood}",
        "/search?q=onerror",
        "/search?q=东桥&by=posts",
        "/alerts",
        f"/alerts/emerging-{server.hostile}",
        f"/stories/{server.hostile}",
        "/watches?words=东桥&trial=24",
        "/watches?words=东桥&trial=24&on_posts=true",
    ]


def test_board_shows_the_run_as_it_ended(visitor, server):
    visitor.open("/")
    stories = server.get("/api/stories")
    assert f"The dashboard is at {server.url}/" in server.log
    assert visitor.texts("#clock time, .mode") == ["2026-03-02 13:59", "Finished run"]
    assert visitor.texts(".board .name a") == [story["label"] for story in stories]
    assert visitor.texts("td.posts") == [str(story["posts"]) for story in stories]
    assert visitor.texts("td.authors") == [str(story["authors"]) for story in stories]
    assert visitor.texts(".board .chip:not(.mark)") == [story["state"].title() for story in stories]
    assert visitor.texts("td.change b")[:3] == ["–", "New", "▼ 1"]
    assert sum(sum(trace["y"]) for trace in visitor.traces("river")[1:]) == sum(story["posts"] for story in stories[:6])
    assert stories[0]["label"] in visitor.texts("#feed li a")
    assert [int(row["id"]) for row in visitor.download("Board")] == [story["id"] for story in stories]


def test_time_control_goes_back_by_keyboard_and_has_an_address(visitor, server):
    page, born = visitor.page, server.get(f"/api/topics/{server.flood}")
    visitor.open("/")
    page.locator("#slider").press("Home")
    expect(page.locator(".mode")).to_have_text("As it stood")
    for _ in range(5):
        page.keyboard.press("ArrowRight")
        visitor.settle()
    moment = parse_qs(urlsplit(page.url).query)["at"][0]
    assert "2026-03-02T09:25" <= moment <= "2026-03-02T09:50"
    visitor.open(page.url)
    assert visitor.texts(".board .chip") == ["Emerging"] != [born["state"].title()]
    assert visitor.texts("td.posts") == [str(len(server.get("/api/posts", topic=server.flood, until=moment)))]
    page.locator("#slider").press("End")
    expect(page.locator(".mode")).to_have_text("Finished run")
    page.go_back()
    expect(page.locator(".mode")).to_have_text("As it stood")


def test_topic_shows_its_curve_words_posts_and_places(visitor, server):
    page, topic = visitor.page, server.get(f"/api/topics/{server.flood}")
    visitor.open("/")
    visitor.follow(topic["label"])
    page.locator(f"#topics a[href='/topics/{server.flood}']").click()
    visitor.settle()
    assert page.url.endswith(f"/topics/{server.flood}")
    assert sum(visitor.traces("curve")[0]["y"]) == topic["posts"]
    assert "地铁" in visitor.texts("#chart-keywords text") and "地铁" in visitor.texts("#chart-cloud text")
    assert visitor.texts("#chart-regions .ytick") == ["北京", "广东"]
    assert visitor.texts("#authors td")[:3] == [FLOOD[30].author, "1", "900"]
    first, _, shared = (panel.get_by_role("link").first for panel in page.locator("#posts .panel").all())
    assert shared.get_attribute("href") == f"https://m.weibo.cn/detail/{FLOOD[30].id}"
    assert first.get_attribute("href").endswith(server.get("/api/posts", topic=server.flood)[-1]["id"])
    assert "became a topic" in visitor.texts("#lineage li")[0]
    visitor.follow("Share")
    expect(page.locator("#chart-curve")).to_contain_text("Share of all posts")
    assert max(filter(None, visitor.traces("curve")[0]["y"])) == 1
    visitor.follow("Smoothed")
    expect(page.locator("#chart-curve")).to_contain_text("Share of all posts (smoothed)")


def test_dragging_on_the_curve_narrows_everything_to_that_period(visitor, server):
    page = visitor.page
    visitor.open(f"/topics/{server.flood}")
    whole, box = visitor.download("Keywords"), page.locator("#chart-curve").bounding_box()
    page.mouse.move(box["x"] + 0.55 * box["width"], box["y"] + 120)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.95 * box["width"], box["y"] + 125, steps=5)
    page.mouse.up()
    page.wait_for_url("**since=**")
    visitor.settle()
    period = {edge: page.locator(f"#{edge}").input_value() for edge in ("since", "until")}
    inside = [post["id"] for post in server.get("/api/posts", topic=server.flood, **period)]
    assert [row["id"].strip() for row in visitor.download("Posts")] == inside
    assert 0 < len(inside) < 25 and page.locator("#posts a").first.get_attribute("href").endswith(inside[-1])
    assert visitor.download("Keywords") != whole


def test_explore_draws_compares_and_leads_to_a_topic(visitor, server):
    page, topics = visitor.page, server.get("/api/topics")
    visitor.open("/explore")
    for chart in ("map", "tree", "graph"):
        assert set(visitor.traces(chart)[-1]["customdata"]) == {topic["id"] for topic in topics}
    page.locator(f"#compare-{topics[0]['id']}").uncheck()
    expect(page.locator("#chart-comparison .legendtext")).to_have_count(3)
    assert {int(row["topic"]) for row in visitor.download("Curves")} == {topic["id"] for topic in topics[1:4]}
    assert visitor.texts("#mapped a") == [topic["label"] for topic in topics]
    page.locator("#chart-map .point").first.click(force=True)
    expect(page.locator("h1")).to_have_text(topics[0]["label"])


def test_search_by_words_by_meaning_and_in_posts(visitor, server):
    page = visitor.page
    visitor.open("/")
    page.keyboard.press("/")
    page.keyboard.insert_text("野生动物")
    page.keyboard.press("Enter")
    expect(page.locator("#results")).to_contain_text("search by meaning")
    page.get_by_label("By meaning").check()
    expect(page.locator("#results .entry a").first).to_contain_text("小熊猫")
    visitor.open("/search?q=地铁+进水")
    visitor.press("Compare the ticked")
    assert sum(map(int, (row["posts"] for row in visitor.download("Curves")))) == server.get("/api/topics")[0]["posts"]
    visitor.open("/search?q=的&by=posts")
    matching = [post.text for post in STREAM[::-1] if "的" in post.text]
    visitor.follow("Next")
    assert visitor.texts("#results .post p") == matching[30:60] != []


def test_alert_has_its_evidence_and_can_be_acknowledged(visitor, server):
    page, (alert,) = visitor.page, server.get("/api/alerts", topic=server.flood, kind="emerging")
    visitor.open(f"/alerts?topic={server.flood}")
    assert f"{alert['reason']} Open the story" in visitor.texts("#history p")
    page.locator(f"a[href='/alerts/{alert['id']}']").click()
    expect(page.locator(".post")).to_have_count(len(alert["post_ids"]))
    assert "run --notify" in page.locator("#delivery").inner_text()
    visitor.press("Acknowledge")
    expect(page.get_by_role("button", name="Acknowledged")).to_be_focused()
    visitor.open("/alerts?unacknowledged=1")
    left = [row["id"] for row in visitor.download("Alerts")]
    assert left and alert["id"] not in left
    server.http.patch(f"/api/alerts/{alert['id']}", json={"acknowledged": False})
    assert alert["id"] in [row["id"] for row in visitor.download("Alerts")]


def test_watch_is_tried_saved_changed_and_removed(visitor, server):
    page = visitor.page
    visitor.open("/watches")
    visitor.press("Save the watch")
    expect(page.locator(".problem")).to_contain_text("needs a phrase")
    page.locator("#words").fill("奶茶，茶小屿")
    page.locator("#name").fill("a/b & <c>")
    visitor.press("Try on 24 h")
    assert ["茶小屿" in label for label in visitor.texts(".match a")] == [True]
    assert server.get("/api/watches") == []
    visitor.press("Save the watch")
    visitor.follow("Edit")
    page.locator("#severity").select_option("high")
    visitor.press("Save the watch")
    (watch,) = server.get("/api/watches")
    assert (watch["name"], watch["words"], watch["severity"]) == ("a/b & <c>", ["奶茶", "茶小屿"], "high")
    page.on("dialog", lambda dialog: dialog.accept())
    visitor.press("Remove")
    assert server.get("/api/watches") == []


def test_markup_stays_text_in_every_view(visitor, server):
    for address in addresses(server):
        visitor.open(address)
        assert MARKUP in visitor.page.locator("main").inner_text(), address
        assert visitor.page.locator("main :is(img, script, [onerror], a[*|href='/x'])").count() == 0, address


def test_markup_stays_text_in_tooltips(visitor, server):
    page = visitor.page
    hover = """(chart, id) => {
        const curveNumber = chart.data.findLastIndex((trace) => trace.customdata?.includes(id));
        const pointNumber = chart.data[curveNumber].customdata.indexOf(id);
        const xval = chart.calcdata[curveNumber][pointNumber].x;
        Plotly.Fx.hover(chart, chart.layout.hovermode === "closest" ? [{ curveNumber, pointNumber }] : { xval });
        return chart.querySelector(".hoverlayer").textContent;
    }"""
    for address, charts in {"/": ["river"], addresses(server)[3]: ["map", "tree", "graph", "comparison"]}.items():
        visitor.open(address)
        for chart in charts:
            assert "<img src=x" in page.locator(f"#chart-{chart}").evaluate(hover, server.hostile), chart
            assert page.locator(".chart :is(a, img, script)").count() == 0
    visitor.open(f"/topics/{server.hostile}")
    page.locator("#chart-regions .point").hover(force=True)
    expect(page.locator("#chart-regions .hoverlayer")).to_contain_text("<b><img src=x")


def test_policy_stops_a_script_that_got_in(visitor):
    visitor.open("/alerts")
    visitor.page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'ran = 1'}))")
    assert visitor.page.evaluate("window.ran") is None
    assert "Content Security Policy" in visitor.complaints.pop()


def test_every_download_opens_and_none_holds_a_formula(visitor, server):
    cells = []
    for address in addresses(server):
        links = re.findall(r'href="(\?[^"]*format=xlsx)"', server.http.get(address).text)
        assert links, address
        for link in links:
            file = server.http.get(address.partition("?")[0] + html.unescape(link)).content
            cells += [cell for row in openpyxl.load_workbook(io.BytesIO(file)).active for cell in row]
    assert {cell.data_type for cell in cells if cell.value == HOSTILE[0].text} == {"s"}
    visitor.open(f"/topics/{server.hostile}")
    assert {row["text"] for row in visitor.download("Posts")} == {f"'{HOSTILE[0].text}"}


def test_every_view_fits_a_phone_in_chinese(browser, server):
    with visiting(browser, server, PHONE) as visitor:
        visitor.open("/")
        visitor.follow("中文")
        for address in addresses(server):
            visitor.open(address)
            assert visitor.texts(".masthead nav a") == ["热榜", "探索", "预警", "关注", "导入"]
            assert visitor.page.evaluate("document.documentElement.scrollWidth") == 360, address


@pytest.mark.parametrize(
    ("address", "status", "advice"),
    [
        ("/topics/99999", 404, "No topic has the id 99999"),
        ("/alerts/a%2Fb", 404, "No alert has the id a/b"),
        ("/?at=soon", 422, "Moment shown: Input should be a valid datetime"),
        ("/?at=1800-01-01T00:00", 422, "from 2000 to 2099"),
        ("/?download=secrets", 400, "It has: board"),
        ("/explore?compare=99999", 400, "No topic has the id 99999"),
        ("/watches?threshold=7", 422, "Threshold: "),
        ("/watches?edit=gone", 400, "No watch is named gone"),
        ("/watches?trial=24", 200, "Give an interest"),
        ("/?at=2020-01-01T00:00", 200, "Choose a later moment"),
        ("/?at=2026-04-01T00:00&hours=1", 200, "The last came by 2026-03-02 14:00"),
        ("/topics/{flood}?since=2026-04-01T00:00", 200, "Choose a longer period"),
        ("/topics/{flood}?since=2026-03-02T10:00&until=2026-03-02T09:00", 400, "must end after"),
        ("/alerts?kind=health", 200, "Loosen them"),
    ],
)
def test_dead_ends_say_what_to_do(server, address, status, advice):
    """As the page's script asks. An address that is opened afresh is shown without its bad parameters."""
    address, headers = address.format(flood=server.flood), {"Accept": "text/html"}
    if status in (400, 422) and "download" not in address:
        assert (
            'id="ignored"' in server.http.get(address, headers=headers, follow_redirects=True).raise_for_status().text
        )
    response = server.http.get(address, headers=headers | {"X-Tingchao-Dashboard": "1"})
    assert (response.status_code, response.headers["Content-Type"][:9]) == (status, "text/html")
    assert advice in response.text


def test_slow_page_and_failed_chart_say_so(visitor):
    page, held = visitor.page, []
    visitor.open("/alerts")
    page.route("**/explore", lambda route: held.append(route))
    page.route("**/explore?draw=*", lambda route: route.abort())
    page.get_by_role("link", name="Explore").click()
    expect(page.locator("#notice")).to_contain_text("Loading")
    held[0].continue_()
    expect(page.locator(".chart.failed")).to_have_count(4)
    assert "Reload" in page.locator("#chart-map").evaluate("(chart) => getComputedStyle(chart, '::before').content")
    expect(page.locator("#notice")).to_be_empty()


def test_rename_merge_mute_and_watch_by_keyboard(visitor, server):
    page, (west, south) = visitor.page, (server.get("/api/topics", q=word)[0]["id"] for word in ("西市", "南湖"))
    visitor.open(f"/topics/{west}")
    page.locator("#rename").press("Enter")
    page.keyboard.press("Control+a")
    page.keyboard.insert_text("全城故障")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("全城故障")
    assert visitor.texts("#names bdi") == ["全城故障", "西市停电"]

    visitor.open(f"/topics/{south}")
    page.locator("#merge").press("Enter")
    page.keyboard.insert_text("全城")
    expect(page.locator("option")).to_have_text(["全城故障 (7)"])
    for key in ("Tab", "ArrowDown", "Tab", "Enter"):
        page.keyboard.press(key)
    page.wait_for_url(f"**/topics/{west}")
    visitor.open(f"/topics/{south}")
    assert visitor.texts(".banner, #figures dd")[:2] == [f"Topic {south} has merged into this one.", "13"]
    assert "“南湖封路” merged into “全城故障”" in visitor.texts("#lineage li div")
    assert "南湖封路" in visitor.texts("#chart-lineage text")

    page.locator("#mute").press("Enter")
    expect(page.locator("#mute")).to_have_text("Unmute")
    visitor.follow("Watch")
    assert page.locator("#name").input_value() == "全城故障"
    visitor.follow("Now")
    assert "全城故障" not in visitor.texts(".board .name a") != []
