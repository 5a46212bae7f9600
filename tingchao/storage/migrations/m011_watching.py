"""The watches move into a part of the Tracker's state of their own, beside what is remembered of each."""

from tingchao.storage.migrations.migration import Arrays, Document, Migration


def _move_watches(document: Document, _: Arrays) -> None:
    for lane in filter(None, map(document["state"].get, ("present", "history"))):
        lane["alerter"]["watching"] = {"watches": lane["alerter"].pop("watches")}


MIGRATION = Migration(2, "the watches' baselines", checkpoint=_move_watches)
