"""The check that CI makes of the bench figures, on invented ones."""

import sys
from importlib import import_module
from pathlib import Path

import pytest

FILES = ("posts", "posts-mixed", "posts-untagged")
AT_THE_LIMITS = {
    "f1": (0.84, 0.68, 0.48),
    "arrival_f1": (0.80, 0.62, 0.40),
    "kept": (0.88, 0.82, 0.78),
    "chatter_in_topics": (0.07, 0.07, 0.07),
    "missing": (0, 0, 0),
    "alert_recall": (0.912, 0.78, 0.62),
    "alert_precision": (0.95, 0.91, 0.80),
    "alert_within_15": (0.62, 0.45, 0.30),
    "story_f1": (0.80, 0.78, 0.74),
    "story_precision": (0.81, 0.81, 0.76),
    "label_likeness": (0.95, 0.93, 0.45),
    "field_accuracy": (0.95, 0.95, 0.94),
    "messages a day": ([40, 3], [40, 3], [40, 3]),
}


@pytest.fixture
def found():
    return {name: {figure: row[at] for figure, row in AT_THE_LIMITS.items()} for at, name in enumerate(FILES)}


@pytest.fixture
def accuracy(monkeypatch, found):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    script = import_module("accuracy")
    monkeypatch.setattr(script, "figures", lambda stream, name, options: found[name])

    def main(*arguments, stream="bench"):
        monkeypatch.setattr(sys, "argv", ["accuracy.py", stream, *arguments])
        script.main()

    return main


def test_figures_at_their_limits_pass(accuracy, capsys):
    accuracy("--check")
    rows = capsys.readouterr().out.splitlines()
    assert {"| `f1` | 0.84 | 0.68 | 0.48 |", "| messages a day | 40, 3 | 40, 3 | 40, 3 |"} < set(rows)


@pytest.mark.parametrize("figure", AT_THE_LIMITS)
@pytest.mark.parametrize(("title", "name"), list(zip(("as posted", "mixed", "untagged"), FILES, strict=True)))
def test_a_figure_just_past_its_limit_fails_and_is_named(accuracy, found, title, name, figure):
    step = {"chatter_in_topics": 0.001, "missing": 1}.get(figure, -0.001)
    found[name][figure] = [3, 41] if figure == "messages a day" else found[name][figure] + step
    for only in ((), ("--only", title)):
        with pytest.raises(SystemExit, match=rf"^{title}: {figure} is [\d.]+, and must be at \w+ [\d.]+$"):
            accuracy("--check", *only)


@pytest.mark.parametrize("value", [None, float("nan")])
def test_a_figure_that_is_no_number_fails(accuracy, found, value):
    found["posts"]["alert_precision"] = value
    with pytest.raises(SystemExit, match=f"alert_precision is {value}"):
        accuracy("--check")


def test_each_stream_has_limits_of_its_own(accuracy, capsys):
    with pytest.raises(SystemExit, match=r"as posted: f1 is 0\.84, and must be at least 0\.96"):
        accuracy("--check", stream="dense")
    with pytest.raises(SystemExit):
        accuracy("--check", stream="tune")
    assert "limits only for bench and dense" in capsys.readouterr().err


def test_without_check_a_low_figure_is_only_shown(accuracy, found, capsys):
    found["posts"]["f1"] = 0.1
    accuracy("--encoder", "none")
    assert "| `f1` | 0.1 | 0.68 | 0.48 |" in capsys.readouterr().out
