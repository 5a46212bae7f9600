"""The topic that each hashtag names. A post with that tag goes there, whatever its body says and however late it is."""

import numpy as np

from tingchao.core.compiled import compiled
from tingchao.tracking.parameters import HOMES
from tingchao.tracking.placement.hashtags import MAX_HASHTAGS
from tingchao.tracking.placement.records import TAGS

HOME = np.dtype([("tag", "u4"), ("row", "i4")])  # zeros in a free place
_WAYS = 8  # a new tag replaces the stalest of so many


def no_homes() -> np.ndarray:
    return np.zeros(MAX_HASHTAGS, HOME)


@compiled()
def home_of_post(slot: int, records: np.ndarray, latest: np.ndarray, homes: np.ndarray) -> int:
    """The row of the topic that all of its trusted tags name, or 0."""
    post = records[slot]
    row = home_of_tag(post.tags[0], post.time, latest, homes) if post.trust[0] >= HOMES.least_trust else 0
    for k in range(1, TAGS if row else 0):
        if post.trust[k] >= HOMES.rival_trust and home_of_tag(post.tags[k], post.time, latest, homes) != row:
            return 0
    return row


@compiled()
def home_of_tag(tag: int, time: float, latest: np.ndarray, homes: np.ndarray) -> int:
    first = _first_place(tag, homes)
    for home in homes[first : first + _WAYS]:
        if home.tag == tag and abs(time - latest[home.row].time) <= HOMES.longest_silence:
            return int(home.row)
    return 0


@compiled()
def could_claim(slot: int, held: np.ndarray, records: np.ndarray, latest: np.ndarray, homes: np.ndarray) -> bool:
    """Whether a post's leading tag has no home, and leads most of the tagged ones among the `held` exemplars."""
    post, leading, tagged = records[slot], 0, 0
    if post.trust[0] < HOMES.claiming_trust or home_of_tag(post.tags[0], post.time, latest, homes):
        return False
    for other in held:
        leading += records[other].tags[0] == post.tags[0]
        tagged += records[other].tags[0] != 0
    needed = HOMES.claiming_posts if tagged - leading < 2 else HOMES.contested_posts
    return leading >= needed and 2 * leading > tagged and leading >= HOMES.claiming_share * len(held)


@compiled()
def claim(row: int, records: np.ndarray, groups: np.ndarray, latest: np.ndarray, homes: np.ndarray) -> None:
    """Makes a group the home of its main tag, unless that has one."""
    held = groups[row].slots[: groups[row].count]
    for slot in held[::-1]:
        if could_claim(slot, held, records, latest, homes):
            tag = records[slot].tags[0]
            first = chosen = _first_place(tag, homes)
            for place in range(first, first + _WAYS):
                if homes[place].tag == tag:
                    chosen = place
                    break
                if latest[homes[place].row].number < latest[homes[chosen].row].number:
                    chosen = place
            homes[chosen].tag, homes[chosen].row = tag, row
            return


@compiled(inline="always")
def _first_place(tag: int, homes: np.ndarray) -> int:
    return tag % (len(homes) // _WAYS) * _WAYS
