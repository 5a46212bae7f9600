"""A second process for a replay, which refits and annotates. The results are the same without it."""

import os
import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from typing import TYPE_CHECKING

import msgspec

from tingchao.core.helpers import Channel, Helper
from tingchao.core.post import Post
from tingchao.core.process import is_tuned, release_memory
from tingchao.core.settings import Settings

if TYPE_CHECKING:
    from tingchao.core.batch import Batch
    from tingchao.stream.profile import Profile
    from tingchao.tracking.method import Proposal


class Assistant:
    """Until it is started, and if it dies, it gives no answers. One thread may refit while another annotates."""

    def __init__(self) -> None:
        self._refits: Helper | None = None
        self._model: tuple[Settings, Profile] | None = None
        self._has_loaded = False

    def start(self) -> None:
        """It then loads UMAP, and lasts as long as this process."""
        if not self._refits and is_tuned() and (os.cpu_count() or 1) > 1:
            own, theirs = socket.socketpair()
            with theirs:
                self._refits, self._annotations = Helper(_work, theirs), Channel(own)

    def refit(self, job: "Callable[[], Proposal]", meanwhile: Callable[[], None]) -> "Proposal":
        proposal: Proposal | None = None
        with suppress(OSError):
            if self._refits:
                self._refits.send(job)
        meanwhile()
        with suppress(EOFError, OSError):
            proposal = self._refits.receive() if self._refits else None
        return proposal or job()

    def annotate(self, posts: Sequence[Post], settings: Settings, profile: "Profile") -> "Batch | None":
        """Gives nothing until the process has loaded that model, which the first call asks for."""
        with suppress(EOFError, OSError):
            if self._refits and not self._model:
                self._model = settings, profile
                self._annotations.send(self._model)
            if self._model and self._model[1].encoder == profile.encoder:
                self._has_loaded = self._has_loaded or (self._annotations.has_message and self._annotations.receive())
                if self._has_loaded:
                    self._annotations.send(msgspec.msgpack.encode(posts))
                    batch: Batch = self._annotations.receive()
                    return batch
        return None


ASSISTANT = Assistant()


def _work(refits: Channel, annotations: socket.socket) -> None:
    from tingchao.models.clustering import load_clustering

    load_clustering()
    import tingchao.tracking.tracker  # noqa: F401  the jobs' code

    threading.Thread(target=_annotate, args=(Channel(annotations),), daemon=True).start()
    while True:
        refits.send(refits.receive()())
        release_memory()


def _annotate(channel: Channel) -> None:
    with closing(channel), suppress(EOFError, OSError):
        model = channel.receive()
        from tingchao.core.batch import Batch
        from tingchao.models.annotators import annotate, standard_annotators
        from tingchao.stream.profile import open_encoder

        annotators = standard_annotators(open_encoder(*model)[1])
        channel.send(True)
        while True:
            channel.send(annotate(Batch.of(msgspec.msgpack.decode(channel.receive(), type=list[Post])), annotators))
