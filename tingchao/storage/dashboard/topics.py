"""Finds topics: by id, by their words, and by what they share with another."""

from tingchao.storage.store import Row, Store, look_up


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


def newest(store: Store, limit: int, words: str = "") -> list[Row]:
    """Those whose label, description or keywords have all of the words."""
    query = """SELECT id, label, description, keywords FROM descriptions
        WHERE id NOT IN (SELECT topic FROM merges) AND arrayAll(
            word -> positionCaseInsensitiveUTF8(arrayStringConcat([label, description] || keywords, ' '), word) > 0,
            {words:Array(String)})
        ORDER BY born_at DESC, id LIMIT {limit:UInt32}"""
    return store.rows(query, words=words.split(), limit=limit)


def related(store: Store, topic: Row, limit: int) -> list[Row]:
    """Those of its story, and then those that share two keywords with it. Each has its `shared` words."""
    query = """SELECT id, arrayFilter(word -> has(weighted_keywords, word), {words:Array(String)}) AS shared
        FROM descriptions WHERE id != {id:UInt64} AND id NOT IN (SELECT topic FROM merges)
            AND (story = {story:UInt64} OR length(shared) >= 2)
        ORDER BY story = {story:UInt64} DESC, length(shared) DESC, id LIMIT {limit:UInt32}"""
    rows = store.rows(query, id=topic["id"], story=topic["story"], words=topic["keywords"], limit=limit)
    shared = {row["id"]: row["shared"] for row in rows}
    return [row | {"shared": shared[row["id"]]} for row in counted(store, list(shared))]
