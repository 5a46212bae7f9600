"""Sends the briefing once a day."""

from datetime import UTC, datetime, timedelta

from tingchao.core.settings import Settings
from tingchao.notify.channels import Notification
from tingchao.notify.outbox import Dispatcher
from tingchao.reports.briefing import prepare_briefing
from tingchao.reports.documents.markdown import as_markdown
from tingchao.storage.outbox import Outbox
from tingchao.storage.read import stream
from tingchao.storage.read.periods import BUCKET_SECONDS, Period
from tingchao.storage.store import Store

_PREFIX = "briefing-until-"
_DAY_SECONDS = 86_400


def send_due_briefings(store: Store, dispatcher: Dispatcher, settings: Settings, now: datetime | None = None) -> None:
    """Each starts where the channel's last one ended: at the newest post then, so a late crawler's posts are not lost.

    One that was missed while `serve` was down goes out when it is back.
    """
    if settings.brief_at is None:
        return
    local = (now or datetime.now(UTC)).astimezone(settings.timezone)
    due_at = datetime.combine(local.date(), settings.brief_at, settings.timezone)
    due_at -= timedelta(days=due_at > local)
    for name, channel in settings.channels.items():
        last = Outbox(store).last_sent(name, _PREFIX)
        is_due = last["at"] < due_at if last else local - due_at < timedelta(hours=1)
        if not (channel.brief and not channel.only_watches and is_due and dispatcher.is_due(name)):
            continue
        overview = stream.overview(store)
        newest = min(overview["last"], local) if overview["posts"] else local
        # The newest bucket may still be filling, so it is left for the next one unless the stream has moved on.
        until = int(newest.timestamp()) // BUCKET_SECONDS * BUCKET_SECONDS
        until += BUCKET_SECONDS * (local.timestamp() - until > 3600)
        since = int(last["message"].removeprefix(_PREFIX).partition("-")[0]) if last else until - _DAY_SECONDS
        shown = Period(since, until if until > since else max(int(local.timestamp()), since + BUCKET_SECONDS))
        briefing = prepare_briefing(store, shown, settings, channel.fields or settings.brief_fields)
        letter_id = f"{_PREFIX}{max(until, since)}-{due_at:%Y%m%d}"
        text = as_markdown(briefing.document()) if channel.kind == "webhook" else briefing.message()
        dispatcher.send(name, Notification(letter_id, text, []), [letter_id])
