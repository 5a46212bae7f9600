"""Tells new posts from copies of known ones. Ids are looked up, not held in memory."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import timedelta

import msgspec

from tingchao.ingest.ids import may_be_rounded
from tingchao.post import Copy, Post, Reject

_SAME_TIME = timedelta(minutes=1)  # some crawlers drop the seconds
_SAME_OPENING = 8  # and some cut the text short

LookUp = Callable[[list[str]], dict[str, Copy]]


@dataclass
class Sifted:
    new: list[Post] = field(default_factory=list)
    recrawls: list[Post] = field(default_factory=list)
    clashes: list[Reject] = field(default_factory=list)
    verdicts: list[Post | Reject | None] = field(default_factory=list)  # for each post in turn; None for a copy


def sift(posts: list[Post], look_up: LookUp) -> Sifted:
    """The first copy wins. Another post under a known id, as when each sheet numbers its rows, is a reject."""
    known = look_up([post.id for post in posts] + [_twin_id(post) for post in posts if may_be_rounded(post.id)])
    sifted = Sifted()
    for post in posts:
        if post.id in known and _is_twin(post, known[post.id]):
            post = replace(post, id=_twin_id(post))
        first = known.get(post.id)
        if first is None:
            known[post.id] = Copy(post.created_at, post.text, post.author)
            sifted.new.append(post)
            sifted.verdicts.append(post)
        elif abs(post.created_at - first.created_at) < _SAME_TIME or _reads_like(post, first):
            sifted.recrawls.append(post)
            sifted.verdicts.append(None)
        else:
            reason = f"id {post.id} belongs to a post of another time and text; if ids are row numbers, leave them out"
            sifted.clashes.append(Reject("", 0, reason, msgspec.json.encode(post).decode()))
            sifted.verdicts.append(sifted.clashes[-1])
    return sifted


def _reads_like(post: Post, first: Copy) -> bool:
    """An erased post is like any, so that reading its file again does not bring it back."""
    return post.text.startswith(first.text[:_SAME_OPENING]) or first.text.startswith(post.text[:_SAME_OPENING])


def _is_twin(post: Post, first: Copy) -> bool:
    """Another post of the same second, whose id a spreadsheet rounded to the same number."""
    if not may_be_rounded(post.id) or (post.author and post.author == first.author):
        return False
    return not _reads_like(post, first)


def _twin_id(post: Post) -> str:
    return f"{post.id}-{hashlib.blake2b(post.text[:_SAME_OPENING].encode(), digest_size=3).hexdigest()}"
