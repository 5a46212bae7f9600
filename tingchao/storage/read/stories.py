"""The largest stories, and one story's counts, its first post, its curve and peak, its developments and its lineage.

The view `stories` counts every story. These queries count only the posts of the stories that they give.
"""

from tingchao.core.text_filter import search_words
from tingchao.core.timeline import Timeline
from tingchao.errors import InputError
from tingchao.storage.read import posts, stream, topics
from tingchao.storage.read.exports import TABLES
from tingchao.storage.read.periods import ALL_TIME, Period
from tingchao.storage.read.scopes import Scope
from tingchao.storage.read.selection import HAS_WORDS
from tingchao.storage.read.story_lineage import current_id
from tingchao.storage.read.volume import TALLY, Peak, volume_of
from tingchao.storage.store import Row, Store, look_up

_OF_TOPICS = "is_listed AND topic IN {topics:Array(UInt64)}"
_COUNTS = f"""WITH members AS (
        SELECT id AS topic, story FROM descriptions
        WHERE story IN {{keys:Array(UInt64)}} AND ({{with_muted:Bool}} OR NOT muted))
    SELECT story AS id, arrayMap(pair -> pair.2, arraySort(groupArray((-toInt64(size), topic)))) AS topics,
        sum(size) AS posts, sum(counted.negative) AS negative, sum(counted.positive) AS positive,
        sum(counted.with_tone) AS with_tone, uniqExactIfMerge(writers) AS authors,
        sum(own.1) AS reposts, sum(own.2) AS comments,
        sum(own.3) AS likes, min(earliest).2 AS first_post, min(earliest).1 AS first_at,
        toStartOfFiveMinutes(first_at) AS first_bucket, toStartOfFiveMinutes(max(latest)) AS last_bucket
    FROM (
        SELECT topic, {TALLY.replace("AS posts", "AS size")},
            min((created_at, id)) AS earliest, max(created_at) AS latest,
            (sum(ifNull(reposts, 0)), sum(ifNull(comments, 0)), sum(ifNull(likes, 0))) AS own,
            uniqExactIfState(author_key, NOT bitTest(author_key, 57)) AS writers
        FROM placements WHERE is_listed AND topic IN (SELECT topic FROM members) GROUP BY topic
    ) AS counted JOIN members USING (topic) GROUP BY story"""
_LARGEST = """SELECT story, sum(posts) AS size FROM (SELECT * FROM topic_sizes) AS sizes JOIN (
        SELECT id AS topic, story FROM descriptions WHERE NOT muted AND (empty({fields:Array(String)})
            OR story IN (SELECT id FROM story_descriptions WHERE field IN {fields:Array(String)}))
    ) AS grouped USING (topic) GROUP BY story ORDER BY size DESC, story LIMIT {limit:UInt64}"""


def by_id(store: Store, story_id: int) -> Row:
    """As the view `stories` has it, and with `first_at`, the time of its first post.

    A merged id gives its survivor. Raises InputError if no story ever had the id, or if it has no posts.
    """
    if not (found := _counted(store, [current_id(store, story_id)], with_muted=True)):
        raise InputError(f"Story {story_id} has no posts left. They have all moved to other topics.")
    return found[0]


def largest(store: Store, limit: int, fields: list[str] | None = None) -> list[Row]:
    """As `by_id` gives them, but muted topics are left out of `topics` and of the counts."""
    ids = [row["story"] for row in store.rows(_LARGEST, limit=limit, fields=fields or [])]
    return _counted(store, ids, with_muted=False)


def total(store: Store) -> int:
    query = "SELECT uniqExact(story) AS total FROM descriptions WHERE id NOT IN (SELECT topic FROM merges)"
    return int(store.rows(query)[0]["total"])


def described(store: Store, story_ids: list[int]) -> dict[int, Row]:
    """Rows of `story_descriptions`, for those of the ids that have not merged."""
    query = "SELECT * FROM story_descriptions WHERE id IN {keys:Array(UInt64)}"
    return {row["id"]: row for row in look_up(store, query, story_ids)}


def newest(store: Store, words: str, limit: int) -> list[Row]:
    """Those whose label, summary or keywords have all of the words, and that are not described by one topic alone."""
    query = f"""SELECT * FROM story_descriptions
        WHERE (length(topics) > 1 OR labelled_by = 'analyst') AND {HAS_WORDS.format(TABLES["stories"].searched)}
        ORDER BY born_at DESC, id LIMIT {{limit:UInt32}}"""
    return store.rows(query, words=search_words(words), limit=limit)


def first_unmuted_posts(store: Store, story_ids: list[int]) -> dict[int, Row]:
    """The earliest post of each story, when its muted topics are left out."""
    ids = {row["id"]: row["first_post"] for row in look_up(store, _COUNTS, story_ids, with_muted=False)}
    found = posts.by_id(store, list(ids.values()))
    return {story: found[post] for story, post in ids.items()}


def first_post(store: Store, story: Row) -> Row | None:
    """The earliest post of any of its topics, as `posts.by_id` gives it. Its text is empty if it was erased."""
    return posts.by_id(store, [story["first_post"]]).get(story["first_post"])


def developments(store: Store, story: Row) -> list[Row]:
    """Its topics with their counts and their `first_post`, of the time `first_at`, in the order of their `began_at`.

    That is when a tenth of a topic's posts had come. A few strays often come many hours before the rest.
    """
    query = f"""SELECT topic, min((created_at, id)) AS earliest, earliest.1 AS first_at, earliest.2 AS first_post,
            quantileExact(0.1)(created_at) AS began_at
        FROM placements WHERE {_OF_TOPICS} GROUP BY topic ORDER BY began_at, topic"""
    firsts = {
        row["topic"]: row for row in store.rows(f"SELECT * EXCEPT earliest FROM ({query})", topics=story["topics"])
    }
    return [
        topic | {name: firsts[topic["id"]][name] for name in ("first_at", "first_post", "began_at")}
        for topic in topics.counted(store, list(firsts))
    ]


def curve(store: Store, story: Row, timeline: Timeline, period: Period) -> list[int]:
    """Its posts of the period, for each step. `stream.curves` gives those of each topic."""
    curves = stream.curves(store, story["topics"], timeline, period).values()
    return [sum(step) for step in zip([0] * timeline.length, *curves, strict=True)]


def peak(store: Store, story: Row) -> Peak | None:
    return volume_of(store, Scope.of_topics(story["topics"]), ALL_TIME).peak


def lineage(store: Store, story_id: int) -> list[Row]:
    """The rows of `story_lineage` in which it is the `story` or the `other`, oldest first."""
    query = """SELECT at, event, story, topic, other, cause FROM story_lineage
        WHERE story = {id:UInt64} OR other = {id:UInt64} ORDER BY commit, position"""
    return store.rows(query, id=story_id)


def _counted(store: Store, story_ids: list[int], *, with_muted: bool) -> list[Row]:
    """In the order given, without those that have no posts."""
    found = described(store, story_ids)
    counts = {row["id"]: row for row in look_up(store, _COUNTS, story_ids, with_muted=with_muted)}
    return [found[story] | counts[story] for story in story_ids if story in found and story in counts]
