"""A topic's state at a past moment. Only the latest is stored, so the Tracker's rule is put to the stored counts."""

from tingchao.core.changes import State
from tingchao.core.timeline import Timeline
from tingchao.storage.dashboard import board, stream
from tingchao.storage.read.periods import BUCKET_SECONDS, Period
from tingchao.storage.store import Row, Store
from tingchao.tracking.topic import Member, Topic

_MEMORY = 30 * 3600  # the rule has all but forgotten older posts


def states_at(store: Store, topics: list[Row], until: int) -> dict[int, State]:
    ids, period = [topic["id"] for topic in topics], Period(until - _MEMORY, until)
    timeline = Timeline(period.since, BUCKET_SECONDS, _MEMORY // BUCKET_SECONDS)
    curves, events = stream.curves(store, ids, timeline, period), board.life_events(store, ids, until)
    states = {}
    for topic in topics:
        life, listed_at = events.get(topic["id"], {}), topic["listed_at"].timestamp()
        counts = {period.since + (i + 0.5) * BUCKET_SECONDS: n for i, n in enumerate(curves[topic["id"]]) if n}
        states[topic["id"]] = _replayed(counts, listed_at, life.get("revived"), life.get("faded")).state(until)
    return states


def _replayed(counts: dict[float, int], listed_at: float, revived_at: float | None, faded_at: float | None) -> Topic:
    first = min([listed_at, *counts])
    topic = Topic(0, Member(0, "", first, 0, ""), first, 0)
    for time, posts in counts.items():
        topic.touch(time, 0)
        topic.counts = tuple(count + posts for count in topic.counts)
    # A refit can list a topic well after its last post, and then it is not news.
    last_before = max((time for time in counts if time < listed_at + BUCKET_SECONDS / 2), default=listed_at)
    topic.active_since = revived_at or min(listed_at, last_before + BUCKET_SECONDS / 2)
    topic.ended_at = faded_at if faded_at and faded_at > (revived_at or 0) else None
    return topic
