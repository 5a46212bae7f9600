"""Delivers the committed messages, at least once, within each channel's budget.

It keeps no state of its own. What was sent and what failed is in storage, so the next process carries on.
"""

import logging
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from tingchao.core.changes import SEVERITIES
from tingchao.core.settings import Channel, Settings
from tingchao.core.watch import Watch
from tingchao.notify.channels import SECONDS_APART, TEXT_BYTES, THROTTLED, DeliveryError, Notification, send
from tingchao.notify.messages import write_notification
from tingchao.storage.outbox import Attempt, Outbox
from tingchao.storage.read import posts
from tingchao.storage.read.watches import stored_watches
from tingchao.storage.store import Row, Store

logger = logging.getLogger(__name__)

BACKLOG = 4  # so many waiting messages are folded into one digest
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
                watches = stored_watches(self._store)
                wanted = [message for message in waiting if wants(name, channel, message, watches)]
                sent += self._deliver_to(name, channel, _latest_of_each_story(wanted), wanted)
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

    def _deliver_to(self, name: str, channel: Channel, news: list[Row], all_waiting: list[Row]) -> int:
        if not news or not self.is_due(name):
            return 0
        sent_at = [attempt.at for attempt in self._outbox.attempts(name, self._clock() - _DAY) if attempt.is_sent]
        left, reserve = channel.daily_budget - len(sent_at), channel.daily_budget // 4
        is_short = left - len(news) < reserve
        if left <= 0 or (left <= reserve and not self._may_use_reserve(news, sent_at[-1], reserve)):
            return 0
        groups = [news] if is_short or len(news) >= BACKLOG else [[message] for message in news]
        for count, group in enumerate(groups):
            post_ids = [
                post for message in group for post in (message["first_post"], *message["post_ids"][-1:]) if post
            ]
            notification = write_notification(
                group, posts.by_id(self._store, post_ids), self._settings, TEXT_BYTES[channel.kind]
            )
            subjects = set(map(_subject, group))
            if not self.send(
                name, notification, [message["id"] for message in all_waiting if _subject(message) in subjects]
            ):
                return count
        return len(groups)

    def _may_use_reserve(self, news: list[Row], last_sent_at: datetime, reserve: int) -> bool:
        """The last quarter of the budget goes on digests spread over the day, and on what cannot wait."""
        is_urgent = any(message["severity"] == "high" or message["kind"] == "health" for message in news)
        return is_urgent or self._clock() - last_sent_at >= _DAY / 2 / reserve


def wants(name: str, channel: Channel, message: Row, watches: dict[str, Watch]) -> bool:
    if message["watch"]:
        watch = watches.get(message["watch"])
        return bool(watch and (name in watch.channels if watch.channels else not channel.only_watches))
    return not channel.only_watches and SEVERITIES.index(message["severity"]) >= SEVERITIES.index(channel.min_severity)


def _subject(message: Row) -> object:
    return (message["watch"], message["story"]) if message["story"] else message["id"]


def _latest_of_each_story(messages: list[Row]) -> list[Row]:
    """An escalation that is still waiting stands for the earlier message too."""
    return list({_subject(message): message for message in messages}.values())
