"""Annotates posts ahead of the Tracker: in a thread, and for a long stream in a process of its own."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

import msgspec

from tingchao.core.batch import Batch
from tingchao.core.helpers import Channel, Helper
from tingchao.core.post import Post
from tingchao.core.process import is_tuned, release_memory
from tingchao.core.settings import Settings
from tingchao.models.annotators import Annotator, annotate, standard_annotators
from tingchao.stream.profile import Profile, open_encoder

ALONE_UNTIL = 28_000  # posts; for a shorter stream, the process would not be worth its start and its memory

Annotated = tuple[Batch, int]  # a post's row in a batch


class Annotating:
    """Whoever makes one must `close` it."""

    def __init__(self, annotators: Callable[[], list[Annotator]], settings: Settings, profile: Profile) -> None:
        self._annotators, self._model = annotators, (settings, profile)
        self._thread, self._posts = ThreadPoolExecutor(1, "annotate"), 0
        is_light = profile.encoder in ("static", "none") and not settings.emotion_model  # torch has its own threads
        self._may_start = is_light and is_tuned() and (os.cpu_count() or 1) > 1
        self._helper: Helper | None = None
        self._has_loaded = False

    def submit(self, posts: Sequence[Post]) -> Future[Batch]:
        self._posts += len(posts)
        if self._may_start and self._posts > ALONE_UNTIL:
            self._helper, self._may_start = Helper(_work, *self._model), False
        return self._thread.submit(self._annotated, posts)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        if self._helper:
            self._helper.close()

    def _annotated(self, posts: Sequence[Post]) -> Batch:
        with suppress(EOFError, OSError):  # the helper has died, and the result is the same without it
            if self._helper and (self._has_loaded or (self._helper.has_message and self._helper.receive())):
                self._has_loaded = True
                self._helper.send(msgspec.msgpack.encode(posts))
                return Batch(self._helper.receive())
        return annotate(Batch.of(posts), self._annotators())


def batch_of(posts: Sequence[Post], ready: Sequence[Annotated | None], annotators: list[Annotator]) -> Batch:
    """With the columns that were added beforehand. The posts that have none are annotated here."""
    if not any(ready):
        return Batch.of(posts)
    if bare := [post for post, row in zip(posts, ready, strict=True) if not row]:
        late, rows = annotate(Batch.of(bare), annotators), iter(range(len(bare)))
        ready = [row or (late, next(rows)) for row in ready]
    return Batch.of(posts).with_columns(**Batch.gather(list(filter(None, ready))).columns)


def _work(channel: Channel, settings: Settings, profile: Profile) -> None:
    annotators, decoder = standard_annotators(open_encoder(settings, profile)[1]), msgspec.msgpack.Decoder(list[Post])
    release_memory()
    channel.send(True)
    while True:
        channel.send(annotate(Batch.of(decoder.decode(channel.receive())), annotators).arrow)
