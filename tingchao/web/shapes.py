"""The API's records, as OpenAPI describes them."""

from datetime import datetime

from pydantic import BaseModel, Field

from tingchao.core import changes
from tingchao.core.changes import AlertKind, Cause, Severity, State
from tingchao.core.emotions import Emotion, Tone


class Status(BaseModel):
    posts: int = Field(description="Stored so far")
    clock: datetime | None = Field(description="The stream's own time")
    state: str = Field(description="`ready`, or why this process takes no posts")
    waiting: int = Field(description="Records in memory that wait to be tracked")


class RejectedRecord(BaseModel):
    line: int
    reason: str


class Receipt(BaseModel):
    accepted: int = Field(description="New posts, now stored")
    duplicates: int = Field(description="Posts that were stored before")
    rejected: int = Field(description="Records now in `rejects`")
    rejects: list[RejectedRecord] = Field(description="The first 20 that could not be read")


class Post(BaseModel):
    id: str
    created_at: datetime
    text: str
    raw_text: str
    author: str | None
    region: str | None
    reposts: int | None
    comments: int | None
    likes: int | None
    repost_of: str | None
    parent: str | None = Field(description="The id of the post that it directly reposts or answers")
    topic: int | None = Field(description="Today's answer. It may be a candidate's id.")
    first_topic: int | None
    chain: list[str] = Field(description="The names of its `//@name:` chain, the nearest first")
    followers: int | None
    verified: bool | None
    emotion: Emotion | None
    tone: Tone | None
    mark: str | None = Field(description="`advert`, or `stuffed` with unrelated hashtags")


class Tones(BaseModel):
    negative: int = Field(description="Posts")
    positive: int
    with_tone: int = Field(description="The posts that have a tone. The rest of them are neutral.")


class Topic(Tones):
    id: int
    label: str
    description: str
    labelled_by: str = Field(description="`posts`, `llm` or `analyst`")
    keywords: list[str]
    posts: int
    authors: int
    reposts: int
    comments: int
    likes: int
    state: State
    marks: list[str] = Field(description="`copy-paste`, `few-authors`, `promotional`")
    muted: bool
    story: int = Field(description="Its story's id")
    summary: str = Field(description="The LLM's description, or else one sentence from its posts")
    field: changes.Field
    born_at: datetime
    first_bucket: datetime
    last_bucket: datetime


class Story(Tones):
    id: int
    label: str
    labelled_by: str = Field(description="`posts`, `llm` or `analyst`")
    summary: str
    keywords: list[str]
    field: changes.Field
    state: State = Field(description="That of its liveliest topic")
    topics: list[int] = Field(description="Their ids, largest first")
    posts: int
    authors: int
    reposts: int
    comments: int
    likes: int
    first_post: str = Field(description="The id of the earliest post of all its topics")
    muted: bool = Field(description="Whether all its topics are")
    born_at: datetime
    first_bucket: datetime
    last_bucket: datetime


class StoryChange(BaseModel, extra="forbid"):
    name: str = Field(max_length=100, description="Empty gives the label back to Tingchao")


class StoryEvent(BaseModel):
    at: datetime
    event: str = Field(description="`born` (with `topic`), `joined` (by `topic`), `merged` (into `other`)")
    story: int
    topic: int | None
    other: int | None = Field(description="The story that the topic left, or the survivor of a merge")
    cause: Cause


class TopicChange(BaseModel, extra="forbid"):
    name: str | None = Field(None, max_length=100, description="Empty gives the label back to Tingchao")
    muted: bool | None = None


class MergeOrder(BaseModel, extra="forbid"):
    into: int = Field(ge=0, lt=2**63)


class Prevalence(Tones):
    topic: int
    start: datetime = Field(description="Of a five-minute bucket")
    posts: int
    share: float = Field(description="`posts` over `all_posts`")
    authors: int
    reposts: int
    comments: int
    likes: int
    all_posts: int


class LineageEvent(BaseModel):
    at: datetime
    event: str = Field(description="`born`, `merged` (into `other`), `split` (from `other`), `faded`, `revived`")
    topic: int
    other: int | None


class Alert(BaseModel):
    id: str
    kind: AlertKind
    at: datetime
    severity: Severity
    reason: str
    reason_zh: str
    topic: int | None
    post_ids: list[str]
    first_post: str | None
    posts: int
    authors: int
    marks: list[str]
    watch: str | None
    story: int | None = Field(description="The story that its topic is in today")


class Acknowledgement(BaseModel, extra="forbid"):
    acknowledged: bool


class Quotation(BaseModel):
    post: str = Field(description="The id of a stored post")
    words: str


class Viewpoint(Tones):
    statement: str
    worded_by: str = Field(description="`posts` or `llm`")
    share: float = Field(description="Of the sample")
    posts: int = Field(description="In the sample")
    tone: str = Field(description="`negative`, `neutral`, `positive` or `mixed`")
    keywords: list[str]
    quotations: list[Quotation]


class Viewpoints(BaseModel):
    sampled: int = Field(description="Posts")
    viewpoints: list[Viewpoint]
    news_share: float = Field(description="Reports and copies")
    other_share: float = Field(description="Opinions that fit no viewpoint")


class Source(BaseModel):
    source: str
    posts: int = Field(description="Those that cite it")
    first_post: str


class Account(BaseModel):
    account: str
    followers: int | None
    verified: bool | None


class Writer(Account):
    posts: int
    reactions: int = Field(description="The reposts, comments and likes that Weibo counted")


class Amplifier(Account):
    direct: int = Field(description="Stored reposts of its own posts")
    in_all: int = Field(description="Those, and all that followed from them")


class Spread(BaseModel):
    posts: int
    authors: int
    reposts: int
    comments: int
    first_post: str | None
    first_verified_post: str | None
    depth: int
    reposts_by_depth: list[int] = Field(description="From depth 1, which reposts the original")
    sources: list[Source]
    accounts: list[Writer]
    amplifiers: list[Amplifier]
