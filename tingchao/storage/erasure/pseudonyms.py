"""Replaces the `author_key` of erased posts, which is a hash of the name, with one that nothing leads to.

The posts that an author loses together share their new key, so they still count as one author's. Where the author also
keeps a post in the same topic, the new key is marked, and the topic's count leaves it out.
"""

import secrets
from collections.abc import Callable, Sequence
from itertools import count

from tingchao.core.post import PSEUDONYM
from tingchao.errors import StorageError
from tingchao.storage.erasure.operands import SALT_JOB, STAYING_JOB, drop_operands
from tingchao.storage.mutations import mutate
from tingchao.storage.store import Store

IS_NAMED = f"author_key < {PSEUDONYM}"
_COUNTED_ALREADY = 2 * PSEUDONYM  # the view `topics` knows it

_SALT_BITS = 128
_ROUNDS = 20

# The salt is stored until all keys are replaced, so that after a kill the rest get the same ones. It is a row for each
# bit that is set: in a mutation of a table with a projection, ClickHouse 25.8 takes a scalar subquery for empty.
_SALT = f"""arrayMap(bit -> toString(bit) IN (SELECT value FROM erasure_operands WHERE job = {SALT_JOB}),
    materialize(range({_SALT_BITS})))"""
_PLACE = "concat(toString(topic), ' ', toString(author_key))"
# A mutation that reads its own table in a subquery may never start, so what it needs of that is stored first.
_NOTE_STAYING = f"""INSERT INTO erasure_operands SELECT DISTINCT {STAYING_JOB}, {_PLACE} FROM placements
    WHERE {IS_NAMED} AND NOT ($erased)
        AND (topic, author_key) IN (SELECT topic, author_key FROM placement_rows WHERE $erased)"""
_REPLACE = f"""UPDATE emotion = '', mark = '', $tone author_key = if(NOT has({_SALT}, 1), author_key,
        sipHash64({_SALT}, author_key) % {PSEUDONYM} + {PSEUDONYM}
        + if({_PLACE} IN (SELECT value FROM erasure_operands WHERE job = {STAYING_JOB}), {_COUNTED_ALREADY}, 0))
    WHERE {IS_NAMED} AND $erased"""


def replace_author_keys(
    store: Store,
    erased: str,
    chunks: Sequence[dict[str, object]],
    await_commit: Callable[[], object],
    *,
    keeps_tone: bool = True,
) -> None:
    """`erased` is a condition on the rows, and each chunk a set of its parameters.

    What was judged of the words goes in the same step. A post that only grew old keeps its tone, for the curves.

    The writer copies a post's key when the post moves. So the work is checked after any commit that was under way.
    """
    query = f"SELECT 1 FROM placement_rows WHERE {IS_NAMED} AND {erased} LIMIT 1"
    rounds, change = count(), _REPLACE.replace("$erased", erased).replace("$tone", "" if keeps_tone else "tone = '',")
    while left := [chunk for chunk in chunks if store.rows(query, **chunk)]:
        if next(rounds) == _ROUNDS:
            raise StorageError("Some erased posts keep getting their author's key back. Run the command again.")
        if not store.rows(f"SELECT 1 FROM erasure_operands WHERE job = {SALT_JOB}"):
            store.insert("erasure_operands", [(SALT_JOB, str(bit)) for bit in range(_SALT_BITS) if secrets.randbits(1)])
        for chunk in left:
            drop_operands(store, STAYING_JOB)
            store.execute(_NOTE_STAYING.replace("$erased", erased), **chunk)
            mutate(store, "placement_rows", change, **chunk)
        await_commit()
    for job in (STAYING_JOB, SALT_JOB):
        drop_operands(store, job)
