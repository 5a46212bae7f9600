"""What the labeller reads and writes."""

from collections import Counter
from dataclasses import astuple, dataclass, field
from datetime import UTC, datetime

from tingchao.storage.store import Row, Store, look_up

SAMPLED_POSTS = 200


@dataclass(frozen=True)
class Call:
    """One call to the LLM, whatever came of it."""

    topic: int
    outcome: str
    why: str
    model: str
    name: str = ""
    description: str = ""
    keywords: list[str] = field(default_factory=list)
    basis: list[str] = field(default_factory=list)
    posts: int = 0


@dataclass(frozen=True)
class StoryCall:
    story: int
    outcome: str
    why: str
    model: str
    name: str = ""
    description: str = ""
    keywords: list[str] = field(default_factory=list)
    topics: list[int] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)


class LabelStore:
    def __init__(self, store: Store) -> None:
        self._store = store

    def topics(self) -> list[Row]:
        """Each with the `basis`, `posts_then`, `outcome` and `model` of its last answer, and `timeouts` since.

        One that an analyst chose to merge into `keeps_name`.
        """
        return self._store.rows(
            """SELECT id, [id] AS topics, label, labelled_by, weighted_keywords, posts, state, muted, first_bucket,
                last.1 AS basis, last.2 AS posts_then, last.3 AS outcome, last.5 AS model,
                arrayCount(t -> t > last.4, unanswered) AS timeouts, labelled_by = 'llm' AND id IN (
                    SELECT survivor FROM analyst_merges AS m LEFT JOIN (
                        SELECT topic AS survivor, max(commit) AS withdrawn_in FROM edit_rows
                        WHERE name = '' GROUP BY topic
                    ) AS w USING (survivor) WHERE merged_in > withdrawn_in) AS keeps_name
            FROM descriptions JOIN topic_sizes ON topic_sizes.topic = descriptions.id LEFT JOIN (
                SELECT topic, argMaxIf((basis, posts, l.outcome, at, l.model), at, l.outcome != 'unanswered') AS last,
                    groupArrayIf(at, l.outcome = 'unanswered') AS unanswered
                FROM label_rows AS l GROUP BY topic
            ) AS calls ON calls.topic = descriptions.id"""
        )

    def stories(self, topics: list[Row]) -> list[Row]:
        """Each with the `outcome` and `model` of its last answer, and `timeouts` since.

        `sizes` are the posts of its unmuted topics, oldest first, and `sizes_then` those at its last answer, by the ids
        that the topics have today. `topics` is what the method of that name gave.
        """
        stories = self._store.rows(
            """SELECT id, label, labelled_by, weighted_keywords, topics, state, muted,
                last.1 AS topics_then, last.2 AS posts_then, last.3 AS outcome, last.5 AS model,
                arrayCount(t -> t > last.4, unanswered) AS timeouts
            FROM (SELECT * FROM story_descriptions) AS described LEFT JOIN (
                SELECT story AS id, groupArrayIf(at, l.outcome = 'unanswered') AS unanswered,
                    argMaxIf((l.topics, sizes, l.outcome, at, l.model), at, l.outcome != 'unanswered') AS last
                FROM story_label_rows AS l GROUP BY id
            ) AS calls USING (id)"""
        )
        survivors = {row["topic"]: row["survivor"] for row in self._store.rows("SELECT * FROM merges")}
        unmuted = {topic["id"]: topic for topic in topics if not topic["muted"]}
        for story in stories:
            own = sorted(filter(None, map(unmuted.get, story["topics"])), key=lambda topic: topic["first_bucket"])
            story["sizes"], story["sizes_then"] = {topic["id"]: topic["posts"] for topic in own}, Counter[int]()
            story["posts"] = sum(story["sizes"].values())
            for topic_id, size in zip(story.pop("topics_then"), story.pop("posts_then"), strict=True):
                story["sizes_then"][survivors.get(topic_id, topic_id)] += size
        return stories

    def calls_in_the_last_hour(self) -> int:
        query = """SELECT count() AS n FROM (SELECT at FROM label_rows UNION ALL SELECT at FROM story_label_rows)
            WHERE at > now() - INTERVAL 1 HOUR"""
        return int(self._store.rows(query)[0]["n"])

    def texts(self, topic_id: int, most: int = SAMPLED_POSTS) -> dict[str, str]:
        """An even sample, by id."""
        query = f"""SELECT id, text FROM post_texts WHERE text != '' AND (created_at, id) IN (
            SELECT created_at, id FROM placements WHERE topic = {{id:UInt64}}
            ORDER BY cityHash64(id) LIMIT {most:d}) ORDER BY id"""
        return {row["id"]: row["text"] for row in self._store.rows(query, id=topic_id)}

    def are_unchanged(self, texts: dict[str, str]) -> bool:
        query = "SELECT id, text FROM post_texts WHERE id IN {keys:Array(String)}"
        return texts == {row["id"]: row["text"] for row in look_up(self._store, query, texts)}

    def keyword_weights(self, subject: Row) -> dict[str, float]:
        """A topic's or a story's keywords, each with its mean c-TF-IDF weight over the windows that have it."""
        query = """SELECT word, avg(weight) AS mean FROM keywords ARRAY JOIN keywords AS word, weights AS weight
            WHERE topic IN {ids:Array(UInt64)} GROUP BY word"""
        weights = {row["word"]: row["mean"] for row in self._store.rows(query, ids=subject["topics"])}
        least = min(weights.values(), default=1.0)
        return {word: weights.get(word, least) for word in subject["weighted_keywords"]}

    def record(self, call: Call | StoryCall) -> None:
        subject, *rest = astuple(call)
        table = "label_rows" if isinstance(call, Call) else "story_label_rows"
        self._store.insert(table, [(subject, datetime.now(UTC), *rest)])
