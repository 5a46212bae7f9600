"""A name, a summary, keywords and a field for the stories that changed. No decision depends on them."""

from tingchao.core.changes import StoryDescription
from tingchao.tracking.registry import TopicRegistry


def describe_stories(registry: TopicRegistry) -> None:
    """After their topics have been described."""
    stories = registry.stories
    for story in filter(None, map(stories.stories.get, stories.undescribed)):
        topics = [topic for topic in stories.topics_of(story) if topic.description]
        if len(story.topics) < 2 or not topics:
            continue
        lead = max(topics, key=lambda topic: topic.size).description
        assert lead
        description = StoryDescription(story.id, lead.label, lead.keywords, lead.summary, lead.field)
        if description != story.description:
            registry.changes.stories[story.id] = story.description = description
    stories.undescribed.clear()
