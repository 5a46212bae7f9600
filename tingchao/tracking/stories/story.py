"""One real event, as a group of topics."""

import msgspec

from tingchao.core.changes import StoryDescription


class Story(msgspec.Struct, gc=False):
    id: int  # that of its first topic, unless an analyst began it
    topics: list[int] = []  # in the order they joined, with those that have left memory
    description: StoryDescription | None = None
    reviewed_topics: int = 0  # how many it had when it was last tested for a split
    is_named: bool = False  # by an analyst
