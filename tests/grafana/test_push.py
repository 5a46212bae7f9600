import base64
import copy

import pytest

from commands import tingchao
from rigs.fake_http import fake_server
from tingchao.core.settings import load_settings
from tingchao.errors import InputError, TingchaoError
from tingchao.grafana import dashboards
from tingchao.grafana.push import push

TOKEN, PASSWORD = "glsa_0123456789", "p@ss/word"
READER = "https://reader:p%40ss%2Fword@clickhouse.example/news"
SOURCE, GROUP = "/datasources/uid/tingchao", "/v1/provisioning/folder/tingchao/rule-groups/tingchao"
PLUGIN = "/plugins/grafana-clickhouse-datasource/settings"


class Grafana:
    """Keeps what it is given by path, and refuses what Grafana's documentation says that it refuses."""

    def __init__(self):
        self.things = {"/health": {"database": "ok"}, PLUGIN: {}, f"{SOURCE}/health": {"status": "OK"}}
        self.answers = {}  # in place of the usual ones
        self.login = f"Bearer {TOKEN}"

    def __call__(self, request):
        path = request.path.removeprefix("/grafana/api")
        if path in self.answers:
            return self.answers[path]
        if path != "/health" and request.headers.get("Authorization") != self.login:
            return 401, {"message": "Invalid API key"}
        if request.method == "GET":
            return (200, self.things[path]) if path in self.things else (404, {"message": "Not found"})
        body = request.json
        if body.get("folderUid") and f"/folders/{body['folderUid']}" not in self.things:
            return 400, {"message": "folder not found"}
        if request.method == "POST":
            uid = body.get("dashboard", body)["uid"]
            path = {"/datasources": "/datasources/uid/", "/folders": "/folders/", "/dashboards/db": "/d/"}[path] + uid
            if path in self.things and not body.get("overwrite"):
                return 409, {"message": "already exists"}
        self.things[path] = body
        return 200, {}


@pytest.fixture
def grafana():
    with fake_server(played := Grafana()) as fake:
        played.url, played.requests = f"{fake.url}/grafana/", fake.requests
        yield played


def pushed(grafana, **changes):
    settings = {"grafana_url": grafana.url, "grafana_token": TOKEN, "grafana_clickhouse": READER} | changes
    push(load_settings(**settings), lambda _: None)


def test_the_command_installs_everything_and_shows_no_secret(grafana):
    secrets = {"TINGCHAO_GRAFANA_TOKEN": TOKEN, "TINGCHAO_GRAFANA_CLICKHOUSE": READER}
    done = tingchao("grafana", "push", "--url", grafana.url, **secrets)
    assert done.stdout == f"{grafana.url}d/tingchao-overview\n"
    assert "created" in done.stderr and TOKEN not in done.stderr and "p%40ss" not in done.stderr
    assert grafana.things[SOURCE]["secureJsonData"] == {"password": PASSWORD}
    assert grafana.things[SOURCE]["jsonData"] == {
        "host": "clickhouse.example",
        "port": 8443,
        "protocol": "http",
        "secure": True,
        "username": "reader",
        "defaultDatabase": "news",
    }
    for name in dashboards.NAMES:
        assert grafana.things[f"/d/tingchao-{name}"]["dashboard"] == dashboards.dashboard(name)
    assert [rule["uid"] for rule in grafana.things[GROUP]["rules"]] == ["tingchao-emerging", "tingchao-stalled"]


def test_pushing_again_changes_nothing_and_keeps_what_users_set(grafana):
    pushed(grafana)
    grafana.things[SOURCE]["jsonData"]["queryTimeout"] = "120"
    grafana.things[GROUP]["rules"][1] |= {"isPaused": True, "notification_settings": {"receiver": "desk"}}
    grafana.things[GROUP]["rules"].append({"uid": "theirs"})
    before = copy.deepcopy(grafana.things)
    pushed(grafana)
    pushed(grafana, grafana_clickhouse=None)
    assert grafana.things == before


def test_a_push_that_failed_halfway_is_finished_by_the_next(grafana):
    grafana.answers["/dashboards/db"] = 500, "<html>"
    with pytest.raises(TingchaoError, match="failed to save the dashboard tingchao-overview: HTTP 500"):
        pushed(grafana)
    grafana.answers.clear()
    pushed(grafana)
    assert GROUP in grafana.things


def test_a_user_and_password_can_stand_for_the_token(grafana):
    grafana.login = "Basic " + base64.b64encode(b"admin:a:b").decode()
    pushed(grafana, grafana_url=grafana.url.replace("//", "//admin:a%3Ab@"), grafana_token=None)
    assert GROUP in grafana.things


@pytest.mark.parametrize(
    ("path", "answer", "message"),
    [
        ("/health", (404, {}), "There is no Grafana at http://127.0.0.1"),
        ("/health", (200, "Sign in"), "does not answer as Grafana does"),
        ("/health", (302, {}), "redirects"),
        (PLUGIN, (404, {}), "grafana cli plugins install grafana-clickhouse-datasource"),
        (PLUGIN, (401, {"message": f"bad key {TOKEN}"}), r"bad key \*\*\*. Check TINGCHAO_GRAFANA_TOKEN"),
        ("/datasources", (403, {"message": "Access denied"}), "needs the Admin role"),
        (SOURCE, (200, {"readOnly": True}), "provisioning files"),
        (SOURCE, (200, {"type": "mysql"}), "of another kind"),
        (f"{SOURCE}/health", (400, {"message": f"{PASSWORD} is wrong"}), r"connect to ClickHouse.* \*\*\* is wrong"),
    ],
)
def test_a_refusal_names_its_cause_and_no_secret(grafana, path, answer, message):
    grafana.answers[path] = answer
    with pytest.raises(TingchaoError, match=message):
        pushed(grafana)


def test_a_grafana_that_is_down_is_named_without_its_password():
    with fake_server(Grafana()) as stopped:
        pass
    with pytest.raises(TingchaoError, match=f"Cannot reach Grafana at {stopped.url}:"):
        pushed(stopped, grafana_url=stopped.url.replace("//", "//admin:secret@"), grafana_token=None)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"grafana_url": None}, "--url"),
        ({"grafana_url": "grafana.example"}, "must be an http"),
        ({"grafana_token": None}, "Set TINGCHAO_GRAFANA_TOKEN"),
        ({"grafana_clickhouse": None}, "first push needs TINGCHAO_GRAFANA_CLICKHOUSE"),
        ({"grafana_clickhouse": "http://reader@clickhouse.example"}, "lacks a user or a password"),
        ({"clickhouse": "http://reader:other@clickhouse.example"}, "tracker's own user"),
    ],
)
def test_bad_settings_are_named_before_anything_is_written(grafana, changes, message):
    with pytest.raises(InputError, match=message):
        pushed(grafana, **changes)
    assert {request.method for request in grafana.requests} <= {"GET"}
