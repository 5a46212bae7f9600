"""What the briefing for a period tells. It quotes stored posts only, and needs no LLM."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import chain

from tingchao.core.changes import FIELDS
from tingchao.core.settings import Settings
from tingchao.core.timeline import Timeline
from tingchao.errors import InputError
from tingchao.reports.briefing_forms import Briefing
from tingchao.reports.matching import Matcher
from tingchao.reports.voice import Voice
from tingchao.reports.watch_digests import watch_digests
from tingchao.reports.wording import words
from tingchao.storage.read import figures, posts, stream
from tingchao.storage.read.digest import story_digest
from tingchao.storage.read.periods import Period
from tingchao.storage.read.queries import Reader, Selection
from tingchao.storage.read.stories import first_unmuted_posts
from tingchao.storage.read.volume import Tally
from tingchao.storage.store import Row, Store

TOP_STORIES = 10
_FOR_EACH_FIELD = 3  # stories at least, so that one field cannot crowd out the others
_LISTED = 8
_LEAST_CHANGE = 5  # posts


def briefed_period(
    store: Store, since: datetime | None, until: datetime | None, hours: int, settings: Settings
) -> Period:
    """By default it ends with the data. Raises InputError if there is no such period."""
    overview = stream.overview(store)
    if not overview["posts"]:
        raise InputError(f"{settings.place} has no posts yet.")
    end = until or overview["last"] + timedelta(seconds=1)
    period = Period.ending(end, since or timedelta(hours=hours))
    if period.until <= period.since:
        raise InputError(f"The period is empty: it would end at {end.astimezone(settings.timezone):%Y-%m-%d %H:%M}.")
    return period


def prepare_briefing(
    store: Store, period: Period, settings: Settings, fields: Sequence[str] = (), matcher: Matcher | None = None
) -> Briefing:
    """With `fields`, it has only their stories. The watches and trouble with the feed are there all the same."""
    since, until = (datetime.fromtimestamp(edge, UTC) for edge in (period.since, period.until))
    timeline = Timeline.within(period.since, period.until, most_steps=24)
    both_periods = Timeline.within(period.doubled.since, period.until, most_steps=24)
    totals, overview, say = figures.of_stream(store, period), stream.overview(store), words(settings.language)
    every = figures.of_stories(store, period)
    for story in every:
        story["is_new"] = since <= story["born_at"] and story["posts_before"] < _LEAST_CHANGE
    wanted = [story for story in every if story["field"] in (fields or FIELDS)]
    present = [story for story in wanted if story["posts"]]
    top, further = present[:TOP_STORIES], _further(present, fields)
    lists = _movers(wanted, totals, shown={story["id"] for story in chain(top, *further.values())})
    _draw_curves(store, top, "curve", timeline, period)
    _draw_curves(store, list(chain(*lists.values())), "long_curve", both_periods, period.doubled)
    first_posts = first_unmuted_posts(store, [story["id"] for story in top])
    for story in top:
        story["peak"] = timeline.start(story["curve"].index(max(story["curve"])), UTC)
        story["figures"] = _story_figures(story, totals, say)
        story["quotes"] = _quotes(store, story, first_posts.get(story["id"]), period)
    # An alert is raised at the stream's own time, which is past its last post when that alert is about silence.
    is_latest = period.until > overview["last"].timestamp()
    is_before_whole = overview["first"].timestamp() <= period.doubled.since + timeline.step
    health = list(Reader(store).export("alerts", Selection(since, None if is_latest else until, kind="health")))
    return Briefing(
        say=Voice(settings, overview["last"] if overview["posts"] else until),
        since=since,
        until=until,
        summary=_summary(totals, every, say, is_before_whole=is_before_whole),
        limits=_limits(fields, present, say) if fields else "",
        timeline=timeline,
        traffic=stream.traffic(store, timeline, period) if totals["posts"] else [],
        watches=watch_digests(store, matcher or Matcher(store, settings), period, timeline),
        health=health,
        stories=top,
        further=further,
        movers={heading: stories for heading, stories in lists.items() if stories},
    )


def _further(ranked: list[Row], fields: Sequence[str]) -> dict[str, list[Row]]:
    """Each field's leading stories that missed the top. `other` is no field of its own unless it was asked for."""
    top = {story["id"] for story in ranked[:TOP_STORIES]}
    further = {}
    for field in fields or [field for field in FIELDS if field != "other"]:
        leading = [story for story in ranked if story["field"] == field][:_FOR_EACH_FIELD]
        if missed := [story for story in leading if story["id"] not in top]:
            further[field] = missed
    return further


