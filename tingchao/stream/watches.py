"""The watches' work that reads storage: checking a change to one, and matching subjects by meaning."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace

import msgspec

from tingchao.core.entries import SetWatch, SubjectHits
from tingchao.core.settings import Settings
from tingchao.core.time import DAY
from tingchao.core.watch import Watch
from tingchao.errors import InputError, NameTakenError
from tingchao.notify.outbox import channels_of
from tingchao.reports.matching import JUDGED_TOPICS, Matcher
from tingchao.storage.read import stream
from tingchao.storage.read.periods import LAST_SECOND, Period
from tingchao.storage.read.queries import Reader
from tingchao.storage.read.scopes import Scope
from tingchao.storage.read.volume import volume_of
from tingchao.storage.read.watches import stored_watches
from tingchao.storage.store import Store
from tingchao.text.watch_rules import rules_of
from tingchao.tracking.parameters import WATCHES

logger = logging.getLogger(__name__)

_JUDGED_DAYS = 3


def checked_change(change: SetWatch, watches: Mapping[str, Watch], store: Store, now: float) -> SetWatch:
    """With the watch's former names and its usual volume. Raises InputError if it cannot be made."""
    was = change.renames or change.name
    if (change.renames or not change.watch) and was not in watches:
        raise InputError(f"No watch is named {was}.")
    if change.keeps_other and change.name in watches and change.renames != change.name:
        raise NameTakenError(f"Another watch is named {change.name}.")
    if not change.watch:
        return change
    former = [name for name in (watches[was].names if was in watches else []) if name != change.name]
    watch = replace(change.watch, former_names=former)
    return msgspec.structs.replace(change, watch=watch, daily_posts=_daily_posts(watch, store, now))


def _daily_posts(watch: Watch, store: Store, now: float) -> float | None:
    """Before the last day, which may be why it is watched. None for a subject, which learns its own."""
    rules = rules_of(watch)
    if rules.subjects or not rules.literal:
        return None
    if not (overview := stream.overview(store))["posts"]:
        return 0.0
    start = max(now - (WATCHES.usual_days + 1) * DAY, overview["first"].timestamp())
    period = Period(int(start), int(now - DAY if now - start > 2 * DAY else now) + 1)
    posts = volume_of(store, Scope.of_texts(store, rules.literal), period).total.posts
    return posts * DAY / max(period.until - period.since, DAY / 4)


def warn_of_lost_channels(store: Store, settings: Settings) -> None:
    for watch in stored_watches(store).values():
        if lost := [name for name in watch.channels if name not in settings.channels]:
            others = ", ".join(channels_of(watch, settings)) or "no channel"
            logger.warning(
                "The watch %s names %s, which the settings lack. It goes to %s.", watch.name, ", ".join(lost), others
            )


class SubjectWatcher:
    """Tries each watch on a subject against the latest topics, and tells the Tracker of the hits."""

    def __init__(self, store: Store, matcher: Matcher, run_command: Callable[[SubjectHits], object]) -> None:
        self._store, self._matcher, self._run_command = store, matcher, run_command
        self._seen: dict[str, tuple[Watch, int]] = {}

    def check(self, *, since: float | None = None) -> None:
        """By default, of the last few days. Without a new post or a change to a watch, it does nothing."""
        watches = [w for w in stored_watches(self._store).values() if not w.on_posts and rules_of(w).subjects]
        state = Reader(self._store).stream_state()
        for watch in (w for w in watches if state["posts"] and self._seen.get(w.name) != (w, state["posts"])):
            start = min(state["clock"].timestamp() - _JUDGED_DAYS * DAY, LAST_SECOND if since is None else since)
            trial = self._matcher.trial(watch, Period(int(start), LAST_SECOND), JUDGED_TOPICS)
            hits = [hit for hit in trial.ranked if hit.is_hit]
            if relevances := {hit.topic["id"]: hit.relevance for hit in hits if hit.topic}:
                self._run_command(SubjectHits(watch.name, relevances))
            self._seen[watch.name] = watch, state["posts"]
