import pytest

from rigs.processes import wait_for
from stores import durable_at, run, settings_for
from streams import posts, texts
from tingchao.storage.read.queries import Reader
from tingchao.stream.live import runner
from tingchao.stream.live.metrics import Metrics
from tingchao.stream.live.refitter import Refitter

pytestmark = pytest.mark.slow


def test_time_passes_only_once_live_posts_have_come_and_then_across_restarts(tmp_path, monkeypatch):
    def clock_moves(*, after=(), is_replay=False):
        with durable_at(tmp_path) as durable:
            settings = settings_for(tmp_path, batch_seconds=0)
            leading = runner.LiveRunner(durable, Reader(durable.store), settings, Refitter(), Metrics())
            stored = leading.requests.submit(list(after), 1, is_replay=is_replay)
            wait_for(lambda: leading.step() or stored.done(), every=0)
            before = durable.tracker.now
            leading.step()
            leading.step()
            return durable.tracker.now > before

    monkeypatch.setattr(runner, "TICK_SECONDS", 0)
    run(tmp_path, posts(texts("metro_flood", 10)), encoder="none")
    assert not clock_moves()
    assert not clock_moves(after=posts(["雨停了"], start=20), is_replay=True)
    assert clock_moves(after=posts(["天晴了"], start=30))
    assert clock_moves()
