"""Finds posts: by id, and by their words, topic, author and time."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from tingchao.core.text_filter import search_words
from tingchao.storage.parents import parents_query
from tingchao.storage.read import topics
from tingchao.storage.read.exports import TABLES
from tingchao.storage.read.selection import Selection
from tingchao.storage.store import COMMITTED, WANTED_POSTS, Row, Store, look_up, ticks
from tingchao.storage.word_index import shortlist

_FIRST_BLOCKS, _MOST_BLOCKS = 16, 1024
_NO_BLOCK = 2**32 - 1
_POSTS_AT_ONCE = 10_000
_PARENTS = parents_query("id IN {keys:Array(String)}")
_FOUND = TABLES["posts"]._replace(select="SELECT created_at, id FROM post_texts")
_FOUND_IN_BLOCKS = TABLES["posts"]._replace(
    select=f"""SELECT created_at, id FROM (SELECT * FROM post_rows
        WHERE (block IN {{blocks:Array(UInt32)}} OR block >= {{unindexed_from:UInt32}}) AND {COMMITTED})"""
)


def by_id(store: Store, ids: list[str]) -> dict[str, Row]:
    """Each as the view `posts` has it, and with its topic."""
    query = f"""SELECT * FROM (SELECT * FROM post_texts WHERE id IN {{keys:Array(String)}}) AS wanted JOIN (
        SELECT id, reposts, comments, likes, emotion, tone, mark, nullIf(p.topic, 0) AS topic,
            nullIf(p.first_topic, 0) AS first_topic
        FROM placements AS p WHERE {WANTED_POSTS}) AS placed USING (id)"""
    found = {row["id"]: row for row in look_up(store, query, ids)}
    orphans = [key for key, post in found.items() if post["chain"] and not post["parent"]]
    chained = {row["id"]: row["chained_to"] for row in look_up(store, _PARENTS, orphans)}
    for key, post in found.items():
        post["parent"] = post["parent"] or chained.get(key) or post["repost_of"]
        post["tone"] = post["tone"] if post["raw_text"] else None
    return found


def search(store: Store, selection: Selection) -> list[Row]:
    """Newest first, each with its topic. Counts and topics are read for the found posts only."""
    if selection.text and selection.text.strip() and selection.limit and selection.topic is None:
        found = _newest_with_words(store, selection.text, selection, selection.offset + selection.limit)
        found = found[selection.offset :]
    else:
        found = store.rows(_FOUND.query(selection, newest_first=True), **selection.parameters)
    posts = by_id(store, [post["id"] for post in found])
    return [posts[post["id"]] for post in found]


def every(store: Store, selection: Selection) -> Iterator[Row]:
    """Newest first, `with_topics`, however many there are."""
    found = store.stream(_FOUND.query(selection, newest_first=True), **selection.parameters)
    while ids := [post["id"] for post in islice(found, _POSTS_AT_ONCE)]:
        yield from with_topics(store, list(map(by_id(store, ids).__getitem__, ids)))


def with_topics(store: Store, found: list[Row]) -> list[Row]:
    """Each with the `topic`, `label` and `story` of a listed topic, as the export has them. A candidate gives None."""
    listed = topics.described(store, [post["topic"] for post in found if post["topic"]])
    names = {"topic": "id", "label": "label", "story": "story"}
    return [post | {key: listed.get(post["topic"], {}).get(name) for key, name in names.items()} for post in found]


def _newest_with_words(store: Store, text: str, selection: Selection, count: int) -> list[Row]:
    """Reads the blocks that may match, newest first and ever more at once, until no older one can matter."""
    selection = replace(selection, limit=count, offset=0)
    query = _FOUND_IN_BLOCKS.query(selection, newest_first=True)
    blocks, found = shortlist(store, " ".join(search_words(text))), list[Row]()
    since = ticks(selection.since) if selection.since else -math.inf
    waiting = [(math.inf, hole) for hole in blocks.holes] + [pair for pair in blocks.likely if pair[0] >= since]
    size, unindexed_from = _FIRST_BLOCKS, blocks.unindexed_from
    while True:
        chosen = [block for _, block in waiting[:size]]
        found += store.rows(query, blocks=chosen, unindexed_from=unindexed_from, **selection.parameters)
        found = sorted(found, key=lambda post: (post["created_at"], post["id"]), reverse=True)[:count]
        waiting, size, unindexed_from = waiting[size:], min(4 * size, _MOST_BLOCKS), _NO_BLOCK
        if not waiting or (len(found) == count and ticks(found[-1]["created_at"]) > waiting[0][0]):
            return found