def _summary(totals: Row, stories: list[Row], say: Mapping[str, str], *, is_before_whole: bool) -> str:
    if not totals["posts"]:
        return say["no_posts"]
    present = [story for story in stories if story["posts"]]
    counts = totals | {
        "stories": len(present),
        "topics": sum(len(story["topics"]) for story in present),
        "new": sum(story["is_new"] for story in present),
    }
    summary = say["summary"].format(**{name: f"{count:,}" for name, count in counts.items()})
    if not totals["posts_before"]:
        return summary + say["nothing_before"]
    if not is_before_whole:
        return summary + say["partly_before"]
    change = f"{totals['posts'] / totals['posts_before'] - 1:+.0%}"
    return summary + say["against_before"].format(posts=f"{totals['posts_before']:,}", change=change)


def _limits(fields: Sequence[str], stories: list[Row], say: Mapping[str, str]) -> str:
    names = say["comma"].join(say[f"field_{field}"] for field in fields)
    posts = sum(story["posts"] for story in stories)
    return say["only_fields"].format(fields=names, stories=f"{len(stories):,}", posts=f"{posts:,}")


def _story_figures(story: Row, totals: Row, say: Mapping[str, str]) -> str:
    share = f"{story['posts'] / totals['posts']:.1%}"
    text = say["story_figures"].format(posts=f"{story['posts']:,}", share=share, authors=f"{story['authors']:,}")
    if story["engagement"]:
        text += say["story_engagement"].format(count=f"{story['engagement']:,}")
    if story["with_tone"]:
        text += say["story_tone"].format(share=f"{Tally.of(story).negative_share:.0%}", count=f"{story['with_tone']:,}")
    if story["posts_before"] >= _LEAST_CHANGE:
        return text + say["story_before"].format(posts=f"{story['posts_before']:,}")
    return text + (say["story_is_new"] if story["is_new"] and totals["posts_before"] else "")


def _quotes(store: Store, story: Row, first: Row | None, period: Period) -> list[Row]:
    """Its first post, whenever that was, and the period's most shared one, or else its most typical."""
    quotes = [first | {"role": "first_post"}] if first and first["text"] else []
    ranked = story_digest(store, [topic["id"] for topic in story["topics"]], story["weighted_keywords"], period, 4)
    found = posts.by_id(store, ranked.leading)
    for post in map(found.__getitem__, ranked.leading):
        is_shared = post["id"] in ranked.shared
        repeats_summary = story["summary"] and story["summary"][:-1] in post["text"]
        if (is_shared or not repeats_summary) and not (first and post["text"] == first["text"]):
            return [*quotes, post | {"role": "most_shared" if is_shared else "typical"}]
    return quotes


def _movers(stories: list[Row], totals: Row, shown: set[int]) -> dict[str, list[Row]]:
    """A story rises or fades only if both its count and its share do, so a busier day alone moves nothing."""
    growth = totals["posts"] / max(totals["posts_before"], 1)

    def change(story: Row) -> int:
        return int(story["posts"] - story["posts_before"])

    known = [story for story in stories if not story["is_new"] and totals["posts_before"] and totals["posts"]]
    rising = [s for s in known if change(s) >= _LEAST_CHANGE and s["posts"] >= 1.5 * max(growth, 1) * s["posts_before"]]
    rising = [story for story in rising if 3 * story["recent_posts"] >= story["posts"]]  # and is not over already
    fading = [
        s for s in known if -change(s) >= _LEAST_CHANGE and s["posts"] <= 0.5 * min(growth, 1) * s["posts_before"]
    ]
    return {
        "new_heading": [s for s in stories if s["is_new"] and s["posts"] and s["id"] not in shown][:_LISTED],
        "rising_heading": sorted(rising, key=change, reverse=True)[:_LISTED],
        "fading_heading": sorted(fading, key=change)[:_LISTED],
    }


def _draw_curves(store: Store, stories: list[Row], name: str, timeline: Timeline, period: Period) -> None:
    curves = stream.summed_curves(store, {story["id"]: story["counted"] for story in stories}, timeline, period)
    for story in stories:
        story[name] = curves[story["id"]]
