"""A story's new turn comes with a hashtag of its own, and words so like the old that its posts join the old topic."""

from collections import Counter

from tingchao.tracking.clock import HOUR
from tingchao.tracking.fused.exemplars import Exemplars

BRANCH_AUTHORS = 4
_BURST = 2 * HOUR
_MOST_POSTS = 8  # a tag that a topic holds more of was merged into it on purpose
_LEAST_TRUST = 0.6
_FOUNDERS, _FOUNDING_USES = 5, 3


def branch_of(slot: int, topic: int, exemplars: Exemplars) -> list[int]:
    """The topic's exemplars that leave with the newcomer in `slot`, since they lead with its tag. Mostly none."""
    records, tags = exemplars.records, exemplars.records["tags"]
    if records["trust"][slot, 0] < _LEAST_TRUST:
        return []
    slots, tag = exemplars.slots(topic), tags.item(slot, 0)
    leading = tags[slots, 0].tolist()
    if not BRANCH_AUTHORS - 1 <= leading.count(tag) < _MOST_POSTS:
        return []
    other_tags = Counter(other for other in leading if other not in (tag, 0))
    if max(other_tags.values(), default=0) < 2 or (tags[slots[:_FOUNDERS]] == tag).sum() >= _FOUNDING_USES:
        return []
    leaving = [held for held, other in zip(slots, leading, strict=True) if other == tag]
    burst = [held for held in [*leaving, slot] if abs(records["time"][held] - records["time"][slot]) <= _BURST]
    return leaving if len(set(records["author"][burst].tolist())) >= BRANCH_AUTHORS else []
