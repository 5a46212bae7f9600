"""Annotates posts ahead of the Tracker: in a thread, and for a long stream in the assistant."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from tingchao.core.batch import Batch
from tingchao.core.post import Post
from tingchao.core.settings import Settings
from tingchao.models.annotators import Annotator, annotate
from tingchao.stream.assistant import ASSISTANT
from tingchao.stream.profile import Profile

_ALONE_UNTIL = 6000  # posts; a shorter stream would be over before the assistant had loaded its encoder

Annotated = tuple[Batch, int]  # a post's row in a batch


class Annotating:
    """Whoever makes one must `close` it."""

    def __init__(self, annotators: Callable[[], list[Annotator]], settings: Settings, profile: Profile) -> None:
        self._annotators, self._model = annotators, (settings, profile)
        self._thread, self._posts = ThreadPoolExecutor(1, "annotate"), 0
        self._is_light = profile.encoder in ("static", "none") and not settings.emotion_model  # torch has its threads

    def submit(self, posts: Sequence[Post]) -> Future[Batch]:
        return self._thread.submit(self._annotated, posts)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _annotated(self, posts: Sequence[Post]) -> Batch:
        self._posts += len(posts)
        is_worth_asking = self._is_light and self._posts > _ALONE_UNTIL
        batch = ASSISTANT.annotate(posts, *self._model) if is_worth_asking else None
        return batch or annotate(Batch.of(posts), self._annotators())


def batch_of(posts: Sequence[Post], ready: Sequence[Annotated | None], annotators: list[Annotator]) -> Batch:
    """With the columns that were added beforehand. The posts that have none are annotated here."""
    if not any(ready):
        return Batch.of(posts)
    if bare := [post for post, row in zip(posts, ready, strict=True) if not row]:
        late, rows = annotate(Batch.of(bare), annotators), iter(range(len(bare)))
        ready = [row or (late, next(rows)) for row in ready]
    return Batch.of(posts).with_columns(**Batch.gather(list(filter(None, ready))).columns)
