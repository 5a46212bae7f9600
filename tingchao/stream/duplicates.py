"""Tells new posts from copies of known ones. Ids are looked up in storage, not held in memory."""

from dataclasses import dataclass, field
from datetime import timedelta

import msgspec

from tingchao.post import Post, Reject
from tingchao.storage.writer import Writer

_SAME_TIME = timedelta(minutes=1)  # some crawlers drop the seconds
_SAME_OPENING = 8  # and some cut the text short


@dataclass
class Sifted:
    new: list[Post] = field(default_factory=list)
    recrawls: list[Post] = field(default_factory=list)
    clashes: list[Reject] = field(default_factory=list)


def sift(posts: list[Post], writer: Writer) -> Sifted:
    """The first copy wins. Another post under a known id, as when each sheet numbers its rows, is a reject."""
    known = writer.stored_copies([post.id for post in posts])
    sifted = Sifted()
    for post in posts:
        if post.id not in known:
            known[post.id] = post.created_at, post.text
            sifted.new.append(post)
            continue
        created_at, text = known[post.id]
        if abs(post.created_at - created_at) < _SAME_TIME or post.text[:_SAME_OPENING] == text[:_SAME_OPENING]:
            sifted.recrawls.append(post)
        else:
            reason = f"id {post.id} belongs to a post of another time and text; if ids are row numbers, leave them out"
            sifted.clashes.append(Reject("", 0, reason, msgspec.json.encode(post).decode()))
    return sifted
