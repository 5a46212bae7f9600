"""Every error that the dashboard can show has its Chinese."""

import ast
import re
from pathlib import Path

import pytest

import tingchao
from tingchao.web.dashboard.messages import translated

PACKAGE = Path(tingchao.__file__).parent
REACHED = ["ingest", "web", "storage/read", "core/watch_draft.py", "reports/focus.py", "reports/event_facts.py"]
REACHED += [
    "stream/commands.py",
    "stream/imports.py",
    "stream/watches.py",
    "stream/replies.py",
    "stream/sources/http.py",
]
UNREACHED = ["documents.py", "objects.py", "selection.py", "server.py", "guard.py"]  # from Python or a command only


def messages():
    paths = (path for name in REACHED for path in [PACKAGE / name, *(PACKAGE / name).rglob("*.py")])
    for path in (path for path in paths if path.is_file() and path.name not in UNREACHED):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and re.search("(Error|Exception|^Row)$", getattr(node.func, "id", "")):
                for parts in (getattr(argument, "values", [argument]) for argument in node.args):
                    text = "".join(part.value if isinstance(getattr(part, "value", 0), str) else "7" for part in parts)
                    yield from [text] * (" " in text)


def test_every_message_has_its_chinese():
    found = set(messages())
    assert len(found) > 60
    assert [message for message in sorted(found) if translated("zh", message) == message] == []


@pytest.mark.parametrize(
    ("message", "chinese"),
    [
        ("No watch is named text.", "没有名为 text 的关注项。"),
        ("No watch is named {0}\n{x}.", "没有名为 {0}\n{x} 的关注项。"),
        ("Not tracking: on standby.", "当前未在追踪：处于备用状态。"),
        ("something of a library's", "something of a library's"),
    ],
)
def test_values_stay_as_they_are(message, chinese):
    assert (translated("zh", message), translated("en", message)) == (chinese, message)
