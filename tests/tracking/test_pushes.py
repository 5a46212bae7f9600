"""The decision to push, on invented curves. Most tests stand in for placement, so that they can run for days."""

import random
import re
from bisect import bisect_right

import pytest

from streams import START, Run, in_order, posts, texts
from tingchao.core.packing import pack, unpack
from tingchao.core.time import DAY, HOUR
from tingchao.tracking.alerting.alerter import Alerter
from tingchao.tracking.alerting.rhythm import Rhythm
from tingchao.tracking.parameters import PUSHES
from tingchao.tracking.registry import TopicRegistry
from tingchao.tracking.topic import Member

pytestmark = pytest.mark.slow

MIDNIGHT = START.timestamp() - 9 * HOUR  # in Beijing
PHRASES = ["愿大家都平安", "震感非常强烈", "楼房摇晃厉害", "已经跑到楼下", "手机收到预警", "注意余震安全"]


def words(rng, length=6):
    return "".join(chr(rng.randrange(0x4E00, 0x9FA5)) for _ in range(length))


def curve(topic, hour, per_hour, hours, *, story=None, text=None):
    """Evenly spaced posts, each as its time, its topic, that topic's story and its text."""
    start, text = MIDNIGHT + hour * HOUR, text or topic
    return [(start + HOUR * n / per_hour, topic, story or topic, text) for n in range(int(per_hour * hours))]


class Desk:
    """An Alerter and a registry, with each post's topic and story given."""

    def __init__(self, *curves):
        self.registry, self.alerter = TopicRegistry(4), Alerter()
        self.topics, self.founders, self.number = {}, {}, 0
        self.feed(*curves)

    def feed(self, *curves):
        registry = self.registry
        for at, name, story, text in sorted(post for curve in curves for post in curve):
            self.number += 1
            registry.now, member = at, Member(self.number, f"{name} {self.number}", at, self.number, text)
            topic = self.topics[name] = self.topics.get(name) or registry.open(member)
            topic.touch(at, self.number)
            topic.add(member)
            self.alerter.post_arrived(member, 0, topic, registry)
            if registry.is_ready(topic):
                founder = self.founders.setdefault(story, topic)
                registry.promote(topic, None if founder is topic else registry.stories.of(founder))
                self.alerter.topic_born(topic, at, registry, is_news=True)
            self.alerter.post_settled(member, self.number, topic, registry, is_checked=False)

    @property
    def messages(self):
        return [message for message in self.registry.changes.messages if message.severity != "low"]

    def on(self, name):
        return [message for message in self.messages if message.topic == self.topics[name].id]


def ordinary_days(days, scale=1, stories=90):
    """Stories of an hour each, that begin when Weibo is busy and differ in size as its hot searches do."""
    rng, curves = random.Random(0), []
    for day in range(days):
        for rank, hour in enumerate(rng.choices(range(24), PUSHES.rhythm, k=stories), 1):
            curves.append(curve(words(rng), 24 * day + hour + rng.random(), scale * 600 / rank**0.7, 1))
    return curves


def most_in_a_day(messages):
    times = sorted(message.at for message in messages)
    return max(bisect_right(times, at + DAY) - place for place, at in enumerate(times))


@pytest.mark.parametrize("scale", [1, 4])
def test_largest_stories_are_pushed_early_within_the_budget_at_any_volume_from_the_first_day(scale):
    curves = ordinary_days(2, scale)
    desk = Desk(*curves)
    assert 25 <= most_in_a_day(desk.messages) <= 40
    for day in (curves[:10], curves[90:100]):
        early = [any(message.posts <= len(story) / 2 for message in desk.on(story[0][1])) for story in day]
        assert all(early[:5]) and sum(early) >= 9  # a busy afternoon can leave the evening one short


def test_speed_counts_and_not_the_size_that_was_reached():
    desk = Desk(*ordinary_days(2, 4), curve("慢热", 14, 15, 34), curve("突发", 36, 1200, 0.1))
    assert desk.topics["慢热"].size > 4 * desk.topics["突发"].size
    assert (len(desk.on("慢热")), len(desk.on("突发"))) == (0, 1)


def test_evenings_biggest_story_gets_out_after_a_day_on_which_each_story_beat_the_last():
    rng = random.Random(1)
    day = [curve(words(rng), 7 + n / 8, 600 * 1.02**n, 0.1) for n in range(110)]
    desk = Desk(*day, biggest := curve("晚间大事", 21, 30_000, 0.1))
    assert most_in_a_day(desk.messages) <= 40
    assert sum(message.at < MIDNIGHT + 18 * HOUR for message in desk.messages) <= 35
    assert desk.on("晚间大事")[0].posts < len(biggest) / 2


def test_bar_falls_again_after_a_busy_day():
    desk = Desk(*ordinary_days(1, 4), curve("日常", 20, 2, 40), curve("小事", 50, 30, 1))
    assert len(desk.on("小事")) == 1


def test_story_of_many_small_topics_is_pushed_for_their_sum():
    parts = [f"危机{n}" for n in range(8)]
    together, apart = (
        Desk(*ordinary_days(2, 4), *(curve(part, 36, 80, 0.5, story=story) for part in parts))
        for story in ("危机", None)
    )
    assert not [message for part in parts for message in apart.on(part)]
    (message,) = (message for part in parts for message in together.on(part))
    assert re.search("over [5-8] topics$", message.reason)


