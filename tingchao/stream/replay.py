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
from tingchao.stream.ledger import Ledger

BATCH_POSTS = 200
COMMIT_POSTS = 4000

T = TypeVar("T")


@dataclass
class Progress:
    new: int = 0
    known: int = 0  # stored before, or repeated in the input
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
        new, recrawls = _without_known(chunk, writer)
        progress.known += len(recrawls)
        _track(new, ledger, progress, report)
        if new or any(post.has_counts for post in recrawls):
            ledger.commit(new, recrawls)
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


def _without_known(posts: list[Post], writer: Writer) -> tuple[list[Post], list[Post]]:
    known = writer.stored_ids([post.id for post in posts])
    new: list[Post] = []
    recrawls: list[Post] = []
    for post in posts:
        (recrawls if post.id in known else new).append(post)
        known.add(post.id)
    return new, recrawls


def _chunks(items: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, COMMIT_POSTS)):
        yield chunk
