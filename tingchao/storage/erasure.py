"""Erases text from storage. Ids, times, counts and topics stay, so totals hold and a post cannot be stored again."""

import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce

from tingchao.errors import StorageError
from tingchao.models.text import fold
from tingchao.storage.store import Row, Store, in_chunks, look_up
from tingchao.storage.word_index import fill_holes, unindex

_BLANK_POST = "text = '', raw_text = '', author = '', region = ''"
_OLD_POST = "created_at < toDateTime({before:UInt32}) AND (raw_text != '' OR author != '')"
_AGING = (
    ("post_rows", _BLANK_POST, _OLD_POST),
    ("reject_rows", "raw = ''", "at < toDateTime({before:UInt32}) AND raw != ''"),
)
_SWEEP_SECONDS = 120


@dataclass(frozen=True)
class Erasure:
    """What is to go. Nothing has been changed yet."""

    names: list[str]  # ids and authors, as the user gave them
    authors: list[str]
    texts: dict[str, str]  # by post
    reposts: list[str]  # other people's posts that took those texts over
    chains: list[str]  # those that quote one of the authors in their chain
    topics: list[int]  # every listed topic that ever held one of the posts

    @property
    def touched(self) -> list[str]:
        return [*self.texts, *self.reposts, *self.chains]


def plan_erasure(store: Store, post_ids: list[str], authors: list[str]) -> Erasure:
    texts: dict[str, str] = {}
    for column, keys in (("id", post_ids), ("author", authors)):
        query = f"SELECT id, text FROM post_rows WHERE {column} IN {{keys:Array(String)}}"
        texts |= {row["id"]: row["text"] for row in look_up(store, query, keys)}
    query = "SELECT id FROM post_rows WHERE repost_of IN {keys:Array(String)}"
    reposts = [row["id"] for row in look_up(store, query, {*texts, *post_ids})]
    query = "SELECT id FROM post_rows WHERE match(raw_text, {p:String})"
    chains = [row["id"] for author in authors for row in store.rows(query, p=_link_in_chain(author))]
    query = """
        WITH held AS (SELECT topic FROM placement_rows WHERE id IN {keys:Array(String)})
        SELECT DISTINCT id FROM topic_rows
        WHERE id IN held OR id IN (SELECT survivor FROM merge_rows WHERE topic IN held)"""
    topics = {row["id"] for row in look_up(store, query, [*texts, *reposts, *chains])}
    return Erasure(post_ids + authors, authors, texts, reposts, chains, sorted(topics))


def erase(store: Store, erasure: Erasure, clean: Callable[[str], str]) -> None:
    """`clean` makes a text of a raw one. The posts go last, so that after a kill the same command finds them again."""
    for topics in in_chunks(erasure.topics):
        for phrases in in_chunks(_phrases_only_in(store, erasure, topics)):
            _drop_phrases(store, topics, phrases)
    for names in _patterns([*erasure.names, *erasure.texts]):
        store.execute(
            "ALTER TABLE reject_rows UPDATE raw = '', reason = 'erased' WHERE match(raw, {p:String})", p=names
        )
    query = "SELECT DISTINCT block FROM post_rows WHERE id IN {keys:Array(String)}"
    with _reindexing(store, {row["block"] for row in look_up(store, query, erasure.touched)}):
        _erase_posts(store, erasure, clean)
    _sweep(store)


def has_older(store: Store, before: int) -> bool:
    return any(
        store.rows(f"SELECT 1 FROM {table} WHERE {is_old} LIMIT 1", before=before) for table, _, is_old in _AGING
    )


def erase_older(store: Store, before: int) -> None:
    """Posts go by their own time, and rejects by when they came."""
    query = f"SELECT DISTINCT block FROM post_rows WHERE {_OLD_POST}"
    with _reindexing(store, {row["block"] for row in store.rows(query, before=before)}):
        for table, blanks, is_old in _AGING:
            store.execute(f"ALTER TABLE {table} UPDATE {blanks} WHERE {is_old}", before=before)


@contextmanager
def _reindexing(store: Store, blocks: set[int]) -> Iterator[None]:
    """The filters go first, in case of a kill, and again afterwards, in case the writer made one meanwhile."""
    unindex(store, blocks)
    yield
    unindex(store, blocks)
    fill_holes(store)


def _erase_posts(store: Store, erasure: Erasure, clean: Callable[[str], str]) -> None:
    _cut_from_others(store, erasure, clean)
    for author in erasure.authors:
        quoted = "replaceRegexpAll(raw_text, {p:String}, '')"
        store.execute(
            f"ALTER TABLE post_rows UPDATE raw_text = {quoted} WHERE {quoted} != raw_text", p=_link_in_chain(author)
        )
        store.execute(
            "ALTER TABLE post_rows UPDATE raw_text = replaceRegexpAll(raw_text, {p:String}, '\\\\1…\\\\2') "
            "WHERE match(raw_text, {p:String})",
            p=rf"(@|/n/|原始用户: ?){_literal(author)}([^\p{{L}}\p{{N}}_-]|$)",
        )
    for topics in in_chunks(erasure.topics):
        store.execute("ALTER TABLE label_rows DELETE WHERE topic IN {topics:Array(UInt64)}", topics=topics)
    for ids in in_chunks(erasure.texts):
        store.execute(f"ALTER TABLE post_rows UPDATE {_BLANK_POST} WHERE id IN {{ids:Array(String)}}", ids=ids)


