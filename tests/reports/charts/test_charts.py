import json
import math
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import plotly.graph_objects as go
import pytest

from gallery import CHARTS, START, hours, invented_topics
from tingchao.errors import InputError
from tingchao.reports import charts
from tingchao.reports.charts import Canvas, LineageRow, Series, Topic

EN = Canvas(language="en")


def texts(chart):
    return [annotation["text"] for annotation in chart.figure["layout"]["annotations"]]


@pytest.mark.parametrize("count", [0, 1, 2, 700])
@pytest.mark.parametrize("name", CHARTS)
def test_every_chart_is_valid_json_and_plotly_at_any_size(name, count):
    for canvas in (Canvas(240), Canvas(1400, "en")):
        chart = CHARTS[name](invented_topics(count), canvas)
        assert json.loads(json.dumps(chart.figure, allow_nan=False)) == chart.figure
        assert json.loads(json.dumps(chart.rows, allow_nan=False)) == chart.rows
        go.Figure(chart.figure)
        assert len(chart.figure["data"]) <= 24
        assert bool(chart.figure["data"]) == bool(chart.rows) == (count >= (2 if name == "dendrogram" else 1))
        assert chart.rows or texts(chart)


@pytest.mark.parametrize("name", CHARTS)
def test_topics_may_be_alike_empty_or_made_of_numpy(name):
    topics = invented_topics(5)
    twins = [replace(topics[0], id=topic.id) for topic in topics]
    bare = [Topic(topic.id, "", 0) for topic in topics]
    numpy = [
        Topic(np.int64(t.id), t.label, np.int64(t.posts), {word: np.float32(w) for word, w in t.keywords.items()})
        for t in topics
    ]
    for odd in (twins, bare, numpy):
        chart = CHARTS[name](odd, EN)
        go.Figure(json.loads(json.dumps([chart.figure, chart.rows], allow_nan=False))[0])


def test_shares_come_with_denominators_and_an_hour_without_posts_is_a_gap():
    chart = charts.prevalence_curves(hours(3), [Series(7, "甲", [1, 0, 3])], EN, totals=[4, 0, 6])
    [trace] = chart.figure["data"]
    assert trace["y"] == [0.25, None, 0.5]
    assert trace["x"][0] == "2026-03-02 08:00:00"
    assert trace["marker"]["size"] == [6, 0, 6]
    assert list(chart.rows[0]) == ["topic", "label", "start", "posts", "all_posts", "share"]
    assert [(row["posts"], row["all_posts"], row["share"]) for row in chart.rows[:2]] == [(1, 4, 0.25), (0, 0, None)]


def test_smoothing_keeps_a_parabola_lowers_a_spike_and_stays_above_zero():
    parabola, spike = [step**2 for step in range(20)], [0] * 10 + [35] + [0] * 9
    series = [Series(1, "a", parabola), Series(2, "b", spike)]
    chart = charts.prevalence_curves(hours(20), series, EN, smooth=True)
    first, second = (trace["y"] for trace in chart.figure["data"])
    assert first == pytest.approx(parabola)
    assert second[8:13] == [0, 12, 17, 12, 0]
    assert [row["posts"] for row in chart.rows] == parabola + spike


def test_river_keeps_the_largest_centres_them_and_says_so():
    series = [Series(size, str(size), [size, 2 * size]) for size in range(1, 31)]
    chart = charts.theme_river(hours(2), series, EN)
    bed, *bands = chart.figure["data"]
    assert {band["customdata"][0] for band in bands} == set(range(21, 31))
    assert bed["y"] == [-127.5, -255]
    assert texts(chart) == ["The largest 10 of 30 stories"]


def test_one_moment_is_still_seen():
    series = [Series(1, "a", [3])]
    assert charts.theme_river(hours(1), series, EN).figure["data"][0]["type"] == "bar"
    assert "markers" in charts.prevalence_curves(hours(1), series, EN, smooth=True).figure["data"][0]["mode"]


@pytest.mark.parametrize("by", ["keywords", "vectors"])
def test_alike_topics_are_neighbours_on_the_map_and_in_the_dendrogram(by):
    random = np.random.default_rng(1)
    topics = [Topic(n + 1, str(n), 100 - n, {f"own{n}": 2, f"pair{n % 20}": 1}) for n in range(40)]
    vectors = None
    if by == "vectors":
        vectors = 3 + np.tile(random.normal(size=(20, 64)), (2, 1)) + random.normal(size=(40, 64)) / 2
        topics = [replace(topic, keywords={}) for topic in topics]
    spots = [(row["x"], row["y"]) for row in charts.distance_map(topics, EN, vectors=vectors).rows]
    nearest = [min(set(range(40)) - {n}, key=lambda other: math.dist(spots[n], spots[other])) for n in range(40)]
    assert sum(other % 20 == n % 20 for n, other in enumerate(nearest)) >= 36
    nodes = charts.dendrogram(topics, EN, vectors=vectors).rows
    assert [node["parent"] for node in nodes[:20]] == [node["parent"] for node in nodes[20:40]]
    assert (nodes[-1]["parent"], nodes[-1]["posts"]) == (None, sum(topic.posts for topic in topics))


def test_stories_rank_by_the_sum_of_their_topics():
    topics = [Topic(1, "alone", 50), Topic(2, "part", 20, story=2), Topic(3, "lead", 40, story=2)]
    chart = charts.story_tree(topics, EN)
    assert texts(chart) == ["<b>lead</b>", "lead", "part", "<b>alone</b>"]
    assert chart.figure["data"][1]["text"] == ["60", "40", "20", "50"]


def test_a_shared_word_is_drawn_once_and_joins_its_topics():
    topics = [Topic(1, "甲", 9, {"地铁": 3, "暴雨": 1}), Topic(2, "乙", 5, {"停课": 2, "暴雨": 2})]
    chart = charts.topic_word_graph(topics, EN)
    assert texts(chart).count("暴雨") == 1
    assert {(row["topic"], row["weight"]) for row in chart.rows if row["word"] == "暴雨"} == {(1, 1), (2, 2)}


def test_a_lane_ends_at_its_merge_and_the_focus_comes_first():
    born, later, merged = hours(3)
    events = [LineageRow(merged, "merged", 1, 2), LineageRow(born, "born", 1), LineageRow(later, "born", 2)]
    chart = charts.lineage(events, {2: "survivor"}, EN, focus=2)
    assert texts(chart) == ["survivor", "#1"]
    others, focus = chart.figure["data"][:2]
    assert others["x"] == ["2026-03-02 08:00:00", "2026-03-02 10:00:00", None]
    assert focus["x"][1] > "2026-03-02 10:00:00"


def test_sparkline_scales_to_its_peak_and_keeps_text_as_text():
    svg = ElementTree.fromstring(charts.sparkline([0, 8, 2], '"><x>', titles=["", "<b>", ""]))
    assert svg.get("aria-label") == '"><x>'
    assert [(bar.get("x"), bar.get("height")) for bar in svg] == [("11", "100.0"), ("21", "25.0")]
    assert svg[0][0].text == "<b>"
    assert len(ElementTree.fromstring(charts.sparkline([], ""))) == 0


def test_bad_input_is_named():
    with pytest.raises(InputError, match="at least 240 pixels, not 0"):
        Canvas(0)
    with pytest.raises(ValueError, match="Topic 4 has 2 values for 1 times"):
        charts.theme_river([START], [Series(4, "a", [1, 2])], EN)
    with pytest.raises(ValueError, match="a row to each of 2 topics"):
        charts.distance_map(invented_topics(2), EN, vectors=np.ones((3, 4)))
