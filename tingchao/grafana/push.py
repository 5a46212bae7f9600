"""Installs the data source, dashboards and alert rules in a running Grafana."""

from collections.abc import Callable
from urllib.parse import unquote, urlsplit

from tingchao.core.settings import Settings
from tingchao.errors import InputError
from tingchao.grafana import dashboards, rules
from tingchao.grafana.api import Grafana, GrafanaError, connect
from tingchao.grafana.source import PLUGIN, PLUGIN_VERSION, TITLE, UID, Json, data_source_at

_SOURCE = f"/datasources/uid/{UID}"
_SOURCE_FORM = "the URL by which Grafana reaches ClickHouse, as http://reader:password@host:8123/database"


def push(settings: Settings, report: Callable[[str], None]) -> str:
    """Returns the overview's URL. Everything has a fixed uid, so a second push updates or finishes the first."""
    source = _wanted_source(settings)
    with connect(settings) as grafana:
        if grafana.find("/health", "its health") is None:
            raise GrafanaError(f"There is no Grafana at {grafana.address}. Give its root, not the address of a page.")
        if grafana.find(f"/plugins/{PLUGIN}/settings", "the ClickHouse plugin") is None:
            command = f"grafana cli plugins install {PLUGIN} {PLUGIN_VERSION}"
            raise GrafanaError(f"Grafana lacks the ClickHouse plugin. Run `{command}` there, and restart it.")
        report(f"Data source {TITLE}: {_push_source(grafana, source)}.")
        if grafana.find(f"/folders/{UID}", "the folder") is None:
            grafana.call("POST", "/folders", "create the folder", {"uid": UID, "title": TITLE})
        for dashboard in map(dashboards.dashboard, dashboards.NAMES):
            body = {"dashboard": dashboard, "folderUid": UID, "overwrite": True, "message": "tingchao grafana push"}
            grafana.call("POST", "/dashboards/db", f"save the dashboard {dashboard['uid']}", body)
            report(f"Dashboard {dashboard['title']}: saved.")
        report(f"{_push_rules(grafana)} alert rules: saved.")
        grafana.call("GET", f"{_SOURCE}/health", "connect to ClickHouse, though everything is installed")
        return f"{grafana.address}/d/{UID}-{dashboards.NAMES[0]}"


def _wanted_source(settings: Settings) -> Json | None:
    """Never the tracker's own login: anyone who can see a dashboard can run any SQL as this user."""
    if not settings.grafana_clickhouse:
        return None
    source = data_source_at(settings.grafana_clickhouse.get_secret_value())
    reader = source["jsonData"]["username"]
    if not (reader and source["secureJsonData"]["password"]):
        raise InputError(f"TINGCHAO_GRAFANA_CLICKHOUSE lacks a user or a password. It is {_SOURCE_FORM}.")
    if settings.clickhouse and reader == unquote(
        urlsplit(settings.clickhouse.get_secret_value()).username or "default"
    ):
        raise InputError(
            f"TINGCHAO_GRAFANA_CLICKHOUSE names the tracker's own user, {reader}, and Grafana's viewers could then "
            "erase the data. Give it a read-only user; docs/grafana.md shows how to make one."
        )
    return source


def _push_source(grafana: Grafana, source: Json | None) -> str:
    present = grafana.find(_SOURCE, "the data source")
    if present and present.get("readOnly"):
        raise GrafanaError("This Grafana already gets Tingchao from provisioning files, which a push cannot replace.")
    if present and present.get("type") != PLUGIN:
        raise GrafanaError(f"This Grafana has a data source of another kind with the uid {UID}. Remove that first.")
    if source is None:
        if not present:
            raise InputError(f"The first push needs TINGCHAO_GRAFANA_CLICKHOUSE: {_SOURCE_FORM}.")
        return "kept"
    if not present:
        grafana.call("POST", "/datasources", "create the data source", source)
        return "created"
    # Certificates, timeouts and the like that were set in Grafana stay.
    merged = present | source | {"name": present["name"], "jsonData": present.get("jsonData", {}) | source["jsonData"]}
    grafana.call("PUT", _SOURCE, "update the data source", merged)
    return "updated"


def _push_rules(grafana: Grafana) -> int:
    path = f"/v1/provisioning/folder/{UID}/rule-groups/{rules.GROUP}"
    # The call replaces the whole group, so what users put there is carried over.
    present = {rule["uid"]: rule for rule in (grafana.find(path, "the alert rules") or {}).get("rules") or []}
    ours = rules.alert_rules()
    for rule in ours:
        earlier = present.pop(rule["uid"], {})
        rule |= {key: earlier[key] for key in ("isPaused", "notification_settings") if key in earlier}
        rule |= {"folderUID": UID, "ruleGroup": rules.GROUP}
    group = {"title": rules.GROUP, "folderUid": UID, "interval": rules.INTERVAL_SECONDS}
    grafana.call("PUT", path, "save the alert rules", group | {"rules": [*ours, *present.values()]})
    return len(ours)
