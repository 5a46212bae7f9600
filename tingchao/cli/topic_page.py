"""One topic in full: its curve, keywords, lineage and posts."""

from collections import Counter, defaultdict
from zoneinfo import ZoneInfo

from rich.table import Table

from tingchao.cli import page_parts as parts
from tingchao.cli.output import command, console, minute, note
from tingchao.core.settings import Settings
from tingchao.errors import InputError
from tingchao.storage.read import posts, stories, stream, topics
from tingchao.storage.read.digest import digest
from tingchao.storage.read.periods import ALL_TIME, Period
from tingchao.storage.read.queries import Reader, Selection
from tingchao.storage.store import Row, Store
from tingchao.text.display import printable


def show_topic(reader: Reader, settings: Settings, topic_id: int, post_count: int) -> None:
    topic, zone = topics.by_id(reader.store, topic_id), settings.timezone
    if topic is None:
        raise InputError(
            f"No topic has the id {topic_id}. An id that only assignments show is a candidate, with too few authors "
            f"to be listed. See the topics with: {command('topics', settings)}"
        )
    if topic["id"] != topic_id:
        note(f"Topic {topic_id} merged into topic {topic['id']}.")
    parts.show_heading("Topic", topic)
    for story in stories.described(reader.store, [topic["story"]]).values():
        console().print(f"Story {story['id']}: {printable(story['label'])}")
    own, related = Selection(topic=topic["id"]), topics.related(reader.store, topic, 8)
    events, labels = list(reader.export("lineage", own)), list(reader.export("labels", own))
    shown = _first_and_leading(reader.store, topic, post_count)
    parts.show_sections(
        {
            "Curve": _curve(reader, topic, zone),
            "Lineage": parts.grid([(minute(event["at"], zone), _event(event, topic["id"])) for event in events]),
            "Labels": parts.grid([parts.label_line(label, zone) for label in labels if label["name"]]),
            "Same story": parts.grid([(str(each["id"]), each["label"]) for each in related if each["is_same_story"]]),
            "Posts": parts.grid([parts.post_line(post, zone) for post in shown]),
        }
    )


def _first_and_leading(store: Store, topic: Row, count: int) -> list[Row]:
    """In the order of time."""
    ranked = digest(store, topic, ALL_TIME, count)
    chosen = list(dict.fromkeys([*ranked.first[:1], *ranked.leading]))[:count]
    return sorted(posts.by_id(store, chosen).values(), key=lambda post: (post["created_at"], post["id"]))


def _curve(reader: Reader, topic: Row, zone: ZoneInfo) -> Table:
    timeline = parts.lifetime(reader, topic, zone)
    curve = stream.curves(reader.store, [topic["id"]], timeline, Period.of(timeline))[topic["id"]]
    keywords: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for window in reader.export("keywords", Selection(topic=topic["id"])):
        # A window's keywords stand beside its first step that has posts.
        earliest = timeline.position(window["start"])
        position = next((p for p, count in enumerate(curve) if count and p >= earliest), -1)
        keywords[position].update(dict(zip(window["keywords"], window["weights"], strict=True)))
    remarks = [" ".join(word for word, _ in keywords[step].most_common(5)) for step in range(timeline.length)]
    return parts.curve_table(reader, timeline, curve, zone, "Keywords", remarks)


def _event(event: Row, topic_id: int) -> str:
    subject = "" if event["topic"] == topic_id else f"topic {event['topic']} "
    other = "it" if event["other"] == topic_id else f"topic {event['other']}"
    return subject + {"merged": f"merged into {other}", "split": f"split from {other}"}.get(
        event["event"], str(event["event"])
    )
