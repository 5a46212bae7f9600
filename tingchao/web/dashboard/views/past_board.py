"""Stories and their topics as they stood at a past moment."""

from tingchao.core.changes import State
from tingchao.core.timeline import Timeline
from tingchao.storage.read import board, stream
from tingchao.storage.read.periods import BUCKET_SECONDS, Period
from tingchao.storage.store import Row, Store
from tingchao.tracking.states import past_state

_MEMORY = 30 * 3600  # the rule has all but forgotten older posts
_LIVELIEST_FIRST = ("rising", "emerging", "steady", "fading", "ended")


def as_they_stood(store: Store, stories: list[Row], until: int) -> list[Row]:
    """A name that an analyst or the LLM gave holds for the past too.

    A story's own name and summary may tell of a topic that was yet to come. It then has those of its largest topic.
    """
    topics = [topic for story in stories for topic in story["topics"]]
    events = board.life_events(store, [topic for story in stories for topic in story["all_topic_ids"]], until)
    labels = board.labels_at(store, [topic["id"] for topic in topics if topic["labelled_by"] == "posts"], until)
    states = _states(store, topics, events, until)
    past = []
    for story in stories:
        own = [t | {"label": labels.get(t["id"], t["label"]), "state": states[t["id"]]} for t in story["topics"]]
        then = story | {"topics": own, "state": _state_of_story({topic["state"] for topic in own})}
        was_whole = len(story["all_topic_ids"]) > 1 and all(topic in events for topic in story["all_topic_ids"])
        if not was_whole:
            then["summary"] = own[0]["summary"]
            if story["labelled_by"] == "posts":
                then["label"] = own[0]["label"]
        past.append(then)
    return past


def _state_of_story(states: set[State]) -> State:
    """As the view story_descriptions works it out for the present."""
    liveliest = min(states, key=_LIVELIEST_FIRST.index)
    return "rising" if liveliest == "emerging" and states & {"steady", "fading"} else liveliest


def _states(store: Store, topics: list[Row], events: dict[int, Row], until: int) -> dict[int, State]:
    """Only the latest state is stored, so the Tracker's rule is put to the stored counts."""
    ids, period = [topic["id"] for topic in topics], Period(until - _MEMORY, until)
    timeline = Timeline(period.since, BUCKET_SECONDS, _MEMORY // BUCKET_SECONDS)
    curves = stream.curves(store, ids, timeline, period)
    states = {}
    for topic in topics:
        life, listed_at = events.get(topic["id"], {}), topic["listed_at"]
        counts = {period.since + (i + 0.5) * BUCKET_SECONDS: n for i, n in enumerate(curves[topic["id"]]) if n}
        states[topic["id"]] = past_state(counts, listed_at, life.get("revived"), life.get("faded"), until)
    return states
