"""A large topic holds together, and a hashtag that returns goes back to its topic."""

import random

import numpy as np
import pytest

from streams import DAY, Run, annotated, earthquake, in_order, posts, texts
from tingchao.core.changes import TopicEdit
from tingchao.core.entries import Edit, Erase, Merge
from tingchao.core.packing import pack, unpack
from tingchao.text.terms import TERM_SHIFT
from tingchao.tracking import registry
from tingchao.tracking.method import Proposal
from tingchao.tracking.placement import exemplars
from tingchao.tracking.placement.features import FEATURES
from tingchao.tracking.tracker import TrackerState

TAG, OTHER_TAG = "#月螺湾海豚搁浅#", "#云澜奶茶集体涨价#"


def with_tag(tag, bodies, **when):
    return posts([tag + body.replace("#", "") for body in bodies], **when)


def tracked(*groups):
    return Run(in_order(*groups), encoder_name="none")


def features(run, text, topic):
    method = run.lane.method
    batch = annotated(posts([text], start=300), run.encoder)
    records = method.weighting.exemplars(batch, method.posts + 1)
    with method.exemplars.visiting(records, np.zeros((1, 0), np.int8), [0]) as slots:
        return FEATURES.by_name(method.exemplars.compare(slots, [topic])[0, 0])


@pytest.mark.parametrize("tagged", [0.8, 0])
def test_earthquake_in_stock_phrases_is_one_topic_with_one_alert(tagged):
    stream = earthquake(900, tagged=tagged, every=0.05)
    run = Run(stream, batch=900)
    topic = run.main_topic(stream, share=0.97)
    assert list(run.topics) == [topic] == [alert.topic for alert in run.changes.alerts if alert.kind == "emerging"]
    assert sum(run.topics[topic].label.strip("#") in post.text for post in stream) > 100


def test_event_beside_an_earthquake_keeps_its_own_topic_and_chatter_stays_out():
    quake, tea = earthquake(600, every=0.05), posts(texts("milk_tea", 40), start=10, every=0.5)
    chatter = posts(texts("zoo_cub", 1) + texts("app_outage", 1) + texts("metro_flood", 1), start=20)
    run = Run(in_order(quake, tea, chatter))
    topic = run.main_topic(quake, share=0.97)
    assert topic not in (run.main_topic(tea), *map(run.topic_of, chatter))


@pytest.mark.parametrize("days", [0.2, 3, 6])
@pytest.mark.parametrize("second_tag", ["", "#日常#"])
def test_hashtag_that_returns_with_other_bodies_goes_back_to_its_topic_and_its_mute(days, second_tag):
    first = with_tag(TAG, texts("stranded_dolphin", 40))
    everyday = with_tag("#日常#", texts(None, 30, skip=200), start=100, every=2)
    run = tracked(first, everyday)
    run.apply(Edit(TopicEdit(topic := run.main_topic(first), muted=True)))
    told, again = len(run.changes.messages), with_tag(TAG + second_tag, texts("zoo_cub", 40), start=days * DAY)
    run.feed(in_order(posts(texts(None, 60), start=170, every=days * 20), again))
    assert run.main_topic(again, share=1) == topic
    assert ("faded" in run.events(topic)) == (days > 1)
    assert not [message for message in run.changes.messages[told:] if message.topic == topic]


def test_hashtag_follows_its_topic_through_a_merge_and_a_checkpoint():
    dolphin, tea = with_tag(TAG, texts("stranded_dolphin", 10)), with_tag(OTHER_TAG, texts("milk_tea", 60), start=10)
    run = tracked(dolphin, tea)
    run.apply(Merge(run.main_topic(dolphin), survivor := run.main_topic(tea)))
    method = unpack(pack(run.tracker.state), TrackerState).present.method
    later = with_tag(TAG, ["终于游回去了"], start=2 * DAY)
    assert method.match(annotated(later, run.encoder)) == [survivor]


