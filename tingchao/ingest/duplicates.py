"""Tells new posts from copies of known ones. Ids are looked up, not held in memory."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import timedelta
from itertools import pairwise

import msgspec

from tingchao.ingest.ids import may_be_rounded
from tingchao.ingest.records import UNDATED
from tingchao.post import Copy, Post, Reject

_SAME_TIME = timedelta(minutes=1)  # some crawlers drop the seconds
_SAME_WORDS = 0.6
_HASHTAG = re.compile("#[^#]{1,40}#")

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
        elif _is_same_moment(post, first) or _reads_like(post, first):
            sifted.recrawls.append(post)
            sifted.verdicts.append(None)
        else:
            reason = f"id {post.id} belongs to a post of another time and text; if ids are row numbers, leave them out"
            sifted.clashes.append(Reject("", 0, reason, msgspec.json.encode(post).decode()))
            sifted.verdicts.append(sifted.clashes[-1])
    return sifted


def _is_same_moment(post: Post, first: Copy) -> bool:
    is_by_another = post.author and first.author and post.author != first.author
    return post.created_at != UNDATED and abs(post.created_at - first.created_at) < _SAME_TIME and not is_by_another


def _reads_like(post: Post, first: Copy) -> bool:
    """Crawlers cut and clean a text differently. An erased one is like any, so that it cannot come back."""
    if post.text == first.text:
        return True
    fewer, more = sorted((_character_pairs(post.text), _character_pairs(first.text)), key=len)
    return len(fewer & more) >= _SAME_WORDS * len(fewer)


def _character_pairs(text: str) -> set[tuple[str, str]]:
    """Without hashtags, which different posts share."""
    return set(pairwise(filter(str.isalnum, _HASHTAG.sub("", text) or text)))


def _is_twin(post: Post, first: Copy) -> bool:
    """Another post of the same second, whose id a spreadsheet rounded to the same number."""
    if not may_be_rounded(post.id) or (post.author and post.author == first.author):
        return False
    return not _reads_like(post, first)


def _twin_id(post: Post) -> str:
    return f"{post.id}-{hashlib.blake2b(post.text.encode(), digest_size=3).hexdigest()}"
