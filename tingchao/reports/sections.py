"""Viewpoints and spread as blocks, for the event report, the dashboard and the command line alike."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from tingchao.core.timeline import Timeline
from tingchao.reports.documents.blocks import Block, Columns, Curve, Heading, Paragraph, Series, Table
from tingchao.reports.spread import Spread
from tingchao.reports.viewpoints import Viewpoints
from tingchao.reports.voice import Voice

_QUOTATIONS = 2
_DEPTH_COLOURS = ("#1f6f8b", "#5fb49c", "#e8913a", "#c8443c")  # the last is for all that are deeper too
_PICTURED = 0.95  # of the reposts; the rest trickle in for months


def viewpoint_blocks(viewpoints: Viewpoints, say: Voice) -> Iterator[Block]:
    if not viewpoints.found:
        yield Paragraph(say("no_viewpoints", n=viewpoints.sampled, news=viewpoints.news_share))
        return
    shares = {"news": viewpoints.news_share, "other": viewpoints.other_share}
    yield Paragraph(say("viewpoints_basis", n=viewpoints.sampled, **shares))
    for number, one in enumerate(viewpoints.found, 1):
        is_quoted = one.worded_by == "posts"
        statement = say("quoted_unsigned", words=one.statement.strip('“”"')) if is_quoted else one.statement
        yield Heading(say("viewpoint", number=number, statement=statement), 2)
        figures = {"share": one.share, "n": one.tally.posts, "tone": say(f"leans_{one.tone}")}
        facts = say("viewpoint_figures", **figures, words=say("comma").join(one.keywords[:4]))
        yield Paragraph(facts + say("worded_by_llm") * (not is_quoted), "quiet")
        if is_quoted:
            yield replace(say.quote(one.quotations[0], "statement_source"), text="")
        yield from (say.quote(post, said=post["words"]) for post in one.quotations[is_quoted:][:_QUOTATIONS])


def origin_blocks(spread: Spread, say: Voice) -> Iterator[Block]:
    first, verified = spread.census.first, spread.census.first_verified
    if first:
        yield say.quote(first, "first_and_verified" if first == verified else "first_post")
    if verified and verified != first:
        yield say.quote(verified, "first_verified")
    elif not verified and spread.census.with_verified:
        yield Paragraph(say("none_verified"), "quiet")


def spread_blocks(spread: Spread, say: Voice) -> Iterator[Block]:
    if not spread.census.posts:
        yield Paragraph(say("no_such_posts"))
        return
    yield Heading(say("sources_heading"), 2)
    if spread.census.sources:
        rows = [(row["source"], f"{row['posts']:,}", say.minute(row["first_at"])) for row in spread.census.sources]
        yield Table([say("cited_source"), say("citing_posts"), say("first_cited")], rows, "wrr")
    else:
        yield Paragraph(say("no_sources"))
    if spread.reposts:
        yield from _reposts(spread, say)
    if accounts := [row for row in spread.census.accounts if row["reactions"] or row["followers"] or row["posts"] > 2]:
        yield Heading(say("accounts_heading"), 2)
        columns: dict[str, list[object]] = {
            "account": [row["account"] for row in accounts],
            "posts_column": [row["posts"] for row in accounts],
            "reactions": [row["reactions"] or None for row in accounts],
            **{name: [row[name] for row in accounts] for name in ("followers", "verified")},
            "first_wrote": [say.minute(row["first_at"]) for row in accounts],
        }
        yield _table(columns, say)
    census = spread.census
    known = {"reposts": spread.reposts, "followers": census.with_followers, "verified": census.with_verified}
    if lacking := [say(f"lacks_{name}") for name, count in known.items() if not count]:
        yield Paragraph(say("data_lacks", what=say("comma").join(lacking)), "quiet")


def _reposts(spread: Spread, say: Voice) -> Iterator[Block]:
    seconds = np.sort(np.concatenate(list(spread.depths.values())))
    ends = (seconds[0], np.quantile(seconds, _PICTURED, method="higher"))
    first, last = (datetime.fromtimestamp(int(second), UTC) for second in ends)
    timeline = Timeline.over(first, last, say.settings.timezone, 48)

    def steps(times: Sequence[int]) -> list[int]:
        positions = (np.array(times, dtype=np.int64) - timeline.origin) // timeline.step
        return list(map(int, np.bincount(positions[positions < timeline.length], minlength=timeline.length)))

    yield Heading(say("reposts_heading"), 2)
    passed_on = 1 - len(spread.depths.get(1, ())) / spread.reposts
    yield Paragraph(say("reposts_figures", n=spread.reposts, depth=spread.depth, passed_on=passed_on))
    stacks, deepest = [], len(_DEPTH_COLOURS)
    for depth, colour in enumerate(_DEPTH_COLOURS[: spread.depth], 1):
        times = [second for own, group in spread.depths.items() if min(own, deepest) == depth for second in group]
        stacks.append(Series(say("depth_and_more" if depth == deepest else "depth", n=depth), steps(times), colour))
    chart = Columns(say("reposts_chart", span=say.span(timeline.step)), say.labels(timeline), stacks)
    yield chart
    if later := spread.reposts - sum(chart.totals):
        yield Paragraph(say("later_reposts", n=later), "quiet")
    if amplifiers := spread.amplifiers:
        columns: dict[str, list[object]] = {
            "amplifier": [one.account for one in amplifiers],
            "direct_reposts": [one.direct for one in amplifiers],
            "all_reposts": [len(one.seconds) for one in amplifiers],
            "followers": [one.followers for one in amplifiers],
            "verified": [one.verified for one in amplifiers],
            "curve": [Curve(steps(one.seconds), say("curve")) for one in amplifiers],
        }
        yield _table(columns, say)


def _table(columns: dict[str, list[object]], say: Voice) -> Table:
    """The first column is a name. One that has no value is left out."""

    def cell(value: object) -> str | Curve:
        if isinstance(value, str | Curve):
            return value
        return "–" if value is None else say("yes" if value else "no") if isinstance(value, bool) else f"{value:,}"

    kept = {name: list(map(cell, values)) for name, values in columns.items() if any(v is not None for v in values)}
    return Table(list(map(say, kept)), list(zip(*kept.values(), strict=True)), "w" + "r" * (len(kept) - 1))