def test_hashtag_names_another_event_after_weeks():
    first, again = with_tag(TAG, texts("stranded_dolphin", 10)), with_tag(TAG, texts("zoo_cub", 1), start=30 * DAY)
    run = tracked(first)
    held = run.lane.method.exemplars
    tag = held.records["tags"][held.slots(run.main_topic(first))[0], 0]
    homes = [held.home_of_tag(tag, post.created_at.timestamp()) for post in (first[-1], *again)]
    assert homes == [run.main_topic(first), 0]


def test_full_archive_keeps_the_muted_topic_and_forgets_the_others_tags(monkeypatch):
    monkeypatch.setattr(registry, "LIFECYCLE", registry.LIFECYCLE._replace(max_archived_topics=1))
    muted, tea = with_tag(TAG, texts("stranded_dolphin", 8)), with_tag(OTHER_TAG, texts("milk_tea", 30), start=60)
    run = tracked(muted, tea)
    run.apply(Edit(TopicEdit(topic := run.main_topic(muted), muted=True)))
    run.feed(posts(texts(None, 20), start=2 * DAY))
    assert [held.id for held in run.registry.topics.values() if held.has_ended] == [topic]
    assert np.count_nonzero(run.lane.method.exemplars.homes["tag"]) == 1


def test_topic_knows_the_words_of_posts_before_its_exemplars_until_an_erasure():
    early = posts(["鹈鹕巷仓库起火，消防车堵在犀牛桥"] * 40, every=0.01)
    run = tracked(early, posts(["鹈鹕巷仓库起火"] * 60, start=1, every=0.01))
    topic, held = run.main_topic(early), run.lane.method.exemplars
    before = features(run, "消防车堵在犀牛桥", topic)
    assert before["nearest_terms"] == 0 < before["evidence"]
    run.apply(Erase([post.id for post in early], topics=[topic]))
    terms = annotated(posts(["犀牛桥"]), run.encoder).ragged("terms")[0] >> TERM_SHIFT
    assert not np.isin(held.sketches["terms"] >> TERM_SHIFT, terms).any()
    assert features(run, "消防车堵在犀牛桥", topic)["evidence"] == 0


def test_erasure_drops_the_home_of_a_tag_that_no_post_carries():
    story = with_tag(TAG, texts("stranded_dolphin", 8))
    run = tracked(story)
    method = run.lane.method
    assert method.exemplars.homes["tag"].any()
    assert method.shown_tags
    run.apply(Erase([post.id for post in story]))
    assert not method.exemplars.homes["tag"].any()
    assert not method.shown_tags


def test_sketches_are_bounded_and_stay_with_their_groups_through_merges(monkeypatch):
    monkeypatch.setattr(exemplars, "SKETCHES", exemplars.SKETCHES._replace(most=3))
    rng = random.Random(0)
    names = ["".join(chr(rng.randrange(0x4E00, 0x9FA5)) for _ in range(8)) for _ in range(6)]
    groups = [posts([f"#{name}#{name}"] * 70, start=10 * n, every=0.1) for n, name in enumerate(names)]
    run = tracked(*groups)
    for absorbed, survivor in ((5, 4), (3, 0), (1, 2)):
        run.apply(Merge(run.main_topic(groups[absorbed]), run.main_topic(groups[survivor])))
    held = run.lane.method.exemplars
    rows = np.flatnonzero(held.groups["sketch"])
    assert held.sketches["row"][held.groups["sketch"][rows]].tolist() == rows.tolist()
    assert (len(held.sketches), sorted(held.sketches["posts"].tolist())) == (4, [0, 32, 70, 108])
    assert held.groups["posts"][rows].tolist() == [140] * 3


@pytest.mark.parametrize("is_regrouped", [False, True])
def test_refit_merges_two_halves_of_a_subject_without_a_cluster_unless_an_analyst_parted_them(is_regrouped):
    story = posts([text.replace("#", "") for text in texts("metro_flood", 30)], every=0.1)
    run = tracked(story)
    large = run.registry.topics[run.main_topic(story)]
    run.registry.promote(small := run.registry.split(large.recent[::3], large), None)
    small.is_grouped = is_regrouped
    run.apply(Proposal(np.arange(1, 31), np.full(30, -1)))
    assert (run.changes.merges.get(small.id) == large.id) != is_regrouped
