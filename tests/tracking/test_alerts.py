from collections import Counter
from dataclasses import replace

import pytest

from streams import DAY, Run, in_order, posts, texts
from tingchao.core.changes import TopicEdit
from tingchao.core.entries import Edit, Gains, HealthSample, Merge, Tick

RAIN, TEA, MATCH = "#云澜暴雨#地铁停了", "#奶茶涨价#又贵两块", "#海鸥夺冠#绝杀太燃"


def paced(text, per_hour, hours, start=0):
    return posts([text] * int(per_hour * hours), start=60 * start, every=60 / per_hour)


def track(*groups):
    return Run(in_order(*groups), encoder_name="none")


def of_kind(alerts, kind):
    return [alert for alert in alerts if alert.kind == kind]


def pushed(run):
    return [(message.topic, message.severity) for message in run.changes.messages if message.severity != "low"]


def test_topic_that_leaves_its_baseline_surges_once_with_its_evidence():
    burst = paced(RAIN, 120, 1, start=5)
    run = track(paced(RAIN, 6, 5), burst, paced(TEA, 10, 6))
    (surge,) = of_kind(run.changes.alerts, "surge")
    assert surge.topic == run.main_topic(burst)
    assert surge.at <= burst[12].created_at.timestamp()
    assert burst[0].id in surge.post_ids
    assert surge.reason == "Surge: 10 posts this half hour, where 3 would be usual at this traffic"
    assert surge.reason_zh.startswith("声量突增")


def test_only_topic_of_a_stream_can_surge():
    assert len(of_kind(track(paced(RAIN, 6, 5), paced(RAIN, 120, 1, start=5)).changes.alerts, "surge")) == 1


def test_morning_rise_in_all_traffic_is_no_surge():
    nights, mornings = (
        [paced(text, pace, hours, start) for text in (RAIN, TEA, MATCH)]
        for pace, hours, start in ((4, 6, 0), (60, 2, 6))
    )
    assert of_kind(track(*nights, *mornings).changes.alerts, "surge") == []


def test_engagement_surges_by_recrawl_but_not_when_all_topics_gain():
    groups = [[replace(post, likes=20) for post in paced(text, 6, 4)] for text in (RAIN, TEA, MATCH)]
    for gains, surging in (([9000, 9000, 9000], []), ([9000, 30, 30], [0])):
        run = track(*groups)
        topics = [run.main_topic(group) for group in groups]
        run.apply(Gains(dict(zip(topics, gains, strict=True))))
        assert [topics.index(alert.topic) for alert in of_kind(run.changes.alerts, "surge")] == surging


@pytest.mark.parametrize(("hours", "kinds"), [(5, ["emerging"]), (16, ["emerging", "surge"])])
def test_surge_of_engagement_in_a_known_story_is_pushed_only_after_twelve_hours(hours, kinds):
    run = track(story := paced(RAIN, 4, hours))
    run.apply(Gains({run.main_topic(story): 9000}))
    assert len(of_kind(run.changes.alerts, "surge")) == 1
    assert [message.kind for message in run.changes.messages if message.severity != "low"] == kinds


def test_story_is_pushed_once_and_again_only_when_it_escalates():
    story = paced(RAIN, 60, 2)
    run = track(story)
    assert pushed(run) == [(run.main_topic(story), "medium"), (run.main_topic(story), "high")]
    assert len(run.changes.alerts) == 1


def test_merge_pushes_nothing():
    rain, tea = paced(RAIN, 60, 0.35), paced(TEA, 60, 0.35)
    run = track(rain, tea)
    before = pushed(run)
    run.apply(Merge(run.main_topic(tea), run.main_topic(rain)))
    run.feed(paced(RAIN, 60, 0.1, start=0.4))
    assert pushed(run) == before == [(run.arrivals[rain[0].id], "medium"), (run.arrivals[tea[0].id], "medium")]


def test_related_topics_share_one_message():
    first, second = paced(RAIN, 60, 0.2), paced(TEA, 60, 0.2, start=1)
    run = track(first, second[:5])
    run.put(run.main_topic(second[:5]), into=run.main_topic(first))
    run.feed(second[5:])
    assert pushed(run) == [(run.main_topic(first), "medium")]


