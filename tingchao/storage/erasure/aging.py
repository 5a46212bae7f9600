"""Erases what has outlived the retention. Posts go by their own time, and rejects by when they came."""

from tingchao.core.entries import Erase
from tingchao.storage.erasure.forgetting import BLANK_POST, RunCommand, reindexing
from tingchao.storage.erasure.pseudonyms import replace_author_keys
from tingchao.storage.erasure.summaries import erase_older_summaries
from tingchao.storage.mutations import await_mutations, mutate, sweep
from tingchao.storage.store import Store

_IS_OLD = "created_at < toDateTime({before:UInt32})"
_OLD_POST = f"{_IS_OLD} AND (raw_text != '' OR author != '')"
_OLD_REJECT = "at < toDateTime({before:UInt32}) AND raw != ''"


def erase_older(store: Store, before: int, run_command: RunCommand) -> None:
    """The posts go last, so that after a kill they are still there to show that work is left."""
    if store.rows(f"SELECT 1 FROM reject_rows WHERE {_OLD_REJECT} LIMIT 1", before=before):
        await_mutations(store)
        mutate(store, "reject_rows", f"UPDATE raw = '' WHERE {_OLD_REJECT}", before=before)
        sweep(store)
    query = f"SELECT block, max(commit) AS last FROM post_rows WHERE {_OLD_POST} GROUP BY block"
    if blocks := store.rows(query, before=before):
        await_mutations(store)
        run_command(Erase(before=before))
        erase_older_summaries(store, before)
        replace_author_keys(store, _IS_OLD, [{"before": before}], lambda: run_command(Erase()))
        # An old post that arrives from here on is in the Tracker, and waits for the next round.
        change = f"UPDATE {BLANK_POST} WHERE {_OLD_POST} AND commit <= {{last:UInt64}}"
        with reindexing(store, {row["block"] for row in blocks}):
            mutate(store, "post_rows", change, before=before, last=max(row["last"] for row in blocks))
        sweep(store)
