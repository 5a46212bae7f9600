"""The map of documents: a dot for each, near those with like words, in the colour of its topic."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tingchao.reports.charts import parts, theme
from tingchao.reports.charts.chart import Canvas, Chart, Part, Topic, largest
from tingchao.reports.charts.space import Space
from tingchao.reports.charts.text import shortened, text_width, tooltip

_COLOURED, _LABEL_HEIGHT, _BORDER = 60, 18, 12
_EXCERPT = 50
_STRAYS = 0.5  # percent at each edge, which are drawn in, or a far island would squeeze the rest


class Dot(NamedTuple):
    id: str
    text: str
    topic: int  # its position, or -1
    x: float
    y: float


def document_map(dots: Sequence[Dot], topics: Sequence[Topic], canvas: Canvas, *, total: int) -> Chart:
    """The largest topics are labelled where their dots are densest, as far as there is room."""
    if not dots:
        return parts.empty(canvas)
    height, points = min(canvas.width, 720), np.array([(dot.x, dot.y) for dot in dots])
    low, high = np.percentile(points, [_STRAYS, 100 - _STRAYS], axis=0)
    spots = np.clip((points - low) / np.maximum(high - low, 1e-9), 0, 1) * np.array([canvas.width, height])
    spots = _BORDER + spots * (1 - 2 * _BORDER / np.array([canvas.width, height]))
    ranks = {position: rank for rank, position in enumerate(largest(topics, _COLOURED))}
    by_topic = defaultdict[int, list[int]](list)
    for row, dot in enumerate(dots):
        by_topic[dot.topic if dot.topic in ranks else -1].append(row)

    by_colour = defaultdict[str, list[int]](list)
    for position in sorted(by_topic):  # the grey ones go underneath
        colour = theme.translucent(theme.colour(ranks[position]), 0.75) if position in ranks else theme.RULE
        by_colour[colour] += by_topic[position]

    def trace(colour: str) -> Part:
        own, marker = [dots[row] for row in by_colour[colour]], {"size": 4 if len(dots) > 1000 else 7, "color": colour}
        names = [topics[dot.topic].label if dot.topic >= 0 else canvas.say("no_topic") for dot in own]
        tips = [tooltip(name, dot.text[:_EXCERPT]) for name, dot in zip(names, own, strict=True)]
        return parts.scatter(spots[by_colour[colour]].tolist(), "markers", marker=marker, hovertext=tips)

    space, labels = Space(canvas.width, height), []
    for position in (position for position in ranks if position in by_topic):
        text = shortened(topics[position].label, 90 if canvas.is_narrow else 140, theme.SMALL_SIZE)
        size = text_width(text, theme.SMALL_SIZE) + 6, _LABEL_HEIGHT
        x, y = _densest(spots[by_topic[position]])
        if spot := space.take_near((x, y - _LABEL_HEIGHT), size, (size[0] / 2 + 6, 24)):  # above, to hide no island
            box = {"bgcolor": theme.translucent(theme.PAPER, 0.75), "bordercolor": theme.colour(ranks[position])}
            labels.append(parts.label(text, spot, size=theme.SMALL_SIZE) | box | {"borderwidth": 1})
    rows = [
        {"id": dot.id, "topic": int(topics[dot.topic].id) if dot.topic >= 0 else None, "x": x, "y": y}
        for dot, (x, y) in zip(dots, points.round(4).tolist(), strict=True)
    ]
    note = canvas.say("sampled", shown=f"{len(dots):,}", total=f"{total:,}") if len(dots) < total else ""
    return parts.pixel_chart(canvas, height, list(map(trace, by_colour)), rows, note, annotations=labels)


def _densest(spots: np.ndarray) -> parts.Point:
    some = spots[:300]
    x, y = some[(np.linalg.norm(some[:, None] - some, axis=2) < 30).sum(axis=1).argmax()].tolist()
    return x, y
