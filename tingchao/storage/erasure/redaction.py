"""Decides what must go from a post or a reject. Stored ones and arriving ones are judged alike."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Protocol
from urllib.parse import unquote

from tingchao.core.post import Post
from tingchao.storage.erasure.names import erased_names, places_of
from tingchao.storage.erasure.quotes import Alignment, marked, opening
from tingchao.storage.erasure.tombstones import Tombstones
from tingchao.storage.store import Store, look_up
from tingchao.text.reposts import Quote, Span, links, original

MASK = "…"
_SHORTEST_ID = 6  # a shorter one could be any number in a reject
_REPLY = re.compile(r"回复\s?(?:<a [^<>]{0,2000}>)?@([\w\-·]+)")
_WORD_START = re.compile(r"(?<![^\s:：])\S")
_FIELDS = [re.compile(pattern) for pattern in (r'[^"\t\n]+', r'[^"\t\n,;|]+', r"[\w\-]+", r"\w+")]
_ESCAPES = re.compile(r"(?:\\+u[0-9a-fA-F]{4})+")

Piece = tuple[int, int]  # the start, from 1, and the length of what stays. A start of 0 stands for MASK.


class Written(Protocol):
    """A post, arriving or stored."""

    @property
    def id(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def raw_text(self) -> str: ...
    @property
    def author(self) -> str | None: ...
    @property
    def repost_of(self) -> str | None: ...
    @property
    def parent(self) -> str | None: ...
    @property
    def original_author(self) -> str | None: ...


@dataclass(frozen=True)
class Redaction:
    """Places and not words, so that it can be sent in a statement."""

    text: list[Piece]
    raw_text: list[Piece]
    cuts_original: bool

    def applied_to(self, post: Post) -> Post:
        text, raw_text = joined(self.text, post.text), joined(self.raw_text, post.raw_text)
        author = None if self.cuts_original else post.original_author
        return replace(post, text=text, raw_text=raw_text, original_author=author)


def joined(pieces: list[Piece], text: str) -> str:
    return "".join(text[start - 1 : start - 1 + length] if start else MASK for start, length in pieces)


def words_key(author: str | None, words: str) -> str:
    return f"{author or ''}\0{opening(words)}"


def original_author(post: Written) -> str:
    return post.original_author or (quoted.author if (quoted := original(post.raw_text)) else "")


def redact(
    post: Written, tombstones: Tombstones, *, names: Collection[str] = (), later: Collection[str] = ()
) -> Redaction | None:
    """None if nothing must go.

    `names` are erased ones that the caller knows in plain. `later` is what `later_posts` gives.
    """
    raw_text, quoted = post.raw_text, original(post.raw_text)
    cuts_original = _has_erased_original(post, quoted, tombstones, later)
    answers_erased = post.parent is not None and tombstones.has("post", post.parent)
    chain = links(raw_text)
    cuts = [
        link.span
        for number, link in enumerate(chain)
        if (number == 0 and answers_erased and post.parent != post.repost_of)
        or (tombstones.has("author", link.author) and not (number == 0 and post.parent in later))
        or tombstones.has("words", words_key(link.author, link.words))
    ]
    gone = {*names, *erased_names(raw_text, tombstones), *erased_names(post.text, tombstones)} - {post.author or ""}
    if cuts_original:
        cuts += [quoted.span] if quoted else _copies_of_original(raw_text, chain, tombstones)
    # Beside the id of an erased post, its author's name would lead to it.
    if cuts_original and (author := original_author(post)):
        gone.add(author)
    if answers_erased and (reply := _REPLY.match(raw_text)):
        gone.add(reply[1])
    if not (cuts or gone or cuts_original):
        return None
    in_text = Alignment(post.text, raw_text).marks(cuts, added_too=cuts_original)
    redaction = Redaction(
        _pieces(in_text, list(places_of(gone, post.text, tombstones))),
        _pieces(marked(len(raw_text), cuts), list(places_of(gone, raw_text, tombstones))),
        cuts_original,
    )
    is_same = (joined(redaction.text, post.text), joined(redaction.raw_text, raw_text)) == (post.text, raw_text)
    return None if is_same and not (cuts_original and post.original_author) else redaction


def later_posts(store: Store, posts: Sequence[Written], tombstones: Tombstones) -> set[str]:
    """Of the posts that these quote, the ones that stand under an erased name, and so were stored after its erasure."""
    quoted = {(post.repost_of, original_author(post)) for post in posts if post.repost_of}
    quoted |= {(post.parent, link.author) for post in posts if post.parent for link in links(post.raw_text)[:1]}
    wanted = {key: author for key, author in quoted if tombstones.has("author", author)}
    stored = look_up(store, "SELECT id, author FROM post_texts WHERE id IN {keys:Array(String)}", wanted)
    authors = {post.id: post.author for post in posts} | {row["id"]: row["author"] for row in stored}
    return {key for key, author in wanted.items() if authors.get(key) == author and not tombstones.has("post", key)}


def must_go(raw: str, tombstones: Tombstones, *, names: Collection[str] = (), ids: Collection[str] = ()) -> bool:
    """For a reject, which has no known form and so goes whole. `names` and `ids` are erased ones, known in plain."""
    if tombstones.has("reject", raw):
        return True
    plain = unquote(_ESCAPES.sub(_unescaped, raw)).replace("\\/", "/").replace("\\n", " ")
    for value in {found.strip(" '\\") for pattern in _FIELDS for found in pattern.findall(plain)}:
        is_id = value in ids or (len(value) >= _SHORTEST_ID and tombstones.has("post", value))
        if is_id or tombstones.has("author", value) or tombstones.has("words", words_key(None, value)):
            return True
    return any(places_of({*names, *erased_names(plain, tombstones)}, plain, tombstones))


def _has_erased_original(post: Written, quoted: Quote | None, tombstones: Tombstones, later: Collection[str]) -> bool:
    author = original_author(post)
    if author == MASK and tombstones.has_format_1_erasures:
        return True
    if author and post.repost_of not in later and tombstones.has("author", author):
        return True
    if post.repost_of:
        return tombstones.has("post", post.repost_of)
    if quoted and tombstones.has("words", words_key(author, quoted.words)):
        return True
    if post.text.rpartition(" ")[2] in post.raw_text and len(post.text) <= len(post.raw_text):
        return False  # nothing was added; this spares most posts the alignment
    return tombstones.has("words", words_key(author, Alignment(post.text, post.raw_text).added))


def _copies_of_original(raw_text: str, chain: list[Quote], tombstones: Tombstones) -> Iterator[Span]:
    """Some crawlers write the original into the repost's own field, and mark it in no way."""
    ends = [*(link.span[0] for link in chain), len(raw_text)]
    for word in _WORD_START.finditer(raw_text):
        end = next(end for end in ends if end > word.start())
        if tombstones.has("words", words_key(None, raw_text[word.start() : end])):
            yield word.start(), end


def _pieces(cuts: list[bool], masks: list[Span]) -> list[Piece]:
    pieces, start = [], 1
    for (is_cut, is_masked), run in groupby(zip(cuts, marked(len(cuts), masks), strict=True)):
        length = len(list(run))
        if not is_cut:
            pieces.append((0, 0) if is_masked else (start, length))
        start += length
    return pieces


def _unescaped(escapes: re.Match[str]) -> str:
    return bytes.fromhex(re.sub(r"\\+u", "", escapes[0])).decode("utf-16-be", "replace")
