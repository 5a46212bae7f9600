"""The history of alerts, and one alert with its evidence."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cached_property

from tingchao.core.settings import Settings
from tingchao.core.watch import Watch
from tingchao.notify.outbox import wants
from tingchao.reports.hits import shown_match
from tingchao.storage.outbox import story_fields
from tingchao.storage.read import alerts, posts, stories, topics
from tingchao.storage.read.periods import LAST_SECOND, Period
from tingchao.storage.read.watches import by_any_name, stored_watches
from tingchao.storage.store import Row
from tingchao.text.excerpts import Excerpt
from tingchao.web.alerting import found_alert
from tingchao.web.dashboard.site import Site
from tingchao.web.dashboard.views.view import EVERY_ROW, POST_COLUMNS, Download, PagedView, View

_ANNOTATED_AT_ONCE = 2000
ALERT_COLUMNS = (
    "id at kind severity topic story label reason reason_zh posts authors marks watch muted delivery acknowledged_at"
)


def annotated(site: Site, found: list[Row]) -> list[Row]:
    """Each with today's `subject`, `label` and `story`, `acknowledged_at`, `deliveries` and a `delivery` word."""
    subjects = topics.described(site.store, [alert["topic"] for alert in found if alert["topic"]])
    handling = alerts.handling(site.store, [alert["id"] for alert in found])
    watches = by_any_name(stored_watches(site.store)) if any(alert["watch"] for alert in found) else {}
    is_limited = any(channel.fields for channel in site.settings.channels.values())
    fields = story_fields(site.store, subjects.values()) if is_limited else {}
    rows = []
    for alert in found:
        subject = subjects.get(alert["topic"])
        row = alert | vars(handling[alert["id"]]) | {"subject": subject, "label": subject and subject["label"]}
        row["story"], row["muted"] = subject and subject["story"], bool(subject and subject["muted"])
        row["due"] = _due_channels(
            row | {"field": fields.get(subject["story"]) if subject else None}, watches, site.settings
        )
        rows.append(row | {"delivery": _delivery(row, watches, site.settings)})
    return rows


def notable_first(site: Site, wanted: alerts.AlertFilter, period: Period | None, limit: int) -> list[Row]:
    """The latest notable ones, annotated. Small topics' births fill any room that is left."""
    found = alerts.history(site.store, replace(wanted, notable=True), period, limit)
    if len(found) < limit:
        latest = alerts.history(site.store, wanted, period, limit)
        found += [alert for alert in latest if alert not in found][: limit - len(found)]
    return annotated(site, sorted(found, key=lambda alert: alert["at"], reverse=True))


def every_alert(site: Site, wanted: alerts.AlertFilter, period: Period | None) -> Iterator[Row]:
    found = alerts.history(site.store, wanted, period, EVERY_ROW)
    for start in range(0, len(found), _ANNOTATED_AT_ONCE):
        yield from annotated(site, found[start : start + _ANNOTATED_AT_ONCE])


def _due_channels(alert: Row, watches: dict[str, Watch], settings: Settings) -> list[str]:
    """Those that want it and have not been tried."""
    tried = {attempt["channel"] for attempt in alert["deliveries"]}
    return [name for name in settings.channels if name not in tried and wants(name, settings, alert, watches)]


def _delivery(alert: Row, watches: dict[str, Watch], settings: Settings) -> str:
    """Whether it was pushed, or else the first thing that stands in the way."""
    if alert["dated"] is None:
        return "stored_only"
    is_old = datetime.now(UTC) - alert["dated"] > timedelta(hours=settings.push_max_age_hours)
    has_failed = not all(attempt["is_sent"] for attempt in alert["deliveries"])
    is_orphan = alert["watch"] and alert["watch"] not in watches
    states = {
        "removed": is_orphan and (has_failed or not (alert["deliveries"] or alert["is_replay"])),
        "expired": is_old and has_failed,
        "failed": has_failed,
        "sent": bool(alert["deliveries"]),
        "from_file": alert["is_replay"],
        "no_channel": not settings.channels,
        "unwanted": not alert["due"],
        "silenced": alert["muted"],
        "too_old": is_old,
    }
    return next((state for state, applies in states.items() if applies), "waiting")


class AlertsView(PagedView):
    template = "alerts"

    def __init__(self, site: Site, wanted: alerts.AlertFilter, until: datetime | None, page: int) -> None:
        super().__init__(site, page)
        self.wanted, self.until = wanted, until
        self._end = int(until.timestamp()) if until else LAST_SECOND
        self.downloads = {"alerts": Download(ALERT_COLUMNS, lambda: every_alert(site, wanted, Period(0, self._end)))}

    @property
    def file_name(self) -> tuple[object, ...]:
        filters = (name if value is True else value for name, value in vars(self.wanted).items() if value)
        return *filters, self.until or self.clock

    @property
    def is_filtered(self) -> bool:
        return self.wanted != alerts.AlertFilter() or self.until is not None or self.page > 1

    def _find(self, limit: int, offset: int) -> list[Row]:
        """The last day most often fills a page, and then the rest of history is not read."""
        found: list[Row] = []
        for since in (int((self.until or self.clock).timestamp()) - 86_400, 0):
            if len(found) < limit:
                found = alerts.history(self.store, self.wanted, Period(since, self._end), limit, offset)
        return annotated(self.site, found)


class AlertView(View):
    template = "alert"

    def __init__(self, site: Site, alert_id: str) -> None:
        super().__init__(site)
        (self.alert,) = annotated(site, [found_alert(self.store, alert_id)])
        self.downloads = {
            "alerts": Download(ALERT_COLUMNS, lambda: [self.alert]),
            "posts": Download(POST_COLUMNS, lambda: posts.with_topics(self.store, [*self._posts.values()])),
        }

    @property
    def file_name(self) -> tuple[object, ...]:
        return (self.alert["id"],)

    @property
    def just_after(self) -> datetime:
        return self.alert["at"] + timedelta(minutes=1)  # type: ignore[no-any-return]

    @cached_property
    def since_then(self) -> Row | None:
        """Its topic as it is now."""
        subject = self.alert["subject"]
        return next(iter(topics.counted(self.store, [subject["id"]])), None) if subject else None

    @cached_property
    def story(self) -> Row | None:
        story = self.alert["story"]
        return stories.described(self.store, [story]).get(story) if story else None

    @cached_property
    def match(self) -> Excerpt | None:
        """What a watch matched."""
        watch = (
            by_any_name(stored_watches(self.store)).get(self.alert["watch"]) if self.alert["kind"] == "watch" else None
        )
        shown = shown_match(watch, [post for post in self._posts.values() if not post["mark"]]) if watch else None
        return shown[1] if shown else None

    @property
    def first_post(self) -> Row | None:
        return self._posts.get(self.alert["first_post"])

    @property
    def evidence(self) -> list[Row]:
        """The latest first."""
        ids = [post for post in reversed(self.alert["post_ids"]) if post != self.alert["first_post"]]
        return [self._posts[post] for post in ids if post in self._posts]

    @cached_property
    def _posts(self) -> dict[str, Row]:
        return posts.by_id(self.store, list(filter(None, [self.alert["first_post"], *self.alert["post_ids"]])))
