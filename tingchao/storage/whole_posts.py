"""The query that joins a post's words with its counts, its tone and its parent. It is the view `posts`."""

from tingchao.storage.parents import parents_query


def posts_query(among: str = "1") -> str:
    """`among` is a condition on `created_at` and `id`. A condition on the view would not reach every side of it."""
    # Retention keeps a post's tone only for the sums.
    return f"""SELECT id, created_at, text, raw_text, author, region, reposts, comments, likes, repost_of,
        coalesce(written, nullIf(chained_to, ''), repost_of) AS parent, chain, followers, verified, emotion,
        if(raw_text = '', NULL, judged) AS tone, mark
    FROM (
        SELECT * FROM (SELECT * EXCEPT parent, parent AS written FROM post_texts WHERE {among}) AS texts LEFT JOIN (
            SELECT created_at, id, reposts, comments, likes, emotion, tone AS judged, mark FROM placements WHERE {among}
        ) AS placed USING (created_at, id)
    ) AS whole LEFT JOIN ({parents_query(among)}) AS chained USING (id)"""
