"""A story's new turn becomes a topic of its own, once. More of the same does not."""

import random
import re
from dataclasses import replace

import pytest

from streams import Run, in_order, posts, texts
from tingchao.core.changes import TopicEdit
from tingchao.core.entries import Edit

FACTS = ["乘客被困车厢", "积水没过膝盖", "消防正在转移乘客", "全线暂停运营", "站口堆起沙袋"]
NEWS = "，调查组认定挡水墙偷工减料"


def story_then(news, seed=0):
    rng = random.Random(seed)
    said = ["云澜地铁3号线隧道进水，" + "，".join(rng.sample(FACTS, 2)) for _ in range(32)]
    return posts(said[:20], start=10, every=4), posts([text + news for text in said[20:]], start=100)


def amid_chatter(*groups):
    return in_order(*groups, posts(texts(None, 400), every=0.5))


def tagged(tag, count, start, skip=0):
    return posts([f"#{tag}#{text.replace('#', '')}" for text in texts("metro_flood", count, skip)], start=start)


def emerging(run, group):
    ids = {post.id for post in group}
    return [alert.topic for alert in run.changes.alerts if alert.kind == "emerging" and ids & set(alert.post_ids)]


@pytest.mark.parametrize("seed", range(3))
def test_run_of_posts_with_new_words_leaves_its_story_and_alerts_once(seed):
    story, turn = story_then(NEWS, seed)
    run = Run(amid_chatter(story, turn))
    parent, (child,) = run.main_topic(story, share=1), emerging(run, turn)
    assert run.arrivals[turn[0].id] == parent != child == run.topic_of(turn[0])
    assert [(event.topic, event.other) for event in run.changes.lineage if event.event == "split"] == [(child, parent)]


def test_surge_in_the_same_words_is_no_turn():
    story, surge = story_then("")
    assert Run(amid_chatter(story, surge)).main_topic(story + surge, share=1)


def test_one_account_cannot_turn_a_story():
    story, turn = story_then(NEWS)
    run = Run(amid_chatter(story, [replace(post, author="半糖") for post in turn]))
    assert not emerging(run, turn)


def test_topic_that_an_analyst_named_does_not_turn():
    story, turn = story_then(NEWS)
    stream = amid_chatter(story, turn)
    run = Run(stream[:200])
    run.apply(Edit(TopicEdit(run.main_topic(story), "地铁进水")))
    run.feed(stream[200:])
    assert run.main_topic(story + turn, share=1)


@pytest.mark.parametrize("encoder_name", ["static", "none"])
def test_new_hashtag_branches_off(encoder_name):
    story, turn = tagged("云澜地铁3号线进水", 14, start=30), tagged("云澜地铁3号线恢复运营", 14, start=45, skip=14)
    run = Run(amid_chatter(story, turn), encoder_name=encoder_name)
    assert run.main_topic(story) != run.main_topic(turn)


def test_hashtag_that_was_alerted_on_is_no_news_when_it_comes_back():
    first = tagged("云澜地铁3号线进水", 6, start=10)
    untagged = posts([re.sub("#.*?#", "", text) for text in texts("metro_flood", 60, 6)], start=16, every=0.5)
    others, again = tagged("云澜地铁3号线停运", 3, start=52, skip=72), tagged("云澜地铁3号线进水", 8, start=55, skip=85)
    run = Run(amid_chatter(first, untagged, others, again))
    assert emerging(run, first + again) == [run.main_topic(first + again, share=1)]
