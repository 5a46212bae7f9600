"""An upgrade of Faust or aiokafka can break only one file without warning."""

import ast
import re
from pathlib import Path

import pytest

import tingchao

PACKAGE = Path(tingchao.__file__).parent
KAFKA = PACKAGE / "stream" / "sources" / "kafka"
LIBRARIES = {"faust", "aiokafka"}


def imported(tree):
    """The dotted name behind each name that is taken from the libraries."""
    names = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names |= {alias.asname or alias.name: prefix + alias.name for alias in node.names}
    return {name: origin for name, origin in names.items() if origin.split(".")[0] in LIBRARIES}


def uses_internals(code):
    """Whether it names a private attribute of anything but itself, or inherits some from the libraries."""
    names = imported(tree := ast.parse(code))

    def is_private(node):
        match node:
            case ast.Attribute(owner, name):
                return re.match("_[^_]", name) and ast.unparse(owner) != "self"
            case ast.Call(ast.Name("getattr" | "setattr"), [_, ast.Constant(name), *_]):
                return name.startswith("_")
            case ast.ClassDef(bases=bases):
                return any(ast.unparse(base).split(".")[0] in names for base in bases)

    return any("._" in origin for origin in names.values()) or any(map(is_private, ast.walk(tree)))


def test_only_the_kafka_package_imports_them_and_only_one_file_uses_their_internals():
    code = {file: file.read_bytes() for file in PACKAGE.rglob("*.py")}
    assert {file.parent for file in code if imported(ast.parse(code[file]))} == {KAFKA}
    assert [file.name for file in code if file.parent == KAFKA and uses_internals(code[file])] == ["internals.py"]


@pytest.mark.parametrize(
    "code",
    [
        "self._consumer._client",
        "getattr(consumer, '_client')",
        "from aiokafka.consumer import _private",
        "import faust\nclass App(faust.App): ...",
    ],
)
def test_use_is_found_however_it_is_written(code):
    assert uses_internals(code)
