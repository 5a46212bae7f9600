"""A topic's state at a past moment. Only the latest is stored, so the Tracker's rule is put to the stored counts."""

from tingchao.core.changes import State
from tingchao.core.timeline import Timeline
from tingchao.storage.read import board, stream
from tingchao.storage.read.periods import BUCKET_SECONDS, Period
from tingchao.storage.store import Row, Store
from tingchao.tracking.states import past_state

_MEMORY = 30 * 3600  # the rule has all but forgotten older posts


def states_at(store: Store, topics: list[Row], until: int) -> dict[int, State]:
    ids, period = [topic["id"] for topic in topics], Period(until - _MEMORY, until)
    timeline = Timeline(period.since, BUCKET_SECONDS, _MEMORY // BUCKET_SECONDS)
    curves, events = stream.curves(store, ids, timeline, period), board.life_events(store, ids, until)
    states = {}
    for topic in topics:
        life, listed_at = events.get(topic["id"], {}), topic["listed_at"].timestamp()
        counts = {period.since + (i + 0.5) * BUCKET_SECONDS: n for i, n in enumerate(curves[topic["id"]]) if n}
        states[topic["id"]] = past_state(counts, listed_at, life.get("revived"), life.get("faded"), until)
    return states
