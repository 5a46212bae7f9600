"""What every method owes: one suite, run on each."""

from collections import Counter, defaultdict
from functools import cache

import pytest

from streams import DAY, Run, demo_posts, in_order, posts, records, segmenter, texts
from tingchao.core.packing import pack, unpack
from tingchao.models import clustering
from tingchao.tracking.tracker import LogEntry, Tracker, TrackerState

pytestmark = pytest.mark.parametrize("method", ["fused", "glmtopic"])


@cache
def demo_run(method):
    run = Run(demo_posts(), method=method)
    if method == "glmtopic":  # only a refit finds its topics, so `tingchao run` ends with one
        run.refit()
        run.feed([])
    return run


def test_topics_are_pure_and_cover_the_large_stories(method):
    run = demo_run(method)
    stories = defaultdict(Counter)
    for post, record in zip(demo_posts(), records(), strict=True):
        if (topic := run.topic_of(post)) in run.topics:
            stories[topic][record["story"]] += 1
    in_own_story = sum(max(counts.values()) for counts in stories.values())
    assert in_own_story > 0.85 * sum(counts.total() for counts in stories.values())
    sizes = Counter(record["story"] for record in records() if record["story"])
    assert {counts.most_common(1)[0][0] for counts in stories.values()} >= {s for s in sizes if sizes[s] >= 60}


def test_every_topic_has_a_label_keywords_and_one_alert_with_past_evidence(method):
    run = demo_run(method)
    times = {post.id: post.created_at.timestamp() for post in demo_posts()}
    assert all(topic.label and topic.keywords for topic in run.topics.values())
    alerted = [alert.topic for alert in run.changes.alerts if alert.kind == "emerging"]
    assert len(set(alerted)) == len(alerted)
    assert set(alerted) >= run.topics.keys()
    if method == "glmtopic":  # it doubts no cluster, so even a topic that merged away had its alert
        assert sorted(alerted) == sorted(event.topic for event in run.changes.lineage if event.event == "born")
    for alert in run.changes.alerts:
        assert 4 <= len(alert.post_ids) <= 20
        assert max(times[post_id] for post_id in alert.post_ids) <= alert.at


def test_sizes_in_memory_agree_with_the_published_assignments(method):
    run = demo_run(method)
    published = Counter(map(run.topic_of, demo_posts()))
    assert {id: topic.size for id, topic in run.registry.topics.items()} == {
        id: published[id] for id in run.registry.topics
    }
    assert all(run.topics[id] for id, topic in run.registry.topics.items() if topic.is_listed)


def test_no_decision_uses_a_later_post(method):
    whole, prefix = demo_run(method), Run(demo_posts()[:1600], method=method)
    assert prefix.arrivals.items() <= whole.arrivals.items()
    assert prefix.changes.alerts == whole.changes.alerts[: len(prefix.changes.alerts)] != []


def test_checkpoint_and_log_give_the_same_tracker_without_running_umap(method, monkeypatch):
    run = demo_run(method)
    monkeypatch.setattr(clustering, "_umap", only_restoring(clustering._umap))
    log = [unpack(pack(entry), LogEntry) for entry in run.log]
    tracker = Run(method=method).tracker
    for entry in log[:16]:
        tracker.apply(entry)
    earlier = tracker.take_changes()
    tracker = Tracker(unpack(pack(tracker.state), TrackerState), segmenter())
    for entry in log[16:]:
        tracker.apply(entry)
    assert pack(tracker.state) == pack(run.tracker.state)
    assert earlier.lineage + tracker.take_changes().lineage == run.changes.lineage


def only_restoring(umap):
    def guarded(neighbours, **options):
        assert options["n_epochs"] == 0
        return umap(neighbours, **options)

    return guarded


def test_posts_can_arrive_while_a_refit_runs(method):
    run = Run(demo_posts()[:1100], method=method)
    job = run.tracker.plan_refit(run.lane)
    run.feed(demo_posts()[1100:2500])
    run.apply(job())
    published = Counter(map(run.topic_of, demo_posts()[:2500]))
    assert all(topic.size == published[id] for id, topic in run.registry.topics.items())


@pytest.mark.parametrize("size", [0, 1, 2, 14])
def test_a_few_posts_survive_a_refit(method, size):
    run = Run(posts(texts("zoo_cub", size)), method=method)
    run.refit()
    assert len(run.arrivals) == size


def test_500_copies_of_one_text_are_one_group(method):
    copies = posts(["转发这条锦鲤，下周好运连连"] * 500, every=0.5)
    run = Run(copies, method=method)
    assert list(run.topics) == [run.main_topic(copies, share=1)]


def test_300_posts_with_four_texts_are_four_groups(method):
    stream = posts(["地铁二号线因暴雨停运", "奶茶里喝出了塑料片", "今晚决赛点球绝杀", "小熊猫幼崽征集名字"] * 75)
    run = Run(stream, method=method)
    assert len({run.main_topic(stream[i::4], share=1) for i in range(4)}) == len(run.topics) == 4


def test_emoji_and_bare_reposts_are_counted_and_make_no_topic(method):
    run = Run(posts(["😀😀", "转发微博", "[泪][泪]", "。。。"] * 110), method=method)
    assert list(run.arrivals.values()) == [0] * 440
    assert not run.topics


def test_story_that_returns_after_days_is_revived(method):
    before = posts(["云澜湾有海豚搁浅，志愿者正在浇水降温"] * 40, every=2)
    between = posts(texts(None, 360), start=100, every=15)
    after = posts(["云澜湾有海豚搁浅，志愿者正在浇水降温"] * 10, start=5 * DAY)
    run = Run(in_order(before, between, after), method=method)
    assert run.events(run.main_topic(before + after)) == ["born", "faded", "revived"]
