"""A press office's pages: a watch, its rivals, a search, and the form."""

import docx
import pytest
from playwright.sync_api import expect

from crises import OPINIONS, crisis
from rigs.dashboard import PHONE, visiting
from rigs.processes import Server
from stores import durable_at, run
from streams import DAY, posts
from tingchao.core.entries import SetWatch
from tingchao.core.watch import Watch

STREAM = (
    posts(["茶小屿开张"], start=-2 * DAY)
    + posts(["#奶小岛开新店#排队中"] * 9 + ["茶小屿不错"] * 4, start=-DAY)
    + crisis()
)
OWN = sum("茶小屿" in post.text for post in STREAM) - 5


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    directory = tmp_path_factory.mktemp("watched")
    with durable_at(directory, encoder="none") as durable:
        durable.run_command(SetWatch("品牌", Watch("品牌", "茶小屿", channels=["gone"])))
        durable.run_command(SetWatch("对手", Watch("对手", "奶小岛")))
    run(directory, STREAM)
    with Server("--data", directory, TINGCHAO_LANGUAGE="en") as started:
        started.become()
        yield started
        assert "Traceback" not in started.log


@pytest.fixture
def visitor(browser, server):
    with visiting(browser, server) as started:
        yield started


def test_watch_has_its_total_tone_stories_viewpoints_and_report(visitor):
    page = visitor.page
    visitor.open("/watches")
    assert "no longer have gone" in page.locator("#watches .banner").inner_text()
    visitor.follow("品牌")
    assert visitor.texts("#total dd, #week_before dd") == [str(OWN), "–"]
    assert visitor.texts("#day_before dd")[0].startswith("4 ")
    today, yesterday, negative, _ = (sum(trace["y"]) for trace in visitor.traces("curve"))
    assert (today, yesterday, visitor.texts("#negative dd")) == (OWN, 4, [f"{negative / OWN:.0%}"])
    assert any("过期原料" in label for label in visitor.texts(".stories a"))
    for word in OPINIONS:
        expect(page.locator("#viewpoints h3", has_text=word)).to_have_count(1)
    expect(page.locator("#spread")).to_contain_text("云澜晚报")
    page.get_by_text("Event report").click()
    with page.expect_download() as started:
        page.get_by_role("link", name="Word").click()
    assert started.value.suggested_filename == "Event-report-品牌.docx"
    with started.value.path().open("rb") as file:
        assert docx.Document(file).paragraphs[3].text.startswith(f"{OWN} posts")


def test_watches_are_compared_also_on_a_phone(browser, server):
    with visiting(browser, server, PHONE) as visitor:
        visitor.open("/watches")
        visitor.press("Compare the ticked")
        visitor.follow("3 days")
        assert [sum(trace["y"]) for trace in visitor.traces("curve")] == [OWN + 5, 9]
        assert visitor.texts("#comparison td:nth-child(3)") == ["92%", "8%"]
        for address in (visitor.page.url, "/watch?name=品牌", "/search?q=茶小屿&by=posts"):
            visitor.open(address)
            expect(visitor.page.get_by_text("Working it out")).to_have_count(0)
            assert visitor.page.evaluate("document.documentElement.scrollWidth") == 360, address


def test_search_has_a_total_a_curve_and_a_filter_by_tone(visitor, server):
    visitor.open("/search?q=茶小屿&by=posts")
    assert visitor.texts("#total dd") == [str(sum(visitor.traces("curve")[0]["y"]))] == [str(OWN + 5)]
    positive = server.get("/api/posts", q="茶小屿 涨薪", tone="positive")
    assert len(positive) == 30 and server.get("/api/posts", q="涨薪", tone="negative") == []
    visitor.page.locator("#tone-positive").click()
    visitor.settle()
    assert set(visitor.texts("#results .post .tone")) == {"Happy"}


def test_board_story_and_api_give_tone_with_its_count(visitor, server):
    story = server.get("/api/stories")[0]
    visitor.open("/?hours=72")
    assert (
        visitor.texts(".board .tone")[0]
        == f"{story['negative'] / story['with_tone']:.0%} negative of {story['with_tone']}"
    )
    visitor.open(f"/stories/{story['id']}")
    assert {trace.get("name"): sum(filter(None, trace["y"])) for trace in visitor.traces("curve")}["Negative"] == story[
        "negative"
    ]
    expect(visitor.page.locator("#spread")).to_contain_text("to a depth of 3")
    assert server.get("/api/spread", story=story["id"])["amplifiers"][0]["account"] == "苔痕"
    assert len(server.get("/api/viewpoints", story=story["id"])["viewpoints"]) >= 3
    assert server.http.get("/api/report").status_code == 400


def test_form_loses_nothing(visitor, server):
    page, words, asked = visitor.page, ["Model Y", *(f"词{chr(0x5000 + n)}条" for n in range(1500))], []

    def saved():
        return {watch["name"]: watch for watch in server.get("/api/watches")}

    visitor.open("/watches")
    page.locator("#words").fill("，".join(words))
    page.locator("#name").fill("对手")
    visitor.press("Try on 24 h")
    page.once("dialog", lambda dialog: asked.append(dialog.message) or dialog.dismiss())
    visitor.press("Save the watch")
    assert asked == ["Another watch has that name. Replace it?"] and saved()["对手"]["phrase"] == "奶小岛"
    page.locator("#name").fill("长表")
    visitor.press("Save the watch")
    visitor.open("/watches?edit=长表")
    page.locator("#name").fill("改名")
    page.locator("#on-posts").select_option("true")
    visitor.press("Try on 24 h")
    visitor.press("Save the watch")
    assert set(saved()) == {"品牌", "对手", "改名"}
    assert (saved()["改名"]["words"], saved()["改名"]["threshold"]) == (words, 0.25)
    refused = server.http.post("/api/watches", json={"words": "长" * 20_001})
    assert refused.status_code == 422 and "20,000" in refused.text
    server.http.delete("/api/watches", params={"name": "改名"})
