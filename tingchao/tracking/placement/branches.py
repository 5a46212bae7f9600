"""A story's new turn comes with a hashtag of its own, and words so like the old that its posts join the old topic."""

from collections import Counter
from collections.abc import Container

from tingchao.tracking.clock import HOUR
from tingchao.tracking.placement.exemplars import Exemplars

BRANCH_AUTHORS = 4
_BURST = 2 * HOUR
_MOST_POSTS = 16  # a tag that a topic holds more of was merged into it on purpose
_LEAST_TRUST = 0.6


def branch_of(slot: int, topic: int, exemplars: Exemplars, announced: Container[int]) -> list[int]:
    """The topic's exemplars that leave with the newcomer in `slot`, since they lead with its tag. Mostly none."""
    records, tags = exemplars.records, exemplars.records["tags"]
    tag = tags.item(slot, 0)
    if not tag or tag in announced or records["trust"].item(slot, 0) < _LEAST_TRUST:
        return []
    slots = exemplars.slots(topic)
    leading = tags[slots, 0].tolist()
    if not BRANCH_AUTHORS - 1 <= leading.count(tag) < _MOST_POSTS:
        return []
    if max(Counter(other for other in leading if other not in (tag, 0)).values(), default=0) < 2:
        return []
    leaving = [held for held, other in zip(slots, leading, strict=True) if other == tag]
    burst = [held for held in [*leaving, slot] if abs(records["time"][held] - records["time"][slot]) <= _BURST]
    return leaving if len(set(records["author"][burst].tolist())) >= BRANCH_AUTHORS else []
