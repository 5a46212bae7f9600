"""`run` and `demo`: read, track with a progress bar, and report."""

import sys
import time
from collections.abc import Iterable
from contextlib import closing
from typing import TYPE_CHECKING

from clickhouse_connect.driver import Client
from rich import progress as bars

from tingchao.cli.board import show_board
from tingchao.cli.output import command, console, counted, note
from tingchao.config import Settings
from tingchao.ingest.ordering import SortedInput
from tingchao.post import Post, Reject
from tingchao.storage.database import open_database
from tingchao.storage.queries import Reader

if TYPE_CHECKING:
    from tingchao.stream.replay import Progress


def track(records: Iterable[Post | Reject], settings: Settings, top: int) -> None:
    started = time.monotonic()
    with console(stderr=True).status("Reading"):
        source = SortedInput(records)
    with closing(source), open_database(settings.data, create=True) as client:
        try:
            done = _replay_with_bar(source, client, settings)
        except KeyboardInterrupt:
            note("Stopped. Run the same command again to go on from the last commit.")
            raise
        known = f", {done.known:,} already counted" if done.known else ""
        rejected, seconds = source.reject_count + done.clashing, time.monotonic() - started
        note(f"{counted(done.new, 'new post')}{known}, {rejected:,} rejected, in {seconds:.0f} s.")
        if first := next(source.rejects(), None):
            note(f"First reject: {first.source}, line {first.line}: {first.reason}")
        if done.clashing:
            note(
                f"{counted(done.clashing, 'post')} had the id of another post. If ids are row numbers, leave them out."
            )
        if rejected:
            note(f"All rejects: {command('export rejects', settings)}")
        show_board(Reader(client), settings, top)


def _replay_with_bar(source: SortedInput, client: Client, settings: Settings) -> "Progress":
    with _progress_bar() as bar:
        task = bar.add_task("Loading the model", total=source.post_count)
        from tingchao.stream.replay import replay  # takes seconds, so the bar is shown first

        def report(progress: "Progress") -> None:
            is_loading = progress.is_refitting and "umap" not in sys.modules
            activity = "Loading UMAP (a minute or two, the first time)" if is_loading else "Tracking"
            completed = progress.new + progress.known + progress.clashing
            bar.update(task, description=activity, completed=completed, refresh=is_loading)

        return replay(source.posts(), source.rejects(), client, settings, report)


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
