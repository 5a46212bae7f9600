"""What a story's id stands for today, and what an analyst's regrouping of a topic comes to."""

from tingchao.core.changes import NO_STORY
from tingchao.core.entries import Regroup
from tingchao.errors import InputError
from tingchao.storage.store import Row, Store

# A story can also lose its last topic in storage alone, when that topic merges. It then goes where the topic went.
_SUCCESSOR = """SELECT if(event = 'merged', other, (SELECT any(story) FROM descriptions WHERE id = (
        SELECT argMax(topic, (commit, position)) FROM story_lineage WHERE story = {id:UInt64}))) AS successor
    FROM story_lineage WHERE story = {id:UInt64} ORDER BY commit DESC, position DESC LIMIT 1"""


def current_id(store: Store, story_id: int) -> int:
    """A merged story's id gives its survivor's. Raises InputError if no story ever had it."""
    current, seen = story_id, set[int]()
    while current and current not in seen:
        if _topics_of(store, current):
            return current
        seen.add(current)
        current = next((row["successor"] for row in store.rows(_SUCCESSOR, id=current)), NO_STORY)
    raise InputError(f"No story has the id {story_id}. See the stories with: tingchao stories")


def standing_edits(store: Store, topic_id: int) -> list[Row]:
    """An analyst's regroupings of the topic that have not been undone, oldest first."""
    query = """SELECT event, story, other, cause FROM story_lineage
        WHERE topic = {id:UInt64} AND cause != 'tracker' ORDER BY commit, position"""
    edits: list[Row] = []
    for event in store.rows(query, id=topic_id):
        edits = edits[:-1] if event["cause"] == "undo" else [*edits, event]
    return edits


def complete(store: Store, topic_id: int, order: Regroup) -> Regroup:
    """`topic_id` is the listed topic that the order means. Raises InputError if it cannot be done."""
    own = store.rows("SELECT story FROM descriptions WHERE id = {id:UInt64}", id=topic_id)[0]["story"]
    is_alone = _topics_of(store, own) == 1
    if order.is_undo:
        if not (edits := standing_edits(store, topic_id)):
            raise InputError(f"Nobody has changed the story of topic {topic_id}, so there is nothing to undo.")
        *earlier, last = edits
        # A story that the edit emptied comes back under its id.
        story = last["other"] if (then := current_id(store, last["other"])) == own else then
        kept_from = current_id(store, earlier[-1]["other"]) if earlier else NO_STORY
        if story == own:
            raise InputError(f"Topic {topic_id} is back in story {own} already.")
        return Regroup(
            topic_id, story, True, own, is_alone, bool(earlier), NO_STORY if kept_from == story else kept_from
        )
    story = order.story and current_id(store, order.story)
    if story == own:
        raise InputError(f"Topic {topic_id} is in story {own} already.")
    if is_alone and not story:
        raise InputError(f"Topic {topic_id} is a story by itself already.")
    return Regroup(topic_id, story, False, own, is_alone, True, NO_STORY if is_alone else own)


def _topics_of(store: Store, story_id: int) -> int:
    query = (
        "SELECT count() AS topics FROM descriptions WHERE story = {id:UInt64} AND id NOT IN (SELECT topic FROM merges)"
    )
    return int(store.rows(query, id=story_id)[0]["topics"])
