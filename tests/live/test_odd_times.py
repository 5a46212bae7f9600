"""A stream that keeps pace with the wall clock, through `serve` and to a real socket."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from commands import json_lines, tingchao
from rigs.fake_http import fake_server
from rigs.processes import Server
from stores import run, stored
from streams import DAY, START, as_lines, demo_posts, in_order, posts, texts, write_json_lines

pytestmark = pytest.mark.slow

RAIN, TEA = "#云澜暴雨#地铁停了", "#奶茶涨价#又贵两块"
SHIFT = datetime.now(UTC).replace(microsecond=0) - START - timedelta(minutes=60)


def lately(group):
    """Minute 60 is when the tests began."""
    return [replace(post, created_at=post.created_at + SHIFT) for post in group]


def pushed_by(folder, requests, last):
    """The states of the live topics, and what was pushed up to the watch's message on the `last` post."""
    with fake_server(lambda request: (200, {})) as hook:
        channels = json.dumps({"desk": {"kind": "webhook", "url": hook.url, "secret": "s3cret"}})
        with Server("--data", folder, "--encoder", "none", TINGCHAO_CHANNELS=channels) as server:
            server.become()
            tingchao("watch", "add", "玻璃渣", "--require", "玻璃渣", "--posts", "--data", folder)

            def pushed():
                return [message for request in hook.requests for message in request.json["messages"]]

            for request in [*requests, [last]]:
                server.post(as_lines(request)).raise_for_status()
            server.wait_for(lambda: any(message["first_post"] == last.id for message in pushed()))
            states = {t["label"]: t["state"] for t in server.get("/api/topics") if t["state"] != "ended"}
            alerts = json_lines(tingchao("export", "alerts", "--data", folder))
    assert max(datetime.fromisoformat(alert["at"]) for alert in alerts) == last.created_at
    assert not [alert for alert in alerts if alert["kind"] == "health"]
    # A message that is still waiting when its story escalates gives way to the escalation.
    return states, {(m["kind"], m["first_post"]): (m["severity"], m["at"]) for m in pushed()}


def test_same_states_and_messages_with_and_without_odd_times(tmp_path):
    first = lately(in_order(posts([RAIN] * 25, every=2), posts(texts(None, 100), every=0.5)))
    burst = lately(posts([TEA] * 300, start=51, every=0.02))
    (last,) = lately(posts(["蓝莓酱里吃出了玻璃渣"], start=59))
    future = lately(posts([RAIN] * 3, start=30 * DAY))
    backfill = lately([replace(p, created_at=p.created_at - timedelta(days=100)) for p in demo_posts()[:500]])
    old = lately(posts(["果冻里有玻璃渣"] * 3, start=-2 * DAY))
    plain = pushed_by(tmp_path / "plain", [first, burst], last)
    assert pushed_by(tmp_path / "odd", [first, future, backfill, [*old, *burst]], last) == plain
    assert (len(plain[0]), len(plain[1])) == (2, 3)


def test_wrong_dates_in_a_file_end_nothing_and_are_reported(tmp_path):
    story, wrong = posts([RAIN] * 60), posts([RAIN] * 3, start=30 * DAY)
    file = write_json_lines(tmp_path / "posts.jsonl", [*story[:9], wrong[0], *story[9:], *wrong[1:]])
    done = tingchao("run", file, "--data", tmp_path / "data", "--encoder", "none")
    assert "3 posts are dated far ahead" in done.stderr
    assert "09:00 to 2026-03-02 09:55" in done.stdout
    run(tmp_path / "data", posts([TEA] * 300, start=60, every=0.01))
    tables = stored(tmp_path / "data")
    assert [(topic["posts"], topic["state"] == "ended") for topic in tables["topics"]] == [(300, False), (63, False)]
    assert [alert["kind"] for alert in tables["alerts"]] == ["emerging", "emerging"]


def test_post_that_waited_through_a_commit_is_placed_when_its_time_is_confirmed(tmp_path):
    run(tmp_path, posts([RAIN] * 100), encoder="none")
    story = posts([TEA] * 20, start=5 * DAY)
    run(tmp_path, story[:3])
    assert [row["topic"] for row in stored(tmp_path)["assignments"][-3:]] == [None] * 3
    run(tmp_path, story[3:])
    assert [topic["posts"] for topic in stored(tmp_path)["topics"]] == [100, 20]
