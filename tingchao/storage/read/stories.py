"""The export of stories: the listed topics, grouped by their `story`."""

# A story has the label of its largest topic and the state of its liveliest. An author counts once in a story, however
# many of its topics they wrote in; see erasure/pseudonyms.py for those who do not count. The inner columns that are not
# exported serve the filters.
STORIES = """SELECT id, label, topics, posts, authors, first_post, state FROM (
    SELECT story AS id, argMin(name, rank) AS label, arrayMap(pair -> pair.2, arraySort(groupArray(rank))) AS topics,
        sum(size) AS posts, uniqExactIfMerge(writers) AS authors, min(earliest).2 AS first_post,
        argMin(own_state, indexOf(['rising', 'emerging', 'steady', 'fading', 'ended'], own_state)) AS state,
        toStartOfFiveMinutes(min(earliest).1) AS first_bucket, toStartOfFiveMinutes(max(latest)) AS last_bucket
    FROM (SELECT id AS topic, story, label AS name, toString(state) AS own_state FROM descriptions) AS described JOIN (
        SELECT topic, count() AS size, (-toInt64(size), topic) AS rank, min((created_at, id)) AS earliest,
            max(created_at) AS latest, uniqExactIfState(author_key, NOT bitTest(author_key, 57)) AS writers
        FROM placements WHERE is_listed GROUP BY topic
    ) AS counted USING (topic) GROUP BY story)"""