def test_muted_topic_is_counted_and_silent():
    story = paced(RAIN, 60, 1)
    run = track(story[:6])
    run.apply(Edit(TopicEdit(run.main_topic(story[:6]), muted=True)))
    run.feed(story[6:])
    assert (pushed(run), run.registry.topics[run.main_topic(story)].size) == ([], 60)


def test_floods_and_loud_accounts_are_marked():
    flood, varied = posts(["转发这条锦鲤，下周好运连连"] * 20), posts(texts("milk_tea", 30))
    loud = [post if i < 6 else replace(post, author="半糖") for i, post in enumerate(posts(texts("zoo_cub", 30)))]
    loud += posts(texts("zoo_cub", 4, skip=30), start=30)
    run = track(flood, varied, loud)
    assert [run.topics[run.main_topic(group)].marks for group in (flood, varied, loud)] == [
        ["copy-paste"],
        [],
        ["few-authors"],
    ]
    assert next(alert for alert in run.changes.alerts if alert.topic == run.main_topic(flood)).marks == ["copy-paste"]


def test_silence_is_raised_once_while_time_passes_and_again_after_posts_return():
    run = track(posts(texts(None, 150), every=0.2))
    for _ in range(10):
        run.apply(Tick(1800))
    (alert,) = of_kind(run.changes.messages, "health")
    assert (alert.severity, alert.reason[:44]) == ("high", "No post for 90 minutes, where one comes ever")
    run.feed(posts(texts(None, 50, skip=150), start=330, every=0.2))
    run.apply(Tick(4 * 3600))
    assert len(of_kind(run.changes.alerts, "health")) == 2


def test_gap_in_a_file_is_raised_until_it_proves_a_habit():
    days = [posts(texts(None, 120, skip=120 * day), start=day * DAY, every=0.5) for day in range(6)]
    run = track(*days)
    assert (len(of_kind(run.changes.alerts, "health")), of_kind(run.changes.messages, "health")) == (2, [])


def test_old_outages_do_not_excuse_a_new_one():
    run = track(*(posts(texts(None, 120, skip=120 * i), start=3 * i * DAY, every=0.2) for i in range(4)))
    run.apply(Tick(4 * 3600))
    assert len(of_kind(run.changes.messages, "health")) == 1


def test_backlog_that_comes_at_once_is_no_surge():
    run = track(paced(RAIN, 6, 20), paced(TEA, 6, 20))
    run.feed(paced(RAIN, 3, 17))
    assert of_kind(run.changes.alerts, "surge") == []


def test_stray_post_on_an_ended_story_pushes_nothing():
    run = track(paced(RAIN, 200, 1), posts(texts(None, 30), start=1.2 * DAY))
    before = pushed(run)
    run.feed(stray := posts([RAIN], start=1.2 * DAY + 40))
    assert run.events(run.main_topic(stray)) == ["born", "faded"]
    assert pushed(run) == before


def test_sparse_streams_night_is_no_silence():
    assert (
        of_kind(
            track(posts(texts(None, 150), every=7), posts(texts(None, 5), start=1050 + 300)).changes.alerts, "health"
        )
        == []
    )


def test_rejects_lag_and_disk_are_each_raised_once_an_episode():
    run = track(posts(texts(None, 3)))
    well, ill = HealthSample(0, 1000, 5, 1, 10**11), HealthSample(0, 1000, 400, 900, 10**8)
    for sample in (well, ill, ill, well, well, ill):
        run.apply(sample)
    assert Counter(alert.id.split("-")[1] for alert in run.changes.alerts) == {"rejects": 2, "lag": 2, "disk": 2}


@pytest.mark.slow
def test_half_hourly_deliveries_with_a_night_between_alert_on_the_same_stories():
    stream = in_order(paced(RAIN, 4, 20), paced(TEA, 30, 1, start=9), paced(MATCH, 30, 1, start=18))
    run = Run(encoder_name="none")
    for half_hour in range(41):
        due = [
            post
            for post in stream
            if post.id not in run.arrivals
            and (post.created_at - stream[0].created_at).total_seconds() < 1800 * half_hour
        ]
        run.apply(Tick(1800)) if 14 < half_hour < 32 else run.feed(due)
    assert [a.post_ids[:5] for a in of_kind(run.changes.alerts, "emerging")] == [
        a.post_ids[:5] for a in of_kind(track(stream).changes.alerts, "emerging")
    ]
