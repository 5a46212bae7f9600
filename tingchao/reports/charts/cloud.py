"""A word cloud as live text, so it needs no font file and stays sharp."""

import math
from collections.abc import Mapping

from tingchao.reports.charts import parts, theme
from tingchao.reports.charts.chart import Canvas, Chart, heaviest
from tingchao.reports.charts.space import Space
from tingchao.reports.charts.text import escaped, number, shortened, text_width, tooltip

_LINE_HEIGHT = 1.3
_BASELINE_DROP = 0.11  # Plotly centres a text's x-height, and Chinese stands taller than that


def word_cloud(weights: Mapping[str, float], canvas: Canvas, *, most: int = 60) -> Chart:
    """Heavier words are larger and nearer the middle. A word that finds no room is left out."""
    ranked = heaviest(weights, most)
    if not ranked:
        return parts.empty(canvas)
    largest_size = min(max(canvas.width / 10, 32), 54)
    least, greatest = math.sqrt(ranked[-1][1]), math.sqrt(ranked[0][1])
    scales = [(math.sqrt(weight) - least) / (greatest - least) if greatest > least else 0.4 for _, weight in ranked]
    sizes = [round(theme.TEXT_SIZE + 1 + (largest_size - theme.TEXT_SIZE - 1) * scale) for scale in scales]
    texts = [shortened(word, 0.9 * canvas.width, size) for (word, _), size in zip(ranked, sizes, strict=True)]
    boxes = [(text_width(text, size) + 8, _LINE_HEIGHT * size + 1) for text, size in zip(texts, sizes, strict=True)]
    area = sum(width * height for width, height in boxes) / 0.5
    height = round(min(max(area / canvas.width, math.sqrt(area / 1.8), 120), 380))
    space, middle = Space(canvas.width, height), (canvas.width / 2, height / 2)
    reach = 0.68 * min(canvas.width, 2.4 * height), 0.68 * height
    spots = {rank: spot for rank, box in enumerate(boxes) if (spot := space.take_near(middle, box, reach))}
    trace = parts.scatter(
        [(x, y + _BASELINE_DROP * sizes[rank]) for rank, (x, y) in spots.items()],
        "text",
        text=[escaped(texts[rank]) for rank in spots],
        textfont={"size": [sizes[rank] for rank in spots], "color": [_colour(rank, scales[rank]) for rank in spots]},
        hovertext=[
            tooltip(ranked[rank][0], canvas.say("weight") + canvas.say("colon") + number(ranked[rank][1]))
            for rank in spots
        ],
    )
    rows = [{"word": ranked[rank][0], "weight": ranked[rank][1]} for rank in spots]
    return parts.pixel_chart(canvas, height, [trace], rows)


def _colour(rank: int, scale: float) -> str:
    return theme.TEXT_COLOURS[rank % len(theme.TEXT_COLOURS)] if scale > 0.12 else theme.QUIET
