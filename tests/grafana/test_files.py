import json
import re
from pathlib import Path

import yaml

from commands import tingchao
from tingchao.grafana import dashboards

DEPLOYED = Path(__file__).parents[2] / "deploy" / "grafana"


def contents(folder):
    files = [*folder.rglob("*.json"), *folder.rglob("*.yaml")]
    return {file.relative_to(folder): yaml.safe_load(file.read_text(encoding="utf-8")) for file in files}


def test_deploy_holds_what_the_command_writes():
    tingchao("grafana", "files", "written")
    assert len(contents(DEPLOYED)) == 7
    assert contents(DEPLOYED) == contents(Path("written")), "run: make grafana-files"


def test_a_folder_that_cannot_be_written_is_named():
    Path("taken").touch()
    assert "Cannot write to taken" in tingchao("grafana", "files", "taken", exit_code=2).stderr


def test_panels_tile_their_dashboard_and_links_lead_to_one():
    boards = [dashboards.dashboard(name) for name in dashboards.NAMES]
    for board in boards:
        cells = [
            (x, y)
            for at in (panel["gridPos"] for panel in board["panels"])
            for x in range(at["x"], at["x"] + at["w"])
            for y in range(at["y"], at["y"] + at["h"])
        ]
        assert sorted(cells) == [(x, y) for x in range(24) for y in range(len(cells) // 24)]
    assert set(re.findall(r"/d/([\w-]+)\?var-(\w+)", json.dumps(boards))) == {
        (board["uid"], variable["name"])
        for board in boards
        for variable in board["templating"]["list"]
        if variable["type"] == "query"
    }
