"""The pieces of JSON that charts share. Plotly's own classes validate slowly, so only tests use them."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from tingchao.reports.charts import theme
from tingchao.reports.charts.chart import Canvas, Chart, Part, Topic, heaviest
from tingchao.reports.charts.text import escaped, number, tooltip

NOTE_HEIGHT = 24
QUIET_FONT = {"size": theme.SMALL_SIZE, "color": theme.QUIET}

Point = tuple[float, float]

_DAY_MS = 86_400_000


def chart(canvas: Canvas, height: float, data: list[Part], rows: list[Part], note: str = "", **layout: object) -> Chart:
    """A note goes above the chart, and adds to its height."""
    whole: Part = {
        "template": {"layout": {}},  # or an export through Python would add Plotly's default one
        "height": round(height),
        "font": {"family": theme.FONT, "size": theme.TEXT_SIZE, "color": theme.INK},
        "paper_bgcolor": theme.PAPER,
        "plot_bgcolor": theme.PAPER,
        "margin": margin(),
        "showlegend": False,
        "dragmode": False,  # a finger on a chart scrolls the page
        "hovermode": "closest",
        "hoverlabel": {
            "bgcolor": theme.PAPER,
            "bordercolor": theme.RULE,
            "align": "left",
            "namelength": -1,
            "font": {"family": theme.FONT, "size": theme.TEXT_SIZE, "color": theme.INK},
        },
        "annotations": [],
    } | layout
    if note:
        corner = {"xref": "paper", "yref": "paper", "x": 1, "y": 1, "xanchor": "right", "yanchor": "bottom"}
        whole["annotations"].append(
            corner | {"text": note, "yshift": whole["margin"]["t"] + 4, "showarrow": False, "font": QUIET_FONT}
        )
        whole["margin"]["t"] += NOTE_HEIGHT
        whole["height"] += NOTE_HEIGHT
    return Chart({"data": data, "layout": whole}, rows, canvas.width)


def pixel_chart(
    canvas: Canvas, height: float, data: list[Part], rows: list[Part], note: str = "", **layout: object
) -> Chart:
    """Its coordinates are pixels from the top left corner."""
    axes = {"xaxis": hidden_axis(0, canvas.width), "yaxis": hidden_axis(round(height), 0)}
    return chart(canvas, height, data, rows, note, **axes, **layout)


def empty(canvas: Canvas, why: str = "nothing") -> Chart:
    message = label(canvas.say(why), (canvas.width / 2, 60), colour=theme.QUIET)
    return pixel_chart(canvas, 120, [], [], annotations=[message])


def note_on_largest(canvas: Canvas, shown: int, total: int, phrase: str = "largest") -> str:
    return canvas.say(phrase, shown=shown, total=f"{total:,}") if shown < total else ""


def margin(left: float = 0, right: float = 0, top: float = 0, bottom: float = 0) -> Part:
    return {"l": round(left), "r": round(right), "t": round(top), "b": round(bottom), "autoexpand": False}


def hidden_axis(start: float, end: float) -> Part:
    return {"visible": False, "fixedrange": True, "range": [start, end]}


def row_axis(names: Sequence[str], rows: int) -> Part:
    """From the top down. The first name is at 0."""
    return {
        "range": [rows - 0.5, -0.5],
        "fixedrange": True,
        "showgrid": False,
        "zeroline": False,
        "tickvals": list(range(len(names))),
        "ticktext": list(map(escaped, names)),
        "ticklabelstandoff": 6,
    }


def time_axis(canvas: Canvas, start: str) -> Part:
    """In digits, which read the same in both languages. `start` is a `wall_time`."""
    day = "%m-%d" if canvas.year in (None, int(start[:4])) else "%Y-%m-%d"
    return {
        "type": "date",
        "fixedrange": True,
        "showgrid": False,
        "showline": True,
        "linecolor": theme.RULE,
        "ticks": "outside",
        "ticklen": 4,
        "tickcolor": theme.RULE,
        "tickangle": 0,
        "tickfont": QUIET_FONT,
        "nticks": max(canvas.width // 85, 4),
        "hoverformat": "%Y-%m-%d %H:%M",
        "tickformatstops": [
            {"dtickrange": [None, _DAY_MS - 1], "value": f"%H:%M\n{day}"},
            {"dtickrange": [_DAY_MS, 27 * _DAY_MS], "value": "%m-%d\n%Y"},
            {"dtickrange": [27 * _DAY_MS, None], "value": "%Y-%m"},
        ],
    }


def wall_time(moment: datetime, canvas: Canvas) -> str:
    """Plotly knows no zones."""
    return f"{moment.astimezone(canvas.zone):%Y-%m-%d %H:%M:%S}"


def label(
    text: str | Sequence[str],
    at: Point,
    anchor: str = "center",
    size: float = theme.TEXT_SIZE,
    colour: str = theme.INK,
) -> Part:
    """An annotation of one line, or of several."""
    return {
        "text": "<br>".join(map(escaped, [text] if isinstance(text, str) else text)),
        "x": round(at[0], 1),
        "y": round(at[1], 1),
        "xanchor": anchor,
        "yanchor": "middle",
        "showarrow": False,
        "borderpad": 0,
        "borderwidth": 0,
        "font": {"size": size, "color": colour},
    }


def link(kind: str, subject: int) -> Part:
    """For a label that stands for one of the `topics` or `stories`. The dashboard makes it a link to that page."""
    return {"name": f"/{kind}/{int(subject)}"}


def scatter(points: Sequence[Point], mode: str, **attributes: object) -> Part:
    """It shows its `hovertext`, if it has one."""
    return {
        "type": "scatter",
        "mode": mode,
        "x": [round(float(x), 1) for x, _ in points],
        "y": [round(float(y), 1) for _, y in points],
        "cliponaxis": False,
        "hoverinfo": "text" if "hovertext" in attributes else "skip",
    } | attributes


def lines(paths: Iterable[Sequence[tuple[float | str, float]]], colour: str = theme.RULE, width: float = 1.2) -> Part:
    """Any number of paths, as one trace."""
    points = [point for path in paths for point in (*path, (None, None))]
    return {
        "type": "scatter",
        "mode": "lines",
        "x": [round(x, 1) if isinstance(x, float) else x for x, _ in points],
        "y": [round(y, 2) if isinstance(y, float) else y for _, y in points],
        "line": {"color": colour, "width": width},
        "hoverinfo": "skip",
        "showlegend": False,
    }


def about(topics: Sequence[Topic], canvas: Canvas) -> Part:
    """For a trace with a point for each topic."""
    return {
        "customdata": [int(topic.id) for topic in topics],
        "hovertext": [
            tooltip(
                topic.label,
                canvas.say("count", count=number(topic.posts)),
                " ".join(word for word, _ in heaviest(topic.keywords, 5)),
            )
            for topic in topics
        ],
    }
