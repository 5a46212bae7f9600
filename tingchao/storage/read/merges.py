"""An analyst's merges: which of them stand, and what undoing one comes to."""

from tingchao.core.changes import TopicDescription
from tingchao.core.entries import StoredTopic, Unmerge
from tingchao.errors import InputError
from tingchao.storage.read import topics
from tingchao.storage.read.queries import Reader
from tingchao.storage.store import Row, Store

_SPAN = """SELECT count() AS posts, min((created_at, id)) AS first, max(created_at) AS last
    FROM placements WHERE is_listed AND topic = {id:UInt64}"""


def undoable(store: Store, survivor: int) -> list[Row]:
    """The topics that an analyst merged into this one, as they were last described. The latest first."""
    query = "SELECT topic FROM analyst_merges WHERE survivor = {id:UInt64} ORDER BY merged_in DESC"
    ids = [row["topic"] for row in store.rows(query, id=survivor)]
    described = topics.own_descriptions(store, ids)
    return [described[topic] for topic in ids]


def stored_topic(store: Store, topic_id: int) -> StoredTopic:
    topic, (span,) = topics.own_descriptions(store, [topic_id])[topic_id], store.rows(_SPAN, id=topic_id)
    (first_at, first_post), last_at = span["first"], span["last"]
    times = first_at.timestamp(), last_at.timestamp()
    return StoredTopic(_description(topic), topic["story"], span["posts"], first_post, *times, topic["muted"])


def undoing(store: Store, topic_id: int) -> Unmerge:
    """Raises InputError if it cannot be done."""
    present = Reader(store).listed_id(topic_id)
    if not (merges := store.rows("SELECT survivor FROM analyst_merges WHERE topic = {id:UInt64}", id=topic_id)):
        raise InputError(f"No analyst has merged topic {topic_id} into another, so there is nothing to undo.")
    if (survivor := merges[0]["survivor"]) != present:
        raise InputError(f"Topic {survivor} has since merged into topic {present}. Undo that merge first.")
    topic = topics.own_descriptions(store, [topic_id])[topic_id]  # a merged topic is in its survivor's story
    (own,) = store.rows("SELECT max(story) AS story FROM memberships WHERE topic = {id:UInt64}", id=topic_id)
    return Unmerge(topic_id, survivor, topic["story"], own["story"] != topic["story"], _description(topic))


def changed_its_story(store: Store, topic_id: int) -> bool:
    """Whether the merge of this topic took it out of another story."""
    query = """SELECT 1 FROM story_lineage WHERE topic = {id:UInt64} AND cause = 'analyst'
        AND commit IN (SELECT merged_in FROM analyst_merges WHERE topic = {id:UInt64})"""
    return bool(store.rows(query, id=topic_id))


def _description(topic: Row) -> TopicDescription:
    """As the Tracker gave it. An LLM's summary is not the Tracker's to keep."""
    words = topic["label_from_posts"], topic["weighted_keywords"]
    summary = "" if topic["description"] else topic["summary"]
    born_at = topic["born_at"].timestamp()
    return TopicDescription(topic["id"], *words, topic["state"], born_at, topic["marks"], summary, topic["field"])
