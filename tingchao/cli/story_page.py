"""One story in full: its first post, its peak, its developments on its curve, and its lineage."""

from zoneinfo import ZoneInfo

from rich.table import Table

from tingchao.cli import page_parts as parts
from tingchao.cli.output import console, counted, minute, note
from tingchao.storage.read import stories
from tingchao.storage.read.periods import Period
from tingchao.storage.read.queries import Reader, Selection
from tingchao.storage.store import Row

_CAUSES = {"tracker": "", "analyst": " (by an analyst)", "undo": " (an edit undone)"}


def show_story(reader: Reader, zone: ZoneInfo, story_id: int) -> None:
    store = reader.store
    story = stories.by_id(store, story_id)
    if story["id"] != story_id:
        note(f"Story {story_id} merged into story {story['id']}.")
    parts.show_heading("Story", story)
    if peak := stories.peak(store, story):
        console().print(f"Peak: {counted(peak.posts, 'post')} in the hour from {minute(peak.start, zone)}")
    first, developments = stories.first_post(store, story), stories.developments(store, story)
    events, labels = stories.lineage(store, story["id"]), reader.export("story_labels", Selection(story=story["id"]))
    parts.show_sections(
        {
            "First post": parts.grid([parts.post_line(first, zone)] if first else []),
            "Curve": _curve(reader, story, developments, zone),
            "Developments": parts.grid([_development(topic, zone) for topic in developments]),
            "Lineage": parts.grid([(minute(e["at"], zone), _event(e, story["id"])) for e in events]),
            "Labels": parts.grid([parts.label_line(label, zone) for label in labels if label["name"]]),
        }
    )


def _curve(reader: Reader, story: Row, developments: list[Row], zone: ZoneInfo) -> Table:
    timeline = parts.lifetime(reader, story, zone)
    begun: list[list[str]] = [[] for _ in range(timeline.length)]
    for topic in developments:
        begun[min(timeline.position(topic["began_at"]), timeline.length - 1)].append(topic["label"])
    curve = stories.curve(reader.store, story, timeline, Period.of(timeline))
    return parts.curve_table(reader, timeline, curve, zone, "Begins", ["\n".join(labels) for labels in begun])


def _development(topic: Row, zone: ZoneInfo) -> tuple[str, str]:
    facts = f"topic {topic['id']}, {counted(topic['posts'], 'post')}, {topic['state']}{', muted' * topic['muted']}"
    return minute(topic["began_at"], zone), f"{topic['label']} ({facts})\n{topic['summary']}".rstrip()


def _event(event: Row, story_id: int) -> str:
    topic, other = f"topic {event['topic']}", f"story {event['other']}"
    if event["event"] == "merged":
        said = f"merged into {other}" if event["story"] == story_id else f"story {event['story']} merged into it"
    elif event["story"] != story_id:
        said = f"{topic} left for story {event['story']}"
    elif event["other"] == story_id:
        said = f"{topic} stayed"
    else:
        said = f"born with {topic}" if event["event"] == "born" else f"{topic} joined"
        said += f", from {other}" if event["other"] else ""
    return said + _CAUSES[event["cause"]]
