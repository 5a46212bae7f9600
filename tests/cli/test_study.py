import io
import json
import logging
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from commands import tingchao
from corpora import posts
from tingchao.cli.app import app
from tingchao.errors import InputError


def run(*arguments):
    """In this process, which has the numeric stack loaded."""
    done = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


@pytest.fixture(autouse=True)
def files(monkeypatch):
    monkeypatch.setattr(logging, "basicConfig", lambda **_: None)  # or later tests log to a closed file
    posts().to_csv("posts.csv", index=False)
    posts(3, skip=100)[["text"]].to_csv("new.csv", index=False)


def test_a_study_is_made_edited_applied_and_scored_beside_a_run():
    shown = run(
        "study", "posts.csv", "--encoder", "none", "--topics", "4", "--out", "out", "--no-svg", "--language", "en"
    )
    assert shown.startswith("4 topics in 240 documents")
    assert "我的主题" in run("study-edit", "out", "--merge", "1，2", "--rename", "1=我的主题", "--no-svg")
    Path("stop.txt").write_text("茶小屿\n", encoding="utf-8")
    edited = run("study-edit", "out", "--stop-words", "stop.txt", "--by", "story", "--place-leftovers", "--no-svg")
    assert "茶小屿" not in " ".join(pd.read_csv("out/keywords.csv")["word"]).split() and edited.startswith("3 topics")
    assert len(pd.read_csv("out/comparisons.csv")) == 3 * 4
    assert "Topic study" in Path("out/report.html").read_text(encoding="utf-8")
    assert pd.read_csv(io.StringIO(run("study-apply", "out", "new.csv")))["name"].value_counts()["我的主题"] == 6
    assert list(pd.read_csv(io.StringIO(run("study-apply", "out", "new.csv", "--weights")))) == ["id", "1", "3", "4"]

    tingchao("run", "posts.csv", "--data", "data", "--encoder", "none")
    lines = run("evaluate", "out", "data", "--labels", "posts.csv", "--label-column", "story", "--json").splitlines()
    study, tracked = map(json.loads, lines)
    assert (study["topics"], study["labelled"], tracked["labelled"]) == (3, 240, 240)
    assert study["precision"] < 0.8 < tracked["precision"]
    assert f"{study['c_v']:.3f} ({study['c_v_low']:.3f} to" in run("evaluate", "out")

    for arguments, message in [
        (("study", "posts.csv", "--out", "out"), "with your edits"),
        (("study", "posts.csv", "--out", "posts.csv"), "Cannot write to posts.csv"),
        (("study", "posts.csv", "--topics", "many"), "--topics takes"),
        (("study", "posts.csv", "--summarize", "--prompt", "absent.txt"), "Cannot read absent.txt"),
        (("study", "posts.csv", "--by", "phase"), "no column 'phase'"),
        (("study-edit", "out", "--split", "99"), "No topic is 99"),
        (("study-edit", "out", "--rename", "名字"), "an id and a name"),
        (("evaluate", "out", "--labels", "new.csv"), "--label-column"),
        (("evaluate", "absent"), "is no folder"),
    ]:
        with pytest.raises(InputError, match=message):
            run(*arguments)


def test_too_few_documents_exit_with_2_and_leave_no_folder():
    assert "Too few documents" in tingchao("study", "new.csv", "--out", "out", exit_code=2).stderr
    assert not Path("out").exists()
