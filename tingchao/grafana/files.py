"""Grafana's provisioning files, as docker-compose.yml mounts them."""

import json
from pathlib import Path

from tingchao.errors import InputError
from tingchao.grafana import dashboards, rules
from tingchao.grafana.source import TITLE, Json, data_source
from tingchao.storage.database import DEFAULT_DATABASE

DASHBOARD_FOLDER = "/etc/grafana/dashboards"


def provisioning_files() -> dict[str, str]:
    """Each file's text, by its path. None holds a secret: Grafana takes the password from its environment."""
    source = data_source(
        "$GRAFANA_CLICKHOUSE_PASSWORD",
        host="clickhouse",
        port=9000,
        protocol="native",
        username="grafana",
        defaultDatabase=DEFAULT_DATABASE,
    )
    # Rules can name their folder only by its title, so the dashboards do the same, or there would be two.
    provider = {"name": TITLE, "type": "file", "folder": TITLE, "options": {"path": DASHBOARD_FOLDER}}
    group = {
        "name": rules.GROUP,
        "folder": TITLE,
        "interval": f"{rules.INTERVAL_SECONDS}s",
        "rules": rules.alert_rules(),
    }
    return {
        "provisioning/datasources/tingchao.yaml": _yaml({"datasources": [source]}),
        "provisioning/dashboards/tingchao.yaml": _yaml({"providers": [provider]}),
        "provisioning/alerting/tingchao.yaml": _yaml({"groups": [group]}),
        **{f"dashboards/{name}.json": _json(dashboards.dashboard(name)) for name in dashboards.NAMES},
    }


def write_files(folder: Path) -> int:
    """Returns how many there are."""
    texts = provisioning_files()
    try:
        for path, text in texts.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}") from error
    return len(texts)


def _json(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"


def _yaml(value: Json) -> str:
    """JSON is YAML."""
    return "# Written by `tingchao grafana files`.\n" + _json({"apiVersion": 1} | value)
