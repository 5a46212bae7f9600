"""The ClickHouse data source, and queries to it."""

import tomllib
from importlib.resources import files
from typing import Any
from urllib.parse import unquote, urlsplit

from tingchao.storage.database import DEFAULT_DATABASE

Json = dict[str, Any]

PLUGIN = "grafana-clickhouse-datasource"
PLUGIN_VERSION = "4.23.2"
UID = "tingchao"  # of the data source and of the folder; dashboards' and rules' start with it
TITLE = "Tingchao"
REFERENCE = {"type": PLUGIN, "uid": UID}


def definition(name: str) -> Json:
    return tomllib.loads((files("tingchao.grafana") / "definitions" / f"{name}.toml").read_text(encoding="utf-8"))


def data_source(password: str, **connection: object) -> Json:
    identity = {"name": TITLE, "uid": UID, "type": PLUGIN, "access": "proxy"}
    return identity | {"jsonData": connection, "secureJsonData": {"password": password}}


def data_source_at(url: str) -> Json:
    """The URL has the form of the `clickhouse` setting."""
    parts = urlsplit(url)
    is_secure = parts.scheme == "https"
    return data_source(
        unquote(parts.password or ""),
        host=parts.hostname,
        port=parts.port or (8443 if is_secure else 8123),
        protocol="http",
        secure=is_secure,
        username=unquote(parts.username or ""),
        defaultDatabase=unquote(parts.path.strip("/")) or DEFAULT_DATABASE,
    )


def target(sql: str, *, is_time_series: bool = False) -> Json:
    return {
        "refId": "A",
        "datasource": REFERENCE,
        "editorType": "sql",
        "pluginVersion": PLUGIN_VERSION,  # without it, the plugin takes the query for an old one and rewrites it
        "queryType": "timeseries" if is_time_series else "table",
        "format": 0 if is_time_series else 1,
        "rawSql": sql,
    }
