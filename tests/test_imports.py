import ast
from pathlib import Path

import tingchao

PACKAGE = Path(tingchao.__file__).parent
LAYERS = {
    "models": 1,
    "charts": 2,
    "tracking": 2,
    "storage": 2,
    "ingest": 2,
    "demo": 2,
    "stream": 3,
    "alerts": 3,
    "study": 3,
    "grafana": 3,
    "web": 4,
    "cli": 5,
}


def imports(folder):
    for file in (PACKAGE / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield node.module
            elif isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)


def test_imports_point_one_way():
    for folder, layer in LAYERS.items():
        used = {name.split(".")[1] for name in imports(folder) if name.startswith("tingchao.")} - {folder}
        assert {other for other in used if LAYERS.get(other, 0) >= layer} == set(), folder


def test_tracking_has_no_clock_randomness_or_io():
    used = {name.split(".")[0] for name in imports("tracking")}
    assert "numpy" in used
    assert not used & {"time", "datetime", "random", "os", "pathlib", "socket", "clickhouse_connect", "faust"}
