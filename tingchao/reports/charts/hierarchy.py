"""Topics as a tree: under their stories, or joined by likeness."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from tingchao.reports.charts import parts, theme
from tingchao.reports.charts.chart import Canvas, Chart, Part, Topic, largest, plain, story_colours
from tingchao.reports.charts.likeness import similarities
from tingchao.reports.charts.text import number, shortened, text_width

_ROW = 24
_INDENT = 26
_MOST_BRANCHES, _FEWEST_BRANCHES = 6, 3


def story_tree(
    topics: Sequence[Topic], canvas: Canvas, *, names: Mapping[int, str] | None = None, most_rows: int = 40
) -> Chart:
    """The largest stories, with a bar for each one's posts and for each of its topics'.

    A story that is not in `names` has the name of its largest topic.
    """
    stories: defaultdict[int, list[Topic]] = defaultdict(list)
    for position in largest(topics, len(topics)):
        topic = topics[position]
        stories[topic.id if topic.story is None else topic.story].append(topic)
    if not stories:
        return parts.empty(canvas)
    totals = {story: sum(topic.posts for topic in members) for story, members in stories.items()}
    bar_start = min(0.64 * canvas.width, 380)
    greatest = max(totals.values()) or 1
    scale = (canvas.width - bar_start - text_width(number(greatest), theme.SMALL_SIZE) - 10) / greatest

    entries: list[tuple[Topic, float, str]] = []  # with its y and colour
    headed: dict[float, int] = {}  # the story at a y
    is_crowded = sum(1 + min(len(own), _MOST_BRANCHES) * (len(own) > 1) for own in stories.values()) > most_rows
    most = _FEWEST_BRANCHES if is_crowded else _MOST_BRANCHES
    labels, branches, rows, y = [], [], [], _ROW / 2
    for story, colour in story_colours(topics).items():
        if y > most_rows * _ROW:
            break
        members, top = stories[story], y
        lead, headed[y] = members[0], int(story)
        name = (names or {}).get(story, lead.label)
        entries.append((Topic(lead.id, name, totals[story], lead.keywords), y, colour))
        heading = parts.label(shortened(name, (bar_start - 12) / 1.05), (2, y), "left")
        labels.append(heading | {"text": f"<b>{heading['text']}</b>"} | parts.link("stories", story))
        for topic in members[:most] if len(members) > 1 else []:
            y += _ROW
            entries.append((topic, y, theme.translucent(colour, 0.45)))
            branch = parts.label(shortened(topic.label, bar_start - _INDENT - 10), (_INDENT, y), "left")
            labels.append(branch | parts.link("topics", topic.id))
        if len(members) > most:
            y += _ROW
            more = canvas.say("more", count=len(members) - most)
            labels.append(parts.label(more, (_INDENT, y), "left", theme.SMALL_SIZE, theme.QUIET))
        branches += [[(9, top + 11), (9, end), (_INDENT - 5, end)] for end in np.arange(y, top, -_ROW).tolist()]
        rows += [
            {"story": int(story), "topic": int(topic.id), "label": topic.label, "posts": plain(topic.posts)}
            for topic in members
        ]
        y += _ROW + 6

    bars = {
        "type": "bar",
        "orientation": "h",
        "base": bar_start,
        "x": [round(float(topic.posts * scale), 1) for topic, _, _ in entries],
        "y": [middle for _, middle, _ in entries],
        "width": 14,
        "marker": {"color": [colour for _, _, colour in entries], "cornerradius": 2},
        "text": [number(topic.posts) for topic, _, _ in entries],
        "textposition": "outside",
        "textfont": parts.QUIET_FONT,
        "constraintext": "none",
        "cliponaxis": False,
        "hoverinfo": "text",
        "meta": [headed.get(middle) for _, middle, _ in entries],
    } | parts.about([topic for topic, _, _ in entries], canvas)
    shown = len({row["story"] for row in rows})
    note = parts.note_on_largest(canvas, shown, len(stories), "largest_stories")
    return parts.pixel_chart(canvas, y - _ROW / 2, [parts.lines(branches), bars], rows, note, annotations=labels)


def dendrogram(topics: Sequence[Topic], canvas: Canvas, *, vectors: ArrayLike | None = None, most: int = 40) -> Chart:
    """Average linkage over cosine distances: of `vectors`, a row for each topic, or else of keywords.

    Its rows are the tree's nodes, each with its parent. Those of a join have no topic.
    """
    from scipy.cluster import hierarchy  # slow to import

    chosen = largest(topics, most)
    if len(chosen) < 2:
        return parts.empty(canvas, "needs_two" if chosen else "nothing")
    distances = 1 - similarities(topics, chosen, vectors)
    joins = hierarchy.linkage(distances[np.triu_indices(len(chosen), 1)], "average", optimal_ordering=True)
    order = hierarchy.leaves_list(joins).tolist()
    shown = [topics[position] for position in chosen]
    names = [shortened(topic.label, min(0.55 * canvas.width, 320)) for topic in shown]
    start = max(map(text_width, names)) + 16
    scale = (canvas.width - start - 8) / max(float(joins[-1, 2]), 1e-9)

    spots = [(start, _ROW * (order.index(leaf) + 0.5)) for leaf in range(len(shown))]
    rows: list[Part] = [
        {"node": node, "parent": None, "distance": 0, "topic": int(t.id), "label": t.label, "posts": plain(t.posts)}
        for node, t in enumerate(shown)
    ]
    paths = []
    for first, second, distance, _ in joins.tolist():
        one, other, x = spots[int(first)], spots[int(second)], start + distance * scale
        paths.append([one, (x, one[1]), (x, other[1]), other])
        spots.append((x, (one[1] + other[1]) / 2))
        children = rows[int(first)], rows[int(second)]
        for child in children:
            child["parent"] = len(rows)
        posts = plain(sum(child["posts"] for child in children))
        rows.append(dict.fromkeys(rows[0]) | {"node": len(rows), "distance": round(distance, 4), "posts": posts})

    leaves, forks = spots[: len(shown)], spots[len(shown) :]
    greatest = shown[0].posts or 1
    sizes = [round(5 + 9 * float(topic.posts / greatest) ** 0.5, 1) for topic in shown]
    distance_texts = [canvas.say("distance") + canvas.say("colon") + f"{join:.2f}" for join in joins[:, 2]]
    data = [
        parts.lines(paths, theme.translucent(theme.QUIET, 0.7)),
        parts.scatter(forks, "markers", marker={"size": 4, "color": theme.QUIET}, hovertext=distance_texts),
        parts.scatter(
            leaves, "markers", marker={"size": sizes, "color": theme.ACCENT, "opacity": 1}, **parts.about(shown, canvas)
        ),
    ]
    labels = [parts.label(name, leaf, "right") | {"xshift": -12} for name, leaf in zip(names, leaves, strict=True)]
    note = parts.note_on_largest(canvas, len(shown), len(topics))
    return parts.pixel_chart(canvas, _ROW * len(shown), data, rows, note, annotations=labels)
