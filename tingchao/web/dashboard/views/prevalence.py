"""Topics' curves, for a chart and for a download."""

from collections.abc import Iterator
from datetime import datetime

from tingchao.reports.charts import Series
from tingchao.storage.store import Row

CURVE_COLUMNS = "topic label start posts share all_posts"


def series_of(topics: list[Row], curves: dict[int, list[int]]) -> list[Series]:
    return [Series(topic["id"], topic["label"], curves[topic["id"]]) for topic in topics]


def curve_rows(times: list[datetime], series: list[Series], traffic: list[int]) -> Iterator[Row]:
    for one in series:
        for start, posts, total in zip(times, one.posts, traffic, strict=True):
            share = round(posts / total, 6) if total else None
            yield {
                "topic": one.id,
                "label": one.label,
                "start": start,
                "posts": posts,
                "share": share,
                "all_posts": total,
            }
