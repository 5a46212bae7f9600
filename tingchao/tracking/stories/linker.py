"""Decides which topics are one story, when a topic is listed and again each time that it has grown."""

import math
from dataclasses import dataclass, field
from operator import attrgetter

from tingchao.tracking.parameters import STORIES
from tingchao.tracking.registry import TopicRegistry
from tingchao.tracking.stories.likeness import fitted_likeness, likeness_features
from tingchao.tracking.stories.profiles import TopicProfiles
from tingchao.tracking.stories.story import Story
from tingchao.tracking.topic import Topic


@dataclass
class StoryLinker:
    """It reads only the topics' own posts, so it serves every method."""

    profiles: TopicProfiles = field(default_factory=TopicProfiles)

    def story_for(self, candidate: Topic, registry: TopicRegistry) -> Story | None:
        """The story of a candidate that is about to be listed, unless it begins one."""
        self._renew(candidate)
        return self._best(candidate, [candidate], registry)

    def review(self, topic: Topic, registry: TopicRegistry) -> None:
        """The topic leaves its story if it no longer fits there. Then its story may merge with others, or split."""
        self._renew(topic)
        stories = registry.stories
        fellows = [other for other in self._compared(stories.of(topic), registry) if other is not topic]
        if fellows and not topic.is_grouped and self.score([topic], fellows) < STORIES.leave_score:
            if story := self._best(topic, [topic], registry):
                stories.join(topic, story)
            elif topic.id not in stories.stories:
                stories.found(topic)
        while story := self._best(topic, self._compared(stories.of(topic), registry), registry):
            stories.merge(*sorted((stories.of(topic), story), key=stories.seniority))
        if len((story := stories.of(topic)).topics) >= STORIES.split_growth * story.reviewed_topics:
            while self._split(story, registry):
                pass
            story.reviewed_topics = len(story.topics)

    def unlinked(self, registry: TopicRegistry) -> list[Topic]:
        """The listed topics that it has never seen, such as those of an older format."""
        return [topic for topic in registry.topics.values() if topic.is_listed and not topic.review_size]

    def relink(self, registry: TopicRegistry) -> None:
        """Reviews those in the order of their birth."""
        for topic in registry.topics.values():
            # Format 1 showed a story under another id once its first topic had merged. And what the replay of an old
            # log has linked or described was taken as published, but is not in storage.
            if topic.is_listed and (topic.review_size or topic.story not in registry.topics):
                registry.stories.publish("joined", topic.story, topic.id)
            if topic.description and topic.quoted:
                registry.changes.topics[topic.id] = topic.description
                registry.stories.of(topic).description, registry.stories.undescribed[topic.story] = None, None
        for topic in sorted(self.unlinked(registry), key=attrgetter("born_at", "id")):
            self.review(topic, registry)

    def erase(self, topics: list[Topic], registry: TopicRegistry) -> None:
        """After these topics have lost posts' words. No topic changes its story."""
        self.prune(registry)
        for topic in topics:
            if topic.id in self.profiles.row_of:
                self.profiles.renew(topic)

    def score(self, topics: list[Topic], others: list[Topic]) -> float:
        return float(fitted_likeness()(likeness_features(topics, others, self.profiles))[0])

    def prune(self, registry: TopicRegistry) -> None:
        for topic in [topic for topic in self.profiles.row_of if topic not in registry.topics]:
            self.profiles.drop(topic)

    def _renew(self, topic: Topic) -> None:
        self.profiles.renew(topic)
        topic.review_size = math.ceil(topic.size * STORIES.review_growth)

    def _best(self, topic: Topic, group: list[Topic], registry: TopicRegistry) -> Story | None:
        """Among the stories near this topic, the one that its group is most surely one with."""
        stories, near = registry.stories, dict[int, Story]()
        for other in filter(None, map(registry.topics.get, self.profiles.nearest(topic.id))):
            if other.story != topic.story and _pause_between(topic, other) <= STORIES.longest_pause:
                near[other.story] = stories.of(other)
            if len(near) == STORIES.shortlist:
                break
        best, least = None, STORIES.join_score
        for story in near.values():
            score = self.score(group, self._compared(story, registry))
            if score >= least and (not topic.is_listed or stories.can_merge(stories.of(topic), story)):
                best, least = story, score
        return best

    def _split(self, story: Story, registry: TopicRegistry) -> bool:
        """One wrong topic draws in others of its event. These hold each other, so they can only leave together."""
        topics, stories = self._compared(story, registry), registry.stories
        if len(topics) < 4:
            return False
        leaving, least = None, STORIES.split_score
        for part in self.profiles.clusters(topics):
            if 2 * len(part) <= len(topics) and not any(topic.is_grouped for topic in part):
                ids = {topic.id for topic in part}
                score = self.score(part, [topic for topic in topics if topic.id not in ids])
                if score < least and not ids <= stories.stories.keys():
                    leaving, least = part, score
        if leaving:
            founder, *others = sorted(leaving, key=lambda topic: (topic.id in stories.stories, topic.id))
            stories.found(founder)
            for topic in others:
                stories.join(topic, stories.of(founder))
        return bool(leaving)

    def _compared(self, story: Story, registry: TopicRegistry) -> list[Topic]:
        topics = [topic for topic in registry.stories.topics_of(story) if topic.id in self.profiles.row_of]
        if len(topics) > STORIES.compared_topics:
            return sorted(topics, key=attrgetter("touched_number"))[-STORIES.compared_topics :]
        return topics


def _pause_between(topic: Topic, other: Topic) -> float:
    return max(topic.first.time - other.touched_at, other.first.time - topic.touched_at)
