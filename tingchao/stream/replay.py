"""Tracks recorded posts. Batches and refits fall at fixed places, so the same posts always give the same result."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, islice, pairwise
from typing import TypeVar

from tingchao.core.batch import Batch
from tingchao.core.entries import HealthSample, Tick
from tingchao.core.post import Post, Reject
from tingchao.models.annotators import annotate
from tingchao.storage.read.queries import Reader
from tingchao.stream.durable import DurableTracker
from tingchao.stream.progress import Progress
from tingchao.tracking.lane import Lane

BATCH_POSTS = 200
COMMIT_POSTS = 4000
RECOVERY_SECONDS = 20.0
_ANNOTATED_AT_ONCE = 3 * BATCH_POSTS

T = TypeVar("T")


def replay(
    posts: Iterable[Post],
    rejects: Iterable[Reject],
    durable: DurableTracker,
    report: Callable[[Progress], None] = lambda _: None,
) -> Progress:
    """`posts` come in time order. If it is killed, the same call again goes on from the last commit."""
    progress, began = Progress(), durable.tracker.now
    with ThreadPoolExecutor(1, "store") as pool:
        storing, storing_ids = pool.submit(lambda: None), set[str]()
        for chunk, later in pairwise(chain(_chunks(posts), [list[Post]()])):
            ids = {post.id for post in chunk}
            if not ids.isdisjoint(storing_ids):
                storing.result()
            deduplicated = durable.admit(chunk)
            progress.known += len(deduplicated.recrawls)
            progress.clashing += len(deduplicated.clashes)
            _track(deduplicated.new, durable, progress, report)
            storing.result()
            storing, storing_ids = pool.submit(durable.plan_commit(is_replay=True, defer_keywords=bool(later))), ids
            if later and durable.is_checkpoint_due(RECOVERY_SECONDS):
                storing.result()
                storing = pool.submit(durable.plan_checkpoint())
            report(progress)
        storing.result()
    for rejected in _chunks(rejects):
        durable.admit([], rejected)
        durable.commit(is_replay=True)
    while lane := durable.tracker.stranded_lane:
        _refit(lane, durable, progress, report)
        durable.commit(is_replay=True)
    if progress.new:
        durable.match_subjects(began)
    return progress


def check_feed(durable: DurableTracker, progress: Progress, rejects: int) -> None:
    """For a run that stands for a live feed: one that brings no current post lets time pass, as `serve` does."""
    if not progress.current:
        durable.apply(Tick(durable.quiet_seconds))
    rejects += progress.clashing
    durable.apply(
        HealthSample(
            time.time(), progress.new + progress.known + rejects, rejects, free_bytes=Reader(durable.store).free_bytes()
        )
    )
    durable.commit(is_replay=True)


def _track(posts: list[Post], durable: DurableTracker, progress: Progress, report: Callable[[Progress], None]) -> None:
    tracker = durable.tracker
    # Counting from the stream's first post puts refits where they would fall had all files come in one run.
    for piece in _annotated_ahead(_cut(posts, _ANNOTATED_AT_ONCE, tracker.present_posts), durable):
        times, start = piece["time"], 0
        while start < len(piece):
            size, before = tracker.batch_size(times[start:], BATCH_POSTS), tracker.present_posts
            durable.place(piece.slice(start, start + size))
            progress.new, start = progress.new + size, start + size
            progress.current += tracker.present_posts - before
            report(progress)
            while lane := tracker.lane_to_refit(BATCH_POSTS):
                _refit(lane, durable, progress, report)


def _annotated_ahead(pieces: list[Sequence[Post]], durable: DurableTracker) -> Iterator[Batch]:
    """Annotating mostly leaves the interpreter free, so the next piece is done while this one is placed."""
    if not pieces:
        return
    annotators = durable.annotators

    def annotated(piece: Sequence[Post]) -> Batch:
        return annotate(Batch.of(piece), annotators)

    with ThreadPoolExecutor(1, "annotate") as pool:
        ahead = pool.submit(annotated, pieces[0])
        for later in pieces[1:]:
            batch, ahead = ahead.result(), pool.submit(annotated, later)
            yield batch
        yield ahead.result()


def _cut(items: Sequence[T], size: int, before: int) -> list[Sequence[T]]:
    """At every multiple of `size`, had so many items come `before` these.

    >>> _cut("abcdef", 4, before=3)
    ['a', 'bcde', 'f']
    """
    return [items[max(start, 0) : start + size] for start in range(-(before % size), len(items), size) if items]


def _refit(lane: Lane, durable: DurableTracker, progress: Progress, report: Callable[[Progress], None]) -> None:
    report(replace(progress, is_refitting=True))
    durable.apply(durable.tracker.plan_refit(lane)())


def _chunks(items: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, COMMIT_POSTS)):
        yield chunk
