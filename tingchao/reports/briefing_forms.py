"""The briefing as a document, and as a message for a chat."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from tingchao.core.timeline import Timeline
from tingchao.reports.charts import theme
from tingchao.reports.documents.blocks import (
    Block,
    Bullets,
    Columns,
    Curve,
    Document,
    Heading,
    Paragraph,
    Series,
    Table,
)
from tingchao.reports.plain_text import harmless
from tingchao.reports.voice import Voice
from tingchao.reports.watch_digests import WatchDigest
from tingchao.storage.store import Row
from tingchao.text.display import excerpt

_TOPICS = 5  # beneath a story
_CHARTED = 6


@dataclass(frozen=True)
class Briefing:
    say: Voice
    since: datetime
    until: datetime
    summary: str
    limits: str
    timeline: Timeline
    traffic: list[int]
    watches: list[WatchDigest]
    health: list[Row]
    stories: list[Row]
    further: dict[str, list[Row]]  # by field
    movers: dict[str, list[Row]]  # by heading

    def document(self) -> Document:
        say = self.say
        blocks: list[Block] = [Paragraph(say.period(self.since, self.until), "quiet"), Paragraph(self.summary)]
        blocks += [Paragraph(self.limits, "strong")] if self.limits else []
        blocks += [Curve(self.traffic, say("traffic"))] if self.traffic else []
        sections: dict[str, list[Block]] = {
            "watch_heading": list(self._watches()),
            "health_heading": [Paragraph(self._told(alert), "trouble") for alert in self.health],
            "top_heading": list(self._stories()),
            "further_heading": list(self._further()),
            **{heading: [self._movers(stories)] for heading, stories in self.movers.items()},
        }
        for heading, own in sections.items():
            blocks += [Heading(say(heading)), *own] if own else []
        return Document(say("briefing"), blocks, say.settings.language)

    def message(self) -> str:
        say, colon = self.say, self.say("colon")
        opening = [f"{say('briefing')} {say('period', since=self.since, until=self.until)}", self.summary, self.limits]
        if active := [watch for watch in self.watches if watch.tally.posts or watch.alerts]:
            counts = (f"{watch.name} ({say('story_posts', posts=watch.tally.posts)})" for watch in active)
            opening.append(say("watch_heading") + colon + " · ".join(counts))
        opening += [say("health_heading") + colon + self._reason(alert) for alert in self.health[-2:]]
        top = [f"{n}. {s['label']} ({self._field(s['field'])} {s['posts']:,})" for n, s in enumerate(self.stories, 1)]
        further = [self._field(field) + colon + _labels(stories) for field, stories in self.further.items()]
        groups = [opening, top and [say("top_heading"), *top], further and [say("further_heading"), *further]]
        groups += [[say(heading) + colon + _labels(stories[:3])] for heading, stories in self.movers.items()]
        return "\n\n".join("\n".join(map(harmless, filter(None, lines))) for lines in groups if lines) + "\n"

    def _watches(self) -> Iterator[Block]:
        say = self.say
        rows = [
            (
                w.name,
                f"{w.tally.posts:,}",
                f"{w.posts_before:,}",
                say.negative(w.tally),
                f"{w.alerts:,}",
                Curve(w.curve, w.name),
            )
            for w in self.watches
        ]
        if rows:
            headers = ("watch", "posts_column", "before_column", "negative_column", "hits_column", "curve")
            yield Table(list(map(say, headers)), rows, "wrrrrr")
        for watch in (watch for watch in self.watches if watch.alerts):
            yield Heading(watch.name, 2)
            for alert in watch.leading:
                yield Paragraph(self._told(alert, alert["label"] if alert["posts"] > 1 else None))
                if alert["match"]:
                    yield say.quote(alert["match"][0], said=str(alert["match"][1]))
            if others := watch.alerts - len(watch.leading):
                yield Paragraph(say("more_hits", count=others), "quiet")

    def _stories(self) -> Iterator[Block]:
        say, colon = self.say, self.say("colon")
        if len(self.stories) > 1:
            stacks = [Series(excerpt(s["label"], 16), s["curve"], theme.colour(n)) for n, s in enumerate(self.stories)]
            yield Columns(
                say("top_chart", span=say.span(self.timeline.step)), say.labels(self.timeline), stacks[:_CHARTED]
            )
        for number, story in enumerate(self.stories, 1):
            yield Heading(f"{number}. {story['label']}" + "".join(f" ({say(mark)})" for mark in story["marks"]), 2)
            if story["summary"]:
                yield Paragraph(story["summary"])
            facts = [f"{self._field(story['field'])} · {story['figures']}"]
            facts.append(say("keywords") + colon + " ".join(story["keywords"][:6]))
            if len(story["all_topic_ids"]) > 1:
                topics = " · ".join(f"{topic['label']} ({topic['posts']:,})" for topic in story["topics"][:_TOPICS])
                others = len(story["topics"]) - _TOPICS
                facts.append(
                    say("its_topics") + colon + topics + f" {say('further_topics', count=others)}" * (others > 0)
                )
            yield Bullets(facts)
            yield Curve(story["curve"], say("story_peak", at=story["peak"]))
            yield from (say.quote(post, post["role"]) for post in story["quotes"])

    def _further(self) -> Iterator[Block]:
        for field, stories in self.further.items():
            yield Heading(self._field(field), 2)
            gists = (self.say("colon").join(filter(None, (s["label"], s["summary"]))) for s in stories)
            sizes = (self.say("story_posts", posts=story["posts"]) for story in stories)
            yield Bullets([f"{size} · {gist}" for size, gist in zip(sizes, gists, strict=True)])

    def _movers(self, stories: list[Row]) -> Table:
        rows = [
            (
                s["label"],
                self._field(s["field"]),
                f"{s['posts']:,}",
                f"{s['posts_before']:,}",
                Curve(s["long_curve"], s["label"]),
            )
            for s in stories
        ]
        return Table(
            list(map(self.say, ("story", "field", "posts_column", "before_column", "curve_column"))), rows, "wlrrr"
        )

    def _told(self, alert: Row, label: str | None = None) -> str:
        return f"{self.say.minute(alert['at'])} {label + self.say('colon') if label else ''}{self._reason(alert)}"

    def _reason(self, alert: Row) -> str:
        return str(alert["reason_zh" if self.say.settings.language == "zh" else "reason"])

    def _field(self, field: str) -> str:
        return self.say(f"field_{field}")


def _labels(stories: list[Row]) -> str:
    return " · ".join(story["label"] for story in stories)
