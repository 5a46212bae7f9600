import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from chromium import chromium
from rigs.broker import Broker
from rigs.clickhouse import Front, new_database
from tiers import is_integration, is_slow, uses_a_server

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does
settings.register_profile("seeded", derandomize=True, max_examples=100, deadline=None, database=None)
settings.load_profile("seeded")


def chdb_folder(name):
    if not (Path(name) / "chdb").is_dir():  # or the front would quietly take the installed one
        raise pytest.UsageError(f"{name} holds no chDB. `make test-engines` installs them.")
    return Path(name).resolve()


def pytest_addoption(parser):
    parser.addoption("--clickhouse", help="a real server's URL, in place of the front; tests leave databases on it")
    parser.addoption("--engine", type=chdb_folder, help="another chDB for the front; runs only the tests of a server")
    parser.addoption("--stream", type=lambda name: Path(name).resolve(), help="a file of posts for the fault tests")
    parser.addoption("--kills", type=int, default=3, help="how often the fault tests kill the tracker")
    parser.addoption("--outage", type=float, default=5, help="for how many seconds they take ClickHouse away")


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(config, items):
    for item in filter(is_integration, items):
        item.add_marker(pytest.mark.integration)
    for item in filter(is_slow, items):
        item.add_marker(pytest.mark.slow)
    if config.getoption("engine"):
        config.hook.pytest_deselected(items=[item for item in items if not uses_a_server(item)])
        items[:] = filter(uses_a_server, items)


@pytest.fixture(autouse=True, scope="session")
def umap_as_in_a_run():
    """Had a study imported it first, a Tracker here would round differently from one in a command."""
    from tingchao.models.clustering import import_umap_for_refits  # once the variable above is set

    import_umap_for_refits()


@pytest.fixture(autouse=True)
def no_user_settings(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("TINGCHAO_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def needs():
    """Skips without a program, except in CI, where that is a failure."""

    def check(*programs):
        if missing := [program for program in programs if not shutil.which(program)]:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {' and '.join(missing)}")

    return check


@pytest.fixture(scope="session")
def broker(needs, tmp_path_factory):
    needs("java", "mvn", "openssl")
    with Broker(tmp_path_factory.mktemp("kafka")) as started:
        yield started


@pytest.fixture(scope="module")
def browser(needs):
    with chromium(needs) as started:
        yield started


@pytest.fixture(scope="session")
def engine(request):
    return request.config.getoption("engine")


@pytest.fixture
def front(tmp_path, engine):
    with Front(tmp_path / "clickhouse", engine) as started:
        yield started


@pytest.fixture
def clickhouse(request):
    """The URL of an empty database on a server."""
    return new_database(request.config.getoption("clickhouse") or request.getfixturevalue("front").url)


@pytest.fixture(params=["embedded", "server"])
def place(request, tmp_path):
    """Settings for a directory, and then for a server."""
    return (
        {"data": tmp_path / "数据 it's"}
        if request.param == "embedded"
        else {"clickhouse": request.getfixturevalue("clickhouse")}
    )
