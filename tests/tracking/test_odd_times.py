"""Wrong dates, backfills and mixed pages. Times are minutes from START, and `received` is the wall clock."""

import random
from dataclasses import replace
from datetime import timedelta
from functools import cache

import pytest

from streams import DAY, START, Run, annotated, demo_posts, in_order, posts, segmenter, texts
from tingchao.core.changes import TopicEdit
from tingchao.core.entries import Describe, Edit, Erase, Merge, SetWatch, Tick
from tingchao.core.packing import pack, unpack
from tingchao.core.watch import Watch
from tingchao.models.annotators import WatchRelevance, annotate
from tingchao.models.relevance import Relevance
from tingchao.tracking.new_posts import NewPosts
from tingchao.tracking.tracker import Tracker, TrackerState

pytestmark = pytest.mark.slow

RAIN, TEA, GLASS = "#云澜暴雨#地铁停了", "#奶茶涨价#又贵两块", "蓝莓酱里吃出了玻璃渣"
CUT = 1130  # where the odd posts come into the live stream, between two refits


def minutes(moment):
    return (moment - START.timestamp()) / 60


@cache
def live():
    return in_order(demo_posts()[:1900])


def moved(group, start):
    """Other posts with these texts, at the same pace from that minute."""
    shift = START + timedelta(minutes=start) - group[0].created_at
    return [replace(post, id=f"{start}-{post.id}", created_at=post.created_at + shift) for post in group]


def odd_posts(kind):
    now = minutes(live()[CUT].created_at.timestamp())
    return {
        "none": lambda: [],
        "three of next month": lambda: posts(texts("milk_tea", 3), start=now + 30 * DAY),
        "twenty of next month": lambda: posts(texts("metro_flood", 20), start=now + 30 * DAY),
        "scattered over a year": lambda: posts(texts(None, 12), start=now + 20 * DAY, every=25 * DAY),
        "three of two days ago": lambda: posts(texts("metro_flood", 3), start=now - 2 * DAY),
        "last month": lambda: moved(demo_posts()[2400:2900], now - 30 * DAY),
        "last month, newest first": lambda: moved(demo_posts()[2400:2900], now - 30 * DAY)[::-1],
        "the same subjects last week": lambda: moved(live()[600:1100], now - 7 * DAY),
        "the same subjects three days ago": lambda: moved(live()[600:1100], now - 3 * DAY),
    }[kind]()


@cache
def live_run(kind, method="fused"):
    return Run([*live()[:CUT], *odd_posts(kind), *live()[CUT:]], method=method)


def current_stories(run):
    """Everything that was published about the live posts, with each topic named by its first post."""
    names, ids = {}, {post.id for post in live()}
    for post in live():
        names.setdefault(run.topic_of(post), post.id)

    def told(alerts):
        own = [alert for alert in alerts if alert.kind == "health" or alert.first_post in ids]
        return [(a.kind, a.at, a.severity, a.post_ids, a.first_post, a.posts, a.authors) for a in own]

    return {
        "groups": [names[run.topic_of(post)] for post in live()],
        "states": {names[id]: (t.state, t.label, t.born_at) for id, t in run.topics.items() if id in names},
        "alerts": told(run.changes.alerts),
        "messages": told(run.changes.messages),
        "clock": run.tracker.now,
    }


@pytest.mark.parametrize(
    "kind",
    [
        "three of next month",
        "twenty of next month",
        "scattered over a year",
        "three of two days ago",
        "last month",
        "last month, newest first",
        "the same subjects last week",
        "the same subjects three days ago",
    ],
)
def test_odd_times_change_nothing_for_the_live_stories(kind):
    run, plain = live_run(kind), current_stories(live_run("none"))
    assert current_stories(run) == plain
    assert len(plain["messages"]) > 5
    assert {state for state, _, _ in plain["states"].values()} - {"ended"}
    assert max(alert.at for alert in run.changes.alerts) <= run.tracker.now
    assert len(run.arrivals) == len(live()) + len(odd_posts(kind))


def test_backfill_changes_no_state_with_glmtopic():
    run, plain = (current_stories(live_run(kind, "glmtopic")) for kind in ("last month", "none"))
    assert run["clock"] == plain["clock"]
    assert not [alert for alert in run["alerts"] if alert[0] == "health"]
    assert {state for state, _, _ in run["states"].values()} - {"ended"}


def test_odd_posts_all_through_the_stream_change_nothing():
    rng, stream = random.Random(0), []
    for post in live():
        stream.append(post)
        if rng.random() < 0.03 and len(stream) > 100:
            days = rng.choice([-400, -30, -2, 10, 30, 300])
            stream.append(replace(post, id=f"odd-{post.id}", created_at=post.created_at + timedelta(days=days)))
    assert current_stories(Run(stream)) == current_stories(live_run("none"))


def test_backfill_gets_its_own_topics_and_alerts_in_its_own_time():
    story = posts(texts("zoo_cub", 60), start=-30 * DAY)
    run = Run(posts([RAIN] * 30) + story)
    (alert,) = (alert for alert in run.changes.alerts if alert.topic == run.main_topic(story))
    assert story[3].created_at.timestamp() <= alert.at == alert.dated <= story[-1].created_at.timestamp()
    assert run.topics[alert.topic].state == "ended"


