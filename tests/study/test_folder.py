import json
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from plotly.graph_objects import Figure

from chromium import chromium
from corpora import posts, study_of_posts
from tingchao.errors import InputError
from tingchao.study import Options, Settings, Study, fit
from tingchao.study.output.figures import Figures
from tingchao.study.output.folder import check_folder

MARKUP = '=1+1</script><img src=x onerror="document.title=1">'


def test_the_tables_hold_what_the_study_does():
    (study := study_of_posts()).save("out", svg=False)
    weights = pd.read_csv("out/weights.csv", dtype={"id": str}).assign(id=lambda table: table["id"].str.strip())
    table = weights.pivot(index="id", columns="topic", values="weight").fillna(0)
    assert np.allclose(table.loc[study.weights.index], study.weights, atol=1e-6)
    assert list(pd.read_csv("out/topics.csv")["name"]) == list(study.topics["name"])
    assert {"posts", "all_posts", "share", "smoothed"} <= set(pd.read_csv("out/figures/prevalence.csv"))
    manifest = json.loads(Path("out/manifest.json").read_bytes())
    assert (manifest["settings"]["topics"], manifest["versions"]["numpy"]) == (4, np.__version__)


def test_the_report_draws_every_chart_offline_and_text_stays_text(needs):
    frame = posts()
    frame["text"] += MARKUP
    frame[MARKUP] = [MARKUP, "b"] * (len(frame) // 2)
    frame["created_at"] = [f"2026-05-{1 + n % 9:02} 23:{n % 59:02}" for n in range(len(frame))]
    study = fit(frame, Options("lda", 2), settings=Settings(language="en"))
    study.rename(1, MARKUP)
    study.report_by(MARKUP)
    study.save("out")
    assert pd.read_csv("out/topics.csv")["name"][0] == f"'{MARKUP}"
    assert f"'{MARKUP}" in pd.read_csv("out/documents.csv")
    with chromium(needs) as browser:
        page, events = browser.new_page(), []
        page.on("request", lambda request: events.append(request.url))
        page.on("pageerror", events.append)
        page.goto(address := Path("out/report.html").resolve().as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
        page.locator(".chart:not([data-drawn])").last.wait_for(state="detached")
        drawn, text = page.locator(".chart[data-drawn]").count(), page.inner_text("body")
        assert (events, page.locator("img").count()) == ([address], 0)
    assert text.count(MARKUP) > 2
    assert "100.0% of the documents fall in the hour from 23:00" in text
    data = list(Path("out/figures").glob("*.csv"))
    assert drawn == len(data) == 7 + 3 * 2
    assert all(ElementTree.parse(file.with_suffix(".svg")).getroot().tag.endswith("svg") for file in data)


@pytest.mark.slow
def test_without_kaleido_or_chrome_only_the_svgs_are_missing(monkeypatch, caplog):
    monkeypatch.setenv("BROWSER_PATH", str(Path("no-browser").resolve()))
    study_of_posts().save("out")
    assert "BROWSER_PATH" in caplog.text
    monkeypatch.setitem(sys.modules, "kaleido", None)
    study_of_posts().save("out")
    assert "pip install '.[study]'" in caplog.text
    assert {file.suffix for file in Path("out/figures").iterdir()} == {".csv"}
    assert len(Study.load("out").topics) == 4


@pytest.mark.slow
def test_saving_again_clears_stale_figures_and_keeps_the_users_work():
    (study := study_of_posts()).save("out", svg=False)
    Path("out/documents.csv").write_text("my coding")
    study.drop(4)
    study.save("out", svg=False)
    assert not list(Path("out/figures").glob("topic-4-*"))
    assert {file.name: file.read_text() for file in Path("out").rglob("*yours*")} == {
        "documents-yours-1.csv": "my coding"
    }
    with pytest.raises(InputError, match="holds a study with your edits"):
        check_folder(Path("out"))


@pytest.mark.parametrize("content", [None, b"", b"PK\x03\x04 cut short", b"\x80\x04K\x01."])
def test_what_is_no_study_is_refused(content):
    if content is not None:
        Path("model.npz").write_bytes(content)
    with pytest.raises(InputError, match="no study"):
        Study.load(".")


@pytest.mark.slow
def test_the_manuals_example_runs():
    manual = Path(__file__).parents[2].joinpath("docs/study.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], names := {})
    assert "地铁" in " ".join(names["study"].topics["keywords"][names["weights"].iloc[0].idxmax()])
    assert names["scores"]["f1"]["fused"] > 0.7


def test_a_study_of_format_1_opens_whole_and_can_be_edited_and_saved():
    """Release 0.1.0 wrote it from invented posts, with `--encoder none`, a merge and a new name."""
    study = Study.load(Path(__file__).with_name("format_1"))
    assert study.topics[["name", "documents"]].to_dict("split")["data"] == [
        ["我的主题", 30],
        ["茶小屿 · 过期 · 原料", 30],
        ["云澜海鸥队夺冠", 57],
    ]
    assert study.topics["keywords"][2][:4] == ["茶小屿", "过期", "原料", "奶茶"]
    assert study.topics["stability"].isna().all() and study.topics["fit"].min() > 0.5
    assert list(study.predict(["云澜地铁3号线进水停运了", "茶小屿用过期原料"])["topic"]) == [3, 2]
    assert study.split(3) == [3, 4]
    study.save("out", svg=False)
    pd.testing.assert_frame_equal(Study.load("out").topics, study.topics)


def test_every_chart_of_the_report_is_a_method_that_gives_a_plotly_figure():
    study = study_of_posts()
    study.report_by("story")
    arguments = {"plot_comparison": ["story"], "plot_keywords": [2], "plot_cloud": [2]}
    plots = {name: getattr(study, name)(*arguments.get(name, ())) for name in dir(study) if name.startswith("plot_")}
    assert len(plots) == len({re.sub(r"topic-\d+-|-\d+", "", name) for name in Figures(study).by_name()})
    assert all(isinstance(plot, Figure) and (plot.data or plot.layout.annotations) for plot in plots.values())
    assert plots["plot_keywords"].layout.yaxis.ticktext[0] == study.topics["keywords"][2][0]
    with pytest.raises(InputError, match="No topic is 99"):
        study.plot_prevalence(1, 99)


def test_the_map_puts_documents_beside_those_of_their_story():
    found = (study := study_of_posts()).document_map()
    stories = study.documents["story"].to_numpy()[found.documents]
    nearest = np.linalg.norm(found.points[:, None] - found.points, axis=2).argsort(axis=1)[:, 1]
    assert (stories[nearest] == stories).mean() > 0.85
