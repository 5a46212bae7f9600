"""The dashboards, in Grafana's JSON model."""

from collections.abc import Iterator

from tingchao.core.changes import FIELDS
from tingchao.grafana.panels import Panel
from tingchao.grafana.source import REFERENCE, UID, Json, definition, target

NAMES = ("overview", "story", "topic", "health")

_GRID_WIDTH = 24
# A variable can be set through a link. Percent-encoded, nothing in it can end the string.
_CHOSEN = "toUInt64OrZero('${topic:percentencode}')"
_SURVIVOR = f"(SELECT if(count() = 0, {_CHOSEN}, any(survivor)) FROM merges WHERE merges.topic = {_CHOSEN})"
_CHOSEN_STORY = "toUInt64OrZero('${story:percentencode}')"
_STORY = f"""(SELECT today.story FROM descriptions AS today WHERE today.story = {_CHOSEN_STORY}
    OR today.id IN (SELECT past.topic FROM story_lineage AS past WHERE past.story = {_CHOSEN_STORY})
    GROUP BY today.story ORDER BY today.story = {_CHOSEN_STORY} DESC, count() DESC, today.story LIMIT 1)"""
_PLACEHOLDERS = {
    "{topic}": _SURVIVOR,
    "{story}": _STORY,
    "{topics}": f"(SELECT own.id FROM descriptions AS own WHERE own.story = {_STORY})",
    # No field's name is part of another's.
    "{chosen}": "(SELECT id FROM story_descriptions WHERE position('${field:percentencode}', field) > 0)",
}


def dashboard(name: str) -> Json:
    defined, annotations = definition(name), definition("annotations")
    panels = [Panel(**panel | {"sql": _filled(panel["sql"])}) for panel in defined["panels"]]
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
        "templating": {"list": [_variable(name, **own) for name, own in defined.get("variables", {}).items()]},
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


def _variable(name: str, label: str, sql: str = "") -> Json:
    """Without `sql`, a choice among the fields."""
    if not sql:
        every = {"includeAll": True, "current": {"text": ["All"], "value": ["$__all"]}}
        return {"name": name, "label": label, "type": "custom", "query": ",".join(FIELDS), "multi": True} | every
    # It is filled when the dashboard loads and not at each zoom, which would drop a choice outside the new range.
    return {"name": name, "label": label, "type": "query", "datasource": REFERENCE, "query": sql, "refresh": 1}


def _annotation(title: str, colour: str, sql: str) -> Json:
    query = target(_filled(sql))
    return {"name": title, "enable": True, "iconColor": colour, "datasource": REFERENCE, "target": query}


def _filled(sql: str) -> str:
    for placeholder, value in _PLACEHOLDERS.items():
        sql = sql.replace(placeholder, value)
    return sql
