import re
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from chromium import chromium
from commands import tingchao
from stores import run, stored
from streams import DAY, in_order, posts, texts
from tingchao.core.changes import FIELDS

HOSTILE = "#**坏**<script>alert(1)</script>|x# ![图](javascript:x) <img src=x onerror=y> `a` {{ 7*7 }}"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text, self.scripts = set(), [], "", []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        if self.cdata_elem == "script":
            self.scripts.append(data)
        else:
            self.text += data


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    directory = tmp_path_factory.mktemp("briefed")
    tea = posts(texts("milk_tea", 10), start=100) + posts(texts("milk_tea", 50, skip=10), start=DAY + 50)
    tea[30] = replace(tea[30], reposts=900, id="5331146011919767")
    zoo = posts(texts("zoo_cub", 40))
    hostile = [replace(post, author=f"<b>_{post.id}_") for post in posts([HOSTILE] * 12, start=DAY + 500)]
    run(directory, in_order(tea, zoo, posts(texts("metro_flood", 30), start=DAY + 400), hostile), encoder="none")
    return directory


def test_briefing_ranks_compares_and_quotes_stored_posts(data):
    text = tingchao("brief", "--data", data, "--language", "en").stdout
    sections = dict(re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", text, re.MULTILINE))
    assert "92 posts by 92 authors, in 3 topics that make 3 stories, 2 of them new." in text
    assert re.findall(r"### \d\. (..)", text)[:2] == ["茶小", "云澜"]
    assert "against 10 in the period before" in sections["Top stories"]
    assert "茶小屿" in sections["Rising"] and "小熊猫" in sections["Fading"]
    assert re.search(r"\*\*Most shared\*\*.*m.weibo.cn/detail/5331146011919767", text)
    quotes = re.findall(r"^> \*\*.*?: (.*?)…?(?: \[source\]\(\S*)?$", text, re.MULTILINE)
    known = [post["text"] for post in stored(data)["posts"]]
    assert len(quotes) >= 4
    assert all(any(post.startswith(re.sub(r"\\(.)", r"\1", quote)) for post in known) for quote in quotes)


def test_posts_stay_text_in_both_forms_and_the_page_loads_nothing(data):
    tingchao("brief", "--data", data, "-o", "brief.html")
    markdown = MarkdownIt("commonmark").enable("table").render(tingchao("brief", "--data", data).stdout)
    for page in (Page(Path("brief.html").read_text(encoding="utf-8")), Page(markdown)):
        assert not page.tags & {"img", "link", "em"}
        assert "alert(1)" not in page.scripts
        assert page.links == ["https://m.weibo.cn/detail/5331146011919767"]
        assert "**坏**<script>alert(1)</script>|x" in page.text and "{{ 7*7 }}" in page.text
        assert "听潮舆情简报" in page.text


def test_page_shows_its_curves_on_a_phone_where_no_script_runs(data, needs):
    tingchao("brief", "--data", data, "-o", "brief.html")
    with chromium(needs) as browser:
        page = browser.new_page(java_script_enabled=False, viewport={"width": 390, "height": 800})
        page.goto(Path("brief.html").absolute().as_uri())
        stories = page.get_by_role("figure")
        assert "茶小屿" in stories.inner_text() and "<script>" in stories.inner_text()
        assert stories.locator(".plot rect").first.is_visible()
        curves = page.locator("ul + .curve .sparkline").all()
        assert [curve.locator("rect").first.is_visible() for curve in curves] == [True] * 3
        assert page.locator("html").bounding_box()["width"] == 390


def test_fields_limit_it(data):
    (field,) = {topic["field"] for topic in stored(data)["topics"] if "云澜" in topic["label"]}
    others = [word for other in FIELDS if other != field for word in ("--field", other)]
    assert "云澜" in tingchao("brief", "--data", data, "--field", field).stdout
    assert "云澜" not in tingchao("brief", "--data", data, *others).stdout
    assert "society" in tingchao("brief", "--data", data, "--field", "weather", exit_code=2).stderr


def test_any_period(data):
    assert "小熊猫" in tingchao("brief", "--data", data, "--since", "2026-03-02", "--until", "2026-03-02 10:00").stdout
    assert "本时段没有微博" in tingchao("brief", "--data", data, "--until", "2025-01-01", "--format", "html").stdout
    assert "period is empty" in tingchao("brief", "--data", data, "--since", "2027-01-01", exit_code=2).stderr
