-- Format 1. Each row of the tracker's tables carries its commit's number: the writer's epoch in the upper 32 bits, and
-- a count in the lower. Read through the views: they hide what is not committed ($committed), pick the latest version
-- of each thing, and resolve merges. Topic 0 means no topic.

CREATE TABLE IF NOT EXISTS commits (
    epoch UInt32, commit UInt64, posts UInt64, clock DateTime64(3, 'UTC'), advanced_at DateTime64(3, 'UTC'),
    positions String, encoder String, dimensions UInt32
) ENGINE = ReplacingMergeTree(commit) ORDER BY epoch;

CREATE TABLE IF NOT EXISTS checkpoints (state String CODEC(ZSTD), commit UInt64)
ENGINE = MergeTree PARTITION BY commit ORDER BY commit;

-- A new segment starts with each writer and each checkpoint, so that older ones can be dropped whole.
CREATE TABLE IF NOT EXISTS tracker_log (segment UInt64, position UInt32, entry String CODEC(LZ4), commit UInt64)
ENGINE = MergeTree PARTITION BY segment ORDER BY (commit, position) SETTINGS max_bytes_to_merge_at_max_space_in_pool = 8000000;

-- In the order of ids, so that looking for duplicates reads little of it. An unknown author is '', since a
-- value that is set to NULL stays on disk under its mask.
CREATE TABLE IF NOT EXISTS post_rows (
    id String, created_at DateTime64(3, 'UTC'), text String CODEC(ZSTD), raw_text String CODEC(ZSTD),
    author String, region String, repost_of Nullable(String), commit UInt64,
    INDEX times created_at TYPE minmax GRANULARITY 1
) ENGINE = MergeTree ORDER BY id SETTINGS index_granularity = 1024;

-- A row when a post arrives, and another when a recrawl finds higher counts.
CREATE TABLE IF NOT EXISTS engagement_rows (
    id String, created_at DateTime64(3, 'UTC'), author_key UInt64,
    reposts Nullable(UInt32), comments Nullable(UInt32), likes Nullable(UInt32), commit UInt64
) ENGINE = MergeTree ORDER BY (created_at, id);

-- A row when a post arrives, and another, with first_topic 0, when a refit moves it.
CREATE TABLE IF NOT EXISTS assignment_rows (
    id String, created_at DateTime64(3, 'UTC'), topic UInt64, first_topic UInt64, commit UInt64
) ENGINE = MergeTree ORDER BY (created_at, id);

-- Absolute values. Authors are kept as a set, so that merged topics count a shared author once.
CREATE TABLE IF NOT EXISTS prevalence_rows (
    start DateTime('UTC'), topic UInt64, posts UInt64, authors AggregateFunction(uniqExact, UInt64),
    reposts UInt64, comments UInt64, likes UInt64, commit UInt64
) ENGINE = MergeTree ORDER BY (start, topic);

-- The survivor is always the final one: a later merge adds rows for the ids that led to it.
CREATE TABLE IF NOT EXISTS merge_rows (topic UInt64, survivor UInt64, commit UInt64)
ENGINE = MergeTree ORDER BY topic;

CREATE TABLE IF NOT EXISTS topic_rows (
    id UInt64, label String, keywords Array(String), state LowCardinality(String), story UInt64,
    born_at DateTime64(3, 'UTC'), marks Array(String), commit UInt64
) ENGINE = MergeTree ORDER BY id;

CREATE TABLE IF NOT EXISTS keyword_rows (
    topic UInt64, start DateTime('UTC'), sampled_posts UInt32, keywords Array(String), weights Array(Float64),
    commit UInt64
) ENGINE = MergeTree ORDER BY (topic, start);

CREATE TABLE IF NOT EXISTS lineage_rows (
    at DateTime64(3, 'UTC'), event LowCardinality(String), topic UInt64, other UInt64, position UInt32, commit UInt64
) ENGINE = MergeTree ORDER BY (commit, position);

CREATE TABLE IF NOT EXISTS alert_rows ($alert_columns, commit UInt64) ENGINE = MergeTree ORDER BY (at, id);

