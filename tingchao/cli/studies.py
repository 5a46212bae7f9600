"""`study`, `study-edit` and `study-apply`: their progress, and what they print."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rich import box
from rich import progress as bars
from rich.table import Column, Table

from tingchao.cli.output import console, counted, note, progress_bar
from tingchao.core.settings import Settings
from tingchao.study import Options, Progress, Study, fit, read_corpus
from tingchao.study.comparison import groups_by
from tingchao.study.output.folder import LLM_CACHE_FILE, REPORT_FILE, check_folder
from tingchao.study.output.manifest import manifest
from tingchao.study.output.tables import write_table
from tingchao.text.display import printable

_SHOWN_TOPICS, _SHOWN_WEAK = 30, 10
_LOGGED_EVERY = 50  # summaries


class _Shown(Progress):
    def __init__(self, bar: bars.Progress) -> None:
        self._bar, self._task = bar, bar.add_task("Reading", total=None)

    def step(self, doing: str, done: int = 0, total: int | None = None) -> None:
        if doing != self._bar.tasks[0].description:
            self._bar.remove_task(self._task)
            self._task = self._bar.add_task(doing, total=total)
        self._bar.update(self._task, completed=done)
        if self._bar.disable and doing == "Summarizing" and (done == total or done % _LOGGED_EVERY == 0):
            note(f"Summarized {done:,} of {total:,}.")  # it may take hours, with only a log to look at

    def note(self, message: str) -> None:
        note(message)


@contextmanager
def _progress() -> Iterator[Progress]:
    with progress_bar() as bar:
        yield _Shown(bar)


def run_study(
    files: list[str], folder: Path, options: Options, settings: Settings, by: list[str], *, svg: bool
) -> None:
    check_folder(folder)
    with _progress() as progress:
        corpus = read_corpus(*files, settings=settings, progress=progress)
        for column in by:  # before the minutes that a fit may take
            groups_by(column, corpus.documents)
        study = fit(corpus, options, settings=settings, llm_cache=folder / LLM_CACHE_FILE, progress=progress)
    study.report_by(*by)
    save_and_show(study, folder, svg=svg)


def save_and_show(study: Study, folder: Path, *, svg: bool) -> None:
    with _progress() as progress:
        study.save(folder, svg=svg, progress=progress)
    facts = manifest(study)
    counts, out = facts["counts"], console()
    copies = f" ({counts['with_copies']:,} with copies)" if study.fitted.options.collapse else ""
    unassigned = f"{counts['unassigned'] / counts['documents']:.0%} unassigned"
    unassigned += f", after {counts['placed_leftovers']:,} leftovers were placed" if counts["placed_leftovers"] else ""
    out.print(
        f"{counted(counts['topics'], 'topic')} in {counted(counts['documents'], 'document')}{copies}, {unassigned}\n"
    )
    numbers = (
        Column(heading, justify="right", no_wrap=True) for heading in ("ID", "Documents", "Share", "Stable", "Fit")
    )
    table = Table(next(numbers), "Topic", *numbers, "Keywords", box=box.SIMPLE_HEAD, show_edge=False)
    for topic in (topics := study.topics).nlargest(_SHOWN_TOPICS, "documents").itertuples():
        name, keywords = printable(topic.name), printable(" ".join(topic.keywords[:8]))
        figures = f"{topic.documents:,}", f"{topic.share:.1%}", f"{topic.stability:.2f}", f"{topic.fit:.0%}"
        table.add_row(str(topic.Index), name, *("" if "nan" in figure else figure for figure in figures), keywords)
    out.print(table)
    if weak := [f"{topic} ({', '.join(flaws)})" for topic, flaws in topics["weak"].items() if flaws]:
        more = f", and {len(weak) - _SHOWN_WEAK} more in topics.csv" if len(weak) > _SHOWN_WEAK else ""
        note(f"Weak topics: {', '.join(weak[:_SHOWN_WEAK])}{more}.")
    if sweep := study.fitted.sweep:
        note(f"{sweep.measure} chose {sweep.chosen} topics, of {', '.join(map(str, sweep.scores))}.")
    if left_out := ", ".join(f"{count:,} {kind}" for kind, count in counts["excluded"].items()):
        note(f"Left out: {left_out}. They are in {folder / 'excluded.csv'}.")
    if undated := facts["times"]["undated"] % counts["documents"]:
        note(f"No usable time for {counted(undated, 'document')}; prevalence is of the others.")
    if bunching := facts["times"]["bunching"]:
        note(
            f"{bunching['share']:.0%} of the times are in one {bunching['kind']} ({bunching['when']}); see the report."
        )
    note(f"The report is {folder / REPORT_FILE}.")


def apply_study(folder: Path, files: list[str], settings: Settings, *, weights: bool) -> None:
    study = Study.load(folder, settings=settings)
    with _progress() as progress:
        corpus = read_corpus(*files, settings=settings, progress=progress)
        place = study.transform if weights else study.predict
        table = place(corpus, llm_cache=folder / LLM_CACHE_FILE, progress=progress)
    for exclusion in corpus.excluded:
        note(f"Left out, {exclusion.kind}: {exclusion.where}: {exclusion.detail[:80]}")
    write_table(sys.stdout.buffer, table.reset_index(), study.settings.timezone)
