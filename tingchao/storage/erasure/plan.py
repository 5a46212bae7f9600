"""Finds all that an erasure must change. It changes nothing but the tombstones in memory."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from tingchao.core.post import author_key
from tingchao.storage.erasure.names import is_distinctive, note_namesakes, spellings, whole_names
from tingchao.storage.erasure.operands import search
from tingchao.storage.erasure.quotes import Alignment, marked, opening
from tingchao.storage.erasure.redaction import (
    MASK,
    Redaction,
    joined,
    later_posts,
    must_go,
    original_author,
    redact,
    words_key,
)
from tingchao.storage.erasure.tombstones import Tombstones
from tingchao.storage.store import Row, Store, look_up
from tingchao.text.reposts import links, original

_LASTING_LETTERS = 8  # shorter words could be guessed from their hash, and many people write the same ones
_NEEDLE_LENGTH = 16


class StoredPost(NamedTuple):
    id: str
    commit: int  # an unfinished commit may have left another row of the post
    text: str
    raw_text: str
    author: str
    repost_of: str | None
    parent: str | None
    original_author: str


_POSTS = f"SELECT {', '.join(StoredPost._fields)} FROM post_rows"
_NAMING = " OR ".join(f"multiSearchAny({name}, $needles)" for name in ("author", "original_author", "raw_text", "text"))


@dataclass(frozen=True)
class Plan:
    own: list[StoredPost]  # these are erased whole
    ids: list[str]  # theirs, and those of posts of which an unfinished commit left only a placement
    author_keys: list[int]  # of the authors who then have no post left
    names: list[str]  # the erased ones that mean their author wherever they stand
    redactions: dict[StoredPost, Redaction]  # other people's posts
    rejects: list[str]  # their keys

    @property
    def remains(self) -> dict[str, str]:
        """What is left of each text that changes, by id."""
        cut = ((post, joined(redaction.text, post.text)) for post, redaction in self.redactions.items())
        return {post.id: text for post, text in cut if text != post.text} | dict.fromkeys(self.ids, "")


def plan_erasure(store: Store, post_ids: list[str], authors: list[str], tombstones: Tombstones) -> Plan:
    for author in authors:
        tombstones.add("author", author)
    asked = _posts(look_up(store, f"{_POSTS} WHERE id IN {{keys:Array(String)}}", post_ids))
    names = {*authors, *(post.author for post in asked if post.author)}
    needles, quoted = _spellings(names), authors
    if tombstones.has_format_1_erasures:  # it masked the name of an original's author, and left the words
        needles, quoted = needles | {f"原始用户:{MASK}", f"原始用户: {MASK}"}, [*authors, MASK]
    naming = _posts(search(store, f"{_POSTS} WHERE {_NAMING}", needles))
    for post in naming:
        note_namesakes([post.author, post.original_author, *whole_names(post.raw_text)], tombstones)
    own = list(dict.fromkeys([*asked, *(post for post in naming if post.author in authors)]))
    query = "SELECT DISTINCT id FROM placement_rows WHERE has($needles, toString(author_key))"
    placed = search(store, query, (str(author_key(author)) for author in authors))
    ids = {*(post.id for post in own), *(row["id"] for row in placed)}
    originals = {post.repost_of for post in naming if post.repost_of and original_author(post) in quoted}
    for post_id in {*post_ids, *ids, *originals}:
        tombstones.add("post", post_id)

    related = [post for post in dict.fromkeys([*naming, *_answers(store, tombstones)]) if post.id not in ids]
    words = _note_words(own, related, quoted, tombstones)
    query = f"{_POSTS} WHERE repost_of IS NULL AND multiSearchAny(text, $needles)"
    # These are cut first: after a kill, only the words that are still in the others lead to them.
    others = [*_posts(search(store, query, words)), *related]
    later = later_posts(store, others, tombstones)
    redactions = {
        post: redaction
        for post in others
        if post.id not in ids and (redaction := redact(post, tombstones, names=authors, later=later))
    }
    rejects = _rejects(store, authors, {*post_ids, *ids}, {*originals, *words}, tombstones)
    leaving = names - {post.author for post in naming if post.id not in ids}
    return Plan(
        own, sorted(ids), sorted(map(author_key, leaving)), list(filter(is_distinctive, authors)), redactions, rejects
    )


def _posts(rows: Iterable[Row]) -> list[StoredPost]:
    return list(dict.fromkeys(StoredPost(**row) for row in rows))


def _spellings(texts: Iterable[str]) -> set[str]:
    return {spelling for text in texts for spelling in spellings(text)}


def _answers(store: Store, tombstones: Tombstones) -> list[StoredPost]:
    """The reposts of every post that was ever erased, and the replies. So one erasure finishes any before it."""
    query = "SELECT DISTINCT arrayJoin([repost_of, parent]) AS key FROM post_rows WHERE key IS NOT NULL"
    erased = [row["key"] for row in store.stream(query) if tombstones.has("post", row["key"])]
    query = f"{_POSTS} WHERE repost_of IN {{keys:Array(String)}} OR parent IN {{keys:Array(String)}}"
    return _posts(look_up(store, query, erased))


def _note_words(
    own: list[StoredPost], related: list[StoredPost], authors: list[str], tombstones: Tombstones
) -> set[str]:
    """Makes the erased words known where they are quoted without an id. Returns a piece of each, to search by."""
    written = {(post.author, words) for post in own for words in _own_words(post)}
    for post in related:
        if original_author(post) in authors or (post.repost_of and tombstones.has("post", post.repost_of)):
            quoted = original(post.raw_text)
            words = quoted.words if quoted else Alignment(post.text, post.raw_text).added
            written.add((original_author(post), words))
    pieces = set()
    for author, words in written:
        letters = len(opening(words))
        if letters and author and author not in authors:
            tombstones.add("words", words_key(author, words), is_lasting=letters >= _LASTING_LETTERS)
        if letters >= _LASTING_LETTERS:
            tombstones.add("words", words_key(None, words))
            pieces.add(max(words.split(), key=len)[:_NEEDLE_LENGTH])
    return pieces


def _own_words(post: StoredPost) -> tuple[str, str]:
    """Raw, as a chain quotes them, and cleaned, as they are added to a repost."""
    spans = [quote.span for quote in (*links(post.raw_text), original(post.raw_text)) if quote]
    marks = marked(len(post.raw_text), spans)
    raw = "".join(character for character, is_quoted in zip(post.raw_text, marks, strict=True) if not is_quoted)
    return raw, Alignment(post.text, post.raw_text).words_outside(spans)


def _rejects(store: Store, authors: list[str], ids: set[str], clues: set[str], tombstones: Tombstones) -> list[str]:
    query = "SELECT key, raw FROM reject_rows WHERE multiSearchAny(raw, $needles)"
    found = {row["key"]: row["raw"] for row in search(store, query, _spellings({*authors, *ids, *clues}))}
    keys = [key for key, raw in found.items() if must_go(raw, tombstones, names=authors, ids=ids)]
    for key in keys:
        tombstones.add("reject", found[key])
    return keys
