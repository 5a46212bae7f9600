"""The steps of a run that the command and the Python API share."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from tingchao.core.settings import Settings
from tingchao.errors import TingchaoError
from tingchao.ingest.spool import Spool
from tingchao.stream.progress import Progress
from tingchao.stream.remote import Remote

if TYPE_CHECKING:
    from tingchao.stream.durable import DurableTracker


def track_spool(
    spool: Spool,
    writer: "DurableTracker | Remote",
    settings: Settings,
    report: Callable[[Progress], None] = lambda _: None,
    *,
    is_replay: bool = True,
) -> Progress:
    """Tracks the posts in time order, here or in the `serve` that holds the data, and stores the rejects."""
    if isinstance(writer, Remote):
        return writer.deliver(spool.in_time_order(), spool.rejects(), settings, report, is_replay=is_replay)
    from tingchao.stream.replay import replay  # takes seconds

    return replay(spool.in_time_order(), spool.rejects(), writer, report)


def label_and_retain(
    durable: "DurableTracker", settings: Settings, label: Callable[[], object] | None, tell: Callable[[str], None]
) -> None:
    """The end of a run. The posts are stored by then, so an LLM that fails is only told of."""
    from tingchao.stream.retention import apply_retention

    if label:
        try:
            label()
        except TingchaoError as error:
            tell(f"{error} The remaining labels are taken from the posts.")
    apply_retention(durable.store, settings, durable.run_command)
