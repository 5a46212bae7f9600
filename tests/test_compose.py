"""No Docker engine is needed: Compose checks the file, and its Tingchao commands run directly."""

import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from packaging.requirements import Requirement

from commands import json_lines, tingchao
from rigs.processes import Server, Tingchao
from streams import posts, texts, write_json_lines
from tingchao.core.settings import load_settings
from tingchao.grafana.files import DASHBOARD_FOLDER
from tingchao.grafana.source import PLUGIN, PLUGIN_VERSION
from tingchao.notify.messages import dashboard_url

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
    assert [grant.text for grant in reader.find("grants")] == [
        f"GRANT SELECT ON {clickhouse['CLICKHOUSE_DB']}.*",
        f"REVOKE SELECT ON {clickhouse['CLICKHOUSE_DB']}.writer_*",
    ]
    assert users.findtext(f"profiles/{reader.findtext('profile')}/readonly") == "1"


@pytest.mark.parametrize("name", ["tracker", "standby"])
def test_alerts_link_to_the_published_port_unless_the_settings_file_names_a_proxy(services, name, monkeypatch):
    for variable, value in services[name]["environment"].items():
        monkeypatch.setenv(variable, value)
    (port,) = services[name]["ports"]
    assert dashboard_url(load_settings(host="0.0.0.0")) == f"http://{port['host_ip']}:{port['published']}"
    Path("tingchao.toml").write_text('public_url = "https://news.example"')
    assert dashboard_url(load_settings(host="0.0.0.0")) == "https://news.example"


@pytest.mark.parametrize("is_mounted", [False, True])
def test_clickhouse_keeps_no_statement_in_a_log_file_or_table(services, is_mounted):
    """chDB reads a server's configuration, and merges `config.d` into it the same way."""
    Path("server/config.d").mkdir(parents=True)
    tables = "query_log", "text_log", "error_log", "metric_log", "part_log", "trace_log", "processors_profile_log"
    Path("server/config.xml").write_text(
        "<clickhouse><logger><level>trace</level><log>all.log</log><errorlog>errors.log</errorlog></logger>"
        + "".join(f"<{name}><database>system</database><table>{name}</table></{name}>" for name in tables)
        + "</clickhouse>"
    )
    for volume in services["clickhouse"]["volumes"]:
        if is_mounted and volume["target"].startswith("/etc/clickhouse-server/config.d/"):
            shutil.copy(volume["source"], "server/config.d")
    script = """import contextlib, chdb.session
with chdb.session.Session("data?config-file=config.xml") as engine:
    with contextlib.suppress(Exception):
        engine.query("SELECT throwIf(1, '半糖_472')")
    engine.query("SYSTEM FLUSH LOGS")
    print(engine.query("SELECT name FROM system.tables WHERE database = 'system' AND engine = 'MergeTree'"))"""
    done = subprocess.run([sys.executable, "-c", script], cwd="server", capture_output=True, text=True, check=True)
    files = [file for file in Path("server").rglob("*") if file.is_file() and "半糖_472".encode() in file.read_bytes()]
    assert (bool(files), bool(done.stdout.strip())) == (not is_mounted, not is_mounted)


@pytest.mark.parametrize("python", ["3.11.9", "3.13.1"])
@pytest.mark.parametrize(("system", "machine"), [("darwin", "x86_64"), ("darwin", "arm64"), ("linux", "x86_64")])
def test_each_platform_has_one_pin_that_its_requirements_accept(python, system, machine):
    def applying(lines):
        here = {"sys_platform": system, "platform_machine": machine, "python_full_version": python}
        parsed = (Requirement(line) for line in lines if not line.startswith("#"))
        return [each for each in parsed if not each.marker or each.marker.evaluate(here)]

    lines = applying((ROOT / "constraints.txt").read_text().splitlines())
    pins = {pin.name: str(pin.specifier).removeprefix("==") for pin in lines}
    assert len(pins) == len(lines)
    for wanted in applying(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]):
        assert pins[wanted.name] in wanted.specifier
    assert pins["llvmlite"].startswith("0.45.") == ((system, machine) == ("darwin", "x86_64"))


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
