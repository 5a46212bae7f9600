"""Erases the labels and keywords that came from erased words."""

from collections.abc import Collection, Iterable, Mapping

from tingchao.storage.erasure.operands import operands, search
from tingchao.storage.mutations import mutate
from tingchao.storage.store import Store, in_chunks, look_up
from tingchao.text.folding import fold

_PHRASES = """SELECT arrayJoin(keywords) AS phrase FROM topic_rows WHERE id IN {ids:Array(UInt64)}
    UNION DISTINCT SELECT label FROM topic_rows WHERE id IN {ids:Array(UInt64)}
    UNION DISTINCT SELECT arrayJoin(keywords) FROM keyword_rows WHERE described IN {ids:Array(UInt64)}"""
_TEXTS = """SELECT id, text FROM post_rows
    WHERE (created_at, id) IN (SELECT created_at, id FROM placement_rows WHERE topic IN {ids:Array(UInt64)})"""


def topics_of(store: Store, ids: Iterable[str]) -> list[int]:
    """Every listed topic that ever held one of the posts."""
    query = """
        WITH held AS (SELECT topic FROM placement_rows WHERE id IN {keys:Array(String)})
        SELECT DISTINCT id FROM topic_rows
        WHERE id IN held OR id IN (SELECT survivor FROM merge_rows WHERE topic IN held)"""
    return sorted({row["id"] for row in look_up(store, query, ids)})


def topics_naming(store: Store, names: Collection[str]) -> list[int]:
    """Labels and keywords outlive a retention, so no post need lead to these."""
    query = """SELECT id FROM topic_rows WHERE multiSearchAny(concat(label, toString(keywords)), $needles)
        UNION DISTINCT SELECT described FROM keyword_rows WHERE multiSearchAny(toString(keywords), $needles)
        UNION DISTINCT SELECT topic FROM label_rows
        WHERE multiSearchAny(concat(name, description, toString(keywords), toString(basis)), $needles)"""
    return [row["id"] for row in search(store, query, [*names, *map(fold, names)])]


def erase_phrases(
    store: Store, topics: list[int], texts: Iterable[str], names: Collection[str], remains: Mapping[str, str]
) -> None:
    """Those, past and present, that hold a name or stand in the old `texts`, and that no remaining text bears out."""
    erased, names = fold("\n".join(texts)), [fold(name) for name in names]
    for ids in in_chunks(topics):
        folded = {row["phrase"]: fold(row["phrase"].removesuffix("…")) for row in store.rows(_PHRASES, ids=ids)}
        doubtful = {
            phrase: spelled
            for phrase, spelled in folded.items()
            if spelled and (spelled in erased or any(name in spelled for name in names))
        }
        for row in store.stream(_TEXTS, ids=ids):
            if doubtful:
                text = fold(remains.get(row["id"], row["text"]))
                doubtful = {phrase: spelled for phrase, spelled in doubtful.items() if spelled not in text}
        if doubtful:
            _drop(store, ids, doubtful)


def erase_llm_labels(store: Store, topics: list[int]) -> None:
    for ids in in_chunks(topics):
        mutate(store, "label_rows", "DELETE WHERE topic IN {ids:Array(UInt64)}", ids=ids)


def _drop(store: Store, topics: list[int], phrases: Iterable[str]) -> None:
    with operands(store, phrases) as gone:
        keywords = f"keywords = arrayFilter(word -> NOT has({gone}, word), keywords)"
        weights = f"weights = arrayFilter((weight, word) -> NOT has({gone}, word), weights, keywords)"
        label = f"label = if(has({gone}, label), '', label)"
        for table, column, updates in (("topic_rows", "id", label), ("keyword_rows", "described", weights)):
            mutate(store, table, f"UPDATE {keywords}, {updates} WHERE {column} IN {{ids:Array(UInt64)}}", ids=topics)
