"""Stories and their topics as they stood at a past moment."""

from tingchao.core.changes import State
from tingchao.core.timeline import Timeline
from tingchao.storage.read import board, stream
from tingchao.storage.read.periods import ALL_TIME, BUCKET_SECONDS, Period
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
    labels = labels_then(store, topics, until)
    states = _states(store, topics, events, until)
    past, renamed = [], _renamed(store, [topic for story in stories for topic in story["all_topic_ids"]], until)
    for story in stories:
        own = [t | {"label": labels[t["id"]], "state": states[t["id"]]} for t in story["topics"]]
        was_whole = _was_whole(story["all_topic_ids"], events)
        then = story | {"topics": own, "state": _state_of_story({topic["state"] for topic in own})}
        then["label"] = _name_then(story, renamed, own[0]["label"], was_whole=was_whole)
        past.append(then if was_whole else then | {"summary": own[0]["summary"]})
    return past


def labels_then(store: Store, topics: list[Row], until: int) -> dict[int, str]:
    taken = board.labels_at(store, [topic["id"] for topic in topics if topic["labelled_by"] == "posts"], until)
    return {topic["id"]: taken.get(topic["id"]) or topic["label"] for topic in topics}


def story_names_then(store: Store, stories: list[Row], topics: list[Row], until: int) -> dict[int, str]:
    """As on the board. `topics` are those of its period, largest first, with the labels that they had then."""
    ids = [topic for story in stories for topic in story["topics"]]
    events, renamed = board.life_events(store, ids, until), _renamed(store, ids, until)
    largest = {topic["story"]: topic["label"] for topic in reversed(topics)}
    return {
        story["id"]: _name_then(story, renamed, largest[story["id"]], was_whole=_was_whole(story["topics"], events))
        for story in stories
    }


def _renamed(store: Store, topic_ids: list[int], until: int) -> dict[str, str]:
    """For each of today's labels from posts, the one that its topic had then."""
    then, now = (board.labels_at(store, topic_ids, moment) for moment in (until, ALL_TIME.until))
    return {now[topic]: label for topic, label in then.items()}


def _name_then(story: Row, renamed: dict[str, str], largest: str, *, was_whole: bool) -> str:
    """A name from the posts is the label of one of its topics, perhaps after their subject."""
    name: str = story["label"]
    if story["labelled_by"] != "posts":
        return name
    subject, colon, label = name.partition("：")
    return renamed.get(name, subject + colon + renamed.get(label, label)) if was_whole else largest


def _was_whole(topic_ids: list[int], events: dict[int, list[Row]]) -> bool:
    return len(topic_ids) > 1 and all(topic in events for topic in topic_ids)


def _last_turns(events: list[Row]) -> tuple[int | None, int | None]:
    """When a topic last came back, and when it ended, if it has. With parts, it lives as long as any of them does."""
    live, parts, revived_at, faded_at = set[int](), {event["topic"] for event in events}, None, None
    for event in events:
        if event["event"] == "faded":
            live.discard(event["topic"])
            faded_at = None if live else event["at"]
        elif event["event"] == "merged":
            if event["topic"] in live and event["other"] in parts:
                live = live - {event["topic"]} | {event["other"]}
        elif event["topic"] not in live:
            revived_at = event["at"] if faded_at else revived_at
            live, faded_at = live | {event["topic"]}, None
    return revived_at, faded_at


def _state_of_story(states: set[State]) -> State:
    """As the view story_descriptions works it out for the present."""
    liveliest = min(states, key=_LIVELIEST_FIRST.index)
    return "rising" if liveliest == "emerging" and states & {"steady", "fading"} else liveliest


def _states(store: Store, topics: list[Row], events: dict[int, list[Row]], until: int) -> dict[int, State]:
    """Only the latest state is stored, so the Tracker's rule is put to the stored counts."""
    ids, period = [topic["id"] for topic in topics], Period(until - _MEMORY, until)
    timeline = Timeline(period.since, BUCKET_SECONDS, _MEMORY // BUCKET_SECONDS)
    curves = stream.curves(store, ids, timeline, period)
    states = {}
    for topic in topics:
        counts = {period.since + (i + 0.5) * BUCKET_SECONDS: n for i, n in enumerate(curves[topic["id"]]) if n}
        states[topic["id"]] = past_state(counts, topic["listed_at"], *_last_turns(events.get(topic["id"], [])), until)
    return states
