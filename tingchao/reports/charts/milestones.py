"""Numbered marks on a curve, for the developments of a story."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from tingchao.reports.charts import parts, theme
from tingchao.reports.charts.chart import Canvas, Chart, Part, plain
from tingchao.reports.charts.text import tooltip

_SIZE = 20  # of a mark, in pixels
_HEADROOM = 1.2


@dataclass(frozen=True)
class Milestone:
    number: int
    at: datetime
    topic: int
    label: str


def with_milestones(curve: Chart, times: Sequence[datetime], milestones: Sequence[Milestone], canvas: Canvas) -> Chart:
    """`curve` is one of `prevalence_curves` over those times. Marks that would cover each other are stacked."""
    if len(times) < 2 or not curve.figure["data"]:
        return curve
    seconds, layout = [moment.timestamp() for moment in times], curve.figure["layout"]
    shown = [one for one in milestones if times[0] <= one.at < times[-1] + (times[1] - times[0])]
    if not shown:
        return curve
    margin, top = layout["margin"], _HEADROOM * layout["yaxis"]["range"][1]
    width, height = canvas.width - margin["l"] - margin["r"], layout["height"] - margin["t"] - margin["b"]
    values = [value or 0 for value in curve.figure["data"][0]["y"]]
    spots: list[parts.Point] = []  # in pixels from the bottom left corner
    x, stems = [], []
    for one in shown:
        at = min(one.at, times[-1])
        foot = float(np.interp(at.timestamp(), seconds, values))
        across = width * (at.timestamp() - seconds[0]) / (seconds[-1] - seconds[0])
        spots.append((across, _free_height(across, height * foot / top, height, spots)))
        x.append(parts.wall_time(at, canvas))
        stems.append((foot, top * spots[-1][1] / height))
    lines = parts.lines([], theme.translucent(theme.INK, 0.45), 1) | {
        "x": [value for at in x for value in (at, at, None)],
        "y": [value for foot, head in stems for value in (plain(foot), plain(head), None)],
    }
    marks: Part = {
        "type": "scatter",
        "mode": "markers+text",
        "x": x,
        "y": [plain(head) for _, head in stems],
        "text": [str(one.number) for one in shown],
        "textfont": {"size": theme.SMALL_SIZE, "color": theme.PAPER},
        "marker": {"size": _SIZE, "color": theme.INK, "opacity": 1},
        "cliponaxis": False,
        "showlegend": False,
        "customdata": [int(one.topic) for one in shown],
        "hoverinfo": "text",
        "hovertext": [tooltip(f"{one.number}. {one.label}") for one in shown],
    }
    taller = layout | {"yaxis": layout["yaxis"] | {"range": [0, plain(top)]}}
    return Chart({"data": [*curve.figure["data"], lines, marks], "layout": taller}, curve.rows, curve.width)


def _free_height(across: float, foot: float, height: float, taken: list[parts.Point]) -> float:
    """Just above the curve if there is room, or else further above, or else beneath it."""
    step = _SIZE + 2
    choices = [*np.arange(foot + step, height - _SIZE / 2, step).tolist(), *np.arange(foot, _SIZE / 2, -step).tolist()]
    free = (y for y in choices if all(np.hypot(across - other[0], y - other[1]) >= _SIZE + 1 for other in taken))
    return float(next(free, choices[0]))
