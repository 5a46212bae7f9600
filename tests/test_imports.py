import ast
from pathlib import Path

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
    "cli": 9,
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
