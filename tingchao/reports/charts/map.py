"""The intertopic distance map: alike topics lie near each other, and a bubble's area is its posts."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from tingchao.reports.charts import parts, theme
from tingchao.reports.charts.chart import Canvas, Chart, Part, Topic, largest, plain, story_colours
from tingchao.reports.charts.likeness import plane, similarities
from tingchao.reports.charts.space import Space
from tingchao.reports.charts.text import shortened, text_width

_LABEL_HEIGHT = 18
_LEADER = 5
_LEAST_DIAMETER = 7


def distance_map(
    topics: Sequence[Topic], canvas: Canvas, *, vectors: ArrayLike | None = None, among: Sequence[Topic] = ()
) -> Chart:
    """Likeness is that of `vectors`, a row for each topic, or else of keywords. Topics of one story share a colour.

    Bubbles step aside so that none hides another. The largest are labelled, as far as there is room. `among` are all
    the topics, if these are only some, so that the stories have the colours that other charts give them.
    """
    chosen = largest(topics, min(canvas.width // 10, 120))
    if not chosen:
        return parts.empty(canvas)
    shown = [topics[position] for position in chosen]
    height = min(160 + 30 * len(shown), 480 if canvas.is_narrow else 600)
    points = plane(similarities(topics, chosen, vectors))
    border = np.array([0.1 * canvas.width, 46])
    wanted = border + points * (np.array([canvas.width, height]) - 2 * border)
    sizes = np.sqrt(np.maximum([topic.posts for topic in shown], 1e-9))
    scale = min(56 / sizes[0], math.sqrt(0.1 * canvas.width * height / (sizes**2).sum()))
    diameters = np.maximum(sizes * scale, _LEAST_DIAMETER).round(1).tolist()

    space, spots = Space(canvas.width, height), []
    labels: dict[int, Part] = {}
    most_labels = canvas.width * height // 15_000 + 2
    for rank, topic in enumerate(shown):
        point, side = (float(wanted[rank, 0]), float(wanted[rank, 1])), diameters[rank] + 3
        spots.append(space.take_near(point, (side, side), (150, 150)) or point)
        if len(labels) < most_labels and (placed := _label(topic.label, spots[-1], side, space, canvas)):
            labels[rank] = placed | parts.link("topics", topic.id)

    of_story = story_colours(among or topics)
    colours = [theme.ACCENT if topic.story is None else of_story[topic.story] for topic in shown]
    marker = {
        "size": diameters,
        # The unlabelled are paler, so that no label seems to be theirs.
        "color": [theme.translucent(colour, 0.8 if rank in labels else 0.25) for rank, colour in enumerate(colours)],
        "opacity": 1,
        "line": {"width": 0},
    }
    rows = [
        {"topic": int(topic.id), "label": topic.label, "posts": plain(topic.posts), "x": x, "y": y}
        for topic, (x, y) in zip(shown, (points * [1, -1] + [0, 1]).round(4).tolist(), strict=True)
    ]
    trace = parts.scatter(spots, "markers", marker=marker, **parts.about(shown, canvas))
    note = parts.note_on_largest(canvas, len(shown), len(topics))
    return parts.pixel_chart(canvas, height, [trace], rows, note, annotations=list(labels.values()))


def _label(name: str, bubble: parts.Point, side: float, space: Space, canvas: Canvas) -> Part | None:
    text = shortened(name, 110 if canvas.is_narrow else 150, theme.SMALL_SIZE)
    width = text_width(text, theme.SMALL_SIZE) + 6
    across, down = (side + width) / 2 + _LEADER, (side + _LABEL_HEIGHT) / 2 + _LEADER
    inward = min(max(bubble[0], width / 2 + 1), canvas.width - width / 2 - 1) - bubble[0]
    aside = max(width / 2 - 12, 0)
    offsets = [(shift, way * down) for shift in (inward, aside, -aside) for way in (1, -1)]
    spot = space.take_first(np.array([*offsets, (across, 0), (-across, 0)]) + bubble, (width, _LABEL_HEIGHT))
    if spot is None:
        return None
    # As an arrow's tail it is measured from its bubble, so the two stay together when the figure is stretched.
    return parts.label(text, bubble, size=theme.SMALL_SIZE) | {
        "showarrow": True,
        "ax": round(spot[0] - bubble[0], 1),
        "ay": round(spot[1] - bubble[1], 1),
        "arrowhead": 0,
        "arrowwidth": 1,
        "arrowcolor": theme.QUIET,
        "standoff": round(side / 2 - 2, 1),
    }