-- The outbox. It holds no post's text: that is looked up when a message is sent.
CREATE TABLE IF NOT EXISTS message_rows ($alert_columns, dated DateTime64(3, 'UTC'), is_replay Bool, commit UInt64)
ENGINE = MergeTree ORDER BY (dated, id);

CREATE TABLE IF NOT EXISTS watch_rows (name String, definition String, commit UInt64) ENGINE = MergeTree ORDER BY name;

CREATE TABLE IF NOT EXISTS edit_rows (topic UInt64, name Nullable(String), muted Nullable(Bool), at DateTime64(3, 'UTC'), commit UInt64)
ENGINE = MergeTree ORDER BY topic;

CREATE TABLE IF NOT EXISTS reject_rows (
    key String, source String, line UInt64, reason String, raw String CODEC(ZSTD), at DateTime64(3, 'UTC'), commit UInt64
) ENGINE = MergeTree ORDER BY key;

-- These two stand outside commits: nothing in the tracker depends on them, and each row is whole in itself.
-- A row for each call to the LLM. `basis` and `posts` are the topic's keywords and size at the time.
CREATE TABLE IF NOT EXISTS label_rows (
    topic UInt64, at DateTime64(3, 'UTC'), outcome LowCardinality(String), why String, model String, name String,
    description String, keywords Array(String), basis Array(String), posts UInt64
) ENGINE = MergeTree ORDER BY (topic, at);

-- A row for each message in each attempt to send. The messages of one digest share `at`.
CREATE TABLE IF NOT EXISTS deliveries (
    message String, channel String, at DateTime64(3, 'UTC'), is_sent Bool, error String
) ENGINE = MergeTree ORDER BY (channel, at);

-- The last commit of each epoch. Whatever a replaced writer stores after it stays hidden.
CREATE VIEW IF NOT EXISTS frontier AS
SELECT groupArrayInsertAt(last, toUInt32(epoch - 1)) AS lasts FROM (SELECT epoch, max(commit) AS last FROM commits GROUP BY epoch);

CREATE VIEW IF NOT EXISTS merges AS
SELECT topic, argMax(m.survivor, commit) AS survivor FROM merge_rows AS m WHERE $committed GROUP BY topic;

CREATE VIEW IF NOT EXISTS engagement AS
SELECT created_at, id, max(e.reposts) AS reposts, max(e.comments) AS comments, max(e.likes) AS likes
FROM engagement_rows AS e WHERE $committed GROUP BY created_at, id;

CREATE VIEW IF NOT EXISTS post_texts AS
SELECT id, created_at, text, raw_text, nullIf(p.author, '') AS author, nullIf(p.region, '') AS region, repost_of
FROM post_rows AS p WHERE $committed;

CREATE VIEW IF NOT EXISTS posts AS
SELECT id, created_at, text, raw_text, author, region, reposts, comments, likes, repost_of
FROM post_texts LEFT JOIN engagement USING (created_at, id);

CREATE VIEW IF NOT EXISTS assignments AS
SELECT id, created_at, nullIf(if(survivor = 0, latest, survivor), 0) AS topic, nullIf(first, 0) AS first_topic
FROM (
    SELECT created_at, id, argMax(topic, commit) AS latest, max(first_topic) AS first
    FROM assignment_rows WHERE $committed GROUP BY created_at, id
) AS a LEFT JOIN merges ON merges.topic = a.latest;

-- Candidates and topic 0 included, so that a bucket's rows add up to all its posts.
CREATE VIEW IF NOT EXISTS buckets AS
SELECT start, if(survivor = 0, assigned, survivor) AS topic, latest.1 AS posts, latest.2 AS authors,
    latest.3 AS reposts, latest.4 AS comments, latest.5 AS likes
FROM (
    SELECT start, topic AS assigned, argMax((posts, authors, reposts, comments, likes), commit) AS latest
    FROM prevalence_rows WHERE $committed GROUP BY start, topic
) AS p LEFT JOIN merges ON merges.topic = p.assigned WHERE latest.1 > 0;

