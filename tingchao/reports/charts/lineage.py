"""How topics were born, merged and split: a lane for each, along time."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from tingchao.reports.charts import parts, theme
from tingchao.reports.charts.chart import Canvas, Chart, Part
from tingchao.reports.charts.text import shortened, text_width, tooltip

MOST_LANES = 12

_LANE = 34
_MARKS = {
    "born": ("circle", theme.ACCENT),
    "merged": ("diamond", theme.COLOURS[1]),
    "split": ("square", theme.COLOURS[2]),
    "faded": ("circle-open", theme.QUIET),
    "revived": ("triangle-up", theme.COLOURS[8]),
}


@dataclass(frozen=True)
class LineageRow:
    """A row of the `lineage` view."""

    at: datetime
    event: str  # born, merged, split, faded or revived
    topic: int
    other: int | None = None


def lineage(
    events: Sequence[LineageRow], labels: Mapping[int, str], canvas: Canvas, *, focus: int | None = None
) -> Chart:
    """The `focus` has the first lane. Of too many topics, those with the latest events are kept."""
    events = sorted(events, key=lambda event: event.at)
    if not events:
        return parts.empty(canvas, "no_lineage")
    latest_first = [topic for event in reversed(events) for topic in (event.topic, event.other) if topic]
    everyone = list(dict.fromkeys([focus, *latest_first] if focus in latest_first else latest_first))
    kept = set(everyone[:MOST_LANES])
    events = [event for event in events if event.topic in kept and (not event.other or event.other in kept)] or events[
        -1:
    ]
    in_order = dict.fromkeys(topic for event in events for topic in (event.topic, event.other) if topic)
    lanes = {topic: lane for lane, topic in enumerate(sorted(in_order, key=lambda topic: topic != focus))}
    names = {topic: labels.get(topic) or f"#{topic}" for topic in lanes}

    slack = max((events[-1].at - events[0].at) / 25, timedelta(minutes=5))
    start, end = events[0].at - slack, events[-1].at + slack
    lives: dict[bool, list[list[tuple[str, float]]]] = {False: [], True: []}
    for topic, lane in lanes.items():
        lives[topic == focus] += [
            [(parts.wall_time(edge, canvas), lane) for edge in span] for span in _spans(topic, events, start, end)
        ]
    data = [parts.lines(lives[False], theme.RULE, 4), parts.lines(lives[True], theme.translucent(theme.ACCENT, 0.6), 5)]
    for kind in _MARKS:
        if own := [event for event in events if event.event == kind]:
            data += _marks(own, lanes, names, canvas)

    texts = {topic: shortened(name, min(0.36 * canvas.width, 240), theme.SMALL_SIZE) for topic, name in names.items()}
    left = max(text_width(text, theme.SMALL_SIZE) for text in texts.values()) + 14
    captions = [
        parts.label(texts[topic], (0, lane), "right", theme.SMALL_SIZE, theme.ACCENT if topic == focus else theme.INK)
        | {"xref": "paper", "xshift": -8}
        for topic, lane in lanes.items()
    ]
    rows = [
        {"at": e.at.astimezone(canvas.zone).isoformat(), "event": e.event, "topic": e.topic, "other": e.other}
        for e in events
    ]
    entry = max(text_width(canvas.say(event.event), theme.SMALL_SIZE) for event in events) + 50
    legend_lines = math.ceil(len({event.event for event in events}) / max((canvas.width - left - 22) // entry, 1))
    plot_height, legend_height = _LANE * len(lanes), 12 + 20 * legend_lines
    return parts.chart(
        canvas,
        plot_height + 46 + legend_height,
        data,
        rows,
        canvas.say("latest", shown=len(lanes), total=len(everyone)) if len(lanes) < len(everyone) else "",
        margin=parts.margin(left, 22, 0, 46 + legend_height),
        annotations=captions,
        xaxis=parts.time_axis(canvas, parts.wall_time(start, canvas))
        | {
            "range": [parts.wall_time(start, canvas), parts.wall_time(end, canvas)],
            "nticks": max(int(canvas.width - left) // 85, 3),
        },
        yaxis=parts.hidden_axis(len(lanes) - 0.5, -0.5),
        showlegend=True,
        legend={
            "orientation": "h",
            "yref": "container",
            "y": 0,
            "yanchor": "bottom",
            "x": 0,
            "maxheight": legend_height + 40,
            "font": {"size": theme.SMALL_SIZE},
            "itemclick": False,
            "itemdoubleclick": False,
        },
    )


def _spans(topic: int, events: Sequence[LineageRow], start: datetime, end: datetime) -> list[tuple[datetime, datetime]]:
    """When it was alive: from before the chart's start, unless its first event is a beginning."""
    first = next(event for event in events if topic in (event.topic, event.other))
    spans, since = [], None if first.topic == topic and first.event in ("born", "split", "revived") else start
    for event in events:
        if event.topic == topic and event.event in ("merged", "faded"):
            spans.append((since or event.at, event.at))
            since = None
        elif topic in (event.topic, event.other):
            since = since or event.at
    return [*spans, (since, end)] if since else spans


def _marks(own: Sequence[LineageRow], lanes: dict[int, int], names: dict[int, str], canvas: Canvas) -> list[Part]:
    """Of events of one kind: the links between lanes, and the points."""
    kind = own[0].event
    symbol, colour = _MARKS[kind]
    times = [parts.wall_time(event.at, canvas) for event in own]
    links = [[(at, lanes[e.topic]), (at, lanes[e.other])] for at, e in zip(times, own, strict=True) if e.other]
    points = {
        "type": "scatter",
        "mode": "markers",
        "name": canvas.say(kind),
        "x": times,
        "y": [lanes[event.topic] for event in own],
        "marker": {"symbol": symbol, "color": colour, "size": 10},
        "customdata": [int(event.topic) for event in own],
        "hoverinfo": "text",
        "hovertext": [
            tooltip(names[e.topic], f"{at[:16]} {canvas.say(kind)}", names[e.other] if e.other else "")
            for at, e in zip(times, own, strict=True)
        ],
    }
    return [parts.lines(links, colour, 1.5), points]
