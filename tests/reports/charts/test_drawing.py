"""What a browser makes of the charts."""

from functools import partial

import pytest

from gallery import CHARTS, invented_topics
from tingchao.reports import charts
from tingchao.reports.charts import Canvas, Topic

HOSTILE = ["<b>%{x}</b>", "<a href=x>a", "</script>$x$", "&lt;<br>"]

# For each chart, the texts that stick out of it or overlap another.
FLAWS = """() => [...document.querySelectorAll(".chart")].flatMap((chart) => {
    const frame = chart.getBoundingClientRect();
    const texts = [...chart.querySelectorAll("svg text")].filter((text) => text.textContent)
        .map((text) => [text.textContent, text.getBoundingClientRect()]);
    const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
    return texts.flatMap(([text, a], position) => [
        ...(a.left < frame.left - 1 || a.right > frame.right + 1 || a.top < frame.top - 1 || a.bottom > frame.bottom + 1
            ? [[chart.ariaLabel, text, "is clipped"]] : []),
        ...texts.slice(0, position).filter(([, b]) => overlap(a, b)).map(([other]) => [chart.ariaLabel, text, other]),
    ]);
})"""
TOOLTIP = """(chart) => {
    const plot = chart.querySelector(".js-plotly-plot");
    const curveNumber = plot.data.findLastIndex((trace) => trace.hoverinfo !== "skip");
    Plotly.Fx.hover(plot, plot.layout.hovermode === "closest" ? [{ curveNumber, pointNumber: 0 }]
        : { xval: plot.calcdata[curveNumber][5].x });
    return plot.querySelector(".hoverlayer").textContent;
}"""


def opened(browser, folder, topics, language="zh"):
    body = "".join(charts.embed(partial(draw, topics), Canvas(960, language), name) for name, draw in CHARTS.items())
    (folder / "page.html").write_text(
        f'<!doctype html><meta charset="utf-8"><style>body {{ margin: 0 16px }}</style>'
        f'<meta http-equiv="Content-Security-Policy" content="{charts.page_policy()}">{body}{charts.page_scripts()}',
        encoding="utf-8",
    )
    page = browser.new_page(viewport={"width": 992, "height": 800})
    page.goto((folder / "page.html").as_uri())
    drawn_at(page, 992)
    return page


def drawn_at(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.locator(f'.chart[data-drawn="{width - 32}"]').nth(len(CHARTS) - 1).wait_for()


@pytest.mark.parametrize(("count", "language"), [(1, "en"), (2, "zh"), (700, "zh"), (9, "en")])
def test_no_label_is_clipped_or_covered_on_a_desktop_or_a_phone(browser, tmp_path, count, language):
    page = opened(browser, tmp_path, invented_topics(count), language)
    for width in (992, 390, 352):
        drawn_at(page, width)
        assert page.locator("svg text").count() > 40
        assert page.evaluate(FLAWS) == []
    page.close()


def test_users_text_stays_text_in_labels_and_tooltips(browser, tmp_path):
    page = opened(browser, tmp_path, [Topic(n + 1, text, 9, {text: 1}, story=1) for n, text in enumerate(HOSTILE)])
    for name in CHARTS:
        chart = page.get_by_role("figure", name=name)
        assert set(HOSTILE) <= set(chart.locator("svg text").all_text_contents()), name
        tooltip = chart.evaluate(TOOLTIP)
        assert any(text in tooltip for text in HOSTILE), name
        assert chart.locator("svg a").count() == 0
    page.close()
