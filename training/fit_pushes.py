"""Fits the numbers that decide when a story is pushed, and prints them for tingchao/tracking/parameters.py.

    python training/fit_pushes.py WEIBO/tune [--score-only]

It replays the hourly counts that Weibo reported for each hot search through the Tracker's own decision, with each hot
search as one topic and its title as the text of every post. Forty hot searches are too few to fit on, so each
variation of the stream leaves out some stories, which makes others the largest, and runs at another volume.
"""

import argparse
import json
import math
import random
import runpy
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from statistics import mean

from tingchao.core.time import DAY, HOUR
from tingchao.tracking.alerting import bar, budget, novelty, pace, pushes, rhythm
from tingchao.tracking.alerting.surges import Surges
from tingchao.tracking.parameters import LIFECYCLE, PUSHES
from tingchao.tracking.registry import TopicRegistry
from tingchao.tracking.topic import Member

CHOICES = {
    "places": (0.9, 1.0, 1.1),
    "first_bar": (0.001, 0.0014, 0.002),
    "first_bar_places": (1.5, 3.0, 6.0),
    "slow_weight": (2.0, 2.5, 3.0, 3.5),
    "trend_weight": (0.0, 1.0, 2.0),
    "burst_half_life": (120.0, 180.0, 300.0),
    "time_of_day": (0.0, 0.2, 0.4),
}
VARIATIONS = ((1, 1), (1, 0.7), (1, 0.7), (1, 0.5), (0.3, 0.7), (0.1, 0.7))  # volume, and share of the stories
FIGURES = ("push_recall", "still_to_come", "before_hot_list")
LUMP, TICK = 10, 15  # for speed, a hot search's posts come at least so many at once (at full volume), and seconds apart
BEIJING = 8 * HOUR


@dataclass
class Stream:
    searches: dict
    story_of: dict
    ticks: list  # of a time, a title and a number of posts
    largest: list


def streams(folder):
    tools = runpy.run_path(str(folder.resolve().parent / "full_volume.py"))
    searches, sampled = tools["read"](folder / "searches.json.gz"), tools["texts_by_search"](folder)
    story_of = {title: title for title in searches if title in sampled and searches[title]["hourly_posts"]}
    for story in json.loads((folder / "stories.json").read_bytes())["stories"]:
        story_of |= {title: story[0] for title in story if title in story_of}
    for seed, (scale, share) in enumerate(VARIATIONS):
        rng = random.Random(seed)
        kept = {story for story in dict.fromkeys(story_of.values()) if rng.random() < share}
        titles = [title for title, story in story_of.items() if story in kept]
        times = {title: sorted(tools["times_of"](searches[title], scale, rng)) for title in titles}
        ticks = sorted((at, title, posts) for title in titles for at, posts in lumps(times[title], LUMP * scale))
        yield Stream(searches, story_of, ticks, tools["largest_new"](searches, set(titles)))


def lumps(times, least):
    last, posts = 0, 0
    for at in times:
        posts += 1
        if posts >= least and at - last >= TICK:
            yield at, posts
            last, posts = at, 0


def replay(stream):
    """The messages, each as its time, its hot search and the Push."""
    registry, decision, surges = TopicRegistry(LIFECYCLE.min_authors), pushes.Pushes(), Surges()
    topics, founders, titles, messages = {}, {}, {}, []
    for number, (now, title, posts) in enumerate(stream.ticks):
        registry.now = now
        surges.advance(now, registry.topics.values())
        decision.bar.rhythm.count(now, 2 * posts)  # half of the stream is chatter
        if not (topic := topics.get(title)):
            topic = topics[title] = registry.open(Member(number, "", now, 0, title))
            topic.recent = [Member(number, "", now, author, title) for author in range(5)]
            titles[topic.id] = title
        topic.touch(now, number)
        topic.size, topic.counts = topic.size + posts, tuple(count + posts for count in topic.counts)
        if not topic.is_listed and topic.size >= 2 * LIFECYCLE.min_authors:
            founder = founders.setdefault(stream.story_of[title], topic)
            registry.promote(topic, None if founder is topic else registry.stories.of(founder))
        surges.count(topic, posts, 0)
        if topic.is_listed:
            decision.count(topic, now, posts)
            if topic.alerts.review_in <= 0:
                surges.check(topic, now, LIFECYCLE.min_authors)
                if push := decision.review(topic, registry):
                    messages.append((now, titles[push.topic.id], push))
    return messages


def figures(stream):
    """As full_volume.py defines them."""
    messages = replay(stream)
    pushed_at = {title: at for at, title, _ in reversed(messages)}
    largest = [(stream.searches[title], pushed_at.get(title, math.inf)) for title in stream.largest]
    return {
        "push_recall": mean(at < math.inf for _, at in largest),
        "still_to_come": mean(still_to_come(search["hourly_posts"], at) for search, at in largest),
        "before_hot_list": mean(at < seconds(search["listed_at"]) for search, at in largest if search["listed_at"]),
        "most_messages_a_day": max(Counter((at + BEIJING) // DAY for at, _, _ in messages).values()),
    }


def still_to_come(hours, at):
    return sum(n * min(max((seconds(hour) - at) / HOUR + 1, 0), 1) for hour, n in hours.items()) / sum(hours.values())


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


def hourly_rhythm(stream):
    """Without the largest hot search, whose one broadcast would pass for a habit. Each hour leans on its neighbours."""
    sizes, counts = Counter(), [0] * 24
    for _, title, posts in stream.ticks:
        sizes[title] += posts
    ((largest, _),) = sizes.most_common(1)
    for at, title, posts in stream.ticks:
        counts[int((at + BEIJING) // HOUR) % 24] += posts * (title != largest)
    smooth = [counts[hour - 1] + 4 * counts[hour] + counts[(hour + 1) % 24] for hour in range(24)]
    return tuple(round(1000 * count / sum(smooth)) for count in smooth)


def score(parameters, variations):
    for module in (bar, budget, novelty, pace, pushes, rhythm):
        module.PUSHES = parameters
    found = [figures(stream) for stream in variations]
    means = {name: round(mean(one[name] for one in found), 3) for name in found[0]}
    print({name: getattr(parameters, name) for name in CHOICES})
    print("  whole:", {name: round(value, 3) for name, value in found[0].items()}, "\n  mean: ", means, flush=True)
    return sum(means[name] for name in FIGURES)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tune", type=Path)
    parser.add_argument("--score-only", action="store_true", help="print the figures of the present numbers")
    arguments = parser.parse_args()
    variations = list(streams(arguments.tune))
    if arguments.score_only:
        score(PUSHES, variations)
        return
    best = PUSHES._replace(rhythm=hourly_rhythm(variations[0]))
    highest = score(best, variations)
    for name, values in CHOICES.items():
        for tried in [best._replace(**{name: value}) for value in values if value != getattr(best, name)]:
            if (found := score(tried, variations)) > highest + 0.005:  # less is noise
                best, highest = tried, found
    print("Fitted:", {name: getattr(best, name) for name in (*CHOICES, "rhythm")})


if __name__ == "__main__":
    main()
