"""Fits the network that says whether two groups of topics are one story.

python training/fit_likeness.py WEIBO/tune [--score-only]

Each tuning file is tracked once. Its topics are then linked again in several rounds, each with the network of the round
before, so that the network learns from the stories that it makes itself. The truth is the folder's model-labelled
stories.json.
"""

import json
import random
from collections import Counter, defaultdict
from copy import copy
from itertools import permutations, product
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from fitting import FILES, Streams, arguments, columns, dimensions, drawn, fit_several, save
from tingchao.text.words import Segmenter
from tingchao.tracking.new_posts import NewPosts
from tingchao.tracking.registry import TopicRegistry
from tingchao.tracking.stories.likeness import LIKENESS, fitted_likeness, likeness_features
from tingchao.tracking.stories.linker import StoryLinker
from tingchao.tracking.tracker import Tracker, TrackerState

DATA = "The three files of the tuning stream (13-14 August 2026), whole and thinned, with model-labelled stories"
ROUNDS = 2
THINNED = 0.2  # the share of the stories that a thinner stream keeps
MOST_WEIGHT = 4  # a wrong merge of two large stories costs more than one wrong topic
LARGE_STORY = 10  # hot searches; a larger one weighs no more, or one fan event would teach that size attracts
FAMILY_WEIGHT = 5  # there are few such examples
DOUBTFUL = 0.3  # the target within a family, which mostly shares a celebrity or a league and no event


class Subject(NamedTuple):
    story: str
    family: str
    size: int


class Truth:
    def __init__(self, folder, searches):
        labelled = json.loads((folder / "stories.json").read_bytes())
        self.searches = searches
        self.stories = {title: titles[0] for titles in labelled["stories"] for title in titles}
        self.sizes = {titles[0]: len(titles) for titles in labelled["stories"]}
        self.families = {title: titles[0] for titles in labelled["families"] for title in titles}

    def subject(self, topic):
        """That of the hot search that has most of its posts, or None."""
        votes = Counter(title for member in topic.held for title in self.searches[member.id])
        for title, count in votes.most_common(1):
            if 2 * count > len(topic.held):
                story = self.stories.get(title, title)
                return Subject(story, self.families.get(title, title), self.sizes.get(story, 1))
        return None


class Recorder(StoryLinker):
    """Keeps each topic as it was whenever the linker looked at it, with the topics that had merged by then."""

    def __init__(self):
        super().__init__()
        self.reviews = []

    def story_for(self, candidate, registry):
        self.record(candidate, registry)
        return super().story_for(candidate, registry)

    def review(self, topic, registry):
        self.record(topic, registry)
        super().review(topic, registry)

    def record(self, topic, registry):
        seen = copy(topic)
        seen.recent = list(topic.recent)
        self.reviews.append((registry.now, seen, set(registry.changes.merges)))


class Learner(StoryLinker):
    def __init__(self, network):
        super().__init__()
        self.network, self.subjects, self.examples = network, {}, []

    def compare_families(self, registry):
        """Two large groups seldom meet in a round, yet two leagues or two shows share many words and no event."""
        families = defaultdict(list)
        for topic in registry.topics.values():
            if subject := self.subjects[topic.id]:
                families[subject.family].append(topic)
        for topics, others in permutations([topics for topics in families.values() if len(topics) >= 4], 2):
            for part in (others, others[:2]) if len(topics) >= len(others) else ():
                features = likeness_features(topics, part, self.profiles)
                if LIKENESS.by_name(features)["terms"] > 0.15:
                    self.examples.append((features[0], 0.0, FAMILY_WEIGHT * min(len(part), MOST_WEIGHT)))

    def score(self, topics, others):
        features = likeness_features(topics, others, self.profiles)
        own, other = ([*filter(None, (self.subjects[topic.id] for topic in group))] for group in (topics, others))
        if own and other:
            target = np.mean([a.story == b.story or DOUBTFUL * (a.family == b.family) for a, b in product(own, other)])
            balance = min(LARGE_STORY / own[0].size, 1) if target > 0.5 else 1
            self.examples.append((features[0], target, balance * min(len(topics), len(others), MOST_WEIGHT)))
        return float(self.network(features)[0])


def reviews_of(batch, segmenter):
    tracker = Tracker(TrackerState.new("fused", dimensions(batch)), segmenter)
    recorder = tracker.state.present.linker = Recorder()
    for start in range(0, len(batch), 200):
        tracker.apply(NewPosts.of(batch.slice(start, start + 200)))
        while lane := tracker.lane_to_refit(200):
            tracker.apply(tracker.plan_refit(lane)())
    return recorder.reviews


def examples_of(reviews, truth, network, share=1.0, seed=0):
    registry, learner = TopicRegistry(min_authors=4), Learner(network)
    for registry.now, seen, merged in reviews:
        for absorbed in sorted(merged & registry.topics.keys()):
            registry.stories.release(registry.topics.pop(absorbed))
            learner.profiles.drop(absorbed)
        subject = learner.subjects[seen.id] = truth.subject(seen)
        topic, known = copy(seen), registry.topics.get(seen.id)
        if known or random.Random(f"{seed} {subject or seen.id}").random() < share:
            registry.topics[topic.id], topic.story = topic, known.story if known else 0
            if known:
                learner.review(topic, registry)
            else:
                topic.born_at = None
                registry.promote(topic, learner.story_for(topic, registry))
    learner.compare_families(registry)
    return learner.examples


def first_guess(features):
    return expit(25 * (LIKENESS.by_name(features)["near_pairs"] - 0.36))


def main():
    given = arguments(__doc__)
    streams, segmenter = Streams(given.tune), Segmenter()
    truth = Truth(given.tune, streams.searches)
    files = [reviews_of(batch, segmenter) for batch in streams.whole]
    network, examples = fitted_likeness() if given.score_only else first_guess, []
    for round in range(0 if given.score_only else ROUNDS):
        for name, reviews in zip(FILES, files, strict=True):
            examples += examples_of(reviews, truth, network)
            examples += examples_of(reviews, truth, network, THINNED, f"{round} {name}")
        network = fit_several(*drawn(*columns(examples)), LIKENESS, count=4, units=6, decay=1.5e-3, steps=2000)
        print(f"round {round + 1}: {len(examples)} examples")
    features, targets, _ = columns(example for reviews in files for example in examples_of(reviews, truth, network))
    save(network, LIKENESS, "stories/likeness.json", __file__, features, targets, data=DATA)


if __name__ == "__main__":
    main()
