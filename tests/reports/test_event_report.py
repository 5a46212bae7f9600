import io
import json
import re
import zipfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import docx
import openpyxl
import pytest
from markdown_it import MarkdownIt

from commands import json_lines, tingchao
from crises import ADVERT, OPINIONS, crisis
from rigs.fake_http import chat_reply, fake_server
from stores import database_at, durable_at, run, settings_for, stored
from streams import START, posts
from tingchao.core.entries import SetWatch
from tingchao.core.watch import Watch
from tingchao.errors import InputError
from tingchao.reports.documents import blocks
from tingchao.reports.documents.files import rendered
from tingchao.reports.event_report import event_report
from tingchao.reports.focus import Question
from tingchao.reports.matching import Matcher
from tingchao.reports.records import spread_record
from tingchao.reports.spread import spread_of
from tingchao.reports.viewpoints import viewpoints_of
from tingchao.storage.read.periods import ALL_TIME, Period

pytestmark = pytest.mark.slow

HOSTILE = "# <script>alert(1)</script> **坏** ![图](javascript:x) <r>x</r> {{ 7*7 }} =1+1 \x1b\uffff|"
LATER = Period(int(START.timestamp()) + 6 * 3600, ALL_TIME.until)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    directory = tmp_path_factory.mktemp("crisis")
    with durable_at(directory, encoder="none") as durable:
        durable.run_command(SetWatch("品牌", Watch("品牌", "茶小屿")))
    run(directory, crisis())
    return directory


def ask(data, answer, period=ALL_TIME, settings=None, **question):
    with database_at(data) as store:
        settings = settings_for(data, **settings or {})
        return answer(store, Question(**question).focus(store, Matcher(store, settings), period), period, settings)


def viewpoints(store, focus, period, settings):
    return viewpoints_of(store, focus.scope, period, settings)


def spread(store, focus, period, _):
    return spread_record(spread_of(store, focus.scope, period))


def section(document, number):
    starts = [at for at, block in enumerate(document.blocks) if block == blocks.Heading(getattr(block, "text", ""))]
    return document.blocks[starts[number - 1] + 1 : starts[number]]


def test_viewpoints_are_what_people_say_without_news_or_adverts(data):
    found, known = ask(data, viewpoints, LATER, words="茶小屿"), {post["id"]: post for post in stored(data)["posts"]}
    assert sorted(word for one in found.found for word in OPINIONS if word in one.statement) == sorted(OPINIONS)
    assert all(one.tone == "negative" and 12 <= one.tally.posts <= 18 for one in found.found)  # 18 hold each
    assert found.news_share * found.sampled == pytest.approx(12)
    assert sum(one.share for one in found.found) + found.news_share + found.other_share == pytest.approx(1)
    for post in (post for one in found.found for post in one.quotations):
        assert post["words"] in known[post["id"]]["raw_text"] != ADVERT


def test_spread_names_the_origin_the_sources_and_who_set_off_reposts(data):
    found = ask(data, spread, post="5331146011919767")
    assert found["first_post"] == found["first_verified_post"] == "5331146011919767"
    assert (found["posts"], found["depth"], found["reposts_by_depth"]) == (5, 3, [1, 2, 1])
    assert [tuple(one.values()) for one in found["amplifiers"]] == [
        ("苔痕", 2, 500, False, 3),
        ("云澜快讯", 1, 90_000, True, 4),
        ("北窗", 1, None, None, 1),
    ]
    everything = json_lines(tingchao("spread", "--words", "茶小屿", "--json", "--data", data))[0]
    assert [(source["source"], source["posts"]) for source in everything["sources"]] == [("云澜晚报", 12)]
    assert "没有符合条件的微博" in tingchao("spread", "--post", "123", "--data", data).stdout
    assert everything["accounts"][0]["account"] == "云澜快讯"  # the adverts have more reposts


@pytest.mark.parametrize("language", ["zh", "en"])
def test_figures_are_those_of_the_export_and_quotations_are_stored_posts(data, language):
    report = ask(data, event_report, settings={"language": language}, words="茶小屿")
    own = [post for post in stored(data)["posts"] if "茶小屿" in post["text"]]
    tones = Counter(post["tone"] for post in own if post["tone"])
    (summary,) = section(report, 1)
    assert len(summary.text) <= 200
    assert re.findall(r"\d+", summary.text)[:2] == [str(len(own)), str(len({post["author"] for post in own}))]
    assert f"{tones['negative'] / tones.total():.0%}" in summary.text
    first = next(block for block in section(report, 2) if isinstance(block, blocks.Quote))
    assert (first.text, first.byline) == (own[0]["text"], f"03-02 09:00 {own[0]['author']}")
    volume, regions = (block for block in section(report, 3) if isinstance(block, blocks.Columns | blocks.Bars))
    assert (sum(volume.totals), sum(volume.stacks[0].values)) == (len(own), tones["negative"])
    assert [(bar.name, bar.value) for bar in regions.bars] == [("广东", 36), ("北京", 18)]
    quotes = [block.text for block in report.blocks if isinstance(block, blocks.Quote)]
    assert len(quotes) > 6 and all(any(text in post["raw_text"] for post in own) for text in quotes)


