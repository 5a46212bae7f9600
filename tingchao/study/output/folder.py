"""Writes a study's folder. All is written aside first, and no file of the user's is overwritten."""

import hashlib
import json
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path

import pandas as pd

from tingchao.core.packing import pack
from tingchao.errors import InputError
from tingchao.reports.charts import Canvas
from tingchao.study.findings import Findings
from tingchao.study.fitted import MODEL_FILE
from tingchao.study.output.figures import Figures
from tingchao.study.output.manifest import manifest
from tingchao.study.output.report import report
from tingchao.study.output.svg import write_svgs
from tingchao.study.output.tables import tables, write_table
from tingchao.study.progress import Progress

MANIFEST_FILE, REPORT_FILE, LLM_CACHE_FILE = "manifest.json", "report.html", "llm-cache.jsonl"
_FIGURE_WIDTHS = {"keywords": 420, "cloud": 600}


def check_folder(folder: Path) -> None:
    """Before a fit, so that it is not made in vain."""
    if any(_recorded(folder, "edits").values()):
        raise InputError(
            f"{folder} holds a study with your edits, which a new fit would lose. Choose another --out, or first "
            f"undo them with: tingchao study-edit {folder} --reset"
        )
    try:
        tempfile.TemporaryFile(dir=next(place for place in (folder, *folder.parents) if place.exists())).close()
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}") from error


def write_folder(study: Findings, folder: Path, progress: Progress, *, svg: bool) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder) as name:
            draft = Path(name).resolve()
            trouble = _write(study, draft, progress, svg=svg)
            files = sorted(path for path in draft.rglob("*") if path.is_file())
            digests = {path.relative_to(draft).as_posix(): _digest(path) for path in files}
            text = json.dumps(manifest(study) | {"files": digests}, ensure_ascii=False, indent=2)
            (draft / MANIFEST_FILE).write_text(f"{text}\n", encoding="utf-8")
            _replace(folder, draft, [*digests, MANIFEST_FILE], progress)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}") from error
    if trouble:
        progress.note(f"{trouble}\nAll else is written. Then add the figures with: tingchao study-edit {folder}")


def _write(study: Findings, draft: Path, progress: Progress, *, svg: bool) -> str | None:
    progress.step("Writing the report")
    language, zone, drawings = study.settings.language, study.settings.timezone, Figures(study).by_name()
    (draft / "figures").mkdir()
    (draft / MODEL_FILE).write_bytes(pack(study.fitted))
    (draft / REPORT_FILE).write_text(report(study, drawings), encoding="utf-8")
    charts = {
        f"figures/{name}": draw(Canvas(_FIGURE_WIDTHS.get(name.rpartition("-")[2], 900), language, zone))
        for name, draw in drawings.items()
    }
    for name, table in (
        *tables(study),
        *((name, pd.DataFrame(chart.rows, dtype=object)) for name, chart in charts.items()),
    ):
        with (draft / f"{name}.csv").open("wb") as file:
            write_table(file, table, zone)
    progress.step("Drawing the figures")
    return write_svgs({draft / f"{name}.svg": chart for name, chart in charts.items()}) if svg else None


def _replace(folder: Path, draft: Path, names: list[str], progress: Progress) -> None:
    """A file that the last manifest lists unchanged is ours to replace or remove. Any other is kept."""
    recorded = _recorded(folder, "files")
    present = [path for path in (*folder.glob("*"), *folder.glob("figures/*")) if path.is_file()]
    for path in present:
        name = path.relative_to(folder).as_posix()
        is_ours = name in recorded and recorded[name] == _digest(path)
        if is_ours and name not in names:
            path.unlink()
        elif not is_ours and name in names and not (recorded and name == MANIFEST_FILE):
            aside = next(new for n in count(1) if not (new := path.with_stem(f"{path.stem}-yours-{n}")).exists())
            progress.note(f"{path} is not as a study wrote it, so it is kept as {path.rename(aside).name}.")
    (folder / "figures").mkdir(exist_ok=True)
    for name in names:
        (draft / name).replace(folder / name)


def _recorded(folder: Path, part: str) -> dict[str, object]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return dict(json.loads((folder / MANIFEST_FILE).read_bytes())[part])
    return {}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
