"""A ranking as horizontal bars: of keywords, regions or authors."""

from collections.abc import Mapping
from typing import Literal

from tingchao.reports.charts import parts, theme
from tingchao.reports.charts.chart import Canvas, Chart, heaviest
from tingchao.reports.charts.text import number, shortened, text_width, tooltip

_ROW = 26
_LEAST_ROWS = 5  # Plotly drops a tooltip that is taller than its chart


def bars(
    values: Mapping[str, float],
    canvas: Canvas,
    *,
    measure: Literal["posts", "authors", "weight"] = "posts",
    most: int = 12,
) -> Chart:
    ranked = heaviest(values, most)
    if not ranked:
        return parts.empty(canvas)
    names = [shortened(name, min(0.42 * canvas.width, 260)) for name, _ in ranked]
    figures = [number(value) for _, value in ranked]
    left = max(map(text_width, names)) + 12
    room, figure_width = canvas.width - left, max(text_width(text, theme.SMALL_SIZE) for text in figures) + 10
    rows = max(len(ranked), _LEAST_ROWS)
    positions = list(range(len(ranked)))  # and not names, which may look alike once shortened, or like dates
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": [value for _, value in ranked],
        "y": positions,
        "width": 0.62,
        "marker": {"color": theme.ACCENT, "cornerradius": 2},
        "text": figures,
        "textposition": "outside",
        "textfont": parts.QUIET_FONT,
        "constraintext": "none",
        "cliponaxis": False,
        "hoverinfo": "text",
        "hovertext": [tooltip(name, canvas.say(measure) + canvas.say("colon") + number(v)) for name, v in ranked],
    }
    return parts.chart(
        canvas,
        _ROW * rows + 8,
        [trace],
        [{"name": name, measure: value} for name, value in ranked],
        margin=parts.margin(left, 0, 4, 4),
        xaxis=parts.hidden_axis(0, ranked[0][1] * room / (room - figure_width)),
        yaxis=parts.row_axis(names, rows),
    )
