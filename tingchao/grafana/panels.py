"""How each kind of panel looks."""

from dataclasses import dataclass
from typing import Literal

from tingchao.grafana.source import REFERENCE, UID, Json, target

_TOPIC_LINK = {"title": "Open the topic", "url": f"/d/{UID}-topic?var-topic=${{__value.raw}}&${{__url_time_range}}"}
_STORY_LINK = {"title": "Open the story", "url": f"/d/{UID}-story?var-story=${{__value.raw}}&${{__url_time_range}}"}
_POST_LINK = {
    "title": "Open on Weibo",
    "url": "https://m.weibo.cn/detail/${__value.raw:percentencode}",
    "targetBlank": True,
}
# A table's column of one of these names gets its properties.
_COLUMNS: dict[str, Json] = {
    "story": {"links": [_STORY_LINK], "custom.width": 90},
    "other_story": {"links": [_STORY_LINK], "custom.width": 110},
    "topic": {"links": [_TOPIC_LINK], "custom.width": 90},
    "other": {"links": [_TOPIC_LINK], "custom.width": 90},
    "post": {"links": [_POST_LINK], "custom.width": 170},
    "time": {"custom.width": 170},
    "text": {"custom.minWidth": 420, "custom.inspect": True},
    "summary": {"custom.minWidth": 320, "custom.inspect": True},
    "field": {"custom.width": 120},
    "reason": {"custom.minWidth": 320, "custom.inspect": True},
    **{name: {"custom.width": 100} for name in ("state", "kind", "severity", "posts", "reposts", "comments", "likes")},
}


@dataclass(frozen=True)
class Panel:
    """As the files in `definitions` give it."""

    kind: Literal["stat", "columns", "lines", "bars", "table"]
    title: str
    size: tuple[int, int]  # of Grafana's grid, which is 24 wide
    sql: str
    about: str = ""
    unit: str = "locale"
    series: str = ""  # the column that names the series, where there are several
    step: str = "5m"  # the least; prevalence has no finer one
    red_from: int | None = None

    def model(self) -> Json:
        is_over_time = self.kind in ("columns", "lines")
        look = (
            self._over_time()
            if is_over_time
            else {"stat": self._stat, "bars": self._bars, "table": self._table}[self.kind]()
        )
        query = target(self.sql, is_time_series=is_over_time)
        return {"title": self.title, "description": self.about, "datasource": REFERENCE, "targets": [query]} | look

    def _stat(self) -> Json:
        steps: list[Json] = [{"color": "text", "value": None}]
        if self.red_from is not None:
            steps.append({"color": "red", "value": self.red_from})
        defaults = {"unit": self.unit, "noValue": "–", "thresholds": {"mode": "absolute", "steps": steps}}
        return _look("stat", defaults, {"reduceOptions": {"calcs": ["lastNotNull"]}, "graphMode": "none"})

    def _over_time(self) -> Json:
        # A step without posts has no row. Columns show that as nothing, where a line would bridge it.
        columns = {
            "drawStyle": "bars",
            "fillOpacity": 85,
            "lineWidth": 0,
            "barAlignment": 1,
            "stacking": {"mode": "normal"},
        }
        custom = columns if self.kind == "columns" else {"drawStyle": "line", "fillOpacity": 12, "lineWidth": 2}
        defaults: Json = {
            "unit": self.unit,
            "color": {"mode": "palette-classic"},
            "custom": custom | {"axisSoftMin": 0},
        }
        if self.series:
            defaults["displayName"] = f"${{__field.labels.{self.series}}}"
        options = {
            "legend": {"showLegend": True, "displayMode": "list", "placement": "bottom"},
            "tooltip": {"mode": "multi", "sort": "desc"},
        }
        return _look("timeseries", defaults, options) | {"interval": self.step, "maxDataPoints": 150}

    def _bars(self) -> Json:
        defaults = {"min": 0, "color": {"mode": "fixed", "fixedColor": "blue"}}
        options = {"orientation": "horizontal", "xTickLabelMaxLength": 12, "legend": {"showLegend": False}}
        return _look("barchart", defaults, options)

    def _table(self) -> Json:
        look = _look("table", {}, {"showHeader": True})
        look["fieldConfig"]["overrides"] = [
            {
                "matcher": {"id": "byName", "options": column},
                "properties": [{"id": name, "value": value} for name, value in properties.items()],
            }
            for column, properties in _COLUMNS.items()
            if column in _selected(self.sql)
        ]
        return look


def _look(panel_type: str, defaults: Json, options: Json) -> Json:
    return {"type": panel_type, "fieldConfig": {"defaults": defaults, "overrides": []}, "options": options}


def _selected(sql: str) -> list[str]:
    """The words before the first FROM, among which are the names of the result's columns."""
    return sql.partition("FROM")[0].replace(",", " ").split()
