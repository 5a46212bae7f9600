"""What a story's id stands for today, and what an analyst's regrouping of a topic comes to."""

from tingchao.core.changes import NO_STORY
from tingchao.core.entries import Regroup
from tingchao.errors import InputError
from tingchao.storage.store import Row, Store

# A story can also lose its last topic in storage alone, when that topic merges. It then goes where the topic went.
# So it does for as long as an analyst's merge of that topic stands.
_ENDING = """SELECT if(event = 'merged' AND commit NOT IN (SELECT merged_in FROM analyst_merges), cause, 'tracker')
    AS ended_by, if(event = 'merged', other, (
        SELECT min(story) FROM descriptions WHERE id IN (SELECT topic FROM memberships WHERE story = {id:UInt64})
    )) AS successor
    FROM story_lineage WHERE story = {id:UInt64} ORDER BY commit DESC, position DESC LIMIT 1"""


def current_id(store: Store, story_id: int) -> int:
    """A merged story's id gives its survivor's. Raises InputError if no story ever had it."""
    if current := _follow(store, story_id, through_edits=True):
        return current
    hint = f"Topic {story_id} is in story {own}." if (own := _story_of(store, story_id)) else ""
    raise InputError(f"No story has the id {story_id}. {hint or 'See the stories with: tingchao stories'}")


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
    own = _story_of(store, topic_id)
    is_alone = len(_topics_of(store, own)) == 1
    if order.is_undo:
        if not (edits := standing_edits(store, topic_id)):
            raise InputError(f"Nobody has changed the story of topic {topic_id}, so there is nothing to undo.")
        *earlier, last = edits
        # A story that edits emptied comes back under its id. One that the Tracker merged does not.
        story, stays = _follow(store, last["other"], through_edits=False), bool(earlier)
        kept_from = _follow(store, earlier[-1]["other"], through_edits=False) if earlier else NO_STORY
    else:
        story, stays = order.story and current_id(store, order.story), True
        kept_from = NO_STORY if is_alone else own
        if story == own:
            raise InputError(f"Topic {topic_id} is in story {own} already.")
        if is_alone and not story:
            raise InputError(f"Topic {topic_id} is a story by itself already.")
    query = "SELECT 1 FROM story_names WHERE story = {id:UInt64}"
    return Regroup(
        topic_id,
        story,
        order.is_undo,
        leaves=own,
        leaves_it_empty=is_alone and story != own,
        stays=stays,
        kept_from=NO_STORY if kept_from == story else kept_from,
        joins=_topics_of(store, story),
        is_named=bool(store.rows(query, id=story)),
    )


def _follow(store: Store, story_id: int, *, through_edits: bool) -> int:
    """From merge to merge, up to a story that has topics. NO_STORY if there is none."""
    seen = set[int]()
    while story_id and not _topics_of(store, story_id):
        if story_id in seen or not (endings := store.rows(_ENDING, id=story_id)):
            return NO_STORY
        if endings[0]["ended_by"] != "tracker" and not through_edits:
            break
        seen.add(story_id)
        story_id = endings[0]["successor"] or NO_STORY
    return story_id


def _story_of(store: Store, topic_id: int) -> int:
    rows = store.rows("SELECT story FROM descriptions WHERE id = {id:UInt64}", id=topic_id)
    return int(rows[0]["story"]) if rows else NO_STORY


def _topics_of(store: Store, story_id: int) -> list[int]:
    query = """SELECT id FROM descriptions WHERE story = {id:UInt64} AND id NOT IN (SELECT topic FROM merges)
        ORDER BY born_at, id"""
    return [row["id"] for row in store.rows(query, id=story_id)]
