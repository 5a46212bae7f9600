"""No Docker engine is needed: Compose checks the file, and its Tingchao commands run directly."""

import json
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from commands import json_lines, tingchao
from rigs.processes import Server, Tingchao
from streams import posts, texts, write_json_lines
from tingchao.config import load_settings
from tingchao.grafana.files import DASHBOARD_FOLDER
from tingchao.grafana.source import PLUGIN, PLUGIN_VERSION

ROOT = Path(__file__).parents[1]


def compose(env_file):
    command = "docker-compose", "--file", ROOT / "docker-compose.yml", "--env-file", env_file, "--profile", "gpu"
    return subprocess.run([*command, "config", "--format", "json"], capture_output=True, text=True)


@pytest.fixture
def services(needs):
    needs("docker-compose", "make")
    subprocess.run(["make", "--silent", "--file", ROOT / "Makefile", ".env"], check=True)
    done = compose(".env")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


def test_it_is_pinned_checked_closed_and_has_no_default_password(services):
    assert services.keys() == {"tracker", "standby", "encoder", "kafka", "clickhouse", "grafana", "vllm"}
    for service in services.values():
        assert "build" in service or service["image"].partition(":")[2].lstrip("v").count(".") >= 2
        assert service["healthcheck"]["test"] and service["volumes"]
        assert {port["host_ip"] for port in service.get("ports", [])} <= {"127.0.0.1"}
    assert services["vllm"]["profiles"] == ["gpu"]
    assert "\nUSER 10001\n" in (ROOT / "deploy" / "Dockerfile").read_text()
    assert Path(".env").stat().st_mode & 0o077 == 0
    assert "run make .env" in compose("/dev/null").stderr


def test_grafana_gets_its_files_its_plugin_and_only_the_readers_password(services):
    grafana, clickhouse = services["grafana"]["environment"], services["clickhouse"]["environment"]
    assert grafana["GF_PLUGINS_PREINSTALL_SYNC"] == f"{PLUGIN}@{PLUGIN_VERSION}"
    assert clickhouse["CLICKHOUSE_PASSWORD"] not in grafana.values()
    mounts = {v["target"]: Path(v["source"]) for name in ("grafana", "clickhouse") for v in services[name]["volumes"]}
    assert (mounts[DASHBOARD_FOLDER] / "overview.json").is_file()
    [source] = yaml.safe_load((mounts["/etc/grafana/provisioning"] / "datasources/tingchao.yaml").read_text())[
        "datasources"
    ]
    users = ElementTree.parse(mounts["/etc/clickhouse-server/users.d/grafana.xml"])
    reader = users.find(f"users/{source['jsonData']['username']}")
    assert grafana[source["secureJsonData"]["password"][1:]] == clickhouse[reader.find("password").get("from_env")]
    assert [grant.text for grant in reader.find("grants")] == [f"GRANT SELECT ON {clickhouse['CLICKHOUSE_DB']}.*"]
    assert users.findtext(f"profiles/{reader.findtext('profile')}/readonly") == "1"


def test_example_settings_are_valid():
    shutil.copy(ROOT / "deploy" / "config" / "tingchao.example.toml", "tingchao.toml")
    assert list(load_settings().channels) == ["desk"]


def test_its_commands_track_a_file_sent_to_kafka(services, broker, clickhouse, tmp_path):
    here = {"TINGCHAO_KAFKA": broker.address, "TINGCHAO_TOPIC": "composed", "TINGCHAO_CLICKHOUSE": clickhouse}
    tracker, encoder = services["tracker"], services["encoder"]
    for service in (tracker, encoder):
        service["environment"] = {
            n: here.get(n, v) for n, v in service["environment"].items() if n.startswith("TINGCHAO")
        }
    local = {"0.0.0.0": "127.0.0.1", "/tmp/alive": tmp_path / "alive"}
    serve, encode = ([local.get(word, word) for word in service["command"]] for service in (tracker, encoder))
    with Server(*serve[1:], **tracker["environment"]) as server, Tingchao(*encode, **encoder["environment"]) as worker:
        server.become()
        worker.wait_for((tmp_path / "alive").exists)
        tingchao("produce", write_json_lines(tmp_path / "posts.jsonl", posts(texts("zoo_cub", 30))), **here)
        server.reach(30)
        assert "小熊猫" in json_lines(tingchao("export", "topics", **tracker["environment"]))[0]["label"]