def _phrases_only_in(store: Store, erasure: Erasure, topics: list[int]) -> set[str]:
    """The labels and keywords, past and present, that no remaining post of those topics bears out."""
    query = """SELECT arrayJoin(keywords) AS phrase FROM topic_rows WHERE id IN {ids:Array(UInt64)}
        UNION DISTINCT SELECT label FROM topic_rows WHERE id IN {ids:Array(UInt64)}
        UNION DISTINCT SELECT arrayJoin(keywords) FROM keyword_rows WHERE described IN {ids:Array(UInt64)}"""
    quoting = look_up(store, "SELECT text FROM post_rows WHERE id IN {keys:Array(String)}", erasure.touched)
    erased = fold("\n".join(row["text"] for row in quoting))
    folded = {row["phrase"]: fold(row["phrase"].removesuffix("…")) for row in store.rows(query, ids=topics)}
    doubtful = {phrase: spelled for phrase, spelled in folded.items() if spelled and spelled in erased}
    query = """SELECT id, text FROM post_rows
        WHERE (created_at, id) IN (SELECT created_at, id FROM placement_rows WHERE topic IN {ids:Array(UInt64)})"""
    gone = set(erasure.touched)
    for row in store.stream(query, ids=topics):
        if doubtful and row["id"] not in gone:
            text = fold(row["text"])
            doubtful = {phrase: spelled for phrase, spelled in doubtful.items() if spelled not in text}
    return set(doubtful)


def _drop_phrases(store: Store, topics: list[int], phrases: list[str]) -> None:
    kept = "arrayFilter(({0}word) -> NOT has({{gone:Array(String)}}, word), {1}keywords)"
    keywords, weights = kept.format("", ""), kept.format("weight, ", "weights, ")
    label = "label = if(has({gone:Array(String)}, label), '', label)"
    for table, column, updates in (
        ("topic_rows", "id", f"keywords = {keywords}, {label}"),
        ("keyword_rows", "described", f"keywords = {keywords}, weights = {weights}"),
    ):
        store.execute(
            f"ALTER TABLE {table} UPDATE {updates} WHERE {column} IN {{ids:Array(UInt64)}}", gone=phrases, ids=topics
        )


def _cut_from_others(store: Store, erasure: Erasure, clean: Callable[[str], str]) -> None:
    """Statements name positions and not words, which would be copied into a mutation's file."""
    query = "SELECT id, text, raw_text FROM post_rows WHERE id IN {keys:Array(String)}"
    reposts = set(erasure.reposts)
    for ids in in_chunks({*reposts, *erasure.chains}):
        while cuts := {
            row["id"]: cut
            for row in store.rows(query, keys=ids)
            if (cut := _next_cut(row, erasure.authors, clean, is_repost=row["id"] in reposts))
        }:
            start, end = (
                f"transform(id, {{ids:Array(String)}}, {{{edge}:Array(UInt32)}}, 0)" for edge in ("starts", "ends")
            )
            remains = f"trimBoth(concat(substringUTF8(text, 1, {start}), substringUTF8(text, {end} + 1)))"
            starts, ends = map(list, zip(*cuts.values(), strict=True))
            statement = f"ALTER TABLE post_rows UPDATE text = {remains} WHERE id IN {{ids:Array(String)}}"
            store.execute(statement, ids=list(cuts), starts=starts, ends=ends)


def _next_cut(post: Row, authors: list[str], clean: Callable[[str], str], *, is_repost: bool) -> tuple[int, int] | None:
    """A repost's text is its own words and its chain's, and then the original's."""
    text, raw_text = post["text"], post["raw_text"]
    links = [clean(link) for author in authors for link in re.findall(_link_in_chain(author), raw_text)]
    if (words := next((link for link in links if link and link in text), None)) is not None:
        return text.rindex(words), text.rindex(words) + len(words)
    own = "".join(clean(_without_links(raw_text, authors)).split())
    kept = [position for position, character in enumerate(text, 1) if not character.isspace()][: len(own)]
    end = kept[-1] if kept else 0
    return (end, len(text)) if is_repost and end < len(text) else None


def _without_links(raw_text: str, authors: list[str]) -> str:
    return reduce(lambda text, author: re.sub(_link_in_chain(author), "", text), authors, raw_text)


def _link_in_chain(author: str) -> str:
    """`//@author:` and their words, up to the next link. For both Python and ClickHouse."""
    return rf"//\s?(?:<a [^>]*>)?@{_literal(author)}(?:</a>)?\s?[:：](?:[^/]|/[^/]|//[^@< ])*"


def _patterns(names: list[str]) -> Iterator[str]:
    """Each name as a whole word, plain or with JSON's escapes."""
    spellings = dict.fromkeys(_literal(spelling) for name in names for spelling in (name, json.dumps(name)[1:-1]))
    for chunk in in_chunks(spellings):
        yield rf"(?:^|[^\p{{L}}\p{{N}}_\\])(?:{'|'.join(chunk)})(?:[^\p{{L}}\p{{N}}_]|$)"


def _literal(text: str) -> str:
    return re.sub(r"[!-/:-@\[-^`{-~]", lambda found: "\\" + found[0], text)


def _sweep(store: Store) -> None:
    """A finished mutation's file holds its statement, and a replaced part stays on disk until it is cleaned up."""
    store.execute("KILL MUTATION WHERE database = currentDatabase() AND is_done")
    query = "SELECT table, name FROM system.parts WHERE database = currentDatabase() AND NOT active"
    replaced: list[Row] = store.rows(query)
    deadline = time.monotonic() + _SWEEP_SECONDS
    while replaced := [part for part in store.rows(query) if part in replaced]:
        if time.monotonic() > deadline:
            raise StorageError("The text is erased, but a running query keeps old copies on disk until it ends.")
        time.sleep(0.2)
