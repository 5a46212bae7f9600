"""Erases the labels and keywords that came from erased words."""

from collections.abc import Collection, Iterable, Mapping
from itertools import chain

from tingchao.storage.erasure.operands import operands, search
from tingchao.storage.mutations import mutate
from tingchao.storage.store import Store, in_chunks, look_up
from tingchao.text.folding import fold

_PHRASES = """SELECT arrayJoin(keywords) AS phrase FROM topic_rows WHERE id IN {ids:Array(UInt64)}
    UNION DISTINCT SELECT label FROM topic_rows WHERE id IN {ids:Array(UInt64)}
    UNION DISTINCT SELECT arrayJoin(keywords) FROM keyword_rows WHERE described IN {ids:Array(UInt64)}"""
_STORY_PHRASES = """SELECT arrayJoin(keywords) AS phrase FROM story_rows WHERE id IN {ids:Array(UInt64)}
    UNION DISTINCT SELECT label FROM story_rows WHERE id IN {ids:Array(UInt64)}"""
_TOPICS_OF_STORIES = "SELECT topic FROM story_lineage_rows WHERE topic != 0 AND story IN $stories"
_TEXTS = """SELECT id, text FROM post_rows
    WHERE (created_at, id) IN (SELECT created_at, id FROM placement_rows WHERE topic IN $topics)"""
_IDS = "{ids:Array(UInt64)}"


def topics_of(store: Store, ids: Iterable[str]) -> list[int]:
    """Every listed topic that ever held one of the posts."""
    query = """
        WITH held AS (SELECT topic FROM placement_rows WHERE id IN {keys:Array(String)})
        SELECT DISTINCT id FROM topic_rows
        WHERE id IN held OR id IN (SELECT survivor FROM merge_rows WHERE topic IN held)"""
    return sorted({row["id"] for row in look_up(store, query, ids)})


def topics_naming(store: Store, names: Collection[str]) -> list[int]:
    """Labels and keywords outlive a retention, so no post need lead to these. A story's lead to all its topics."""
    stories = """(SELECT id FROM story_rows WHERE multiSearchAny(concat(label, toString(keywords)), $needles)
        UNION DISTINCT SELECT story FROM story_label_rows
        WHERE multiSearchAny(concat(name, description, toString(keywords)), $needles))"""
    query = f"""SELECT id FROM topic_rows WHERE multiSearchAny(concat(label, toString(keywords)), $needles)
        UNION DISTINCT SELECT described FROM keyword_rows WHERE multiSearchAny(toString(keywords), $needles)
        UNION DISTINCT SELECT topic FROM label_rows
        WHERE multiSearchAny(concat(name, description, toString(keywords), toString(basis)), $needles)
        UNION DISTINCT {_TOPICS_OF_STORIES.replace("$stories", stories)}"""
    return [row["id"] for row in search(store, query, [*names, *map(fold, names)])]


def erase_phrases(
    store: Store, topics: list[int], texts: Iterable[str], names: Collection[str], remains: Mapping[str, str]
) -> None:
    """Those, past and present, that hold a name or stand in the old `texts`, and that no remaining text bears out.

    They go from the topics, and from every story that one of the topics was ever in.
    """
    erased, names = fold("\n".join(texts)), [fold(name) for name in names]

    def unsupported(phrases: str, of_topics: str, ids: list[int]) -> Collection[str]:
        pieces = {row["phrase"]: _pieces(row["phrase"]) for row in store.rows(phrases, ids=ids)}
        doubtful = {
            piece for piece in chain(*pieces.values()) if piece in erased or any(name in piece for name in names)
        }
        for row in store.stream(_TEXTS.replace("$topics", of_topics), ids=ids):
            if doubtful:
                text = fold(remains.get(row["id"], row["text"]))
                doubtful = {piece for piece in doubtful if piece not in text}
        return [phrase for phrase, own in pieces.items() if own & doubtful]

    for ids in in_chunks(topics):
        _drop(store, ids, unsupported(_PHRASES, _IDS, ids), ["topic_rows", "keyword_rows"])
    for ids in in_chunks(_stories_of(store, topics, "story_rows", "id")):
        of_topics = f"({_TOPICS_OF_STORIES.replace('$stories', _IDS)})"
        _drop(store, ids, unsupported(_STORY_PHRASES, of_topics, ids), ["story_rows"])


def erase_llm_labels(store: Store, topics: list[int]) -> None:
    """Those of the topics' stories too."""
    for ids in in_chunks(topics):
        mutate(store, "label_rows", f"DELETE WHERE topic IN {_IDS}", ids=ids)
    for ids in in_chunks(_stories_of(store, topics, "story_label_rows", "story")):
        mutate(store, "story_label_rows", f"DELETE WHERE story IN {_IDS}", ids=ids)


def _pieces(phrase: str) -> set[str]:
    """A label may be put together from a subject and another label, or from keywords. No post has it whole.

    >>> sorted(_pieces("云澜：地铁 停运"))
    ['云澜', '云澜:地铁 停运', '停运', '地铁', '地铁 停运']
    """
    whole = fold(phrase.removesuffix("…"))
    return {whole, whole.partition(":")[2], *whole.replace(":", " ").split()} - {""}


def _stories_of(store: Store, topics: list[int], table: str, column: str) -> list[int]:
    """Of those that ever held one of the topics, the ones that have rows in the table."""
    query = f"""SELECT DISTINCT story FROM story_lineage_rows
        WHERE topic IN {{keys:Array(UInt64)}} AND story IN (SELECT {column} FROM {table})"""
    return sorted({row["story"] for row in look_up(store, query, topics)})


def _drop(store: Store, ids: list[int], phrases: Collection[str], tables: list[str]) -> None:
    if not phrases:
        return
    with operands(store, phrases) as gone:
        keywords = f"keywords = arrayFilter(word -> NOT has({gone}, word), keywords)"
        weights = f"weights = arrayFilter((weight, word) -> NOT has({gone}, word), weights, keywords)"
        label = f"label = if(has({gone}, label), '', label)"
        for table in tables:
            column, updates = ("described", weights) if table == "keyword_rows" else ("id", label)
            mutate(store, table, f"UPDATE {keywords}, {updates} WHERE {column} IN {_IDS}", ids=ids)
