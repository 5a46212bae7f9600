"""Carries out `tingchao forget`. The posts go last, so that after a kill the same command finds them again."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from tingchao.core.entries import Erase
from tingchao.storage.erasure.operands import drop_leftovers
from tingchao.storage.erasure.phrases import erase_llm_labels, erase_phrases, topics_naming, topics_of
from tingchao.storage.erasure.plan import Plan, StoredPost, plan_erasure
from tingchao.storage.erasure.pseudonyms import replace_author_keys
from tingchao.storage.erasure.redaction import MASK, Redaction
from tingchao.storage.erasure.summaries import erase_summaries
from tingchao.storage.erasure.tombstones import Tombstones
from tingchao.storage.mutations import mutate, sweep
from tingchao.storage.store import Store, in_chunks, look_up
from tingchao.storage.word_index import fill_holes, unindex

RunCommand = Callable[[Erase], object]  # has the writer apply and commit the entry

BLANK_POST = "text = '', raw_text = '', author = '', region = '', original_author = '', followers = -1, verified = -1"
_IN_IDS = "id IN {ids:Array(String)}"
_IS_BLANK = "raw_text = '' AND author = ''"
_BLANK_PLACEMENT = f"(created_at, id) IN (SELECT created_at, id FROM post_rows WHERE {_IS_BLANK})"
# Retention erases whole days, the oldest first. A blank post of any later day was forgotten.
_FORGOTTEN = f"""SELECT id FROM post_rows WHERE {_IS_BLANK}
    AND created_at >= (SELECT toStartOfDay(min(created_at)) FROM post_rows WHERE NOT ({_IS_BLANK}))"""

# The lengths are part of a row's key, so that a statement that is sent twice cuts once.
_ROW = "concat(id, ' ', toString(commit), ' ', toString(lengthUTF8(text)), ' ', toString(lengthUTF8(raw_text)))"
_REDACTION = f"transform({_ROW}, {{rows:Array(String)}}, {{redactions:Array(String)}}, '')"
_JOINED = f"""$column = arrayStringConcat(arrayMap(
    piece -> if(piece.1 = 0, '{MASK}', substringUTF8($column, greatest(piece.1, 1), piece.2)),
    JSONExtract({_REDACTION}, '$column', 'Array(Tuple(UInt32, UInt32))')))"""
_REDACT = f"""UPDATE {_JOINED.replace("$column", "text")}, {_JOINED.replace("$column", "raw_text")},
    original_author = if(JSONExtractBool({_REDACTION}, 'cuts_original'), '', original_author)
    WHERE {_IN_IDS} AND {_ROW} IN {{rows:Array(String)}}"""


@dataclass(frozen=True)
class Forgotten:
    posts: int  # erased whole
    others: int  # other people's posts that lost words or a name
    rejects: int


def forget(store: Store, post_ids: list[str], authors: list[str], run_command: RunCommand) -> Forgotten:
    drop_leftovers(store)
    tombstones = Tombstones(store)
    if tombstones.has_format_1_erasures:
        _redo_format_1_erasures(store, tombstones, run_command)
    # The writer stores what it is sent until it has the tombstones. So the plan that counts is made after that.
    plan_erasure(store, post_ids, authors, tombstones)
    tombstones.save()
    run_command(Erase())
    plan = plan_erasure(store, post_ids, authors, tombstones)
    tombstones.save()
    _carry_out(store, plan, run_command)
    sweep(store)
    return Forgotten(len({post.id for post in plan.own}), len({post.id for post in plan.redactions}), len(plan.rejects))


@contextmanager
def reindexing(store: Store, blocks: set[int]) -> Iterator[None]:
    """The filters go first, in case of a kill, and again afterwards, in case the writer made one meanwhile."""
    unindex(store, blocks)
    yield
    unindex(store, blocks)
    fill_holes(store)


def _carry_out(store: Store, plan: Plan, run_command: RunCommand) -> None:
    remains = plan.remains
    topics = sorted({*topics_of(store, remains), *topics_naming(store, plan.names)})
    run_command(Erase(list(remains), topics, anonymous=plan.ids, authors=plan.author_keys))
    erase_phrases(store, topics, (post.text for post in (*plan.own, *plan.redactions)), plan.names, remains)
    erase_summaries(store, topics, remains)
    erase_llm_labels(store, topics)
    for keys in in_chunks(plan.rejects):
        mutate(store, "reject_rows", "UPDATE raw = '', reason = 'erased' WHERE key IN {keys:Array(String)}", keys=keys)
    chunks: list[dict[str, object]] = [{"ids": ids} for ids in in_chunks(plan.ids)]
    replace_author_keys(store, _IN_IDS, chunks, lambda: run_command(Erase()), keeps_tone=False)
    query = "SELECT DISTINCT block FROM post_rows WHERE id IN {keys:Array(String)}"
    with reindexing(store, {row["block"] for row in look_up(store, query, remains)}):
        _redact(store, plan.redactions.items())
        for ids in in_chunks(plan.ids):
            mutate(store, "post_rows", f"UPDATE {BLANK_POST} WHERE {_IN_IDS}", ids=ids)
    erase_llm_labels(store, topics)  # in case the labeller wrote one meanwhile


def _redact(store: Store, redactions: Iterable[tuple[StoredPost, Redaction]]) -> None:
    lines = (
        json.dumps([post.id, f"{post.id} {post.commit} {len(post.text)} {len(post.raw_text)}", vars(redaction)])
        for post, redaction in redactions
    )
    for chunk in in_chunks(lines):
        ids, rows, changes = zip(*map(json.loads, chunk), strict=True)
        mutate(store, "post_rows", _REDACT, ids=list(ids), rows=list(rows), redactions=list(map(json.dumps, changes)))


def _redo_format_1_erasures(store: Store, tombstones: Tombstones, run_command: RunCommand) -> None:
    """Format 1 blanked the posts, and kept their vectors and their authors' keys. It remembered nothing."""
    for row in store.stream(_FORGOTTEN):
        tombstones.add("post", row["id"])
    tombstones.save()
    run_command(Erase(blanks=True))
    replace_author_keys(store, _BLANK_PLACEMENT, [{}], lambda: run_command(Erase()))
    _carry_out(store, plan_erasure(store, [], [], tombstones), run_command)
    tombstones.save()
    sweep(store)
    tombstones.finish_format_1_erasures()
