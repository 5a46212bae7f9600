"""The package's shape: which module may import which."""

import ast
from functools import cache
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import tingchao

PACKAGE = Path(tingchao.__file__).parent
LAYERS = {
    "core": 1,
    "text": 2,
    "models": 3,
    "tracking": 4,
    "storage": 4,
    "ingest": 4,
    "demo": 4,
    "reports": 5,
    "notify": 6,
    "study": 6,
    "grafana": 6,
    "stream": 7,
    "web": 8,
    "api": 8,
    "cli": 9,
}


@cache
def modules(package):
    """By dotted name. A package's own code is `NAME.__init__`."""
    return {
        ".".join(file.relative_to(package.parent).with_suffix("").parts): ast.parse(file.read_bytes())
        for file in sorted(package.rglob("*.py"))
    }


@cache
def import_graph(package):
    """What each module imports anywhere: at its top, in a function, or only for the type checker."""
    known = {name.removesuffix(".__init__") for name in modules(package)}

    def imported_by(name, tree):
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                source = resolve_name("." * node.level + (node.module or ""), name.rpartition(".")[0])
                yield from (inner if (inner := f"{source}.{alias.name}") in known else source for alias in node.names)

    return {name.removesuffix(".__init__"): set(imported_by(name, tree)) for name, tree in modules(package).items()}


def imports(folder):
    return {used for name, uses in import_graph(PACKAGE).items() if name.split(".")[1:2] == [folder] for used in uses}


def a_cycle(package):
    try:
        TopologicalSorter(import_graph(package)).prepare()
    except CycleError as error:
        return error.args[1][::-1]  # each imports the next
    return []


def intruders(package):
    """The modules outside `tracking` that import its Topic, or read `state` from something named as a tracker."""

    def reads_state(node):
        is_state = isinstance(node, ast.Attribute) and node.attr == "state"
        return is_state and ast.unparse(getattr(node.value, "func", node.value)).lower().endswith("tracker")

    found = {name for name, uses in import_graph(package).items() if "tingchao.tracking.topic" in uses}
    found |= {name for name, tree in modules(package).items() if any(map(reads_state, ast.walk(tree)))}
    return {name for name in found if name.split(".")[1:2] != ["tracking"]}


def invented_package(files):
    for name, text in files.items():
        (file := Path("tingchao", name)).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    return Path("tingchao").resolve()


def test_imports_point_one_way():
    for folder, layer in LAYERS.items():
        used = {name.split(".")[1] for name in imports(folder) if name.startswith("tingchao.")} - {folder}
        assert {other for other in used if LAYERS.get(other, 0) >= layer} == set(), folder


def test_tracking_has_no_clock_randomness_or_io():
    used = {name.split(".")[0] for name in imports("tracking")}
    assert "numpy" in used
    assert not used & {"time", "datetime", "random", "os", "pathlib", "socket", "clickhouse_connect", "faust"}


def test_no_import_cycle():
    assert " -> ".join(a_cycle(PACKAGE)) == ""


@pytest.mark.parametrize(
    "way_back",
    [
        "import tingchao.a",
        "from tingchao import a",
        "from .. import a",
        "def late():\n    from tingchao.a import thing",
        "if TYPE_CHECKING:\n    from tingchao.a import Thing",
    ],
)
def test_a_cycle_is_found_however_it_is_written(way_back):
    files = {"a.py": "from tingchao.b import thing", "b/__init__.py": "from .c import thing", "b/c.py": way_back}
    assert set(a_cycle(invented_package(files))) == {"tingchao.a", "tingchao.b", "tingchao.b.c"}


def test_only_tracking_knows_the_trackers_state():
    assert intruders(PACKAGE) == set()


@pytest.mark.parametrize(
    "line",
    [
        "tracker.state.posts",
        "self.durable.tracker.state",
        "self._tracker.state = None",
        "Tracker(stored).state",
        "from tingchao.tracking.topic import Topic",
        "from tingchao.tracking import topic",
    ],
)
def test_an_intruder_is_found(line):
    files = {"tracking/topic.py": "", "tracking/lane.py": line, "web/view.py": line, "web/chip.py": "topic.state"}
    assert intruders(invented_package(files)) == {"tingchao.web.view"}
