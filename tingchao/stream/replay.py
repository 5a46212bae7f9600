"""Tracks recorded posts. Batches and refits fall at fixed places, so the same posts always give the same result."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from tingchao.entries import Tick, Vitals
from tingchao.post import Post, Reject
from tingchao.storage.queries import Reader
from tingchao.stream.ledger import Ledger
from tingchao.stream.progress import Progress

BATCH_POSTS = 200
COMMIT_POSTS = 4000

T = TypeVar("T")


def replay(
    posts: Iterable[Post],
    rejects: Iterable[Reject],
    ledger: Ledger,
    report: Callable[[Progress], None] = lambda _: None,
) -> Progress:
    """`posts` come in time order. If it is killed, the same call again goes on from the last commit."""
    progress = Progress()

    def commit() -> None:
        ledger.commit(is_replay=True)
        if ledger.is_checkpoint_due:
            ledger.plan_checkpoint()()

    for chunk in _chunks(posts):
        sifted = ledger.admit(chunk)
        progress.known += len(sifted.recrawls)
        progress.clashing += len(sifted.clashes)
        _track(sifted.new, ledger, progress, report)
        commit()
        report(progress)
    for rejected in _chunks(rejects):
        ledger.admit([], rejected)
        commit()
    if ledger.tracker.awaits_refit:
        _refit(ledger, progress, report)
        commit()
    return progress


def check_feed(ledger: Ledger, progress: Progress, rejects: int) -> None:
    """For a run that stands for a live feed: one that brings nothing new lets time pass, as `serve` does."""
    if not progress.new:
        ledger.apply(Tick(ledger.quiet_seconds))
    rejects += progress.clashing
    ledger.apply(
        Vitals(
            time.time(), progress.new + progress.known + rejects, rejects, free_bytes=Reader(ledger.store).free_bytes()
        )
    )
    ledger.commit(is_replay=True)


def _track(posts: list[Post], ledger: Ledger, progress: Progress, report: Callable[[Progress], None]) -> None:
    tracker = ledger.tracker
    remaining = iter(posts)
    # Counting from the stream's first post puts refits where they would fall had all files come in one run.
    while batch := list(islice(remaining, BATCH_POSTS - tracker.state.posts % BATCH_POSTS)):
        ledger.place(batch)
        progress.new += len(batch)
        report(progress)
        if tracker.state.posts % BATCH_POSTS == 0 and tracker.is_refit_due:
            _refit(ledger, progress, report)


def _refit(ledger: Ledger, progress: Progress, report: Callable[[Progress], None]) -> None:
    report(replace(progress, is_refitting=True))
    ledger.apply(ledger.tracker.plan_refit()())


def _chunks(items: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, COMMIT_POSTS)):
        yield chunk
