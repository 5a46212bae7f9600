"""The table of the largest topics."""

from rich import box
from rich.table import Column, Table
from rich.text import Text

from tingchao.cli.output import command, console, counted, minute, note
from tingchao.core.settings import Settings
from tingchao.core.timeline import Timeline, sparkline
from tingchao.notify.messages import dashboard_url
from tingchao.storage.read import stream
from tingchao.storage.read.periods import Period
from tingchao.storage.read.queries import Reader
from tingchao.storage.read.topics import largest
from tingchao.stream.remote import Remote
from tingchao.text.display import printable

_WIDE = 110  # columns; a narrower terminal gets the keywords under the label


def show_board(reader: Reader, settings: Settings, top: int) -> None:
    overview, topics = stream.overview(reader.store), largest(reader.store, top)
    if not topics:
        why = (
            " It takes posts with words on one subject, by several authors (see --min-authors)."
            if overview["posts"]
            else ""
        )
        note(f"No topics yet in {counted(overview['posts'], 'post')}.{why}")
        return
    screen = console()
    is_wide = screen.width >= _WIDE
    timeline = Timeline.over(overview["first"], overview["last"], settings.timezone, most_steps=18 if is_wide else 13)
    curves = stream.curves(reader.store, [topic["id"] for topic in topics], timeline, Period.of(timeline))

    numbers = [Column(name, justify="right", no_wrap=True) for name in ("Posts", "Authors")]
    table = Table(
        Column("ID", justify="right", no_wrap=True),
        Column("Topic", overflow="fold", ratio=1),
        *numbers,
        Column("Over time", no_wrap=True, style="cyan"),
        Column("State", no_wrap=True),
        *([Column("Keywords", style="dim", overflow="fold", ratio=1)] if is_wide else []),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        collapse_padding=True,
    )
    for topic in topics:
        label, keywords = Text(printable(topic["label"])), Text(printable(" ".join(topic["keywords"][:5])), "dim")
        label.append("".join(f" [{mark}]" for mark in topic["marks"]), "yellow")
        table.add_row(
            str(topic["id"]),
            label if is_wide else Text("\n").join([label, keywords]),
            f"{topic['posts']:,}",
            f"{topic['authors']:,}",
            sparkline(curves[topic["id"]]),
            topic["state"],
            *([keywords] if is_wide else []),
        )
    first, last = (minute(overview[end], settings.timezone) for end in ("first", "last"))
    share = overview["in_topics"] / overview["posts"]
    found, posts = counted(overview["topics"], "topic"), counted(overview["posts"], "post")
    screen.print(f"{found} in {posts} ({share:.0%} placed), {first} to {last}\n")
    screen.print(table)
    note("\nLook closer: " + command(f"topics {topics[0]['id']}", settings))
    if isinstance(reader.store, Remote):
        note(f"The dashboard is at {reader.store.url}/")
    else:
        note(f"For the dashboard, run `{command('serve', settings)}` and open {dashboard_url(settings)}/")
