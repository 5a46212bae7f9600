"""The curves of topics or of stories, for a chart and for a download."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Literal

from tingchao.reports.charts import Series
from tingchao.storage.store import Row
from tingchao.web.dashboard.views.view import Download

Subject = Literal["topic", "story"]


def series_of(subjects: list[Row], curves: dict[int, list[int]]) -> list[Series]:
    return [Series(subject["id"], subject["label"], curves[subject["id"]]) for subject in subjects]


def curves_download(subject: Subject, fetch: Callable[[], tuple[list[datetime], list[Series], list[int]]]) -> Download:
    """`fetch` gives the times, the curves, and all posts at each time."""

    def rows() -> Iterator[Row]:
        times, series, traffic = fetch()
        for one in series:
            for start, posts, total in zip(times, one.posts, traffic, strict=True):
                share = round(posts / total, 6) if total else None
                yield {
                    subject: one.id,
                    "label": one.label,
                    "start": start,
                    "posts": posts,
                    "share": share,
                    "all_posts": total,
                }

    return Download(f"{subject} label start posts share all_posts", rows)
