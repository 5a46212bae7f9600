"""Delivers the committed messages, at least once, within each channel's budget.

It keeps no state of its own. What was sent and what failed is in storage, so the next process carries on.
"""

import logging
import time
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from tingchao.core.changes import SEVERITIES
from tingchao.core.settings import Channel, Settings
from tingchao.core.watch import Watch
from tingchao.notify.channels import SECONDS_APART, TEXT_BYTES, THROTTLED, DeliveryError, Notification, send
from tingchao.notify.messages import subject_of, with_matches, write_notification
from tingchao.storage.outbox import Attempt, Outbox
from tingchao.storage.read import posts
from tingchao.storage.read.watches import by_any_name, stored_watches
from tingchao.storage.store import Row, Store
from tingchao.tracking.alerting.budget import Budget
from tingchao.tracking.alerting.rhythm import Rhythm

logger = logging.getLogger(__name__)

BACKLOG = 4  # the waiting messages of so many stories are folded into one digest
_FIRST_RETRY, _LAST_RETRY = timedelta(seconds=5), timedelta(minutes=10)  # DingTalk blocks a bot for ten minutes
_DAY = timedelta(days=1)


class Dispatcher:
    def __init__(
        self, store: Store, settings: Settings, *, is_one_off: bool, clock: Callable[[], datetime] | None = None
    ) -> None:
        """A one-off round, that of `run --notify`, also sends what files raised, and waits for no retry to fall due."""
        self._store, self._outbox, self._settings = store, Outbox(store), settings
        self._is_one_off, self._clock = is_one_off, clock or (lambda: datetime.now(UTC))
        self.failures: dict[str, str] = {}  # of the last round, by channel

    def deliver(self) -> int:
        """One round. Returns how many notifications went out."""
        self.failures = {}
        since = self._clock() - timedelta(hours=self._settings.push_max_age_hours)
        sent = 0
        for name, channel in self._settings.channels.items():
            if waiting := self._outbox.unsent(name, since, with_replays=self._is_one_off):
                watches = by_any_name(stored_watches(self._store))
                wanted = [message for message in waiting if wants(name, self._settings, message, watches)]
                sent += self._deliver_to(name, channel, wanted, watches)
        return sent

    def is_due(self, name: str) -> bool:
        """Whether the channel's last failure, if its last attempt was one, is long enough ago."""
        attempts = self._outbox.attempts(name, self._clock() - _DAY)
        failures = next((count for count, attempt in enumerate(reversed(attempts)) if attempt.is_sent), len(attempts))
        if not failures:
            return True
        if attempts[-1].error == THROTTLED:
            return self._clock() - attempts[-1].at >= _LAST_RETRY
        return self._is_one_off or self._clock() - attempts[-1].at >= min(
            _FIRST_RETRY * 2 ** min(failures - 1, 9), _LAST_RETRY
        )

    def send(self, name: str, notification: Notification, message_ids: list[str]) -> bool:
        """Records the attempt, and says whether it worked."""
        channel, error = self._settings.channels[name], ""
        if latest := self._outbox.attempts(name, self._clock() - timedelta(seconds=SECONDS_APART[channel.kind])):
            time.sleep(max(SECONDS_APART[channel.kind] - abs(self._clock() - latest[-1].at).total_seconds(), 0))
        try:
            send(channel, notification)
        except DeliveryError as failure:
            error = self.failures[name] = self._settings.without_secrets(str(failure))
            logger.warning("Channel %s: %s. It will be tried again.", name, error)
        self._outbox.record(name, message_ids, Attempt(self._clock(), not error, error))
        return not error

    def _deliver_to(self, name: str, channel: Channel, waiting: list[Row], watches: dict[str, Watch]) -> int:
        if not waiting or not self.is_due(name):
            return 0
        now = self._clock()
        sent = [attempt.at.timestamp() for attempt in self._outbox.attempts(name, now - _DAY) if attempt.is_sent]
        budget = Budget(channel.daily_budget, sent, now.timestamp(), Rhythm())
        by_subject: defaultdict[object, list[Row]] = defaultdict(list)
        for message in waiting:
            by_subject[subject_of(message)].append(message)
        groups = list(by_subject.values())
        if len(groups) >= BACKLOG or not budget.has_room("medium", len(groups)):
            if not _can_spare_one(budget, waiting):
                return 0
            groups = [waiting]
        for count, group in enumerate(groups):
            news = self._outbox.with_predecessors(_without_outdated(group))
            post_ids = [message["first_post"] for message in news]
            post_ids += [post for message in news if len(news) == 1 or message["watch"] for post in message["post_ids"]]
            quotable = posts.by_id(self._store, list(set(filter(None, post_ids))))
            notification = write_notification(
                with_matches(news, quotable, watches), quotable, self._settings, TEXT_BYTES[channel.kind]
            )
            if not self.send(name, notification, [message["id"] for message in group]):
                return count
        return len(groups)


def channels_of(watch: Watch, settings: Settings) -> list[str]:
    """Those that it names. If they have all left the settings, the usual ones, and failing those any."""
    usual = [name for name, channel in settings.channels.items() if not channel.only_watches]
    named = [name for name in watch.channels if name in settings.channels]
    return named or usual or (list(settings.channels) if watch.channels else [])


def wants(name: str, settings: Settings, message: Row, watches: dict[str, Watch]) -> bool:
    """The message's `field` is that of its story."""
    channel = settings.channels[name]
    if message["watch"]:
        return message["watch"] in watches and name in channels_of(watches[message["watch"]], settings)
    if channel.fields and message["kind"] != "health" and (message["field"] or "other") not in channel.fields:
        return False
    return not channel.only_watches and SEVERITIES.index(message["severity"]) >= SEVERITIES.index(channel.min_severity)


def _can_spare_one(budget: Budget, messages: list[Row]) -> bool:
    if any(message["kind"] == "health" for message in messages):
        return budget.left > 0
    is_urgent = any(message["severity"] == "high" or message["watch"] for message in messages)
    return budget.has_room("high" if is_urgent else "medium")


def _without_outdated(messages: list[Row]) -> list[Row]:
    """A message stands for the earlier ones on its topic, but for one of hostility, and any for a `low` one."""
    weighty = {subject_of(message) for message in messages if message["severity"] != "low"}
    latest = {}
    for message in messages:
        if message["watch"] or message["severity"] != "low" or subject_of(message) not in weighty:
            latest[subject_of(message), message["topic"], message["kind"] == "hostile"] = message
    return list(latest.values())
