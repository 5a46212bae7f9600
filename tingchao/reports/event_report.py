"""The event report (舆情专报), in the sections that analysts write."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta

from tingchao.core.emotions import EMOTIONS, TONE_OF, TONES
from tingchao.core.settings import Settings
from tingchao.core.timeline import Timeline
from tingchao.errors import TingchaoError
from tingchao.models.llm.client import Llm, is_configured
from tingchao.models.llm.report_draft import SUMMARY_LENGTH, Draft, draft_report
from tingchao.reports import sections
from tingchao.reports.charts import theme
from tingchao.reports.documents.blocks import (
    Bar,
    Bars,
    Block,
    Bullets,
    Columns,
    Document,
    Heading,
    Paragraph,
    Series,
    Table,
)
from tingchao.reports.event_facts import EventFacts
from tingchao.reports.focus import Focus
from tingchao.reports.voice import Voice, change
from tingchao.storage.read.periods import BUCKET_SECONDS, Period, moment_of
from tingchao.storage.store import Store
from tingchao.text.display import excerpt
from tingchao.text.watch_rules import rules_of

logger = logging.getLogger(__name__)

_REGIONS, _DAYS = 10, 14
_FEWEST_TONES = 20  # for a share to be compared with another
_EDGE = timedelta(minutes=30)  # after the data begins
_TURN = 0.1  # of the negative share


def event_report(store: Store, focus: Focus, period: Period, settings: Settings) -> Document:
    """Raises InputError if the period has no post of the focus."""
    facts = EventFacts(store, focus, period, settings)
    say = Voice(settings, moment_of(facts.period.until - 1))
    draft = _draft(facts, say) if is_configured(settings) else None
    notice = [Paragraph(say("is_draft"), "trouble")] if draft else []
    parts: dict[str, list[Block]] = {
        "summary": [*notice, Paragraph(draft.summary if draft else _summary(facts, say))],
        "origin": list(_origin(facts, say)),
        "volume": list(_volume(facts, say)),
        "tone": [*_tone(facts, say), *sections.viewpoint_blocks(facts.viewpoints, say)],
        "spread": list(sections.spread_blocks(facts.spread, say)),
        "assessment": [*notice, Bullets(draft.advice)] if draft else [Paragraph(say("your_assessment"), "quiet")],
        "data": [Paragraph(text, "quiet") for text in _basis(facts, say)],
    }
    blocks: list[Block] = [Paragraph(say.period(moment_of(facts.period.since), moment_of(facts.period.until)), "quiet")]
    for name, own in parts.items():
        blocks += [Heading(say(f"{name}_section")), *own]
    return Document(say("report_title", title=excerpt(focus.title, 60)), blocks, settings.language)


def _summary(facts: EventFacts, say: Voice) -> str:
    """How big, which way, how hostile, and then as much else as there is room for."""
    total, trend, peak = facts.total, facts.trend, facts.volume.peak
    assert peak
    movement = {"span": say.span(trend.seconds), "recent": trend.recent.posts, "earlier": trend.earlier.posts}
    shares = {"negative": total.negative_share, "positive": total.positive / max(total.with_tone, 1)}
    sentences = [
        say(
            "size_and_authors" if facts.spread.census.authors else "size",
            n=total.posts,
            authors=facts.spread.census.authors,
        ),
        say(f"trend_{trend.direction}", **movement),
        say("hostility", n=total.with_tone, **shares) if total.with_tone else say("no_tones"),
        _turn(facts, say),
        say("peaked", at=peak.start, n=peak.posts),
    ]
    if len(facts.developments) > 1:
        sentences.append(say("most_discussed", label=max(facts.developments, key=lambda t: t["posts"])["label"]))
    summary = ""
    for sentence in sentences:
        summary += sentence if len((summary + sentence).strip()) <= SUMMARY_LENGTH else ""
    return summary.strip()


def _turn(facts: EventFacts, say: Voice) -> str:
    recent, earlier = facts.trend.recent, facts.trend.earlier
    moved = recent.negative_share - earlier.negative_share
    if min(recent.with_tone, earlier.with_tone) < _FEWEST_TONES or abs(moved) < _TURN:
        return ""
    shares = {"recent": recent.negative_share, "earlier": earlier.negative_share}
    return say("turned_worse" if moved > 0 else "turned_better", span=say.span(facts.trend.seconds), **shares)


def _origin(facts: EventFacts, say: Voice) -> Iterator[Block]:
    if first := facts.spread.census.first:
        is_at_edge = (
            not facts.asked.since
            and first["created_at"] - facts.stream["first"] < _EDGE < facts.stream["last"] - facts.stream["first"]
        )
        yield Paragraph(
            say("began_with_data" if is_at_edge and facts.focus.kind != "post" else "began", at=first["created_at"])
        )
    else:
        yield Paragraph(say("erased"))
    yield from sections.origin_blocks(facts.spread, say)
    if not facts.developments:
        yield Paragraph(say("no_developments"))
        return
    yield Paragraph(say("developments", n=len(facts.developments)))
    rows = [
        (str(number), say.minute(t["began_at"]), t["label"], f"{t['posts']:,}", say.negative(t["tally"]))
        for number, t in enumerate(facts.developments, 1)
    ]
    yield Table(["#", *map(say, ("began_column", "development", "posts_column", "negative_column"))], rows, "llwrr")


def _volume(facts: EventFacts, say: Voice) -> Iterator[Block]:
    timeline, peak, total, before = facts.timeline, facts.volume.peak, facts.total, facts.before
    assert peak
    length, line = facts.period.until - facts.period.since, None
    if before:
        compared = say("volume_before", n=before.total.posts, change=change(total.posts, before.total.posts))
        earlier = before.steps(Timeline(timeline.origin - length, timeline.step, timeline.length))
        line = Series(say("before_column"), [step.posts for step in earlier], theme.INK) if before.buckets else None
    else:
        compared = say("before_not_covered" if facts.asked.since else "nothing_came_before")
    trend = facts.trend
    latest = {"span": say.span(trend.seconds), "recent": trend.recent.posts, "earlier": trend.earlier.posts}
    compared += say("latest_stretch", **latest, change=change(trend.recent.posts, trend.earlier.posts))
    yield Paragraph(say("size", n=total.posts) + compared + say("peaked", at=peak.start, n=peak.posts))
    marks = defaultdict[int, list[str]](list)
    for number, topic in enumerate(facts.developments):
        marks[timeline.position(topic["began_at"])].append(chr(ord("①") + number))
    shown = {step: "".join(numbers) for step, numbers in marks.items() if 0 <= step < timeline.length}
    stacks = say.by_tone(facts.volume.steps(timeline))
    chart = Columns(say("volume_chart", span=say.span(timeline.step)), say.labels(timeline), stacks, line, shown)
    yield chart
    if strays := total.posts - sum(chart.totals):
        yield Paragraph(say("strays", n=strays), "quiet")
    if 1 < len(facts.days) <= _DAYS:
        rows = [
            (f"{day:%Y-%m-%d}", f"{t.posts:,}", f"{t.posts / total.posts:.0%}", say.negative(t))
            for day, t in facts.days.items()
        ]
        yield Table(list(map(say, ("day", "posts_column", "share_column", "negative_column"))), rows, "wrrr")
    if not (regions := facts.spread.census.regions):
        yield Paragraph(say("no_regions"), "quiet")
        return
    ranked, known = sorted(regions.items(), key=lambda pair: (-pair[1], pair[0]))[:_REGIONS], regions.total()
    yield Bars(say("regions_chart", n=known), [Bar(name, n, f"{n:,} ({n / known:.0%})") for name, n in ranked])


def _tone(facts: EventFacts, say: Voice) -> Iterator[Block]:
    total, emotions = facts.total, facts.spread.census.emotions
    if not total.with_tone:
        yield Paragraph(say("no_tones"))
        return
    counts = {
        tone: say("count_and_share", n=getattr(total, tone), share=getattr(total, tone) / total.with_tone)
        for tone in TONES
    }
    yield Paragraph(say("tones", n=total.with_tone, **counts) + _turn(facts, say))
    ranked = sorted((e for e in EMOTIONS if emotions[e]), key=lambda e: (TONES.index(TONE_OF[e]), -emotions[e]))
    bars = [
        Bar(
            say(e),
            emotions[e],
            f"{emotions[e]:,} ({emotions[e] / emotions.total():.0%})",
            theme.TONE_COLOURS[TONE_OF[e]],
        )
        for e in ranked
    ]
    if bars:
        yield Bars(say("emotions_chart", n=emotions.total()), bars)


def _basis(facts: EventFacts, say: Voice) -> Iterator[str]:
    focus, stream, marks = facts.focus, facts.stream, facts.spread.census.marks
    extent = say.period(stream["first"], stream["last"] + timedelta(seconds=BUCKET_SECONDS))
    kind = "subject" if focus.watch and rules_of(focus.watch).subjects else focus.kind
    yield say("data_basis", n=stream["posts"], period=extent, zone=say.settings.timezone.key) + say(
        f"scope_{kind}", key=focus.key
    )
    yield say("method_basis") + (say("marks_basis", n=marks.total()) if marks else "")


def _draft(facts: EventFacts, say: Voice) -> Draft | None:
    """Where the LLM fails, the report is the one that needs none."""
    told = {
        "subject": facts.focus.title,
        "figures": _summary(facts, say),
        "developments": [f"{say.minute(topic['began_at'])} {topic['label']}" for topic in facts.developments],
        "viewpoints": [
            f"{one.statement} ({one.share:.0%}, {say(f'leans_{one.tone}')})" for one in facts.viewpoints.found
        ],
    }
    try:
        return draft_report(Llm(say.settings), told, say.settings.language)
    except TingchaoError as error:
        logger.warning("The LLM gave no draft (%s), so the summary is the figures' own.", error)
        return None
