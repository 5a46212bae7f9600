"""Keeps what has been erased out of the records that arrive later."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tingchao.core.post import Post, Reject
from tingchao.storage.erasure.names import note_namesakes, whole_names
from tingchao.storage.erasure.redaction import later_posts, must_go, redact
from tingchao.storage.erasure.tombstones import Tombstones
from tingchao.storage.store import Store
from tingchao.storage.write.rows import ErasedReject


def screen_posts(store: Store, posts: Sequence[Post], tombstones: Tombstones) -> dict[str, Post]:
    """The posts that must change, by id, as they may be stored."""
    known = {name for post in posts for name in (post.author, post.original_author, *whole_names(post.raw_text))}
    note_namesakes(filter(None, known), tombstones)
    tombstones.save()
    later, changed = later_posts(store, posts, tombstones), {}
    for post in posts:
        if tombstones.has("post", post.id):  # it was erased while only its reposts had been crawled
            unknown: dict[str, Any] = dict.fromkeys(("author", "region", "original_author", "followers", "verified"))
            changed[post.id] = replace(post, text="", raw_text="", **unknown)
        elif redaction := redact(post, tombstones, later=later):
            changed[post.id] = redaction.applied_to(post)
    return changed


def screen_rejects(rejects: Sequence[Reject], tombstones: Tombstones) -> list[Reject]:
    return [ErasedReject.of(reject) if must_go(reject.raw, tombstones) else reject for reject in rejects]
