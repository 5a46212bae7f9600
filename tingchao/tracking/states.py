"""A topic's state at a past moment, for readers that have only its stored counts."""

from tingchao.core.changes import State
from tingchao.tracking.topic import Member, Topic

_HALF_BUCKET = 150.0


def past_state(
    counts: dict[float, int], listed_at: float, revived_at: float | None, faded_at: float | None, now: float
) -> State:
    """`counts` are its posts by the middle of their five minutes, in order. The other times are its latest by `now`.

    >>> past_state({150.0: 9}, 200.0, None, None, now=600.0), past_state({150.0: 9}, 200.0, None, None, now=30_000.0)
    ('emerging', 'fading')
    """
    first = min([listed_at, *counts])
    topic = Topic(0, Member(0, "", first, 0, ""), first, 0)
    for time, posts in counts.items():
        topic.touch(time, 0)
        topic.counts = tuple(count + posts for count in topic.counts)
    # A refit can list a topic well after its last post, and then it is not news.
    last_before = max((time for time in counts if time < listed_at + _HALF_BUCKET), default=listed_at)
    topic.active_since = revived_at or min(listed_at, last_before + _HALF_BUCKET)
    topic.ended_at = faded_at if faded_at and faded_at > (revived_at or 0) else None
    return topic.state(now)
