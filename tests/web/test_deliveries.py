"""What the history of alerts says of a message that will never go out."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from stores import database_at, durable_at, run, settings_for
from streams import START, posts
from tingchao.core.entries import SetWatch
from tingchao.core.watch import Watch
from tingchao.storage.outbox import Attempt, Outbox
from tingchao.storage.read import alerts
from tingchao.web.dashboard.views.alerts import annotated

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("hours_ago", "is_removed", "delivery"), [(1, False, "failed"), (1, True, "removed"), (30, False, "expired")]
)
def test_failed_message_is_shown_as_dropped_once_no_retry_can_come(tmp_path, hours_ago, is_removed, delivery):
    now = datetime.now(UTC)
    with durable_at(tmp_path, encoder="none") as durable:
        durable.run_command(SetWatch("茶", Watch("茶", words=["奶茶"], on_posts=True)))
    run(tmp_path, posts(["奶茶涨价"], start=(now - START) // timedelta(minutes=1) - 60 * hours_ago))
    if is_removed:
        with durable_at(tmp_path) as durable:
            durable.run_command(SetWatch("茶", None))
    channels = {"desk": {"kind": "webhook", "url": "http://127.0.0.1:9/", "secret": "signing"}}
    with database_at(tmp_path) as store:
        found = alerts.history(store, alerts.AlertFilter(watch="茶"), None, 9)
        Outbox(store).record("desk", [found[0]["id"]], Attempt(now, False, "HTTP 500"))
        site = SimpleNamespace(store=store, settings=settings_for(tmp_path, channels=channels))
        assert [alert["delivery"] for alert in annotated(site, found)] == [delivery]
