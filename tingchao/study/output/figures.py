"""Which charts a study has. The report embeds them, and the folder `figures` holds each with its data."""

from collections.abc import Callable
from functools import partial

import numpy as np

from tingchao.reports import charts
from tingchao.study.findings import Findings
from tingchao.study.topics import KEYWORDS

DETAILED_TOPICS = 30
_COMPARED_CURVES = 6

Drawing = Callable[[charts.Canvas], charts.Chart]


def figures(study: Findings) -> dict[str, Drawing]:
    """By the names of their files. The largest topics have their own, such as `topic-3-keywords`."""
    listed, sizes, time = study.topic_list(), study.topics["documents"].tolist(), study.over_time()
    topics = [charts.Topic(t.id, f"{t.id} {t.name}", n, t.word_weights) for t, n in zip(listed, sizes, strict=True)]
    largest = np.argsort(-np.array(sizes), kind="stable")[:DETAILED_TOPICS].tolist()
    drawings: dict[str, Drawing] = {
        "distance_map": partial(charts.distance_map, topics),
        "hierarchy": partial(charts.dendrogram, topics),
        "topic_word_graph": partial(charts.topic_word_graph, topics),
    }
    totals = np.where(time.is_thin, 0, time.totals)

    def curves(positions: list[int]) -> Drawing:
        series = [charts.Series(topics[at].id, topics[at].label, time.counts[:, at].tolist()) for at in positions]
        return partial(charts.prevalence_curves, time.starts, series, totals=totals.tolist(), smooth=True)

    if len(time.starts) > 1:
        drawings["prevalence"] = curves(largest[:_COMPARED_CURVES])
        drawings["denominators"] = partial(
            charts.prevalence_curves, time.starts, [charts.Series(0, "all", time.totals.tolist())]
        )
    for at in largest:
        topic = topics[at]
        drawings[f"topic-{topic.id}-keywords"] = partial(charts.bars, topic.keywords, measure="weight", most=KEYWORDS)
        drawings[f"topic-{topic.id}-cloud"] = partial(charts.word_cloud, topic.keywords, most=40)
        if len(time.starts) > 1:
            drawings[f"topic-{topic.id}-prevalence"] = curves([at])
    return drawings
