import pytest

from rigs.processes import wait_for
from rigs.sources import ListSource, running
from stores import run
from streams import posts, texts
from tingchao.stream.live import runner
from tingchao.stream.sources.http import HttpSource

pytestmark = pytest.mark.slow


def test_time_passes_only_once_live_posts_have_come_and_then_across_restarts(tmp_path, monkeypatch):
    def clock_moves(*others, after=(), is_replay=False):
        with running(tmp_path, [http := HttpSource(100), *others]) as leading:
            stored = http.submit(list(after), 1, is_replay=is_replay)
            wait_for(lambda: leading.step() or stored.done(), every=0)
            before = leading.durable.tracker.now
            leading.step()
            leading.step()
            return leading.durable.tracker.now > before

    monkeypatch.setattr(runner, "TICK_SECONDS", 0)
    run(tmp_path, posts(texts("metro_flood", 10)), encoder="none")
    assert not clock_moves()
    assert not clock_moves(after=posts(["雨停了"], start=20), is_replay=True)
    assert clock_moves(ListSource(posts(["雨小了"], start=25)))  # for as long as a source expects posts
    assert not clock_moves()
    assert clock_moves(after=posts(["天晴了"], start=30))
    assert clock_moves()
    run(tmp_path, posts(["又下了"], start=40))
    assert clock_moves()
