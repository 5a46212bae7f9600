"""Tracks recorded posts. Batches and refits fall at fixed places, so the same posts always give the same result."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypeVar

from clickhouse_connect.driver import Client

from tingchao.config import Settings
from tingchao.models.batch import encode_batch
from tingchao.post import Post, Reject
from tingchao.storage.writer import Writer
from tingchao.stream.duplicates import sift
from tingchao.stream.ledger import Ledger

BATCH_POSTS = 200
COMMIT_POSTS = 4000

T = TypeVar("T")


@dataclass
class Progress:
    new: int = 0
    known: int = 0  # stored before, or repeated in the input
    clashing: int = 0  # rejected for having another post's id
    is_refitting: bool = False


def replay(
    posts: Iterable[Post],
    rejects: Iterable[Reject],
    client: Client,
    settings: Settings,
    report: Callable[[Progress], None] = lambda _: None,
) -> Progress:
    """`posts` come in time order. If it is killed, the same call again goes on from the last commit."""
    writer = Writer(client)
    ledger = Ledger(writer, settings)
    progress = Progress()
    for chunk in _chunks(posts):
        sifted = sift(chunk, writer)
        progress.known += len(sifted.recrawls)
        progress.clashing += len(sifted.clashes)
        _track(sifted.new, ledger, progress, report)
        ledger.commit(sifted.new, sifted.recrawls, sifted.clashes)
        report(progress)
    for rejected in _chunks(rejects):
        ledger.commit(rejects=rejected)
    if ledger.tracker.awaits_refit:
        _refit(ledger, progress, report)
    ledger.close()
    return progress


def _track(posts: list[Post], ledger: Ledger, progress: Progress, report: Callable[[Progress], None]) -> None:
    tracker = ledger.tracker
    remaining = iter(posts)
    # Counting from the stream's first post puts refits where they would fall had all files come in one run.
    while batch := list(islice(remaining, BATCH_POSTS - tracker.state.posts % BATCH_POSTS)):
        ledger.apply(encode_batch(batch, ledger.encoder))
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