@pytest.mark.parametrize(
    ("text", "per_hour", "messages"),
    [("茶小屿被指雇用童工", 300, 1), ("茶小屿被指雇用童工", 15, 0), ("茶小屿涨薪全员", 300, 0)],
    ids=["major development", "small development", "repeat"],
)
def test_known_story_gets_another_message_only_for_a_major_development(text, per_hour, messages):
    good_news = curve("茶小屿全员涨薪", 9, 100, 1, text="茶小屿全员涨薪，涨薪全员有份")
    desk = Desk(good_news, curve("之后", 12, per_hour, 1 if per_hour < 20 else 0.1, story="茶小屿全员涨薪", text=text))
    assert desk.on("茶小屿全员涨薪")
    assert [message.reason[:20] for message in desk.on("之后")] == ["New in a known story"] * messages


def test_backlash_that_outgrows_the_good_news_is_pushed_in_the_old_words_and_below_the_bar():
    good_news = curve("喜讯", 33, 1200, 0.03, text="#茶小屿员工涨薪#茶小屿 员工")
    backlashes = [curve("争议", 36, 35, 6, story=story, text="#茶小屿 员工#") for story in ("喜讯", None)]
    following, alone = (Desk(*ordinary_days(2, 4), good_news, backlash) for backlash in backlashes)
    assert [len(following.on("喜讯")), len(following.on("争议")), len(alone.on("争议"))] == [1, 1, 0]


@pytest.mark.parametrize("name", ["#云澜地震#", "云澜地震"])
def test_earthquake_that_falls_into_many_topics_gets_at_most_three_messages(name):
    rng, shock = random.Random(2), []
    for at, *_ in curve("", 9, 12_000, 0.5) + curve("", 9.5, 3000, 1) + curve("", 10.5, 100, 20):
        phrases = rng.sample(PHRASES, 2)
        part = "起初" if len(shock) < 200 else f"{phrases[0]}{int(at // 1200)}"
        shock.append((at, part, "地震", "，".join([name, *phrases, words(rng)])))
    desk = Desk(shock)
    assert len(desk.topics) > 300
    assert [message.severity for message in desk.messages] == ["medium", "high"]


def test_story_that_surges_the_next_day_is_pushed_again_but_not_one_that_goes_on():
    desk = Desk(curve("暴雨", 9, 20, 25), curve("日常", 9, 20, 25), curve("暴雨", 33, 300, 0.2))
    assert [message.kind for message in desk.on("暴雨") if message.at > MIDNIGHT + 20 * HOUR][:1] == ["surge"]
    assert max(message.at for message in desk.on("日常")) < MIDNIGHT + 20 * HOUR


def test_reason_says_how_fast_the_story_grows():
    desk = Desk(*ordinary_days(2, 4), curve("突发", 36, 300, 0.5))
    (message,) = desk.on("突发")
    said = re.fullmatch(
        rf"Among the day's fastest: about (\d+) posts an hour, {message.posts} in (\d+) minutes", message.reason
    )
    assert int(said[1]) == pytest.approx(300, rel=0.1)
    assert int(said[2]) == round((message.posts - 1) / 5)  # they come 12 seconds apart
    assert message.reason_zh.startswith(f"增速居前：每小时约 {said[1]} 条")


def test_rhythm_becomes_the_streams_own():
    rhythm = Rhythm()
    assert rhythm.outlook(MIDNIGHT + 6 * HOUR) > 1 > rhythm.outlook(MIDNIGHT + 22 * HOUR)
    for hour in range(24 * 5):  # busy only while Beijing sleeps
        rhythm.count(MIDNIGHT + hour * HOUR, 1000 if hour % 24 < 6 else 10)
    assert rhythm.share(MIDNIGHT, MIDNIGHT + 6 * HOUR) > 0.8
    assert rhythm.share(MIDNIGHT, MIDNIGHT + DAY) == pytest.approx(1)
    assert rhythm.outlook(MIDNIGHT + 6 * HOUR) < 1 < rhythm.outlook(MIDNIGHT + 22 * HOUR)


def test_checkpoint_changes_no_message():
    stream = sorted(post for curve in ordinary_days(2) for post in curve)
    desk = Desk()
    for start in range(0, len(stream), 997):
        desk.feed(stream[start : start + 997])
        desk.alerter = unpack(pack(desk.alerter), Alerter)
        for topic in desk.topics.values():
            topic.alerts = unpack(pack(topic.alerts), type(topic.alerts))
    assert desk.messages == Desk(stream).messages


def test_development_is_pushed_by_the_whole_tracker_once_it_is_in_its_story():
    flood, tea = posts(texts("metro_flood", 25), every=2), posts(texts("milk_tea", 30), start=120, every=2)
    run = Run(in_order(flood, tea[:9]), encoder_name="none")
    run.put(run.main_topic(tea[:9], share=0.5), into=run.main_topic(flood, share=0.5))
    run.feed(tea[9:])
    first, second = (message for message in run.changes.messages if message.severity != "low")
    assert run.story_of(first.topic) == run.story_of(second.topic)
    assert second.reason.startswith("New in a known story") and second.posts >= PUSHES.development_volume
