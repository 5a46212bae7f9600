"""Recounts prevalence from the stored assignments, so that the two cannot disagree."""

from collections.abc import Iterable

from tingchao.storage.store import COMMITTED, Store, in_chunks

_BUCKET_SECONDS = 300  # as in toStartOfFiveMinutes

# Every topic that a changed post is or was in gets a new row, with zeros if the post was its last in the bucket.
_RECOUNT = """
INSERT INTO prevalence_rows
SELECT toStartOfFiveMinutes(created_at) AS start, once_in AS topic, countIf(is_in) AS posts,
    uniqExactState(author_key) FILTER (WHERE is_in),
    sumIf(reposts, is_in), sumIf(comments, is_in), sumIf(likes, is_in), {commit:UInt64}
FROM (
    SELECT *, arrayJoin(history) AS once_in, once_in = latest AS is_in
    FROM (
        SELECT created_at, id, argMax(topic, commit) AS latest, groupUniqArray(topic) AS history,
            max(commit) AS assigned_in
        FROM assignment_rows WHERE $in_scope
        GROUP BY created_at, id
    ) AS assigned JOIN (
        SELECT created_at, id, any(e.author_key) AS author_key, max(ifNull(e.reposts, 0)) AS reposts,
            max(ifNull(e.comments, 0)) AS comments, max(ifNull(e.likes, 0)) AS likes, max(commit) AS counted_in
        FROM engagement_rows AS e WHERE $in_scope
        GROUP BY created_at, id
    ) AS counted USING (created_at, id)
)
GROUP BY start, topic HAVING max(greatest(assigned_in, counted_in)) = {commit:UInt64}
""".replace(
    "$in_scope",
    f"toStartOfFiveMinutes(created_at) IN {{starts:Array(UInt32)}} AND (commit = {{commit:UInt64}} OR {COMMITTED})",
)


def recount_prevalence(store: Store, commit: int, changed_milliseconds: Iterable[int]) -> None:
    starts = sorted({ticks // 1000 // _BUCKET_SECONDS * _BUCKET_SECONDS for ticks in changed_milliseconds})
    for chunk in in_chunks(starts):
        store.execute(_RECOUNT, commit=commit, starts=chunk)
