"""Keeps each reply in the topic of its anchor, whichever of the two came first and wherever the anchor moves.

A comment's anchor is the post or the comment that it answers. A repost's is its original, unless the repost came with
the original's words and so can be placed by them. A reply stays where its own words put it for as long as its anchor is
missing or has no topic.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from tingchao.core.batch import Batch
from tingchao.core.changes import NO_TOPIC, Assignment
from tingchao.storage.store import COMMITTED, Store, look_up
from tingchao.text.reposts import original

_REPLIES_TO = f"""SELECT anchor, id, toUnixTimestamp64Milli(created_at) / 1000 AS time FROM reply_rows
    WHERE anchor IN {{keys:Array(String)}} AND {COMMITTED}"""
_ORIGINS = "SELECT id, text, raw_text, repost_of, parent FROM post_texts WHERE id IN {keys:Array(String)}"

TopicsOf = Callable[[Iterable[str]], dict[str, int]]  # of the stored posts that have one


def anchor_of(text: str, raw_text: str, repost_of: str | None, parent: str | None) -> str | None:
    """
    >>> anchor_of("同问", "同问", None, "7"), anchor_of("同问", "同问", "3", "7")
    ('7', '3')
    >>> anchor_of("同问 面涨价了", "同问", "3", "3")
    """
    if not repost_of:
        return parent
    return None if len(text) > len(raw_text) or original(raw_text) else repost_of


def anchors_in(posts: Batch) -> dict[str, str]:
    """By id, for those that have one."""
    if posts.arrow["repost_of"].null_count == posts.arrow["parent"].null_count == len(posts):
        return {}
    anchors = map(anchor_of, *(posts[name] for name in ("text", "raw_text", "repost_of", "parent")))
    return {post: anchor for post, anchor in zip(posts["id"], anchors, strict=True) if anchor and anchor != post}


def with_replies(
    store: Store, assignments: Mapping[str, Assignment], new: set[str], anchors: Mapping[str, str], topics_of: TopicsOf
) -> dict[str, Assignment]:
    """One commit's assignments, with those of the replies put right. `anchors` are those of its `new` posts."""
    assigned, anchors = dict(assignments), dict(anchors)
    for row in look_up(store, _ORIGINS, assignments.keys() - new):
        post = row.pop("id")
        anchors |= {post: anchor} if (anchor := anchor_of(**row)) else {}
    replies = defaultdict[str, list[tuple[str, float]]](list)
    for post, anchor in anchors.items():
        replies[anchor].append((post, assigned[post].created_at))
    stored = topics_of(replies.keys() - assigned.keys())
    leading = stored | {post: moved.topic for post, moved in assigned.items() if moved.topic != NO_TOPIC}
    followers = {post for post, anchor in anchors.items() if _leads_to(anchor, post, anchors, leading)}
    leading, settled = {post: topic for post, topic in leading.items() if post not in followers}, set[str]()
    while leading:
        settled |= leading.keys()
        for row in look_up(store, _REPLIES_TO, [post for post in leading if post in assigned]):
            replies[row["anchor"]].append((row["id"], row["time"]))
        following = {}
        for anchor, topic in leading.items():
            for post, time in replies.pop(anchor, ()):
                if post not in settled:
                    first = (assigned[post].first_topic or topic) if post in new else NO_TOPIC
                    assigned[post], following[post] = Assignment(post, time, topic, first), topic
        leading = following
    return assigned


def _leads_to(anchor: str | None, post: str, anchors: Mapping[str, str], placed: Mapping[str, int]) -> bool:
    """Whether a post has one above it that has a topic. Damaged ids can form a circle, whose posts have none."""
    seen, is_placed = {post}, False
    while anchor and anchor not in seen:
        seen.add(anchor)
        anchor, is_placed = anchors.get(anchor), is_placed or anchor in placed
    return is_placed and not anchor