CREATE VIEW IF NOT EXISTS prevalence AS
SELECT topic, start, posts, posts / all_posts AS share, authors, reposts, comments, likes, all_posts
FROM (
    SELECT start, topic, sum(b.posts) AS posts, uniqExactMerge(b.authors) AS authors, sum(b.reposts) AS reposts,
        sum(b.comments) AS comments, sum(b.likes) AS likes, sum(posts) OVER (PARTITION BY start) AS all_posts
    FROM buckets AS b GROUP BY start, topic
) WHERE topic IN (SELECT id FROM topic_rows WHERE $committed);

-- A label is the analyst's, else the LLM's, else the one taken from the posts.
CREATE VIEW IF NOT EXISTS descriptions AS
SELECT id,
    multiIf(given != '', given, written.1 != '', written.1, latest.1 != '', latest.1, concat('#', toString(id))) AS label,
    multiIf(given != '', 'analyst', written.1 != '', 'llm', 'posts') AS labelled_by, written.2 AS description,
    if(empty(written.3), latest.2, written.3) AS keywords, latest.2 AS weighted_keywords, latest.3 AS state,
    latest.6 AS marks, muted, if(survivor = 0, latest.4, survivor) AS story, latest.5 AS born_at
FROM (
    SELECT id, argMax((label, keywords, state, story, born_at, marks), commit) AS latest
    FROM topic_rows WHERE $committed GROUP BY id
) AS t LEFT JOIN (
    SELECT topic AS id, argMax((name, description, keywords), at) AS written FROM label_rows WHERE outcome = 'labelled' GROUP BY id
) AS l USING (id) LEFT JOIN (
    SELECT topic AS id, ifNull(argMax(name, commit), '') AS given, ifNull(argMax(e.muted, commit), false) AS muted
    FROM edit_rows AS e WHERE $committed GROUP BY id
) AS edited USING (id) LEFT JOIN merges ON merges.topic = t.latest.4;

CREATE VIEW IF NOT EXISTS topics AS
SELECT id, label, description, keywords, posts, authors, reposts, comments, likes, state, marks, muted, story, born_at,
    first_bucket, last_bucket, labelled_by, weighted_keywords
FROM descriptions JOIN (
    SELECT topic, sum(b.posts) AS posts, uniqExactMerge(b.authors) AS authors, sum(b.reposts) AS reposts,
        sum(b.comments) AS comments, sum(b.likes) AS likes, min(start) AS first_bucket, max(start) AS last_bucket
    FROM buckets AS b GROUP BY topic
) AS counted ON counted.topic = descriptions.id;

CREATE VIEW IF NOT EXISTS labels AS
SELECT topic, at, 'llm' AS source, outcome, why, model, name, description, keywords FROM label_rows
UNION ALL
SELECT topic, at, 'analyst', 'labelled', if(e.name = '', 'name withdrawn', 'renamed'), '', assumeNotNull(e.name), '', []
FROM edit_rows AS e WHERE e.name IS NOT NULL AND $committed;

-- The largest sample stands, so that one late post, or a small merged topic, does not replace a window's keywords.
CREATE VIEW IF NOT EXISTS keywords AS
SELECT resolved AS topic, start, latest.1 AS keywords, latest.2 AS weights
FROM (
    SELECT if(survivor = 0, k.topic, survivor) AS resolved, start,
        argMax((k.keywords, k.weights), (sampled_posts, commit, k.topic)) AS latest
    FROM keyword_rows AS k LEFT JOIN merges ON merges.topic = k.topic
    WHERE $committed GROUP BY resolved, start
);

CREATE VIEW IF NOT EXISTS lineage AS
SELECT at, event, topic, nullIf(l.other, 0) AS other, commit, position FROM lineage_rows AS l WHERE $committed;

CREATE VIEW IF NOT EXISTS alerts AS
SELECT * EXCEPT commit FROM (SELECT * FROM alert_rows WHERE $committed ORDER BY commit LIMIT 1 BY id);

CREATE VIEW IF NOT EXISTS messages AS SELECT * EXCEPT commit FROM message_rows WHERE $committed;

CREATE VIEW IF NOT EXISTS watches AS
SELECT name, argMax(w.definition, commit) AS definition FROM watch_rows AS w WHERE $committed
GROUP BY name HAVING definition != '';

CREATE VIEW IF NOT EXISTS rejects AS SELECT source, line, reason, raw, commit FROM reject_rows WHERE $committed;
