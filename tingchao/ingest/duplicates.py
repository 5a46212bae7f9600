"""Tells new posts from copies of known ones. Ids are looked up, not held in memory."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime, time, timedelta
from itertools import chain, pairwise

import msgspec

from tingchao.core.post import Copy, Post, Reject
from tingchao.ingest.ids import may_be_rounded, may_be_row_number
from tingchao.ingest.made_ids import ids_nearby, is_exact
from tingchao.ingest.records import UNDATED
from tingchao.ingest.times import BEIJING

_SAME_TIME = timedelta(minutes=1)  # some crawlers drop the seconds
_MISREAD_TIME = timedelta(days=2)  # no reading of one post's time is further off
_SAME_WORDS = 0.6
_SHORTEST_EXCERPT = 6
_HASHTAG = re.compile("#[^#]{1,40}#")

LookUp = Callable[[list[str]], dict[str, Copy]]


@dataclass
class Deduplicated:
    new: list[Post] = field(default_factory=list)
    recrawls: list[Post] = field(default_factory=list)  # each under the id of its first copy
    clashes: list[Reject] = field(default_factory=list)
    verdicts: list[Post | Reject | None] = field(default_factory=list)  # for each post in turn; None for a copy


def deduplicate(posts: list[Post], look_up: LookUp) -> Deduplicated:
    """The first copy wins. Another post under a known id, as when each sheet numbers its rows, is a reject."""
    possible = list(map(_possible_ids, posts))
    known = look_up(list(dict.fromkeys(chain.from_iterable(possible))))
    own = {post.id for post in posts}
    if not known and len(own) == len(posts) and all(own.isdisjoint(others[1:]) for others in possible if others[1:]):
        return Deduplicated(list(posts), verdicts=list(posts))
    deduplicated = Deduplicated()
    for post in posts:
        if post.id in known and _is_twin(post, known[post.id]):
            post = replace(post, id=_twin_id(post))
        first = known.get(post.id)
        if first is None and (alias := _stored_alias(post, known)):
            deduplicated.recrawls.append(replace(post, id=alias))
            deduplicated.verdicts.append(None)
        elif first is None:
            known[post.id] = Copy.of(post)
            deduplicated.new.append(post)
            deduplicated.verdicts.append(post)
        elif _is_copy(post, first):
            deduplicated.recrawls.append(post)
            deduplicated.verdicts.append(None)
        else:
            reason = f"id {post.id} belongs to a post of another time and text; if ids are row numbers, leave them out"
            deduplicated.clashes.append(Reject("", 0, reason, msgspec.json.encode(post).decode()))
            deduplicated.verdicts.append(deduplicated.clashes[-1])
    return deduplicated


def _possible_ids(post: Post) -> list[str]:
    ids = [post.id]
    if post.aliases or "-" in post.id:
        ids += [*post.aliases, *(near for near, _, _ in ids_nearby(post))]
    return [*ids, _twin_id(post)] if may_be_rounded(post.id) else ids


def _stored_alias(post: Post, known: dict[str, Copy]) -> str | None:
    for near, earliest, latest in ids_nearby(post):
        if near in known and earliest < known[near].created_at < latest:
            return near
    for alias in post.aliases:
        if alias in known and _is_aliased(post, alias, known[alias]):
            return alias
    return None


def _is_aliased(post: Post, alias: str, first: Copy) -> bool:
    """An alias that was made from the time, author and text says more than one that may be the parent's id."""
    if not is_exact(alias) and (post.created_at != first.created_at or _is_by_another(post, first)):
        return False
    return not any(map(str.isalnum, first.text)) or _reads_like(post, first)


def _is_copy(post: Post, first: Copy) -> bool:
    """An erased post is like any, so that it cannot come back, not even as a reject."""
    gap, is_by_another = abs(post.created_at - first.created_at), _is_by_another(post, first)
    is_same_moment = gap < _SAME_TIME and _has_time_of_day(post.created_at)
    if not may_be_row_number(post.id):
        return first.is_erased or (is_same_moment and not is_by_another) or _reads_like(post, first)
    if first.is_erased:
        return gap < _MISREAD_TIME
    if is_same_moment and post.author and post.author == first.author:
        return True
    return (is_same_moment or (gap < _SAME_TIME and not is_by_another)) and _has_same_words(post, first)


def _has_time_of_day(moment: datetime) -> bool:
    return moment != UNDATED and moment.astimezone(BEIJING).time() != time()


def _is_by_another(post: Post, first: Copy) -> bool:
    if not post.author or not first.author or post.author == first.author:
        return False
    return "\ufffd" not in post.author + first.author and _garbled(post.author) != first.author


def _has_same_words(post: Post, first: Copy) -> bool:
    """The same but for what a reading adds, cuts or damages. Rows of two sheets may differ by a name alone."""
    shorter, longer = sorted((post.text, first.text), key=len)
    if post.raw_text == first.raw_text or (shorter == longer != ""):
        return True
    if len(_HASHTAG.sub("", shorter)) >= _SHORTEST_EXCERPT and shorter.rstrip(".…") in longer:
        return True
    if "\ufffd" in post.raw_text + first.raw_text and _shares_pairs(post.raw_text, first.raw_text):
        return True
    return not post.raw_text.isascii() and _garbled(post.raw_text).strip() == first.raw_text.strip()


def _reads_like(post: Post, first: Copy) -> bool:
    """Crawlers cut and clean a text differently."""
    return _has_same_words(post, first) or _shares_pairs(post.text, first.text)


def _shares_pairs(one: str, other: str) -> bool:
    fewer, more = sorted((_character_pairs(one), _character_pairs(other)), key=len)
    return bool(fewer) and len(fewer & more) >= _SAME_WORDS * len(fewer)


def _character_pairs(text: str) -> set[tuple[str, str]]:
    """Without hashtags, which different posts share."""
    return set(pairwise(filter(str.isalnum, _HASHTAG.sub("", text) or text)))


def _garbled(text: str) -> str:
    """As it is stored where a UTF-8 file was taken for GB18030."""
    return text.encode().decode("gb18030", errors="replace")


def _is_twin(post: Post, first: Copy) -> bool:
    """Another post of the same second, whose id a spreadsheet rounded to the same number."""
    if not may_be_rounded(post.id) or first.is_erased or (post.author and post.author == first.author):
        return False
    return not _reads_like(post, first)


def _twin_id(post: Post) -> str:
    return f"{post.id}-{hashlib.blake2b(post.text.encode(), digest_size=3).hexdigest()}"
