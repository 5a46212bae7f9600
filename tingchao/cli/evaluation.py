"""`evaluate`: studies and tracked runs side by side."""

import math
from pathlib import Path

from rich import box
from rich.table import Table

from tingchao.cli.output import console, note, print_json
from tingchao.core.settings import Settings
from tingchao.errors import InputError
from tingchao.ingest.documents import read_labels
from tingchao.ingest.files import read_words
from tingchao.ingest.records import Hints
from tingchao.storage.read.queries import Reader
from tingchao.stream.access import open_store
from tingchao.study import Result, Study, evaluate
from tingchao.study.fitted import MODEL_FILE
from tingchao.text.display import printable

_ROWS = {
    "topics": ("Topics", ",.0f"),
    "documents": ("Documents", ",.0f"),
    "left_out": ("Left out, having no words", ",.0f"),
    "c_v": ("c_v", ".3f"),
    "lead": ("c_v less the first's", "+.3f"),
    "npmi": ("NPMI", ".3f"),
    "diversity": ("Diversity", ".3f"),
    "unassigned": ("Unassigned", ".1%"),
    "keywords_scored": ("Keywords scored", ".0%"),
    "labelled": ("Labelled documents", ",.0f"),
    "precision": ("B-cubed precision", ".3f"),
    "recall": ("B-cubed recall", ".3f"),
    "f1": ("B-cubed F1", ".3f"),
    "ari": ("ARI", ".3f"),
}


def show_evaluation(
    folders: list[Path], settings: Settings, labels_file: str | None, label_column: str | None, *, as_json: bool
) -> None:
    """The run that the settings name is scored too, if there is no folder or it is on a server."""
    labels = read_labels(labels_file, Hints.of(settings), label_column) if labels_file else None
    results = {str(folder): _result_in(folder, settings) for folder in folders}
    if settings.clickhouse or not folders:
        results[settings.place] = _run(settings)
    first, *others = results
    for name in others:
        if set(results[name].texts) != set(results[first].texts):
            note(f"{name} has other documents than {first}. Its coherence is measured on those of {first}.")
    scores = evaluate(results, labels, read_words(settings.user_dict)).to_dict("index")
    known = {name: {key: value for key, value in row.items() if not math.isnan(value)} for name, row in scores.items()}
    if as_json:
        for name, row in known.items():
            print_json({"name": name} | row, settings.timezone)
        return
    table = Table("", *map(printable, known), box=box.SIMPLE_HEAD, show_edge=False)
    for key, (heading, form) in _ROWS.items():
        if any(key in row for row in known.values()):
            table.add_row(heading, *(_cell(row, key, form) for row in known.values()))
    console().print(table)
    note("In brackets: 95% bootstrap intervals over topics.")


def _result_in(folder: Path, settings: Settings) -> Result:
    if (folder / MODEL_FILE).exists():
        return Result.of_study(Study.load(folder, settings=settings))
    if not folder.is_dir():
        raise InputError(f"{folder} is no folder. Name the --out of a study, or the --data of a run.")
    return _run(settings.model_copy(update={"data": folder, "clickhouse": None}))


def _run(settings: Settings) -> Result:
    with open_store(settings) as store:
        return Result.of_run(Reader(store))


def _cell(row: dict[str, float], key: str, form: str) -> str:
    interval = f" ({row[f'{key}_low']:{form}} to {row[f'{key}_high']:{form}})" if f"{key}_low" in row else ""
    return f"{row[key]:{form}}{interval}" if key in row else ""
