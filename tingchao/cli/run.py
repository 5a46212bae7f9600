"""`run` and `demo`: read, track with a progress bar, and report."""

import time
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

from tingchao.cli.board import show_stories
from tingchao.cli.loading import load_tracker, loading_during
from tingchao.cli.output import command, console, counted, note, progress_bar
from tingchao.core.settings import Settings
from tingchao.errors import InputError, TingchaoError
from tingchao.ingest.spool import Packed, Spool
from tingchao.models.llm.client import Llm, is_configured
from tingchao.notify.outbox import Dispatcher
from tingchao.stream.access import open_store, open_writer
from tingchao.stream.progress import Progress
from tingchao.stream.remote import Remote
from tingchao.stream.run import label_and_retain, track_spool

if TYPE_CHECKING:
    from tingchao.stream.durable import DurableTracker


def track(records: Iterable[Packed], settings: Settings, top: int, *, notify: bool = False) -> None:
    if notify and not settings.channels:
        raise InputError("--notify needs a channel. Add one to tingchao.toml, as docs/alerts.md shows.")
    llm = Llm(settings) if is_configured(settings) else None
    started = time.monotonic()
    failure: TingchaoError | None = None
    try:
        with console(stderr=True).status("Reading"):
            (spool := Spool(defers_failure=True)).add_packed(loading_during(records))
        if (failure := spool.failure) and not (spool.post_count or spool.reject_count):
            spool.close()
            raise failure
    except InputError as error:
        if not notify:
            raise
        spool, failure = Spool(), error  # an expired cookie leaves such files, and the silence must still be told
    with closing(spool), open_store(settings, create=True) as store:
        if not isinstance(store, Remote):
            load_tracker()
        with open_writer(store, settings) as writer:
            try:
                done = _track_with_bar(spool, writer, settings, is_replay=not notify)
            except KeyboardInterrupt:
                note("Stopped. Run the same command again to go on from the last commit.")
                raise
            _report(spool, done, settings, time.monotonic() - started)
            if not isinstance(writer, Remote):  # a running `serve` does these itself
                _report_waiting(writer.tracker.waiting_posts)
                _label_and_retain(writer, llm, settings)
                failure = (_push(writer, spool, done, settings) if notify else None) or failure
        show_stories(store, settings, top)
    if failure:
        raise failure


def _track_with_bar(
    spool: Spool, writer: "DurableTracker | Remote", settings: Settings, *, is_replay: bool
) -> Progress:
    with progress_bar() as bar:
        task = bar.add_task("Tracking", total=spool.post_count)

        def report(progress: Progress) -> None:
            activity = "Refitting with UMAP" if progress.is_refitting else "Tracking"
            completed = progress.new + progress.known + progress.clashing
            bar.update(task, description=activity, completed=completed)
            if progress.is_refitting and (compiler := load_tracker()):
                compiler.process.join()

        return track_spool(spool, writer, settings, report, is_replay=is_replay)


def _report(spool: Spool, done: Progress, settings: Settings, seconds: float) -> None:
    known, rejected = f", {done.known:,} already counted" if done.known else "", spool.reject_count + done.clashing
    note(f"{counted(done.new, 'new post')}{known}, {rejected:,} rejected, in {seconds:.0f} s.")
    if first := next(spool.rejects(), None):
        note(f"First reject: {first.source}, line {first.line}: {first.reason}")
    if done.clashing:
        note(f"{counted(done.clashing, 'post')} had the id of another post. If ids are row numbers, leave them out.")
    if rejected:
        note(f"All rejects: {command('export rejects', settings)}")


def _report_waiting(posts: int) -> None:
    if posts:
        note(
            f"{counted(posts, 'post')} {'is' if posts == 1 else 'are'} dated far ahead of the rest. Such posts are "
            "stored and counted, but start and end no topic until more posts confirm that date."
        )


def _label_and_retain(durable: "DurableTracker", llm: Llm | None, settings: Settings) -> None:
    from tingchao.cli.labels import label_topics

    label_and_retain(durable, settings, partial(label_topics, durable.store, llm, settings) if llm else None, note)


def _push(durable: "DurableTracker", spool: Spool, done: Progress, settings: Settings) -> TingchaoError | None:
    from tingchao.stream.replay import check_feed

    check_feed(durable, done, spool.reject_count)
    dispatcher = Dispatcher(durable.store, settings, is_one_off=True)
    note(f"{counted(dispatcher.deliver(), 'message')} pushed.")
    if failed := "; ".join(f"{name}: {error}" for name, error in dispatcher.failures.items()):
        return TingchaoError(f"The posts are stored, but a channel failed ({failed}). The next run tries again.")
    return None
