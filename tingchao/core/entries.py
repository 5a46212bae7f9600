"""The entries of the Tracker's log that carry no arrays. Any process can make one and hand it to the writer."""

import msgspec

from tingchao.core.changes import NO_STORY, NO_TOPIC, TopicDescription, TopicEdit
from tingchao.core.watch import Watch


class Describe(msgspec.Struct, frozen=True, tag="describe"):
    """Brings keywords, labels and states up to date. Without it, now and then, new posts pile up undescribed."""

    most: int | None = None  # of the topics that have a description already; those that have waited longest


class Relink(msgspec.Struct, frozen=True, tag="relink"):
    """Finds the stories of the topics that came from an older format."""


class Tick(msgspec.Struct, frozen=True, tag="tick"):
    """So much time has passed without a post."""

    seconds: float


class Gains(msgspec.Struct, frozen=True, tag="gains"):
    """The reposts, comments and likes that recrawls have added, by topic."""

    engagement: dict[int, int]


class HealthSample(msgspec.Struct, frozen=True, tag="vitals"):
    """What the runner has seen since it last said."""

    wall_time: float
    records: int
    rejects: int
    lag_seconds: float = 0.0
    free_bytes: int | None = None


class Loss(msgspec.Struct, frozen=True, tag="loss"):
    """Kafka deleted so many messages of a topic before they were read."""

    wall_time: float
    topic: str
    messages: int


class Edit(msgspec.Struct, frozen=True, tag="edit"):
    edit: TopicEdit


class StoredTopic(msgspec.Struct, frozen=True):
    """What storage knows of a topic that the Tracker may no longer hold."""

    description: TopicDescription
    story: int
    posts: int
    first_post: str
    first_at: float
    last_at: float
    is_muted: bool


class Merge(msgspec.Struct, frozen=True, tag="merge"):
    topic: int
    into: int
    survivor: StoredTopic | None = None  # which the writer fills in


class Unmerge(msgspec.Struct, frozen=True, tag="unmerge"):
    """Undoes an analyst's merge of this topic. The writer fills in the rest from storage."""

    topic: int
    survivor: int = NO_TOPIC
    story: int = NO_STORY  # the survivor's
    has_other_story: bool = False  # storage has the topic in one that has merged since, or that the survivor has left
    description: TopicDescription | None = None  # its last


class Regroup(msgspec.Struct, frozen=True, tag="regroup"):
    """An analyst puts a topic into a story, or with NO_STORY takes it out of its own, or undoes the last of those.

    The writer fills in the rest from storage, since the Tracker may no longer hold the topic.
    """

    topic: int
    story: int = NO_STORY
    is_undo: bool = False
    leaves: int = NO_STORY
    leaves_it_empty: bool = False
    stays: bool = True  # where it is put, whatever the evidence. An undoing may give it back to the Tracker.
    kept_from: int = NO_STORY  # a story that its own must not merge with
    joins: list[int] = []  # the topics that the story has
    is_named: bool = False  # the story, by an analyst


class NameStory(msgspec.Struct, frozen=True, tag="name_story"):
    story: int
    name: str  # an empty one withdraws the analyst's


class SetWatch(msgspec.Struct, frozen=True, tag="watch"):
    name: str
    watch: Watch | None  # None removes it
    renames: str = ""  # the watch that it was until now
    keeps_other: bool = False  # refuse it if another watch has that name
    daily_posts: float | None = None  # its usual volume, which the writer fills in from storage


class SubjectHits(msgspec.Struct, frozen=True, tag="subject_hits"):
    """The topics that match a watch by meaning. That is judged from storage, as a trial does it."""

    watch: str
    relevances: dict[int, float]


class Erase(msgspec.Struct, frozen=True, tag="erase"):
    """Drops the words of these posts, and the words and authors of all that are older than `before`.

    Even an empty one has the writer end its commit and read the tombstones again.
    """

    ids: list[str] = []
    topics: list[int] = []  # whose labels may have come from `ids`
    before: float = 0.0
    anonymous: list[str] = []  # those of `ids` that lose their author too
    authors: list[int] = []  # the keys of those who have no post left
    blanks: bool = False  # also the posts that have no text any more, of which format 1 kept the rest

    @property
    def is_empty(self) -> bool:
        return not (self.ids or self.topics or self.before or self.authors or self.blanks)


Command = Edit | Merge | Unmerge | Regroup | NameStory | SetWatch | SubjectHits | Erase
