"""The tables that users export, and that the API lists."""

from tingchao.storage.read.selection import FAMILY, SURVIVOR, Table
from tingchao.storage.whole_posts import posts_query

_PLACED = "(created_at, id) IN (SELECT created_at, id FROM placements WHERE {} AND $period)"
_POSTS = Table(
    f"SELECT * FROM ({posts_query('$within')})",
    "created_at, id",
    "created_at",
    _PLACED.format(f"topic = {SURVIVOR}"),
    among=_PLACED.format("topic IN $ids"),
    is_of_posts=True,
)
_OF_STORIES = Table(
    "",
    "",
    of_topic=f"story IN (SELECT story FROM descriptions WHERE id = {SURVIVOR})",
    among="story IN $ids",
    is_of_stories=True,
)
# An alert's story is the one that its topic is in today.
_WITH_STORY = """SELECT * FROM (SELECT * FROM ({}) AS raised LEFT JOIN (
    SELECT toNullable(id) AS topic, toNullable(story) AS story FROM descriptions) AS grouped USING (topic))"""
_ALERTS = Table(_WITH_STORY.format("SELECT * FROM alerts"), "at, topic, id", "at", f"topic IN {FAMILY}")

TABLES = {
    "posts": _POSTS,
    "posts_with_topics": _POSTS._replace(
        select=f"""SELECT * FROM (
            SELECT * FROM ({posts_query("$within")}) AS found LEFT JOIN (
                SELECT a.id AS id, toNullable(d.id) AS topic, label FROM (SELECT * FROM assignments WHERE $within) AS a
                JOIN descriptions AS d ON d.id = a.topic
            ) AS listed USING (id))"""
    ),
    "assignments": Table(
        "SELECT id, topic, first_topic FROM assignments", "created_at, id", "created_at", is_of_posts=True
    ),
    "topics": Table(
        "SELECT * EXCEPT weighted_keywords FROM topics",
        "posts DESC, id",
        "first_bucket",
        f"id = {SURVIVOR}",
        since="last_bucket + 299",
        searched="arrayStringConcat([label, description] || keywords, ' ')",
        paged_in="descriptions JOIN (SELECT topic AS id, * EXCEPT topic FROM topic_sizes) AS sizes USING (id)",
        among="id IN $ids",
        has_topics="id IN {saying:Array(UInt64)}",
    ),
    "stories": Table(
        "SELECT * FROM stories",
        "posts DESC, id",
        "first_bucket",
        f"has(topics, {SURVIVOR})",
        since="last_bucket + 299",
        searched="arrayStringConcat([label, summary] || keywords, ' ')",
        among="id IN $ids",
        is_of_stories=True,
        has_topics="hasAny(topics, {saying:Array(UInt64)})",
    ),
    "story_prevalence": _OF_STORIES._replace(
        select="SELECT * FROM story_prevalence", order="start, story", time="start"
    ),
    "story_labels": _OF_STORIES._replace(select="SELECT * FROM story_labels", order="at, story", time="at"),
    "story_lineage": Table(
        "SELECT at, event, story, topic, other, cause FROM story_lineage",
        "at, commit, position",
        "at",
        f"topic IN {FAMILY}",
        among="(story IN $ids OR other IN $ids)",
        is_of_stories=True,
    ),
    "prevalence": Table("SELECT * FROM prevalence", "start, topic", "start"),
    "keywords": Table("SELECT * FROM keywords", "start, topic", "start"),
    "labels": Table("SELECT * FROM labels", "at, topic", "at", f"topic IN {FAMILY}"),
    "lineage": Table(
        "SELECT at, event, topic, other FROM lineage",
        "at, commit, position",
        "at",
        f"(topic IN {FAMILY} OR other IN {FAMILY})",
        among="(topic IN $ids OR other IN $ids)",
    ),
    "alerts": _ALERTS,
    "messages": _ALERTS._replace(
        select=_WITH_STORY.format("""SELECT * EXCEPT (dated, is_replay, message) FROM messages LEFT JOIN (
            SELECT message, arraySort(groupUniqArrayIf(channel, is_sent)) AS sent_to FROM deliveries GROUP BY message
        ) AS sent ON sent.message = messages.id""")
    ),
    "rejects": Table(
        "SELECT source, line, reason, raw FROM rejects", "commit, source, line", "", "", searched="source", among=""
    ),
}
