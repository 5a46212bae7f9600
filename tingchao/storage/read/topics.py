"""Finds topics: by id, by their words, and by what they share with another."""

from collections.abc import Iterable

from tingchao.core.text_filter import search_words
from tingchao.storage.read.exports import TABLES
from tingchao.storage.read.selection import HAS_WORDS, SURVIVOR, Selection
from tingchao.storage.store import Row, Store, look_up

_UNMERGED = "id NOT IN (SELECT topic FROM merges)"


def by_id(store: Store, topic_id: int) -> Row | None:
    """With the counts of its whole life. A merged id gives its survivor."""
    return next(iter(store.rows(f"SELECT * FROM topics WHERE id = {SURVIVOR}", topic=topic_id)), None)


def largest(store: Store, limit: int, fields: list[str] | None = None) -> list[Row]:
    """Without the muted ones."""
    selection = Selection(muted=False, limit=limit, fields=fields)
    return store.rows(TABLES["topics"].query(selection), **selection.parameters)


def described(store: Store, topic_ids: list[int]) -> dict[int, Row]:
    """By the id that was asked for. A merged id gives its survivor, and a candidate's nothing."""
    query = "SELECT topic, survivor FROM merges WHERE topic IN {keys:Array(UInt64)}"
    survivors = {topic: topic for topic in topic_ids}
    survivors |= {row["topic"]: row["survivor"] for row in look_up(store, query, survivors)}
    found = own_descriptions(store, list(set(survivors.values())))
    return {topic: found[survivor] for topic, survivor in survivors.items() if survivor in found}


def own_descriptions(store: Store, topic_ids: list[int]) -> dict[int, Row]:
    """A merged topic gives the description that it last had."""
    query = "SELECT * FROM descriptions WHERE id IN {keys:Array(UInt64)}"
    return {row["id"]: row for row in look_up(store, query, topic_ids)}


def counted(store: Store, topic_ids: list[int]) -> list[Row]:
    """With the counts of their whole life, in the order given."""
    query = "SELECT * FROM topics WHERE id IN {keys:Array(UInt64)}"
    found = {row["id"]: row for row in look_up(store, query, topic_ids)}
    return [found[topic] for topic in topic_ids if topic in found]


def newest(store: Store, limit: int, words: str = "", saying: Iterable[int] = ()) -> list[Row]:
    """Those whose label, description or keywords have all of the words, and those `saying` them."""
    query = f"""SELECT id, label, description, keywords FROM descriptions
        WHERE {_UNMERGED} AND ({HAS_WORDS.format(TABLES["topics"].searched)} OR {TABLES["topics"].has_topics})
        ORDER BY born_at DESC, id LIMIT {{limit:UInt32}}"""
    return store.rows(query, words=search_words(words), saying=list(saying), limit=limit)


def related(store: Store, topic: Row, limit: int) -> list[Row]:
    """Those of its story, and then those that share two keywords with it. Each has `is_same_story` and `shared` words.

    A topic's story is the column `story` of the view `descriptions`. No reader works it out in any other way.
    """
    query = f"""SELECT id, story = {{story:UInt64}} AS is_same_story,
            arrayFilter(word -> has(weighted_keywords, word), {{words:Array(String)}}) AS shared
        FROM descriptions WHERE id != {{id:UInt64}} AND {_UNMERGED} AND (is_same_story OR length(shared) >= 2)
        ORDER BY is_same_story DESC, length(shared) DESC, id LIMIT {{limit:UInt32}}"""
    rows = store.rows(query, id=topic["id"], story=topic["story"], words=topic["keywords"], limit=limit)
    found = {row["id"]: row for row in rows}
    return [row | found[row["id"]] for row in counted(store, list(found))]


def labels_from_posts(store: Store, topic_id: int) -> list[Row]:
    """Each `label` that it has had and when it was first seen, the latest first."""
    query = """SELECT label, min(h.at) AS at FROM topic_history AS h WHERE id = {id:UInt64} AND label != ''
        GROUP BY label ORDER BY at DESC LIMIT 10"""
    return store.rows(query, id=topic_id)
