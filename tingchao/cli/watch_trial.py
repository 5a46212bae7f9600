"""Prints what a watch would have caught."""

from rich import box
from rich.table import Column, Table
from rich.text import Text

from tingchao.cli.output import console, counted, minute, note, print_json
from tingchao.core.settings import Settings
from tingchao.core.watch import Watch
from tingchao.errors import InputError
from tingchao.reports.aliases import suggested_aliases
from tingchao.reports.hits import Hit
from tingchao.reports.matching import JUDGED_POSTS, JUDGED_TOPICS, Matcher
from tingchao.reports.viewpoints import segmenter_of
from tingchao.storage.read.periods import Period
from tingchao.storage.read.queries import Reader
from tingchao.storage.store import Row, Store
from tingchao.text.display import printable
from tingchao.text.watch_rules import rules_of

_NEAR_MISSES = 5


def show_trial(store: Store, watch: Watch, period: Period, settings: Settings, top: int, *, as_json: bool) -> None:
    if not Reader(store).stream_state()["posts"]:
        raise InputError(f"{settings.place} has no posts to try a watch on.")
    trial = Matcher(store, settings).trial(watch, period, max(top, JUDGED_TOPICS))
    shown = trial.ranked[: min(trial.caught + _NEAR_MISSES * (not as_json), top)]
    if as_json:
        for hit in shown:
            print_json(_record(hit), settings.timezone)
    elif shown:
        console().print(_table(shown, watch, settings))
    caught = counted(trial.caught, "post" if watch.on_posts else "topic")
    note(f"{caught} at or above the threshold of {watch.threshold}.")
    if trial.is_cut:
        judged = f"newest {JUDGED_POSTS:,} posts" if watch.on_posts else f"largest {JUDGED_TOPICS:,} topics"
        note(f"Only the {judged} were judged by meaning. Choose a shorter period for others.")
    note(taken_for(watch))
    segmenter = segmenter_of(settings.user_dict, settings.stop_words)
    if aliases := not as_json and suggested_aliases(store, watch, trial, period, segmenter):
        note(f"The stream also says: {', '.join(aliases)}. Add any of them with --alias.")


def taken_for(watch: Watch) -> str:
    rules = rules_of(watch)
    phrase = {
        "name": f"{watch.phrase} is taken for a name, which a post must say. For a subject, pass --kind subject. ",
        "subject": f"{watch.phrase} is taken for a subject, and matched by meaning. For a name, pass --kind name. ",
        None: "",
    }[rules.kind]
    if rules.are_risks:
        return f"{phrase}The words are taken for risks, so praise and denials do not match. Otherwise pass --no-risks."
    return phrase.rstrip() or "Its words are matched as they are written."


def _record(hit: Hit) -> Row:
    where = {"topic": hit.topic["id"]} if hit.topic else {"post": hit.post and hit.post["id"]}
    record = where | {"relevance": hit.relevance, "matched": hit.matched, "excerpt": str(hit.excerpt)}
    return record | ({"label": hit.topic["label"]} if hit.topic else {})


def _table(hits: list[Hit], watch: Watch, settings: Settings) -> Table:
    columns = [
        Column("Time" if watch.on_posts else "ID", no_wrap=True),
        Column("What matched", overflow="fold", ratio=2),
    ]
    columns += [] if watch.on_posts else [Column("Topic", overflow="fold", ratio=1)]
    table = Table("", "Relevance", *columns, box=box.SIMPLE_HEAD)
    for hit in hits:
        before, matched, after = map(printable, hit.excerpt)
        where = str(hit.topic["id"]) if hit.topic else minute((hit.post or {})["created_at"], settings.timezone)
        cells: list[str | Text] = [
            where,
            Text.assemble(before, (matched, "bold"), after),
            *([printable(hit.topic["label"]) or "(too small to be listed)"] if hit.topic else []),
        ]
        table.add_row(
            "hit" if hit.is_hit else "miss", f"{hit.relevance:.2f}", *cells, style="" if hit.is_hit else "dim"
        )
    return table
