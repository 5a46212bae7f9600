"""`run` and `demo`: read, track with a progress bar, and report."""

import time
from collections.abc import Iterable
from contextlib import closing

from rich import progress as bars

from tingchao.cli.board import show_board
from tingchao.cli.output import command, console, counted, note
from tingchao.config import Settings
from tingchao.ingest.ordering import SortedInput
from tingchao.post import Post, Reject
from tingchao.storage.database import open_database
from tingchao.storage.queries import Reader


def track(records: Iterable[Post | Reject], settings: Settings, top: int) -> None:
    started = time.monotonic()
    with console(stderr=True).status("Reading"):
        source = SortedInput(records)
    with closing(source), open_database(settings.data, create=True) as client:
        with _progress_bar() as bar:
            task = bar.add_task("Loading the model", total=source.post_count)
            from tingchao.stream.replay import Progress, replay

            has_refitted = False

            def report(progress: Progress) -> None:
                nonlocal has_refitted
                is_loading = progress.is_refitting and not has_refitted
                has_refitted |= progress.is_refitting
                activity = "Loading UMAP (a minute or two, the first time)" if is_loading else "Tracking"
                bar.update(task, description=activity, completed=progress.new + progress.known, refresh=is_loading)

            done = replay(source.posts(), source.rejects(), client, settings, report)
        known = f", {done.known:,} already counted" if done.known else ""
        seconds = time.monotonic() - started
        note(f"{counted(done.new, 'new post')}{known}, {source.reject_count:,} rejected, in {seconds:.0f} s.")
        if first := next(source.rejects(), None):
            note(f"First reject: {first.source}, line {first.line}: {first.reason}")
            note(f"All rejects:  {command('export rejects', settings)}")
        show_board(Reader(client), settings, top)


def _progress_bar() -> bars.Progress:
    stderr = console(stderr=True)
    return bars.Progress(
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}"),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        console=stderr,
        transient=True,
        disable=not stderr.is_terminal,
    )
