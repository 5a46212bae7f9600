"""What the worker's process does. Each job takes the settings first.

With `holds`, the directory is an in-memory Tracker's own, and stays open between jobs. Any other is open only for the
length of a job, as it is for a command.
"""

import io
import logging
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from typing import TYPE_CHECKING

from tingchao.api.rows import Arrivals, Rows
from tingchao.core.caches import place_caches
from tingchao.core.moments import moment
from tingchao.core.post import Post, Reject
from tingchao.core.settings import Settings
from tingchao.ingest.objects import read_objects
from tingchao.ingest.records import Hints
from tingchao.ingest.spool import Spool
from tingchao.models.llm.client import Llm, is_configured
from tingchao.reports.exports import write_export
from tingchao.storage.read.queries import Reader, Selection
from tingchao.storage.store import Store
from tingchao.stream.access import open_store, open_writer
from tingchao.stream.arrivals import first_topics
from tingchao.stream.remote import Remote
from tingchao.stream.run import label_and_retain, track_spool

if TYPE_CHECKING:
    from tingchao.stream.durable import DurableTracker

logger = logging.getLogger(__name__)

_held: "dict[str, tuple[Store, DurableTracker | Remote]]" = {}
_until_the_end = ExitStack()


def prepare(settings: Settings, holds: bool) -> None:
    """Finds the faults of a Tracker's settings before any post is given."""
    Hints.of(settings)
    if is_configured(settings):
        Llm(settings)
    with _writing(settings, holds):
        pass


def check(settings: Settings) -> None:
    with open_store(settings):
        pass


def export(
    settings: Settings,
    holds: bool,
    what: str,
    since: str | None,
    until: str | None,
    topic: int | None,
    story: int | None,
    fields: list[str] | None,
) -> bytes:
    """As Parquet."""
    selection = Selection(moment(since, settings), moment(until, settings), topic, story=story, fields=fields)
    file = io.BytesIO()
    with nullcontext(_hold(settings)[0]) if holds else open_store(settings) as store:
        write_export(file, Reader(store), what, selection, "parquet", settings.timezone)
    return file.getvalue()


def learn(settings: Settings, holds: bool, rows: Rows) -> Arrivals:
    records = list(read_objects(rows.lines, rows.source, Hints.of(settings), has_header=rows.has_header))
    with closing(Spool(records)) as spool, _writing(settings, holds) as (store, writer):
        were_all_new = track_spool(spool, writer, settings).new == spool.post_count
        arrivals = _arrivals(records, first_topics(store, list(spool.in_file_order()), were_all_new=were_all_new))
        if not isinstance(writer, Remote):  # a running `serve` does these itself
            _finish(writer, settings)
    return arrivals


def _arrivals(records: list[Post | Reject], outcomes: list[int | Reject | None]) -> Arrivals:
    """`outcomes` are those of the posts among `records`."""
    found, arrivals = iter(outcomes), Arrivals([], {})
    for position, record in enumerate(records):
        outcome = next(found) if isinstance(record, Post) else record
        if isinstance(outcome, Reject):
            arrivals.reasons[position] = outcome.reason
        arrivals.topics.append(None if isinstance(outcome, Reject) else outcome)
    return arrivals


def _finish(durable: "DurableTracker", settings: Settings) -> None:
    from tingchao.stream.labeller import Labeller
    from tingchao.stream.replay import RECOVERY_SECONDS

    def label() -> None:
        if waiting := Labeller(durable.store, Llm(settings), settings).label().get("waiting"):
            logger.warning("The LLM's budget of calls is spent, and %d topics and stories wait for a label.", waiting)

    label_and_retain(durable, settings, label if is_configured(settings) else None, logger.warning)
    if durable.is_checkpoint_due(RECOVERY_SECONDS):  # a replay leaves its last one to `close`, which `holds` puts off
        durable.plan_checkpoint()()


@contextmanager
def _writing(settings: Settings, holds: bool) -> "Iterator[tuple[Store, DurableTracker | Remote]]":
    if holds:
        yield _hold(settings)
        return
    place_caches()
    with open_store(settings, create=True) as store, open_writer(store, settings) as writer:
        yield store, writer


def _hold(settings: Settings) -> "tuple[Store, DurableTracker | Remote]":
    if settings.place not in _held:
        _held[settings.place] = _until_the_end.enter_context(_writing(settings, holds=False))
    return _held[settings.place]
