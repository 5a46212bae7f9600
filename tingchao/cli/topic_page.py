"""One topic in full: its curve, keywords, lineage and posts."""

from collections import Counter, defaultdict
from zoneinfo import ZoneInfo

from rich.table import Column, Table

from tingchao.cli.output import command, console, counted, minute, note
from tingchao.core.settings import Settings
from tingchao.core.timeline import Timeline
from tingchao.errors import InputError
from tingchao.storage.read import posts, stream, topics
from tingchao.storage.read.digest import digest
from tingchao.storage.read.periods import ALL_TIME, Period
from tingchao.storage.read.queries import Reader, Selection
from tingchao.storage.store import Row, Store
from tingchao.text.display import excerpt, printable

_BAR_WIDTH = 16
_EXCERPT_LENGTH = 140


def show_topic(reader: Reader, settings: Settings, topic_id: int, post_count: int) -> None:
    topic, zone = topics.by_id(reader.store, topic_id), settings.timezone
    if topic is None:
        raise InputError(
            f"No topic has the id {topic_id}. An id that only assignments show is a candidate, with too few authors "
            f"to be listed. See the topics with: {command('topics', settings)}"
        )
    if topic["id"] != topic_id:
        note(f"Topic {topic_id} merged into topic {topic['id']}.")
    screen = console()
    totals = [counted(topic["posts"], "post"), counted(topic["authors"], "author")]
    totals += [f"{topic[name]:,} {name}" for name in ("reposts", "comments", "likes") if topic[name]]
    screen.print(f"Topic {topic['id']}: {printable(topic['label'])}", style="bold")
    screen.print(f"{topic['state'].capitalize()}: {', '.join(totals)}")
    if notes := [*topic["marks"], *["muted"] * topic["muted"]]:
        screen.print(f"Marked: {', '.join(notes)}")
    if topic["description"]:
        screen.print(printable(topic["description"]))
    screen.print(f"Keywords: {printable(' '.join(topic['keywords']))}")
    own, related = Selection(topic=topic["id"]), topics.related(reader.store, topic, 8)
    sections = {
        "Curve": _curve(reader, topic, zone),
        "Lineage": _grid([(minute(e["at"], zone), _event(e, topic["id"])) for e in reader.export("lineage", own)]),
        "Labels": _grid([_label(label, zone) for label in reader.export("labels", own) if label["name"]]),
        "Same story": _grid([(str(other["id"]), other["label"]) for other in related if other["is_same_story"]]),
        "Posts": _grid([_post(post, zone) for post in _first_and_leading(reader.store, topic, post_count)]),
    }
    for title, table in sections.items():
        if table.row_count:
            screen.print(f"\n{title}", style="bold")
            screen.print(table)


def _first_and_leading(store: Store, topic: Row, count: int) -> list[Row]:
    """In the order of time."""
    ranked = digest(store, topic, ALL_TIME, count)
    chosen = list(dict.fromkeys([*ranked.first[:1], *ranked.leading]))[:count]
    return sorted(posts.by_id(store, chosen).values(), key=lambda post: (post["created_at"], post["id"]))


def _curve(reader: Reader, topic: Row, zone: ZoneInfo) -> Table:
    last = max(min(topic["last_bucket"], reader.stream_state()["clock"]), topic["first_bucket"])  # not a wrong date
    timeline = Timeline.over(topic["first_bucket"], last, zone, most_steps=20)
    curve = stream.curves(reader.store, [topic["id"]], timeline, Period.of(timeline))[topic["id"]]
    traffic = stream.traffic(reader.store, timeline, Period.of(timeline))
    keywords: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for window in reader.export("keywords", Selection(topic=topic["id"])):
        # A window's keywords stand beside its first step that has posts.
        earliest = timeline.position(window["start"])
        position = next((p for p, count in enumerate(curve) if count and p >= earliest), -1)
        keywords[position].update(dict(zip(window["keywords"], window["weights"], strict=True)))
    numbers = [Column(name, justify="right", no_wrap=True) for name in ("Posts", "Share")]
    columns = [Column("From", no_wrap=True), *numbers, Column(style="cyan", no_wrap=True), Column("Keywords")]
    table = Table(*columns, box=None, pad_edge=False, header_style="dim")
    for position, count in enumerate(curve):
        table.add_row(
            minute(timeline.start(position, zone), zone),
            f"{count:,}",
            f"{count / traffic[position]:.0%}" if count else "",
            "█" * -(-count * _BAR_WIDTH // max(*curve, 1)),
            printable(" ".join(word for word, _ in keywords[position].most_common(5))),
        )
    return table


def _event(event: Row, topic_id: int) -> str:
    subject = "" if event["topic"] == topic_id else f"topic {event['topic']} "
    other = "it" if event["other"] == topic_id else f"topic {event['other']}"
    return subject + {"merged": f"merged into {other}", "split": f"split from {other}"}.get(
        event["event"], str(event["event"])
    )


def _label(label: Row, zone: ZoneInfo) -> tuple[str, str]:
    return minute(label["at"], zone), f"{label['name']} ({label['model'] or label['source']}: {label['why']})"


def _post(post: Row, zone: ZoneInfo) -> tuple[str, str]:
    text = excerpt(post["text"], _EXCERPT_LENGTH)
    return minute(post["created_at"], zone), f"{post['author']}\n{text}" if post["author"] else text


def _grid(rows: list[tuple[str, str]]) -> Table:
    table = Table.grid(Column(no_wrap=True, style="dim"), Column(overflow="fold"), padding=(0, 2))
    for row in rows:
        table.add_row(*map(printable, row))
    return table
