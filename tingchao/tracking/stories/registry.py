"""The registry of stories: which topic is in which, and each story's lineage."""

from dataclasses import dataclass, field
from heapq import nlargest
from operator import attrgetter
from typing import Literal, Protocol

from tingchao.core.changes import NO_STORY, NO_TOPIC, Cause, Changes, StoryEvent
from tingchao.tracking.stories.story import Story
from tingchao.tracking.topic import Topic


class Topics(Protocol):
    """What this registry reads of the registry of topics that holds it."""

    now: float
    topics: dict[int, Topic]
    changes: Changes


@dataclass
class StoryRegistry:
    """The one place where a topic changes its story. Every listed topic is in exactly one."""

    stories: dict[int, Story] = field(default_factory=dict)
    undescribed: dict[int, None] = field(default_factory=dict)  # those whose topics have changed

    def __post_init__(self) -> None:
        self.owner: Topics

    def of(self, topic: Topic) -> Story:
        return self.stories[topic.story]

    def topics_of(self, story: Story) -> list[Topic]:
        """Those that are in memory."""
        return list(filter(None, map(self.owner.topics.get, story.topics)))

    def found(self, topic: Topic) -> None:
        """A newly listed topic, or one that leaves its story, begins a story under its own id."""
        left = topic.story
        self.release(topic)
        self.hold(topic, topic.id)
        self.publish("born", topic.id, topic.id, left)

    def join(self, topic: Topic, story: Story) -> None:
        """For a newly listed topic, or one that is in another story."""
        left = self.stories.get(topic.story)
        self.release(topic)
        self.hold(topic, story.id)
        self.publish("joined", story.id, topic.id, left.id if left else NO_STORY)
        if left and not left.topics:
            self._merged(left, story)

    def merge(self, absorbed: Story, survivor: Story) -> None:
        survivor.topics = list(dict.fromkeys(survivor.topics + absorbed.topics))
        for topic_id in absorbed.topics:
            self.publish("joined", survivor.id, topic_id, absorbed.id)
        for topic in self.topics_of(absorbed):
            topic.story = survivor.id
        del self.stories[absorbed.id]
        self._merged(absorbed, survivor)

    def can_merge(self, story: Story, other: Story) -> bool:
        """Not if an analyst has named both, or took a topic of one out of the other."""
        if story.is_named and other.is_named:
            return False
        pairs = (story, other), (other, story)
        return not any(topic.kept_from == far.id for near, far in pairs for topic in self.topics_of(near))

    def name(self, story_id: int, *, is_named: bool) -> None:
        """Its largest topic then stays in it, or the name could go with a merge of its last topic."""
        if story := self.stories.get(story_id):
            story.is_named = is_named
            for topic in nlargest(is_named, self.topics_of(story), key=attrgetter("size")):
                topic.is_grouped = True

    def follow(self, events: list[StoryEvent]) -> None:
        """An analyst can give a story topics of both lanes, and then the other lane may move this one's."""
        for topic_id, story_id in {event.topic: event.story for event in events}.items():
            if (topic := self.owner.topics.get(topic_id)) and topic.story != story_id:
                self.release(topic)
                self.hold(topic, story_id)

    def seniority(self, story: Story) -> tuple[bool, int, int]:
        """In a merge the senior story keeps its id."""
        return story.is_named, sum(topic.size for topic in self.topics_of(story)), -story.id

    def topic_merged(self, absorbed: Topic, survivor_story: int) -> None:
        left = self.of(absorbed)
        self.release(absorbed)
        if not left.topics and left.id != survivor_story:
            self._merged(left, self.stories.get(survivor_story) or Story(survivor_story))

    def hold(self, topic: Topic, story_id: int) -> None:
        """This and `release` change memory alone. The story may be one that is only in storage, or in another lane."""
        topic.story = story_id
        story = self.stories.setdefault(story_id, Story(story_id))
        if topic.id not in story.topics:
            story.topics.append(topic.id)
        self.undescribed[story_id] = None

    def release(self, topic: Topic) -> None:
        if story := self.stories.get(topic.story):
            self.strike(topic.id, story)

    def strike(self, topic_id: int, story: Story) -> None:
        story.topics = [other for other in story.topics if other != topic_id]
        self.undescribed[story.id] = None
        if not story.topics:
            del self.stories[story.id]

    def expire(self) -> None:
        """A story leaves memory with its last topic."""
        self.stories = {story.id: story for story in self.stories.values() if self.topics_of(story)}

    def publish(
        self,
        event: Literal["born", "joined", "merged"],
        story: int,
        topic: int = NO_TOPIC,
        other: int = NO_STORY,
        cause: Cause = "tracker",
    ) -> None:
        self.owner.changes.story_lineage.append(StoryEvent(self.owner.now, event, story, topic, other, cause))

    def _merged(self, absorbed: Story, survivor: Story) -> None:
        self.undescribed[survivor.id] = None
        self.publish("merged", absorbed.id, other=survivor.id)
        for topic in self.owner.topics.values():
            if topic.kept_from == absorbed.id:
                topic.kept_from = survivor.id
