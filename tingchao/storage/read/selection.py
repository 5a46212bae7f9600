"""Which rows of a table a reader wants, and the query that gives them."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import NamedTuple

from tingchao.core.text_filter import search_words
from tingchao.errors import InputError
from tingchao.storage.store import ticks

# These two take the parameter `topic`. A family is a survivor and the topics that have merged into it.
SURVIVOR = "(SELECT if(count() = 0, {topic:UInt64}, any(survivor)) FROM merges WHERE topic = {topic:UInt64})"
FAMILY = f"(SELECT topic FROM merges WHERE survivor = {SURVIVOR} UNION ALL SELECT {SURVIVOR})"
_HAS_TONE = (
    """raw_text != '' AND (created_at, id) IN (SELECT created_at, id FROM placement_rows WHERE tone = {tone:String})"""
)
HAS_WORDS = "arrayAll(word -> positionCaseInsensitiveUTF8({}, word) > 0, {{words:Array(String)}})"


@dataclass(frozen=True)
class Selection:
    """From `since` up to, but without, `until`. A merged topic stands for its survivor."""

    since: datetime | None = None
    until: datetime | None = None
    topic: int | None = None
    text: str | None = None  # words that must all occur
    author: str | None = None
    state: str | None = None
    kind: str | None = None
    limit: int | None = None
    offset: int = 0
    muted: bool | None = None
    fields: list[str] | None = None  # of topics or stories
    story: int | None = None  # `Reader` follows a merged one to its survivor
    tone: str | None = None  # of posts
    saying: list[int] | None = None  # topics that count as having `text`, which `Reader` finds from their posts

    @property
    def by_time_and_topic(self) -> "Selection":
        return Selection(self.since, self.until, self.topic, fields=self.fields, story=self.story)

    @property
    def parameters(self) -> dict[str, object]:
        """For the query that `Table.query` makes of it."""
        given = {name: value for name, value in asdict(self).items() if value is not None}
        if self.text is not None:
            given["words"] = search_words(given.pop("text"))
        return {name: ticks(value) if isinstance(value, datetime) else value for name, value in given.items()}


EVERYTHING = Selection()


class Table(NamedTuple):
    """A table as a user sees it. Each field is a piece of SQL.

    In those, `$period` stands for the selection's conditions on time, and `$within` for those on time and topic.
    """

    select: str
    order: str
    time: str = ""
    of_topic: str = f"topic = {SURVIVOR}"
    since: str = ""  # where it is not compared with `time`
    searched: str = "text"
    paged_in: str = ""  # a cheaper table with the same ids, in which a page's rows are chosen first
    among: str = "topic IN $ids"  # the rows of some topics, or with `is_of_stories` of some stories
    is_of_stories: bool = False
    has_topics: str = ""  # where `text` also finds the rows of the topics `saying` it
    is_of_posts: bool = False  # it has a row for each post, and so is read a stretch of time at a time

    def query(self, selection: Selection, *, newest_first: bool = False) -> str:
        where = self.where(selection)
        order = ", ".join(f"{column} DESC" for column in self.order.split(", ")) if newest_first else self.order
        limit = "" if selection.limit is None else " LIMIT {limit:UInt64} OFFSET {offset:UInt64}"
        if self.paged_in and limit:
            where, limit = f"id IN (SELECT id FROM {self.paged_in} WHERE {where} ORDER BY {order}{limit})", ""
        select = self.select.replace("$within", self.where(selection.by_time_and_topic))
        return f"{select} WHERE {where} ORDER BY {order}{limit}"

    def where(self, selection: Selection) -> str:
        if (not self.time and (selection.since or selection.until)) or (
            selection.topic is not None and not self.of_topic
        ):
            raise InputError("Rejects have no time or topic to be filtered by.")
        if not self.among and (selection.story is not None or selection.fields is not None):
            raise InputError("Rejects have no story or field to be filtered by.")
        described, story = ("story_descriptions", "id") if self.is_of_stories else ("descriptions", "story")
        among = self.among.replace("$ids", f"(SELECT id FROM {described} WHERE $chosen)")
        conditions = {
            "since": f"{self.since or self.time} >= fromUnixTimestamp64Milli({{since:Int64}})",
            "until": f"{self.time} < fromUnixTimestamp64Milli({{until:Int64}})",
            "topic": self.of_topic,
            "text": f"({HAS_WORDS.format(self.searched)} OR {self.has_topics if selection.saying else 0})",
            "author": "author = {author:String}",
            "tone": _HAS_TONE,
            "state": "state = {state:String}",
            "kind": "kind = {kind:String}",
            "muted": "muted = {muted:Bool}",
            "fields": among.replace("$chosen", "field IN {fields:Array(String)}"),
            "story": among.replace("$chosen", f"{story} = {{story:UInt64}}"),
        }
        asked = {name: sql for name, sql in conditions.items() if getattr(selection, name) is not None}
        period = " AND ".join(asked[edge] for edge in ("since", "until") if edge in asked)
        # With `1 AND` before them, ClickHouse 26.3 fails on `prevalence` when no row is selected.
        return " AND ".join(asked.values()).replace("$period", period or "1") or "1"
