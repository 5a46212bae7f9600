"""The dashboards, in Grafana's JSON model."""

from collections.abc import Iterator

from tingchao.grafana.panels import Panel
from tingchao.grafana.source import REFERENCE, UID, Json, definition, target

NAMES = ("overview", "topic", "health")

_GRID_WIDTH = 24
# The variable can be set through a link. Percent-encoded, nothing in it can end the string.
_CHOSEN = "toUInt64OrZero('${topic:percentencode}')"
_SURVIVOR = f"(SELECT if(count() = 0, {_CHOSEN}, any(survivor)) FROM merges WHERE merges.topic = {_CHOSEN})"


def dashboard(name: str) -> Json:
    defined, annotations = definition(name), definition("annotations")
    panels = [Panel(**panel | {"sql": _with_topic(panel["sql"])}) for panel in defined["panels"]]
    return {
        "uid": f"{UID}-{name}",
        "title": defined["title"],
        "tags": [UID],
        "schemaVersion": 41,
        "timezone": "browser",
        "time": {"from": defined["since"], "to": "now"},
        "refresh": "1m",
        "graphTooltip": 1,
        "links": [{"type": "dashboards", "title": "Tingchao", "tags": [UID], "keepTime": True}],
        "templating": {"list": [_topic_variable(defined["topics"])] if "topics" in defined else []},
        "annotations": {"list": [_annotation(**annotations[key]) for key in defined["annotations"]]},
        "panels": list(_in_rows(panels)),
    }


def _in_rows(panels: list[Panel]) -> Iterator[Json]:
    x = y = bottom = 0
    for number, panel in enumerate(panels, 1):
        width, height = panel.size
        if x + width > _GRID_WIDTH:
            x, y = 0, bottom
        yield {"id": number, "gridPos": {"x": x, "y": y, "w": width, "h": height}} | panel.model()
        x, bottom = x + width, max(bottom, y + height)


def _topic_variable(sql: str) -> Json:
    # It is filled when the dashboard loads and not at each zoom, which would drop a topic outside the new range.
    return {
        "name": "topic",
        "label": "Topic · 话题",
        "type": "query",
        "datasource": REFERENCE,
        "query": sql,
        "refresh": 1,
    }


def _annotation(title: str, colour: str, sql: str) -> Json:
    query = target(_with_topic(sql))
    return {"name": title, "enable": True, "iconColor": colour, "datasource": REFERENCE, "target": query}


def _with_topic(sql: str) -> str:
    return sql.replace("{topic}", _SURVIVOR)