def test_second_crawl_of_a_week_keeps_a_running_story_whole():
    story = posts(texts("metro_flood", 120), every=40)
    run = Run(posts([TEA] * 120, every=40) + story)
    assert run.topics[run.main_topic(story)].state != "ended"


def test_old_post_on_a_live_story_is_counted_there():
    story, original = posts([RAIN] * 20), posts([RAIN], start=-2 * DAY)
    assert Run(story + original).main_topic(story + original, share=1)


@pytest.mark.parametrize("hours", [2, 8])
def test_posts_hours_ahead_leave_a_busy_stream_alone(hours):
    story, wrong = posts([RAIN] * 400, every=0.1), posts(texts(None, 3), start=40 + 60 * hours)
    run = Run(story + wrong, encoder_name="none")
    assert minutes(run.tracker.now) == pytest.approx(39.9)
    assert [topic.state for topic in run.topics.values()] == ["emerging"]


@pytest.mark.parametrize("days", [0.3, 30])
def test_no_number_of_posts_carries_a_live_stream_past_the_wall_clock(days):
    run = Run(encoder_name="none")
    run.feed(posts([RAIN] * 30), received=30)
    run.feed(posts(texts(None, 600), start=days * DAY, every=0.01), received=31)
    run.feed(burst := posts([TEA] * 300, start=32, every=0.01), received=36)
    assert minutes(run.tracker.now) < 36
    assert [m.severity for m in run.changes.messages if m.topic == run.main_topic(burst)][-1] == "high"
    assert "ended" not in {topic.state for topic in run.topics.values()}


def test_stream_that_resumes_after_a_gap_is_followed_from_its_first_post():
    before, after = posts([RAIN] * 400), posts([TEA] * 30, start=10 * DAY)
    run = Run(before + after, encoder_name="none")
    assert run.topics[run.main_topic(before)].state == "ended"
    (alert,) = (a for a in run.changes.alerts if a.topic == run.main_topic(after, share=1))
    assert (alert.at, alert.post_ids) == (after[3].created_at.timestamp(), [post.id for post in after[:4]])
    assert run.tracker.waiting_posts == 0


def test_few_posts_just_written_end_a_long_history():
    run = Run(posts([RAIN] * 900, every=0.1), encoder_name="none")
    run.feed(story := posts([TEA] * 5, start=1.2 * DAY, every=0.1), received=1.2 * DAY + 1)
    assert run.topics[run.main_topic(story, share=1)].state == "emerging"


@pytest.mark.parametrize(("wrong", "received"), [(3, None), (200, 40)])
def test_stream_that_begins_with_wrong_dates_is_tracked(wrong, received):
    run, story = Run(encoder_name="none"), posts([RAIN] * 40)
    run.feed(posts(texts(None, wrong), start=30 * DAY), received)
    run.feed(story, received)
    assert run.topics[run.main_topic(story, share=1)].state == "emerging"
    assert minutes(run.tracker.now) == 39


def test_paused_replay_goes_on_after_ticks_have_run_ahead():
    story = posts([RAIN] * 40)
    run = Run(story[:20], encoder_name="none")
    run.apply(Tick(3 * 86_400))
    run.feed(story[20:])
    assert run.events(run.main_topic(story, share=1)) == ["born", "faded", "revived"]
    assert minutes(run.tracker.now) == 39


def watching():
    run = Run(encoder_name="none")
    run.apply(SetWatch("异物", Watch("异物", words=["玻璃渣"], on_posts=True)))
    return run


def feed_watched(run, stream, received):
    watched = WatchRelevance(Relevance(run.encoder, segmenter()), list(run.tracker.watches.values()))
    run.apply(NewPosts.of(annotate(annotated(stream, run.encoder), [watched]), START.timestamp() + 60 * received))
    return [(minutes(m.at), minutes(m.dated or m.at), m.first_post) for m in run.changes.messages if m.watch]


def test_watched_post_after_old_history_has_its_own_time_and_is_told_once():
    run, (fresh,) = watching(), posts([GLASS], start=1.1 * DAY)
    run.feed(posts(texts(None, 300), every=0.2))
    assert feed_watched(run, [fresh], 1.1 * DAY) == [(1584, 1584, fresh.id)]
    assert feed_watched(run, posts(texts(None, 30), start=1.1 * DAY + 1), 1.1 * DAY + 31) == [(1584, 1584, fresh.id)]
    assert run.tracker.waiting_posts == 0


def test_old_match_on_the_same_page_keeps_its_age_and_silences_no_new_one():
    run, old, (fresh,) = watching(), posts([GLASS] * 3, start=-2 * DAY), posts([GLASS], start=60)
    run.feed(posts(texts(None, 60)))
    assert feed_watched(run, [*old, fresh], 60) == [(60, 60, fresh.id), (-2 * DAY, -2 * DAY, old[0].id)]


