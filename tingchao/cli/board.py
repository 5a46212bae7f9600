"""The tables of the largest stories and of the largest topics."""

from rich import box
from rich.table import Column, Table
from rich.text import Text

from tingchao.cli.output import command, console, counted, minute, note
from tingchao.core.settings import Settings
from tingchao.core.timeline import Timeline, sparkline
from tingchao.notify.messages import dashboard_url
from tingchao.storage.read import stories, stream, topics
from tingchao.storage.read.periods import Period
from tingchao.storage.store import Row, Store
from tingchao.stream.remote import Remote
from tingchao.text.display import printable

_WIDE = 110  # columns; a narrower terminal gets the field and the keywords under the label
_TOPICS_BENEATH = 4


def show_topics(store: Store, settings: Settings, top: int, fields: list[str] | None) -> None:
    found, board = topics.largest(store, top, fields), _Board(store, settings, "Topic")
    if not found:
        return board.explain_emptiness(fields)
    curves = board.curves([topic["id"] for topic in found])
    for topic in found:
        board.add(topic, curves[topic["id"]])
    board.show(counted(board.overview["topics"], "topic"), f"topics {found[0]['id']}")


def show_stories(store: Store, settings: Settings, top: int, fields: list[str] | None = None) -> None:
    found, board = stories.largest(store, top, fields), _Board(store, settings, "Story")
    if not found:
        return board.explain_emptiness(fields)
    curves = board.curves([topic for story in found for topic in story["topics"]])
    shown = [topic for story in found for topic in story["topics"][:_TOPICS_BENEATH]]
    described = {topic["id"]: topic for topic in topics.counted(store, shown)}
    for story in found:
        own = [described[topic] for topic in story["topics"] if topic in described]
        curve = [sum(step) for step in zip(*map(curves.__getitem__, story["topics"]), strict=True)]
        if len(story["topics"]) == 1:
            board.add(story | {"marks": own[0]["marks"] if own else []}, curve)
            continue
        board.add(story, curve)
        for topic in own:
            board.add_beneath(topic, curves[topic["id"]])
        if others := len(story["topics"]) - len(own):
            board.table.add_row("", f"  and {counted(others, 'more topic')}", style="dim")
    totals = f"{counted(stories.total(store), 'story')} of {counted(board.overview['topics'], 'topic')}"
    board.show(totals, f"story {found[0]['id']}")


class _Board:
    def __init__(self, store: Store, settings: Settings, kind: str) -> None:
        self._store, self._settings, self._screen = store, settings, console()
        self._is_wide, self.overview = self._screen.width >= _WIDE, stream.overview(store)
        wide = [Column("Field", no_wrap=True), Column("Keywords", style="dim", overflow="fold", ratio=1)]
        self.table = Table(
            Column("ID", justify="right", no_wrap=True),
            Column(kind, overflow="fold", ratio=1),
            *(Column(name, justify="right", no_wrap=True) for name in ("Posts", "Authors", "Negative")),
            Column("Over time", no_wrap=True, style="cyan"),
            Column("State", no_wrap=True),
            *(wide if self._is_wide else []),
            box=box.SIMPLE_HEAD,
            show_edge=False,
            collapse_padding=True,
        )

    def curves(self, topic_ids: list[int]) -> dict[int, list[int]]:
        first, last = self.overview["first"], self.overview["last"]
        timeline = Timeline.over(first, last, self._settings.timezone, most_steps=18 if self._is_wide else 13)
        return stream.curves(self._store, topic_ids, timeline, Period.of(timeline))

    def add(self, subject: Row, curve: list[int]) -> None:
        label, about = _marked(subject), [subject["field"], printable(" ".join(subject["keywords"][:5]))]
        if not self._is_wide:
            label.append(f"\n{': '.join(about)}", "dim")
        self.table.add_row(str(subject["id"]), label, *_figures(subject, curve), *(about if self._is_wide else []))

    def add_beneath(self, topic: Row, curve: list[int]) -> None:
        """Its id is not in the first column, where it would be taken for a story's."""
        line = Table.grid(Column(no_wrap=True), Column(overflow="fold"), padding=(0, 1))
        line.add_row(f"└ {topic['id']}", _marked(topic))
        self.table.add_row("", line, *_figures(topic, curve), style="dim")

    def explain_emptiness(self, fields: list[str] | None) -> None:
        if self.overview["topics"]:
            return note(
                f"Nothing that is not muted is in {' or '.join(fields)}." if fields else "Every topic is muted."
            )
        why = " It takes posts with words on one subject, by several authors (see --min-authors)."
        note(f"No topics yet in {counted(self.overview['posts'], 'post')}.{why if self.overview['posts'] else ''}")

    def show(self, totals: str, closer_look: str) -> None:
        overview, settings = self.overview, self._settings
        first, last = (minute(overview[end], settings.timezone) for end in ("first", "last"))
        posts, share = counted(overview["posts"], "post"), overview["in_topics"] / overview["posts"]
        self._screen.print(f"{totals} in {posts} ({share:.0%} placed), {first} to {last}\n")
        self._screen.print(self.table)
        note("\nLook closer: " + command(closer_look, settings))
        if isinstance(self._store, Remote):
            note(f"The dashboard is at {self._store.url}/")
        else:
            note(f"For the dashboard, run `{command('serve', settings)}` and open {dashboard_url(settings)}/")


def _marked(subject: Row) -> Text:
    marks = "".join(f" [{mark}]" for mark in subject.get("marks", ()))
    return Text(printable(subject["label"])).append(marks, "yellow")


def _figures(subject: Row, curve: list[int]) -> list[str]:
    negative = f"{subject['negative']:,}/{subject['with_tone']:,}" if subject["with_tone"] else ""
    return [f"{subject['posts']:,}", f"{subject['authors']:,}", negative, sparkline(curve), subject["state"]]
