"""What the labeller reads and writes."""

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


class LabelStore:
    def __init__(self, store: Store) -> None:
        self._store = store

    def topics(self) -> list[Row]:
        """Each with the `basis`, `posts_then`, `outcome` and `model` of its last answer, and `timeouts` since."""
        return self._store.rows(
            """SELECT id, label, labelled_by, weighted_keywords, posts, state, muted, first_bucket, last_bucket,
                last.1 AS basis, last.2 AS posts_then, last.3 AS outcome, last.5 AS model,
                arrayCount(t -> t > last.4, unanswered) AS timeouts
            FROM descriptions JOIN topic_sizes ON topic_sizes.topic = descriptions.id LEFT JOIN (
                SELECT topic, argMaxIf((basis, posts, l.outcome, at, l.model), at, l.outcome != 'unanswered') AS last,
                    groupArrayIf(at, l.outcome = 'unanswered') AS unanswered
                FROM label_rows AS l GROUP BY topic
            ) AS calls ON calls.topic = descriptions.id"""
        )

    def calls_in_the_last_hour(self) -> int:
        return int(self._store.rows("SELECT count() AS n FROM label_rows WHERE at > now() - INTERVAL 1 HOUR")[0]["n"])

    def texts(self, topic: Row) -> dict[str, str]:
        """An even sample, by id."""
        query = f"""SELECT id, text FROM post_texts WHERE text != '' AND (created_at, id) IN (
            SELECT created_at, id FROM placements WHERE topic = {{id:UInt64}}
            ORDER BY cityHash64(id) LIMIT {SAMPLED_POSTS}) ORDER BY id"""
        return {row["id"]: row["text"] for row in self._store.rows(query, id=topic["id"])}

    def are_unchanged(self, texts: dict[str, str]) -> bool:
        query = "SELECT id, text FROM post_texts WHERE id IN {keys:Array(String)}"
        return texts == {row["id"]: row["text"] for row in look_up(self._store, query, texts)}

    def keyword_weights(self, topic: Row) -> dict[str, float]:
        """The topic's keywords, each with its mean c-TF-IDF weight over the windows that have it."""
        query = """SELECT word, avg(weight) AS mean FROM keywords ARRAY JOIN keywords AS word, weights AS weight
            WHERE topic = {id:UInt64} GROUP BY word"""
        weights = {row["word"]: row["mean"] for row in self._store.rows(query, id=topic["id"])}
        least = min(weights.values(), default=1.0)
        return {word: weights.get(word, least) for word in topic["weighted_keywords"]}

    def record(self, call: Call) -> None:
        topic, *rest = astuple(call)
        self._store.insert("label_rows", [(topic, datetime.now(UTC), *rest)])
