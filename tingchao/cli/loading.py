"""Loads the Tracker's code while a run would otherwise wait. The very first time, both cores compile it."""

from collections.abc import Iterable, Iterator
from functools import cache

from tingchao.cli.output import note
from tingchao.core.helpers import Channel, Helper
from tingchao.ingest.spool import PACKED_AT_ONCE, Packed


def loading_during(chunks: Iterable[Packed]) -> Iterator[Packed]:
    """Only once the input has shown itself to be long. A bad file is thus refused without a wait."""
    for chunk in chunks:
        yield chunk
        if len(chunk.posts) > PACKED_AT_ONCE / 2:
            load_tracker()


@cache
def load_tracker() -> Helper | None:
    """Returns the process that compiles UMAP, if there is one. A refit should wait for it."""
    from tingchao.core.compiled import is_cached
    from tingchao.text.rarity import prior_counts
    from tingchao.tracking.placement.routine import place_compiled

    compiler = None
    if not is_cached(place_compiled):
        note("This is the first run, so the tracker and UMAP are compiled. That takes about a minute, only once.")
        compiler = Helper(_compile_refits)
    import tingchao.stream.replay  # noqa: F401

    prior_counts()
    return compiler


def _compile_refits(_: Channel) -> None:
    from tingchao.models.clustering import load_clustering

    load_clustering()
