"""Every chart, as a function of some topics."""

import random
from datetime import UTC, datetime, timedelta

from tingchao.reports import charts
from tingchao.reports.charts import LineageRow, Series, Topic

START = datetime(2026, 3, 2, tzinfo=UTC)
WORDS = ["云澜", "地铁", "3号线", "进水", "暴雨", "海鸥队", "夺冠", "茶小屿", "过期原料", "WWDC", "iPhone", "“停课”"]


def hours(count):
    return [START + timedelta(hours=hour) for hour in range(count)]


def invented_topics(count):
    choice = random.Random(count)
    return [
        Topic(
            id=number + 1,
            label="".join(choice.sample(WORDS, choice.randint(2, 12))),
            posts=120_000 // (number + 1),
            keywords={choice.choice(WORDS) + choice.choice(WORDS): 1 / rank for rank in range(1, 13)},
            story=choice.randint(1, 60),
        )
        for number in range(count)
    ]


def _series(topics):
    return [Series(t.id, t.label, [t.posts // (1 + abs(hour - 5 * t.id % 48)) for hour in range(48)]) for t in topics]


def _sizes(topics):
    return {topic.label: topic.posts for topic in topics}


def _lineage(topics, canvas):
    ids = [int(topic.id) for topic in topics]
    events = [LineageRow(START + timedelta(hours=n), "born", n) for n in ids]
    for position, n in enumerate(ids[1:]):
        kind = ("merged", "split", "faded", "revived")[position % 4]
        events.append(LineageRow(START + timedelta(hours=n + 3), kind, n, ids[0] if position % 4 < 2 else None))
    return charts.lineage(events, {topic.id: topic.label for topic in topics}, canvas, focus=1)


def _documents(topics, canvas):
    choice = random.Random(0)
    dots = [
        charts.Dot(str(n), topics[at].label, at if n % 5 else -1, at % 7 + choice.random(), at // 7 + choice.random())
        for n, at in enumerate([*range(len(topics))] * 6)
    ]
    return charts.document_map(dots, topics, canvas, total=5000)


def _groups(topics, canvas):
    groups = {topic.label: 40 + number for number, topic in enumerate(topics[:8])}
    shares = [
        charts.Share(t.id, group, 4, size, 4 / size, 0.03, 0.22) for t in topics for group, size in groups.items()
    ]
    return charts.shares_by_group(shares, topics, canvas)


CHARTS = {
    "documents": _documents,
    "groups": _groups,
    "counts": lambda topics, canvas: charts.prevalence_curves(hours(48), _series(topics), canvas),
    "shares": lambda topics, canvas: charts.prevalence_curves(
        hours(48), _series(topics), canvas, totals=[0, *[500_000] * 47], smooth=True
    ),
    "river": lambda topics, canvas: charts.theme_river(hours(48), _series(topics), canvas),
    "bars": lambda topics, canvas: charts.bars(_sizes(topics), canvas),
    "cloud": lambda topics, canvas: charts.word_cloud({k: w for t in topics for k, w in t.keywords.items()}, canvas),
    "map": charts.distance_map,
    "tree": charts.story_tree,
    "dendrogram": charts.dendrogram,
    "graph": charts.topic_word_graph,
    "lineage": _lineage,
}
