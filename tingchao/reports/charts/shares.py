"""Each topic's share of several groups of documents, as dots with their intervals."""

from collections.abc import Sequence
from typing import NamedTuple

from tingchao.reports.charts import parts, theme
from tingchao.reports.charts.chart import Canvas, Chart, Part, Topic, largest, plain
from tingchao.reports.charts.text import escaped, shortened, text_width, tooltip

_MOST_TOPICS, _MOST_GROUPS = 30, 6
_DOT, _GAP, _LEGEND_ROW = 7, 12, 20


class Share(NamedTuple):
    topic: int  # its id
    group: str
    documents: int
    all_documents: int  # of the group
    share: float
    low: float
    high: float


def shares_by_group(shares: Sequence[Share], topics: Sequence[Topic], canvas: Canvas) -> Chart:
    """Of the largest topics and the largest groups. The groups keep their order."""
    sizes = {share.group: share.all_documents for share in shares}
    groups = [group for group in sizes if group in sorted(sizes, key=lambda other: -sizes[other])[:_MOST_GROUPS]]
    shown = [topics[position] for position in largest(topics, _MOST_TOPICS)]
    if not groups or not shown:
        return parts.empty(canvas)
    ranks = {topic.id: rank for rank, topic in enumerate(shown)}
    drawn = [share for share in shares if share.topic in ranks and share.group in groups]
    names = [shortened(topic.label, min(0.42 * canvas.width, 260)) for topic in shown]
    left, row = max(map(text_width, names)) + 12, max(_DOT * len(groups) + _GAP, 24)
    legends = [f"{shortened(group, 110)} ({sizes[group]:,})" for group in groups]
    top = 10 + _LEGEND_ROW * -(
        -len(groups) // max(int((canvas.width - left) // (max(map(text_width, legends)) + 50)), 1)
    )

    def trace(number: int, group: str) -> Part:
        own, colour = [share for share in drawn if share.group == group], theme.colour(number)
        lengths = {"array": [plain(s.high - s.share) for s in own], "arrayminus": [plain(s.share - s.low) for s in own]}
        return {
            "type": "scatter",
            "mode": "markers",
            "name": escaped(legends[number]),
            "x": [plain(share.share) for share in own],
            "y": [round(ranks[share.topic] + (number - (len(groups) - 1) / 2) * _DOT / row, 3) for share in own],
            "error_x": lengths | {"type": "data", "symmetric": False, "color": colour, "thickness": 1.4, "width": 0},
            "marker": {"size": _DOT, "color": colour},
            "cliponaxis": False,
            "hoverinfo": "text",
            "hovertext": [
                tooltip(shown[ranks[s.topic]].label, group, f"{s.share:.1%} ({s.low:.1%}–{s.high:.1%})") for s in own
            ],
        }

    note = parts.note_on_largest(canvas, len(shown), len(topics))
    if len(groups) < len(sizes):
        note = canvas.say(
            "largest_groups", topics=f"{len(shown)}/{len(topics):,}", groups=f"{len(groups)}/{len(sizes)}"
        )
    stripes = [
        {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "y0": rank - 0.5, "y1": rank + 0.5, "layer": "below"}
        | {"fillcolor": theme.translucent(theme.GRID, 0.5), "line": {"width": 0}}
        for rank in range(0, len(shown), 2)
    ]
    return parts.chart(
        canvas,
        top + row * len(shown) + 48,
        [trace(number, group) for number, group in enumerate(groups)],
        [share._asdict() | {"topic": int(share.topic)} for share in drawn],
        note,
        margin=parts.margin(left, 12, top, 48),
        showlegend=True,
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "font": parts.QUIET_FONT},
        shapes=stripes,
        xaxis={
            "range": [0, plain(1.03 * max(share.high for share in drawn))],
            "fixedrange": True,
            "tickformat": ".1~%",
            "gridcolor": theme.GRID,
            "zerolinecolor": theme.RULE,
            "tickfont": parts.QUIET_FONT,
            "title": {"text": canvas.say("share_of_group"), "font": parts.QUIET_FONT},
        },
        yaxis=parts.row_axis(names, len(shown)),
    )
