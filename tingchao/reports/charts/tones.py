"""The negative and the positive posts, as lines on a curve of all posts."""

from collections.abc import Callable, Sequence
from typing import Protocol

from tingchao.reports.charts import theme
from tingchao.reports.charts.chart import Canvas, Chart
from tingchao.reports.charts.curves import Series


class Tones(Protocol):
    @property
    def with_tone(self) -> int: ...


def with_tones(curve: Chart, draw: Callable[[list[Series]], Chart], steps: Sequence[Tones], canvas: Canvas) -> Chart:
    """`draw` made the curve, and makes these in its measure. Each step has its `negative` and `positive` too."""
    if not curve.figure["data"] or not any(step.with_tone for step in steps):
        return curve
    bases, lines = [canvas.say("of_posts", count=f"{step.with_tone:,}") for step in steps], []
    for tone in ("negative", "positive"):
        (trace,) = draw([Series(0, canvas.say(tone), [getattr(step, tone) for step in steps])]).figure["data"]
        look = {"line": {"color": theme.TONE_COLOURS[tone], "width": 1.5}, "fill": "none", "showlegend": False}
        lines.append(trace | look | {"text": bases, "hovertemplate": "%{y} (%{text})"})
    return Chart({"data": [*curve.figure["data"], *lines], "layout": curve.figure["layout"]}, curve.rows, curve.width)
