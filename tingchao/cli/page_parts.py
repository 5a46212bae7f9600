"""What the page of a topic and that of a story share."""

from collections.abc import Sequence
from zoneinfo import ZoneInfo

from rich.table import Column, Table

from tingchao.cli.output import console, counted, minute
from tingchao.core.timeline import Timeline
from tingchao.storage.read import stream
from tingchao.storage.read.periods import Period
from tingchao.storage.read.queries import Reader
from tingchao.storage.store import Row
from tingchao.text.display import excerpt, printable

_BAR_WIDTH = 16
_EXCERPT_LENGTH = 140


def show_heading(kind: str, subject: Row) -> None:
    totals = [counted(subject["posts"], "post"), counted(subject["authors"], "author")]
    totals += [f"{subject[name]:,} {name}" for name in ("reposts", "comments", "likes") if subject[name]]
    screen = console()
    screen.print(f"{kind} {subject['id']}: {printable(subject['label'])}", style="bold")
    screen.print(f"{subject['state'].capitalize()}: {', '.join(totals)}")
    if subject["with_tone"]:
        shares = (f"{subject[tone] / subject['with_tone']:.0%} {tone}" for tone in ("negative", "positive"))
        screen.print(f"Tone: {', '.join(shares)}, of {counted(subject['with_tone'], 'post')}")
    if notes := [*subject.get("marks", ()), *["muted"] * subject["muted"]]:
        screen.print(f"Marked: {', '.join(notes)}")
    if subject["summary"]:
        screen.print(printable(subject["summary"]))
    screen.print(f"Keywords: {printable(' '.join(subject['keywords']))}")
    screen.print(f"Field: {subject['field']}")


def show_sections(sections: dict[str, Table]) -> None:
    screen = console()
    for title, table in sections.items():
        if table.row_count:
            screen.print(f"\n{title}", style="bold")
            screen.print(table)


def lifetime(reader: Reader, subject: Row, zone: ZoneInfo) -> Timeline:
    last = max(min(subject["last_bucket"], reader.stream_state()["clock"]), subject["first_bucket"])  # not a wrong date
    return Timeline.over(subject["first_bucket"], last, zone, most_steps=20)


def curve_table(
    reader: Reader, timeline: Timeline, curve: list[int], zone: ZoneInfo, title: str, remarks: Sequence[str]
) -> Table:
    """`remarks` has a text for each step, for the column that is named `title`."""
    traffic = stream.traffic(reader.store, timeline, Period.of(timeline))
    numbers = [Column(name, justify="right", no_wrap=True) for name in ("Posts", "Share")]
    columns = [Column("From", no_wrap=True), *numbers, Column(style="cyan", no_wrap=True), Column(title)]
    table = Table(*columns, box=None, pad_edge=False, header_style="dim")
    for position, count in enumerate(curve):
        table.add_row(
            minute(timeline.start(position, zone), zone),
            f"{count:,}",
            f"{count / traffic[position]:.0%}" if count else "",
            "█" * -(-count * _BAR_WIDTH // max(*curve, 1)),
            printable(remarks[position]),
        )
    return table


def label_line(label: Row, zone: ZoneInfo) -> tuple[str, str]:
    return minute(label["at"], zone), f"{label['name']} ({label['model'] or label['source']}: {label['why']})"


def post_line(post: Row, zone: ZoneInfo) -> tuple[str, str]:
    text = excerpt(post["text"], _EXCERPT_LENGTH) or "(erased, or without words)"
    return minute(post["created_at"], zone), f"{post['author']}\n{text}" if post["author"] else text


def grid(rows: list[tuple[str, str]]) -> Table:
    table = Table.grid(Column(no_wrap=True, style="dim"), Column(overflow="fold"), padding=(0, 2))
    for row in rows:
        table.add_row(*map(printable, row))
    return table
