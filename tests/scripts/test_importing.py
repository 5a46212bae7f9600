"""No other test runs the scripts, so a moved module would break them unnoticed."""

import re
import runpy
import sys
from pathlib import Path
from unittest.mock import MagicMock

import pytest

ROOT = Path(__file__).parents[2]
SCRIPTS = sorted(file for folder in ("benchmarks", "training") for file in (ROOT / folder).glob("*.py"))


def loads_torch(script):
    return re.search(r"^(from|import) (sentence_transformers|torch)\b", script.read_text(encoding="utf-8"), re.M)


@pytest.mark.parametrize(
    "script",
    [pytest.param(script, marks=[pytest.mark.slow] if loads_torch(script) else []) for script in SCRIPTS],
    ids=lambda script: script.relative_to(ROOT).as_posix(),
)
def test_script_imports_and_says_what_it_is_for(script, monkeypatch):
    if loads_torch(script):
        pytest.importorskip("sentence_transformers")
    monkeypatch.syspath_prepend(script.parent)
    for peer in ("turftopic", "snownlp"):  # only `make bench` installs them
        monkeypatch.setitem(sys.modules, peer, MagicMock())
    assert runpy.run_path(str(script))["__doc__"]
