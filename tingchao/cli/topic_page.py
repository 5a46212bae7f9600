"""One topic in full: its curve, keywords, lineage and posts."""

from collections import Counter, defaultdict
from datetime import datetime
from zoneinfo import ZoneInfo

from rich.table import Column, Table

from tingchao.cli.output import command, console, counted, note, printable
from tingchao.core.settings import Settings
from tingchao.core.timeline import Timeline
from tingchao.errors import InputError
from tingchao.storage.read.queries import Reader, Selection
from tingchao.storage.store import Row

_BAR_WIDTH = 16
_EXCERPT_LENGTH = 140


def show_topic(reader: Reader, settings: Settings, topic_id: int, post_count: int) -> None:
    topic, zone = reader.topic(topic_id), settings.timezone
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
    own = Selection(topic=topic["id"])
    sections = {
        "Curve": _curve(reader, topic, zone),
        "Lineage": _grid([(_minute(e["at"], zone), _event(e, topic["id"])) for e in reader.export("lineage", own)]),
        "Labels": _grid([_label(label, zone) for label in reader.export("labels", own) if label["name"]]),
        "Same story": _grid([(str(other["id"]), other["label"]) for other in reader.related_topics(topic, 8)]),
        "Posts": _grid([_post(post, zone) for post in reader.first_and_leading_posts(topic, post_count)]),
    }
    for title, table in sections.items():
        if table.row_count:
            screen.print(f"\n{title}", style="bold")
            screen.print(table)


def _curve(reader: Reader, topic: Row, zone: ZoneInfo) -> Table:
    last = max(min(topic["last_bucket"], reader.stream_state()["clock"]), topic["first_bucket"])  # not a wrong date
    timeline = Timeline.over(topic["first_bucket"], last, zone, most_steps=20)
    posts = {row["position"]: row["posts"] for row in reader.curves([topic["id"]], timeline.origin, timeline.step)}
    traffic = reader.traffic(timeline.origin, timeline.step)
    keywords: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for window in reader.export("keywords", Selection(topic=topic["id"])):
        # A window's keywords stand beside its first step that has posts.
        position = min((p for p in posts if p >= timeline.position(window["start"])), default=-1)
        keywords[position].update(dict(zip(window["keywords"], window["weights"], strict=True)))
    numbers = [Column(name, justify="right", no_wrap=True) for name in ("Posts", "Share")]
    columns = [Column("From", no_wrap=True), *numbers, Column(style="cyan", no_wrap=True), Column("Keywords")]
    table = Table(*columns, box=None, pad_edge=False, header_style="dim")
    for position in range(timeline.length):
        count = posts.get(position, 0)
        table.add_row(
            _minute(timeline.start(position, zone), zone),
            f"{count:,}",
            f"{count / traffic[position]:.0%}" if count else "",
            "█" * -(-count * _BAR_WIDTH // max(posts.values())),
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
    return _minute(label["at"], zone), f"{label['name']} ({label['model'] or label['source']}: {label['why']})"


def _post(post: Row, zone: ZoneInfo) -> tuple[str, str]:
    text = post["text"][:_EXCERPT_LENGTH] + ("…" if len(post["text"]) > _EXCERPT_LENGTH else "")
    return _minute(post["created_at"], zone), f"{post['author']}\n{text}" if post["author"] else text


def _grid(rows: list[tuple[str, str]]) -> Table:
    table = Table.grid(Column(no_wrap=True, style="dim"), Column(overflow="fold"), padding=(0, 2))
    for row in rows:
        table.add_row(*map(printable, row))
    return table


def _minute(moment: datetime, zone: ZoneInfo) -> str:
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M}"