def test_period_is_compared_with_the_one_before_and_what_the_data_lacks_is_said(data):
    start = int(START.timestamp())
    report = ask(data, event_report, Period(start + 320 * 60, start + 640 * 60), {"language": "en"}, watch="品牌")
    assert "The period before had 30 " in section(report, 3)[0].text
    early = ask(data, event_report, Period(0, start + 3600), {"language": "en"}, watch="品牌")
    assert "no reposts, followers, verification" in section(early, 5)[-1].text
    assert "does not say which regions" in section(early, 3)[-1].text


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ({}, "exactly one"),
        ({"words": "茶", "story": 1}, "exactly one"),
        ({"words": " "}, "at least one word"),
        ({"words": "不存在"}, "no post on 不存在"),
        ({"watch": "对手"}, "There are: 品牌"),
        ({"story": 999_999}, "999999"),
    ],
)
def test_refusal_names_its_cause(data, question, cause):
    with pytest.raises(InputError, match=cause):
        ask(data, event_report, **question)


def test_word_file_has_native_headings_tables_charts_and_links(data):
    story = stored(data)["topics"][0]["story"]
    tingchao("report", "--story", story, "--data", data, "-o", "报告.DOCX")
    word, archive = docx.Document("报告.DOCX"), zipfile.ZipFile("报告.DOCX")
    assert "".join(p.text[0] for p in word.paragraphs if p.style.name == "Heading 1") == "一二三四五六附"
    assert "云澜晚报" in [cell.text for table in word.tables for cell in table.columns[0].cells]
    assert "https://m.weibo.cn/detail/5331146011919767" in [link.url for p in word.paragraphs for link in p.hyperlinks]
    assert len([name for name in archive.namelist() if re.fullmatch(r"word/charts/chart\d\.xml", name)]) == 4
    assert b"<c:numCache>" in archive.read("word/charts/chart1.xml")
    rows = list(openpyxl.load_workbook(io.BytesIO(archive.read("word/embeddings/data1.xlsx"))).active.values)
    assert rows[0][1] == "负面" and sum(row[1] for row in rows[1:]) >= 54
    assert ".docx" in tingchao("report", "--story", story, "--data", data, "-o", "a.pdf", exit_code=2).stderr
    assert not Path("a.pdf").exists()


def test_users_text_stays_text_in_every_form(tmp_path):
    run(
        tmp_path,
        [replace(post, text=HOSTILE, author=HOSTILE, region=HOSTILE) for post in posts(["桥"] * 8)],
        encoder="none",
    )
    report = ask(tmp_path, event_report, words="<script>alert(1)</script>")
    for page in (
        rendered(report, "html").decode(),
        MarkdownIt().enable("table").render(rendered(report, "md").decode()),
    ):
        assert not re.search("<script|<img|<strong>坏|\x1b", page) and page.count("<h1") == 1
        assert "&lt;script&gt;alert(1)&lt;/script&gt; **坏**" in page and "{{ 7*7 }}" in page
    word = docx.Document(io.BytesIO(rendered(report, "docx")))
    assert any("<script>alert(1)</script> **坏**" in paragraph.text for paragraph in word.paragraphs)


@pytest.mark.parametrize(
    ("summary", "is_used"), [("茶小屿被曝用过期原料，网民要求退款。", True), ("共有 98765 条。", False)]
)
def test_llm_words_viewpoints_and_drafts_two_sections_but_invents_no_number(data, summary, is_used):
    def answer(request):
        groups = json.loads(request.json["messages"][1]["content"]).get("groups")
        worded = {"viewpoints": [f"看法{'甲乙丙丁戊己'[n]}" for n in range(len(groups or ()))]}
        return chat_reply(worded if groups else {"summary": summary, "advice": ["尽快退款"]})

    with fake_server(answer) as llm:
        report = ask(data, event_report, LATER, {"llm_url": llm.url, "llm_model": "glm"}, words="茶小屿")
    assert blocks.Heading("观点 1：看法甲", 2) in report.blocks
    assert (section(report, 1)[-1].text == summary) == (blocks.Bullets(["尽快退款"]) in section(report, 6)) == is_used
    assert ["草稿" in section(report, number)[0].text for number in (1, 6)] == [is_used] * 2


def test_llm_is_not_asked_again_for_the_same_viewpoints(data):
    with fake_server(lambda _: chat_reply({"viewpoints": ["看法甲", "看法乙", "看法丙"]})) as llm:
        settings = {"llm_url": llm.url, "llm_model": "asked-once"}
        first, second = (ask(data, viewpoints, LATER, settings, words="茶小屿") for _ in range(2))
    assert first == second and first.found[0].statement == "看法甲" and len(llm.requests) == 1


def test_briefing_leads_with_the_watches_and_comes_as_word(data):
    tingchao("brief", "--data", data, "-o", "brief.docx")
    word = docx.Document("brief.docx")
    assert [p.text for p in word.paragraphs if p.style.name.startswith("Heading")][:2] == ["关注项", "品牌"]
    count = sum("茶小屿" in post["text"] for post in stored(data)["posts"])
    assert [cell.text for cell in word.tables[0].rows[1].cells][:2] == ["品牌", str(count)]
    assert not any("限时特价" in paragraph.text for paragraph in word.paragraphs)