@pytest.mark.parametrize("chatter_until", [1500, 1580])
def test_match_in_old_history_silences_no_fresh_one_on_its_subject(chatter_until):
    run, (old,), fresh = watching(), posts([GLASS]), posts([GLASS] * 2, start=1584)
    chatter = posts(texts(None, 300), start=chatter_until - 1500, every=5)
    feed_watched(run, [old, *chatter], 1586)
    told = feed_watched(run, fresh + posts(texts(None, 6, skip=300), start=1585, every=0.1), 1586)
    assert told == [(0, 0, old.id), (1584, 1584, fresh[0].id)]


def test_held_posts_on_one_subject_are_one_message():
    run, wrong = watching(), posts([GLASS] * 49 + ["奶茶店的杯底有一块玻璃渣"], start=8 * 60)
    run.feed(posts(texts(None, 60)))
    feed_watched(run, wrong[:20], 61)
    assert [post for _, _, post in feed_watched(run, wrong[20:], 61)] == [wrong[0].id, wrong[-1].id]


def test_watched_post_from_the_future_is_dated_by_its_arrival():
    run, (wrong,) = watching(), posts([GLASS], start=30 * DAY)
    run.feed(posts(texts(None, 60)))
    assert feed_watched(run, [wrong], 61) == [(61, 61, wrong.id)]


def test_story_that_comes_hours_late_is_as_old_as_its_posts():
    late = posts([RAIN] * 4, start=-14 * 60)
    (alert,) = Run(posts(texts(None, 30)) + late, encoder_name="none").changes.alerts
    assert alert.at == alert.dated == late[-1].created_at.timestamp()


def test_waiting_posts_and_history_survive_a_checkpoint():
    run = Run(posts([RAIN] * 100) + posts([TEA] * 20, start=-9 * DAY) + posts([GLASS] * 6, start=9 * DAY))
    restored = Tracker(unpack(pack(run.tracker.state), TrackerState), segmenter())
    more = NewPosts.of(
        annotated(posts([TEA] * 5, start=30 - 9 * DAY) + posts([GLASS] * 6, start=9 * DAY + 6), run.encoder)
    )
    assert restored.waiting_posts == 6
    for tracker in (run.tracker, restored):
        tracker.apply(more)
    assert pack(restored.state) == pack(run.tracker.state)
    assert restored.waiting_posts == 0


def test_analyst_reaches_the_topics_of_history():
    new, old = posts([RAIN] * 20), posts([TEA] * 20, start=-9 * DAY)
    run = Run(new + old, encoder_name="none")
    run.apply(Edit(TopicEdit(run.main_topic(old), muted=True)))
    told = len(run.changes.messages)
    run.feed(posts([TEA] * 60, start=20 - 9 * DAY))
    assert len(run.changes.messages) == told
    run.apply(Merge(run.main_topic(old), run.main_topic(new)))
    assert run.main_topic(old + new, share=1)


def test_topic_of_history_is_live_once_a_live_one_is_merged_into_it():
    new, old = posts([RAIN] * 20), posts([TEA] * 20, start=-9 * DAY)
    run = Run(new + old, encoder_name="none")
    survivor = run.main_topic(old)
    run.apply(Merge(run.main_topic(new), survivor))
    run.feed(later := posts([RAIN] * 10, start=20))
    assert run.main_topic(old + new + later, share=1) == survivor
    assert (run.topics[survivor].state == "ended", run.registry.topics[survivor].size) == (False, 50)


def test_minute_of_skew_does_not_open_the_way_to_next_month():
    run = Run(encoder_name="none")
    run.feed(posts([RAIN] * 200, every=0.1) + posts([RAIN], start=21), received=20)
    run.feed(posts(texts(None, 50), start=30 * DAY), received=20)
    assert minutes(run.tracker.now) == 21


def test_first_post_from_the_future_does_not_set_the_clock():
    run = Run(encoder_name="none")
    run.feed(posts([TEA], start=8 * 60), received=0)
    assert minutes(run.tracker.now) == 0
    run.feed(posts([RAIN] * 10), received=10)
    assert minutes(run.tracker.now) == 9


def test_backfill_does_not_displace_a_live_stream_that_has_only_begun():
    run, story = Run(encoder_name="none"), posts([RAIN] * 6)
    run.feed(story[:3] + posts(texts(None, 30), start=-30 * DAY) + story[3:], received=6)
    assert run.topics[run.main_topic(story, share=1)].state == "emerging"


def test_jump_that_wrong_dates_made_in_a_young_archive_is_taken_back():
    story = posts([RAIN] * 60)
    run = Run(story[:15] + posts(texts(None, 5), start=30 * DAY) + story[15:], encoder_name="none")
    assert minutes(run.tracker.now) == 59
    assert run.topics[run.main_topic(story, share=1)].state != "ended"


def test_erasure_reaches_history_and_waiting_posts():
    odd = posts([GLASS], start=-9 * DAY) + posts([GLASS], start=9 * DAY)
    run = Run(posts([RAIN] * 100) + odd, encoder_name="none")
    assert pack(run.tracker.state).count(GLASS.encode()) >= 2
    run.apply(Erase([post.id for post in odd]))
    run.apply(Describe())
    assert GLASS.encode() not in pack(run.tracker.state)
