"""In format 1 a story was only an id beside each topic: that of a related topic, followed through topics' merges."""

from collections import defaultdict

from tingchao.storage.migrations.migration import Arrays, Document, Migration
from tingchao.storage.schema import create_table
from tingchao.storage.store import DirectStore

_TABLES = (
    """CREATE TABLE IF NOT EXISTS story_rows (
    id UInt64, slot UInt64, label String, keywords Array(String), summary String, field LowCardinality(String),
    commit UInt64) ENGINE = ReplacingMergeTree(commit) ORDER BY (id, slot) SETTINGS index_granularity = 512""",
    """CREATE TABLE IF NOT EXISTS story_lineage_rows (
    at DateTime64(3, 'UTC'), event LowCardinality(String), story UInt64, topic UInt64, other UInt64,
    cause LowCardinality(String), position UInt32, commit UInt64) ENGINE = MergeTree ORDER BY (commit, position)""",
    """CREATE TABLE IF NOT EXISTS story_name_rows (story UInt64, name String, at DateTime64(3, 'UTC'), commit UInt64)
    ENGINE = MergeTree ORDER BY story""",
)
# The views of format 1 are still in place, and they show only what was committed.
_COPY = """INSERT INTO story_lineage_rows
    SELECT born_at, if(row_number() OVER (PARTITION BY story ORDER BY born_at, id) = 1, 'born', 'joined'), story, id, 0,
        'tracker', row_number() OVER (ORDER BY born_at, id), (SELECT min(commit) FROM commits)
    FROM descriptions WHERE id NOT IN (SELECT topic FROM merges) AND id NOT IN (SELECT topic FROM story_lineage_rows)"""


def _move_stories(store: DirectStore) -> None:
    for statement in _TABLES:
        create_table(store, statement, is_embedded=store.is_embedded)
    if any(column["name"] == "story" for column in store.rows("DESCRIBE topic_rows")):
        if store.rows("SELECT 1 FROM topic_rows LIMIT 1"):
            store.execute(_COPY)
        store.execute(
            """ALTER TABLE topic_rows ADD COLUMN IF NOT EXISTS summary String AFTER marks,
            ADD COLUMN IF NOT EXISTS field LowCardinality(String) AFTER summary"""
        )
        store.execute("ALTER TABLE topic_rows DROP COLUMN IF EXISTS story")


def _register_stories(document: Document, _: Arrays) -> None:
    for lane in filter(None, map(document["state"].get, ("present", "history"))):
        topics_of = defaultdict(list)
        for topic in lane["registry"]["topics"].values():
            if topic["born_at"] is not None:
                topics_of[topic["story"]].append(topic["id"])
        stories = {str(story): {"id": story, "topics": topics} for story, topics in topics_of.items()}
        lane["registry"]["stories"] = {"stories": stories}


MIGRATION = Migration(2, "stories, summaries and fields", tables=_move_stories, checkpoint=_register_stories)
