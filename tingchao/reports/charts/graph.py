"""The topic-word graph: each topic among its keywords, and shared words between the topics that use them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from tingchao.reports.charts import parts, theme
from tingchao.reports.charts.chart import Canvas, Chart, Topic, heaviest, largest
from tingchao.reports.charts.space import Space
from tingchao.reports.charts.text import shortened, text_width, tooltip, wrapped

_Words = dict[str, dict[int, float]]  # each word's weight in the topics that use it, by their positions

_CELL = (260, 150)
_NAME_WIDTH = 132
_SHARED_AMONG = 12  # keywords of each topic
_MOST_SHARED = 2  # for each topic drawn


def topic_word_graph(topics: Sequence[Topic], canvas: Canvas, *, words_each: int = 5) -> Chart:
    """As many of the largest topics as the width allows."""
    columns = min(max(canvas.width // _CELL[0], 1), 5)
    chosen = largest(topics, max(4 * columns, 5))
    if not chosen:
        return parts.empty(canvas)
    shown = [topics[position] for position in chosen]
    columns = min(columns, len(shown))
    height = _CELL[1] * math.ceil(len(shown) / columns)
    words = _words(shown, words_each)
    hubs = _hubs(len(shown), words, columns, canvas.width, height)
    colours = [theme.TEXT_COLOURS[rank % len(theme.TEXT_COLOURS)] for rank in range(len(shown))]

    space, labels = Space(canvas.width, height), []
    for topic, hub, colour in zip(shown, hubs, colours, strict=True):
        name = _name(topic.label)
        space.take(hub, (max(text_width(line, theme.SMALL_SIZE) for line in name) + 30, 16 * len(name) + 34))
        box = {"bgcolor": colour, "borderpad": 5} | parts.link("topics", topic.id)
        labels.append(parts.label(name, hub, "center", theme.SMALL_SIZE, theme.PAPER) | box)

    edges: list[list[list[parts.Point]]] = [[] for _ in shown]
    rows, spots, tips = [], [], []
    for word, users in words.items():
        text, is_shared = shortened(word, 100), len(users) > 1
        x, y = np.mean([hubs[user] for user in users], axis=0).tolist()
        spot = space.take_near((x, y), (text_width(text) + 22, 27), (170, 130))
        if spot is None:
            continue
        box = {"bgcolor": theme.PAPER, "borderpad": 1} | (
            {"bordercolor": theme.RULE, "borderwidth": 1} if is_shared else {}
        )
        labels.append(parts.label(text, spot, colour=theme.INK if is_shared else colours[next(iter(users))]) | box)
        spots.append(spot)
        tips.append(tooltip(word, *(shown[user].label for user in list(users)[:5])))
        for user, weight in users.items():
            edges[user].append([hubs[user], spot])
            rows.append({"topic": int(shown[user].id), "label": shown[user].label, "word": word, "weight": weight})

    # Annotations have no tooltips, so unseen points lie under them.
    data = [
        *(parts.lines(own, theme.translucent(colour, 0.35)) for own, colour in zip(edges, colours, strict=True)),
        parts.scatter(spots, "markers", marker={"size": 24, "opacity": 0}, hovertext=tips),
        parts.scatter(hubs, "markers", marker={"size": 64, "opacity": 0}, **parts.about(shown, canvas)),
    ]
    note = parts.note_on_largest(canvas, len(shown), len(topics))
    return parts.pixel_chart(canvas, height, data, rows, note, annotations=labels)


def _name(label: str) -> list[str]:
    """Two lines are of about one length."""
    whole = text_width(label, theme.SMALL_SIZE)
    width = _NAME_WIDTH if whole <= _NAME_WIDTH else min(whole / 2 + 2 * theme.SMALL_SIZE, _NAME_WIDTH)
    return wrapped(label, width, theme.SMALL_SIZE, 2)


def _hubs(count: int, words: _Words, columns: int, width: float, height: float) -> list[parts.Point]:
    """A cell of a grid for each topic. Topics swap cells for as long as that brings the users of a word closer."""
    lines = math.ceil(count / columns)
    # Alternate lines are shifted, so that a long edge passes beside the topics between its ends.
    cells = np.array(
        [
            (width * (x + 0.5 + (0.12 if y % 2 else -0.12) * (lines > 1)) / columns, height * (y + 0.5) / lines)
            for y in range(lines)
            for x in range(columns)
        ]
    )
    ties = np.zeros((len(cells), len(cells)))
    for users in words.values():
        ties[np.ix_(list(users), list(users))] += 1 / len(users)
    lengths = ((cells[:, None] - cells) ** 2).sum(axis=2)
    taken, least, is_improving = np.arange(len(cells)), (ties * lengths).sum(), True
    while is_improving:
        is_improving = False
        for one, other in combinations(range(count), 2):
            tried = taken.copy()
            tried[[one, other]] = taken[[other, one]]
            if (strain := (ties * lengths[np.ix_(tried, tried)]).sum()) < least - 1:
                taken, least, is_improving = tried, strain, True
    return [(x, y) for x, y in cells[taken[:count]].tolist()]


def _words(topics: Sequence[Topic], words_each: int) -> _Words:
    """Each topic's first words, and some later ones that topics share, in the order in which they get room."""
    ranked = [heaviest(topic.keywords, max(words_each, _SHARED_AMONG)) for topic in topics]
    users: defaultdict[str, dict[int, float]] = defaultdict(dict)
    leading = set()
    for rank in range(max(map(len, ranked))):
        for position, keywords in enumerate(ranked):
            for word, weight in keywords[rank : rank + 1]:
                users[word][position] = weight
                if rank < words_each:
                    leading.add(word)
    shared = [word for word in users if len(users[word]) > 1 and word not in leading][: _MOST_SHARED * len(topics)]
    return {word: weights for word, weights in users.items() if word in leading or word in shared}
