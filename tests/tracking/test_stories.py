"""Which topics form a story. tests/storage has the analyst's edits."""

import pytest

from streams import DAY, Run, in_order, posts, texts
from tingchao.core.entries import Erase, NameStory, Regroup, Relink
from tingchao.core.packing import pack, unpack
from tingchao.tracking.tracker import TrackerState

OPENINGS = ["", "听说", "刚看到，", "真没想到，", "朋友告诉我，", "新闻里说，", "今天才知道，"]


def topic_on(tag, sayings, size=14, **when):
    return posts([f"#{tag}#{OPENINGS[n % 7]}{sayings[n % len(sayings)]}" for n in range(size)], **when)


def recall(size=14, **when):
    sayings = ["禾谷坊的燕麦奶检出霉菌，全国下架", "禾谷坊燕麦奶霉菌超标，赶紧退货", "家里的禾谷坊燕麦奶也是这个批次"]
    return topic_on("禾谷坊燕麦奶检出霉菌", sayings, size, **when)


def apology(size=14, **when):
    sayings = ["禾谷坊董事长为燕麦奶霉菌道歉", "禾谷坊承诺燕麦奶十倍赔偿", "道歉信里说燕麦奶霉菌来自禾谷坊的旧厂房"]
    return topic_on("禾谷坊董事长鞠躬致歉", sayings, size, **when)


def stories_of(run, *groups):
    return [run.story_of(run.main_topic(group, 0.7)) for group in groups]


def background(start=0):
    return posts(texts(None, 150), start=start, every=0.5)


def test_developments_of_an_event_are_one_story_under_the_first_id():
    first, second, other = recall(), apology(start=90), posts(texts("zoo_cub", 20), start=30)
    run = Run(in_order(first, second, other, background()))
    assert run.main_topic(first) != run.main_topic(second)
    assert stories_of(run, first, second, other) == [run.main_topic(first)] * 2 + [run.main_topic(other, 0.7)]


def test_a_shared_celebrity_makes_no_story():
    film = ["屈橹笙主演的《雾港》定档国庆", "《雾港》预告片里屈橹笙演灯塔看守", "悬疑电影《雾港》国庆上映，导演很稳"]
    fine = ["屈橹笙开车闯红灯被交警罚款", "交警通报屈橹笙闯红灯，扣了六分", "闯红灯罚款扣分，交警对谁都一样"]
    groups = topic_on("雾港定档国庆", film), topic_on("屈橹笙闯红灯被罚", fine, start=600)
    assert len(set(stories_of(Run(in_order(*groups, background())), *groups))) == 2


def test_a_shared_turn_of_phrase_or_score_makes_no_story():
    pairs = [
        ("云澜已经进化成这样了吗", ["云澜的公交车可以刷掌纹了", "公交刷掌纹，云澜太先进", "掌纹支付上了公交"]),
        ("幼儿园已经进化成这样了吗", ["幼儿园小朋友在学编程", "四岁学编程，幼儿园真卷", "编程课排进了幼儿园"]),
        ("星河队3比0磐石队", ["星河队3比0拿下排球联赛", "排球联赛磐石队0比3输了", "星河队的二传太强，3比0"]),
        ("郁青禾3比0柯雪", ["郁青禾3比0晋级羽毛球八强", "柯雪0比3出局，羽毛球可惜", "郁青禾的杀球太快，3比0"]),
    ]
    groups = [topic_on(*pair, start=20 * place) for place, pair in enumerate(pairs)]
    assert len(set(stories_of(Run(in_order(*groups, background())), *groups))) == 4


def test_topic_joins_when_its_later_posts_show_the_link_and_the_old_id_leads_there():
    vague = ["这位董事长鞠躬了三次", "董事长鞠躬致歉，还算诚恳", "鞠躬致歉的董事长头发都白了"]
    first, early = recall(30), topic_on("禾谷坊董事长鞠躬致歉"[3:], vague, 8, start=90)
    run = Run(in_order(first, early, background()))
    story, own = stories_of(run, first, early)
    assert story != own
    sayings = ["禾谷坊董事长为燕麦奶霉菌鞠躬致歉", "禾谷坊燕麦奶检出霉菌，董事长鞠躬致歉"]
    run.feed(topic_on("董事长鞠躬致歉", sayings, 16, start=100))
    assert stories_of(run, first, early) == [story, story]
    assert [(e.story, e.other) for e in run.changes.story_lineage if e.event == "merged"] == [(own, story)]


@pytest.mark.parametrize(("days", "stories"), [(2, 1), (4, 2)])
def test_the_same_words_after_a_long_pause_are_another_story(days, stories):
    run = Run(in_order(first := recall(), second := apology(start=90), background()))
    old, new = (run.registry.topics[run.main_topic(group)] for group in (first, second))
    run.apply(Regroup(new.id, leaves=old.story, stays=False))
    old.touched_at -= days * DAY * 60
    run.lane.linker.review(new, run.registry)
    assert len(set(stories_of(run, first, second))) == stories


