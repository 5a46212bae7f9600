"""Topics and stories over time: as lines to compare, or stacked into a river."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from tingchao.reports.charts import parts, theme
from tingchao.reports.charts.chart import Canvas, Chart, Part, plain
from tingchao.reports.charts.text import escaped, shortened, text_width

MOST_SERIES = len(theme.COLOURS)

_AXIS_HEIGHT = 46
_LEGEND_ROW = 20
_LEGEND_SWATCH = 46


@dataclass(frozen=True)
class Series:
    id: int
    label: str
    posts: Sequence[float]  # one value for each time, zeros included


def prevalence_curves(
    times: Sequence[datetime],
    series: Sequence[Series],
    canvas: Canvas,
    *,
    totals: Sequence[float] | None = None,
    smooth: bool = False,
) -> Chart:
    """Counts, or with `totals` (all posts at each time) shares of those. `times` are the starts of even steps.

    A time without any post has no share, and is a gap in the line. `smooth` applies a Savitzky-Golay filter.
    """
    shown = _leading(times, series, MOST_SERIES)
    if not shown:
        return parts.empty(canvas)
    if totals is not None and len(totals) != len(times):
        raise ValueError(f"There are {len(totals)} totals for {len(times)} times.")
    x = [parts.wall_time(moment, canvas) for moment in times]
    names = _legend_names(shown, canvas)
    data, rows = [], []
    for position, one in enumerate(shown):
        values = np.array(one.posts, dtype=float)
        columns: dict[str, Sequence[float | None]] = {"posts": _listed(values)}
        if totals is not None:
            whole = np.array(totals, dtype=float)
            values = values / np.where(whole > 0, whole, np.nan)
            columns |= {"all_posts": _listed(whole), "share": _listed(values)}
        if smooth:
            values = np.clip(_smoothed(values), 0, None if totals is None else 1)
            columns["smoothed"] = _listed(values)
        rows += _rows(times, one, columns, canvas)
        data.append(_curve(x, values, one, names[position], theme.colour(position), is_alone=len(shown) == 1))
    is_share = totals is not None
    peak = max((value for trace in data for value in trace["y"] if value), default=0)
    measure = canvas.say("share" if is_share else "posts") + canvas.say("smoothed") * smooth
    title = {"xref": "paper", "yref": "paper", "x": 0, "y": 1, "xanchor": "left", "yanchor": "bottom", "yshift": 6}
    axis = {
        "fixedrange": True,
        "range": [0, 1.06 * (peak or 1)],
        "gridcolor": theme.GRID,
        "zeroline": False,
        "nticks": 6,
        "tickfont": parts.QUIET_FONT,
        "ticklabelstandoff": 4,
        "tickformat": ".3~%" if is_share else "~s" if peak >= 10_000 else ",~g",
        "hoverformat": ".1%" if is_share else ",.1~f",
    } | ({"dtick": 1} if not is_share and 1 <= peak < 5 else {})
    return _over_time(
        canvas,
        data,
        rows,
        names if len(series) > 1 else [],
        parts.note_on_largest(canvas, len(shown), len(series)),
        left=50,
        top=26,
        yaxis=axis,
        annotations=[title | {"text": measure, "xshift": -48, "showarrow": False, "font": parts.QUIET_FONT}],
    )


def theme_river(times: Sequence[datetime], series: Sequence[Series], canvas: Canvas) -> Chart:
    """The largest stories as bands around a middle line, each as thick as its posts. Earlier peaks lie lower."""
    shown = _leading(times, [one for one in series if any(one.posts)], 6 if canvas.is_narrow else MOST_SERIES)
    if not shown:
        return parts.empty(canvas)
    x = [parts.wall_time(moment, canvas) for moment in times]
    posts = np.array([one.posts for one in shown], dtype=float)
    names, flow = _legend_names(shown, canvas), posts.sum(axis=0)
    band = {"type": "scatter", "mode": "lines", "x": x, "stackgroup": "river"}
    edge = {"shape": "spline", "smoothing": 0.7, "width": 0}
    bed = {"y": _listed(-flow / 2), "line": edge, "fill": "none", "hoverinfo": "skip", "showlegend": False}
    # One moment has no width to flow over, so it is drawn as a column.
    data = [band | bed] if len(x) > 1 else []
    for rank, position in enumerate(np.argsort(posts.argmax(axis=1), kind="stable").tolist()):
        fill = theme.colour(position)
        shape = band | {"line": edge | {"color": fill}, "fillcolor": fill}
        data.append(
            (shape if len(x) > 1 else {"type": "bar", "x": x, "marker": {"color": fill}})
            | _identity(shown[position], names[position])
            | {"y": _listed(posts[position]), "legendrank": rank + 1, "meta": [int(shown[position].id)] * len(x)}
        )
    reach = float(flow.max())
    axis = parts.hidden_axis(*((-0.53 * reach, 0.53 * reach) if len(x) > 1 else (0, reach)))
    return _over_time(
        canvas,
        data,
        [row for one in shown for row in _rows(times, one, {"posts": list(map(plain, one.posts))}, canvas)],
        names,
        parts.note_on_largest(canvas, len(shown), len(series), "largest_stories"),
        left=22,
        top=4,
        yaxis=axis | {"hoverformat": ",.1~f"},
        barmode="stack",
    )


def _leading(times: Sequence[datetime], series: Sequence[Series], most: int) -> list[Series]:
    """In the order given, so that a topic keeps its colour when another is added after it."""
    for one in series:
        if len(one.posts) != len(times):
            raise ValueError(f"Topic {one.id} has {len(one.posts)} values for {len(times)} times.")
    kept = sorted(range(len(series)), key=lambda position: -sum(series[position].posts))[:most]
    return [series[position] for position in sorted(kept)] if len(times) else []


def _smoothed(values: NDArray[np.float64]) -> NDArray[np.float64]:
    from scipy.signal import savgol_filter  # takes a second to import

    known = np.flatnonzero(~np.isnan(values))
    if len(known) < 5:
        return values
    bridged = np.interp(np.arange(len(values)), known, values[known])
    window = min(max(len(values) // 12, 5), 15) | 1
    return np.where(np.isnan(values), np.nan, savgol_filter(bridged, window, polyorder=2).round(9))


def _curve(x: list[str], values: NDArray[np.float64], one: Series, name: str, colour: str, *, is_alone: bool) -> Part:
    line = {"color": colour, "width": 2}
    trace: Part = {"type": "scatter", "mode": "lines", "x": x, "y": _listed(values), "line": line}
    is_known = np.pad(~np.isnan(values), 1)
    is_stranded = is_known[1:-1] & ~is_known[:-2] & ~is_known[2:]  # no line reaches it
    if is_stranded.any():
        dots = {"size": (6 * is_stranded).tolist(), "opacity": 1, "line": {"width": 0}}
        trace |= {"mode": "lines+markers", "marker": dots, "cliponaxis": False}
    if is_alone and not np.isnan(values).any():  # Plotly would fill across a gap
        trace |= {"fill": "tozeroy", "fillcolor": theme.translucent(colour, 0.12)}
    return trace | _identity(one, name)


def _identity(one: Series, name: str) -> Part:
    return {"name": escaped(name), "customdata": [int(one.id)] * len(one.posts)}


def _legend_names(shown: Sequence[Series], canvas: Canvas) -> list[str]:
    room = 260 if canvas.is_narrow else min(max(canvas.width / 2 - _LEGEND_SWATCH - 40, 190), 280)
    return [shortened(one.label, min(room, canvas.width - 110), theme.SMALL_SIZE) for one in shown]


def _over_time(
    canvas: Canvas,
    data: list[Part],
    rows: list[Part],
    names: list[str],
    note: str,
    left: int,
    top: int,
    **layout: object,
) -> Chart:
    entry = max((text_width(name, theme.SMALL_SIZE) for name in names), default=0) + _LEGEND_SWATCH
    columns = max(int((canvas.width - left - 22) // entry), 1)
    legend_height = _LEGEND_ROW * math.ceil(len(names) / columns) + 12 * bool(names)
    plot_height = 190 if canvas.is_narrow else 270
    axis = parts.time_axis(canvas, data[0]["x"][0]) | {
        "spikecolor": theme.QUIET,
        "spikethickness": 1,
        "spikedash": "dot",
    }
    if len(data[0]["x"]) == 1:
        axis |= {"tickvals": data[0]["x"], "tickformat": "%Y-%m-%d %H:%M", "tickformatstops": []}
    else:
        axis["range"] = [data[0]["x"][0], data[0]["x"][-1]]
    return parts.chart(
        canvas,
        top + plot_height + _AXIS_HEIGHT + legend_height,
        data,
        rows,
        note,
        margin=parts.margin(left, 22, top, _AXIS_HEIGHT + legend_height),
        xaxis=axis,
        hovermode="x unified",
        showlegend=bool(names),
        legend={
            "orientation": "h",
            "traceorder": "normal",
            "x": 0,
            "y": -_AXIS_HEIGHT / plot_height,
            "yanchor": "top",
            # Without one of its bands, a river would leave its middle line.
            "itemclick": False if "stackgroup" in data[0] else "toggle",
            "itemdoubleclick": False,
            "maxheight": legend_height + 40,
            "font": {"size": theme.SMALL_SIZE},
        },
        **layout,
    )


def _rows(
    times: Sequence[datetime], one: Series, columns: dict[str, Sequence[float | None]], canvas: Canvas
) -> list[Part]:
    return [
        {"topic": int(one.id), "label": one.label, "start": moment.astimezone(canvas.zone).isoformat()}
        | {name: values[position] for name, values in columns.items()}
        for position, moment in enumerate(times)
    ]


def _listed(values: NDArray[np.float64]) -> list[float | None]:
    return [None if math.isnan(value) else plain(value) for value in values.tolist()]
