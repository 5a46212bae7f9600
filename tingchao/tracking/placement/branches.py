"""A story's new turn comes with a hashtag of its own, and words so like the old that its posts join the old topic."""

from collections import Counter
from collections.abc import Container

import numpy as np

from tingchao.core.compiled import compiled
from tingchao.tracking.parameters import BRANCHING
from tingchao.tracking.placement.exemplars import Exemplars


def branch_of(slot: int, topic: int, exemplars: Exemplars, announced: Container[int]) -> list[int]:
    """The topic's exemplars that leave with the newcomer in `slot`, since they lead with its tag. Mostly none."""
    records, tags = exemplars.records, exemplars.records["tags"]
    tag = tags.item(slot, 0)
    if not tag or tag in announced or not could_branch(slot, np.array(slots := exemplars.slots(topic)), records):
        return []
    leading = tags[slots, 0].tolist()
    if max(Counter(other for other in leading if other not in (tag, 0)).values(), default=0) < 2:
        return []
    leaving = [held for held, other in zip(slots, leading, strict=True) if other == tag]
    burst = [
        held for held in [*leaving, slot] if abs(records["time"][held] - records["time"][slot]) <= BRANCHING.within
    ]
    return leaving if len(set(records["author"][burst].tolist())) >= BRANCHING.authors else []


@compiled()
def could_branch(slot: int, held: np.ndarray, records: np.ndarray) -> bool:
    """Whether a few of the `held` exemplars lead with the newcomer's tag, and that is trusted."""
    post, sharing = records[slot], 0
    for other in held:
        sharing += records[other].tags[0] == post.tags[0]
    return bool(
        post.tags[0]
        and post.trust[0] >= BRANCHING.least_trust
        and BRANCHING.authors - 1 <= sharing < BRANCHING.most_posts
    )
