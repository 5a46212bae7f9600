"""Tracks recorded posts. Batches and refits fall at fixed places, so the same posts always give the same result."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice, pairwise
from operator import is_

from tingchao.core.batch import Batch
from tingchao.core.entries import HealthSample, Tick
from tingchao.core.post import Post, Reject
from tingchao.core.process import release_memory
from tingchao.core.time import HOUR
from tingchao.storage.read.queries import Reader
from tingchao.stream.annotating import Annotating, batch_of
from tingchao.stream.durable import DurableTracker
from tingchao.stream.progress import Progress
from tingchao.tracking.lane import Lane

BATCH_POSTS = 200
COMMIT_POSTS = 4000
RECOVERY_SECONDS = 20.0
_ANNOTATED_AT_ONCE = 5 * BATCH_POSTS
_LARGE_COMMIT, _DENSE_FACTOR = 4000, 3

_Pieces = list[tuple[list[Post], Future[Batch]]]


def replay(
    posts: Iterable[Post],
    rejects: Iterable[Reject],
    durable: DurableTracker,
    report: Callable[[Progress], None] = lambda _: None,
) -> Progress:
    """`posts` come in time order. If it is killed, the same call again goes on from the last commit."""
    progress, began = Progress(), durable.tracker.now
    with ThreadPoolExecutor(1, "store") as pool, closing(durable.annotating()) as annotating:
        storing, storing_ids, ahead = pool.submit(lambda: None), set[str](), _Pieces()
        for chunk, later in pairwise(chain(_chunks(posts), [list[Post]()])):
            ids = {post.id for post in chunk}
            if not ids.isdisjoint(storing_ids):
                storing.result()
            deduplicated = durable.admit(chunk)
            progress.known += len(deduplicated.recrawls)
            progress.clashing += len(deduplicated.clashes)
            verdicts = deduplicated.verdicts if ahead else deduplicated.new
            pieces = _admitted(ahead or _started(deduplicated.new, annotating), verdicts, durable)
            # While most posts are new, the next chunk is annotated before it is known which of its own are.
            ahead = _started(later, annotating) if 2 * len(deduplicated.new) > len(chunk) else []
            for piece in pieces:
                _track(piece, durable, progress, report)
            storing.result()
            storing, storing_ids = pool.submit(durable.plan_commit(is_replay=True, defer_keywords=bool(later))), ids
            if later and durable.is_checkpoint_due(RECOVERY_SECONDS):
                storing.result()
                storing = pool.submit(durable.plan_checkpoint())
            report(progress)
            release_memory()
        storing.result()
    remaining = iter(rejects)
    while rejected := list(islice(remaining, COMMIT_POSTS)):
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


def _track(piece: Batch, durable: DurableTracker, progress: Progress, report: Callable[[Progress], None]) -> None:
    tracker, times, start = durable.tracker, piece["time"], 0
    while start < len(piece):
        # Counting from the stream's first post puts refits where they would fall had all files come in one run.
        size, before = tracker.batch_size(times[start:], BATCH_POSTS), tracker.present_posts
        durable.place(piece.slice(start, start + size))
        progress.new, start = progress.new + size, start + size
        progress.current += tracker.present_posts - before
        report(progress)
        while lane := tracker.lane_to_refit(BATCH_POSTS):
            _refit(lane, durable, progress, report)


def _started(posts: list[Post], annotating: Annotating) -> _Pieces:
    pieces = (posts[start : start + _ANNOTATED_AT_ONCE] for start in range(0, len(posts), _ANNOTATED_AT_ONCE))
    return [(piece, annotating.submit(piece)) for piece in pieces]


def _admitted(pieces: _Pieces, verdicts: Sequence[Post | Reject | None], durable: DurableTracker) -> Iterator[Batch]:
    """Of pieces that were annotated before their posts had these verdicts. One that was changed is done again."""
    remaining = iter(verdicts)
    for posts, annotated in pieces:
        batch, own = annotated.result(), list(islice(remaining, len(posts)))
        if all(map(is_, posts, own)):
            yield batch
        elif new := {row: verdict for row, verdict in enumerate(own) if isinstance(verdict, Post)}:
            ready = [(batch, row) if post is posts[row] else None for row, post in new.items()]
            yield batch_of(list(new.values()), ready, durable.annotators)


def _refit(lane: Lane, durable: DurableTracker, progress: Progress, report: Callable[[Progress], None]) -> None:
    report(replace(progress, is_refitting=True))
    durable.apply(durable.tracker.plan_refit(lane)())


def _chunks(posts: Iterable[Post]) -> Iterator[list[Post]]:
    """Each is one commit. In a dense stream those are larger, since a commit costs as much as a thousand posts."""
    remaining = iter(posts)
    while chunk := list(islice(remaining, COMMIT_POSTS)):
        for _ in range(_DENSE_FACTOR - 1):
            if len(chunk) >= _LARGE_COMMIT and (chunk[-1].created_at - chunk[0].created_at).total_seconds() < HOUR / 2:
                chunk += islice(remaining, COMMIT_POSTS)
        yield chunk