def test_two_events_that_were_taken_for_one_part_again():
    cub = ["熊猫幼崽糯团在云澜动物园亮相", "云澜动物园的熊猫糯团满百天", "糯团是云澜动物园第一只熊猫幼崽"]
    name = ["熊猫糯团的名字是网友投票选的", "云澜动物园公布熊猫幼崽糯团的投票", "十万人投票，熊猫幼崽就叫糯团"]
    groups = recall(), apology(start=90), topic_on("熊猫糯团亮相", cub), topic_on("十万人投票取名", name, start=90)
    run = Run(in_order(*groups, background()))
    stories, (recalls, _, cubs, _) = run.registry.stories, stories_of(run, *groups)
    stories.merge(stories.stories[cubs], stories.stories[recalls])
    run.feed(recall(30, start=120))
    assert stories_of(run, *groups) == [recalls, recalls, cubs, cubs]


def test_a_topic_that_an_analyst_took_out_stays_out_however_it_grows():
    first, second = recall(), apology(start=90)
    run = Run(in_order(first, second, background()))
    story = run.story_of(run.main_topic(first))
    run.apply(Regroup(run.main_topic(second), leaves=story, kept_from=story))
    run.feed(in_order(recall(40, start=120), apology(40, start=120)))
    assert stories_of(run, first)[0] == story != stories_of(run, second)[0]


def test_a_topic_that_an_analyst_put_in_stays_in():
    first, other = recall(), posts(texts("zoo_cub", 60), start=30)
    run = Run(in_order(first, other[:15]))
    run.put(run.main_topic(other[:15], 0.7), into=run.main_topic(first))
    run.feed(other[15:])
    assert len(set(stories_of(run, first, other[:15]))) == 1


def test_two_named_stories_never_merge():
    run = Run(in_order(first := recall(), second := apology(start=90), background()))
    story = run.story_of(run.main_topic(first))
    run.apply(Regroup(run.main_topic(second), leaves=story, stays=False))
    for place, named in enumerate(stories_of(run, first, second)):
        run.apply(NameStory(named, f"名字{place}"))
    run.feed(apology(40, start=120))
    assert len(set(stories_of(run, first, second))) == 2


@pytest.mark.parametrize("method", ["fused", "glmtopic"])
def test_stories_go_on_alike_from_a_checkpoint_and_use_no_later_post(method):
    stream = in_order(recall(40), apology(40, start=90), *(background(start) for start in (0, 80, 160)))
    whole, cut = Run(stream, method=method), Run(stream[:400], method=method)
    shown = list(cut.changes.story_lineage)
    cut.tracker = type(cut.tracker)(unpack(pack(cut.tracker.state), TrackerState), cut.tracker._segmenter)
    cut.changes = cut.registry.changes
    cut.feed(stream[400:])
    assert shown + cut.changes.story_lineage == whole.changes.story_lineage != []


def test_a_refit_can_merge_away_no_topic_that_an_analyst_placed_and_no_named_story():
    run = Run(in_order(first := recall(30), second := apology(start=90), other := posts(texts("zoo_cub", 20))))
    large, small, alone = (run.registry.topics[run.main_topic(group, 0.7)] for group in (first, second, other))
    assert large.can_merge(alone)
    run.apply(NameStory(alone.story, "熊猫"))
    assert not large.can_merge(alone)
    run.apply(Regroup(small.id, leaves=small.story))
    run.put(small.id, into=large.id)
    assert large.size > small.size
    assert small.seniority > large.seniority


def test_a_topic_of_history_follows_its_story_when_the_present_merges_that():
    run = Run(in_order(first := recall(30), second := apology(start=90), background()))
    run.feed(old := posts(texts("zoo_cub", 20), start=-9 * DAY))
    run.apply(Regroup(run.main_topic(second), leaves=stories_of(run, first)[0], stays=False))
    run.put(run.main_topic(old, 0.7), into=run.main_topic(second))
    run.feed(apology(10, start=120))
    (story,) = set(stories_of(run, first, second, old))
    assert run.tracker.state.history.registry.topics[run.main_topic(old, 0.7)].story == story


def test_posts_that_all_trail_off_still_give_a_summary():
    run = Run(posts([f"{opening}禾谷坊的燕麦奶检出了霉菌……" for opening in OPENINGS]))
    assert [topic.summary for topic in run.topics.values()] == ["禾谷坊的燕麦奶检出了霉菌……"]


def test_topics_of_an_older_format_get_their_stories():
    run = Run(in_order(first := recall(), second := apology(start=90), background()))
    run.apply(Regroup(run.main_topic(second), leaves=run.story_of(run.main_topic(first)), stays=False))
    run.lane.linker = type(run.lane.linker)()
    for topic in run.registry.topics.values():
        topic.review_size = 0
    assert run.tracker.has_unlinked_topics
    run.apply(Relink())
    assert len(set(stories_of(run, first, second))) == 1
    assert not run.tracker.has_unlinked_topics


def test_erased_words_leave_the_profiles():
    run = Run(gone := recall())
    profiles, row = run.lane.linker.profiles, run.lane.linker.profiles.row_of[run.main_topic(gone)]
    terms = profiles.rows["terms"][row, :8].copy()
    before = profiles.counts[terms]
    run.apply(Erase([post.id for post in gone]))
    assert (profiles.counts[terms] == before - 1).all()
    assert not profiles.rows["terms"][row].any()
    run.feed(apology(start=90))
