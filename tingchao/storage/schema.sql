-- Format 1. Tables only grow, each row under the number of its commit. Read through the views: they hide what is
-- not committed, pick the latest version of each thing, and resolve merges. Topic 0 means no topic.

CREATE TABLE IF NOT EXISTS commits (commit UInt64, posts UInt64, clock DateTime64(3, 'UTC'))
ENGINE = MergeTree ORDER BY commit;

CREATE TABLE IF NOT EXISTS checkpoints (state String CODEC(ZSTD), commit UInt64)
ENGINE = MergeTree PARTITION BY commit ORDER BY commit SETTINGS old_parts_lifetime = 0;

CREATE TABLE IF NOT EXISTS tracker_log (position UInt32, entry String CODEC(ZSTD), commit UInt64)
ENGINE = MergeTree ORDER BY (commit, position) SETTINGS old_parts_lifetime = 0;

-- In the order of ids, so that looking for duplicates reads little of it.
CREATE TABLE IF NOT EXISTS post_rows (
    id String, created_at DateTime64(3, 'UTC'), text String CODEC(ZSTD), raw_text String CODEC(ZSTD),
    author Nullable(String), region LowCardinality(Nullable(String)), commit UInt64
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
    born_at DateTime64(3, 'UTC'), commit UInt64
) ENGINE = MergeTree ORDER BY id;

CREATE TABLE IF NOT EXISTS keyword_rows (
    topic UInt64, start DateTime('UTC'), sampled_posts UInt32, keywords Array(String), weights Array(Float64),
    commit UInt64
) ENGINE = MergeTree ORDER BY (topic, start);

CREATE TABLE IF NOT EXISTS lineage_rows (
    at DateTime64(3, 'UTC'), event LowCardinality(String), topic UInt64, other UInt64, position UInt32, commit UInt64
) ENGINE = MergeTree ORDER BY (commit, position);

CREATE TABLE IF NOT EXISTS alert_rows (
    id String, kind LowCardinality(String), at DateTime64(3, 'UTC'), topic UInt64, post_ids Array(String),
    first_post String, posts UInt64, authors UInt64, reason String, commit UInt64
) ENGINE = MergeTree ORDER BY (at, id);

CREATE TABLE IF NOT EXISTS reject_rows (
    key String, source String, line UInt64, reason String, raw String CODEC(ZSTD), commit UInt64
) ENGINE = MergeTree ORDER BY key;

CREATE VIEW IF NOT EXISTS merges AS
SELECT topic, argMax(m.survivor, commit) AS survivor
FROM merge_rows AS m WHERE commit <= (SELECT max(commit) FROM commits) GROUP BY topic;

CREATE VIEW IF NOT EXISTS engagement AS
SELECT created_at, id, max(e.reposts) AS reposts, max(e.comments) AS comments, max(e.likes) AS likes
FROM engagement_rows AS e WHERE commit <= (SELECT max(commit) FROM commits) GROUP BY created_at, id;

CREATE VIEW IF NOT EXISTS posts AS
SELECT id, created_at, text, raw_text, author, region, reposts, comments, likes
FROM post_rows LEFT JOIN engagement USING (created_at, id) WHERE commit <= (SELECT max(commit) FROM commits);

CREATE VIEW IF NOT EXISTS assignments AS
SELECT id, created_at, nullIf(if(survivor = 0, latest, survivor), 0) AS topic, nullIf(first, 0) AS first_topic
FROM (
    SELECT created_at, id, argMax(topic, commit) AS latest, max(first_topic) AS first
    FROM assignment_rows WHERE commit <= (SELECT max(commit) FROM commits) GROUP BY created_at, id
) AS a LEFT JOIN merges ON merges.topic = a.latest;

-- Candidates and topic 0 included, so that a bucket's rows add up to all its posts.
CREATE VIEW IF NOT EXISTS buckets AS
SELECT start, if(survivor = 0, assigned, survivor) AS topic, latest.1 AS posts, latest.2 AS authors,
    latest.3 AS reposts, latest.4 AS comments, latest.5 AS likes
FROM (
    SELECT start, topic AS assigned, argMax((posts, authors, reposts, comments, likes), commit) AS latest
    FROM prevalence_rows WHERE commit <= (SELECT max(commit) FROM commits) GROUP BY start, topic
) AS p LEFT JOIN merges ON merges.topic = p.assigned WHERE latest.1 > 0;

CREATE VIEW IF NOT EXISTS prevalence AS
SELECT topic, start, posts, posts / all_posts AS share, authors, reposts, comments, likes, all_posts
FROM (
    SELECT start, topic, sum(b.posts) AS posts, uniqExactMerge(b.authors) AS authors, sum(b.reposts) AS reposts,
        sum(b.comments) AS comments, sum(b.likes) AS likes, sum(posts) OVER (PARTITION BY start) AS all_posts
    FROM buckets AS b GROUP BY start, topic
) WHERE topic IN (SELECT id FROM topic_rows WHERE commit <= (SELECT max(commit) FROM commits));

CREATE VIEW IF NOT EXISTS topics AS
SELECT id, latest.1 AS label, latest.2 AS keywords, posts, authors, reposts, comments, likes, latest.3 AS state,
    if(survivor = 0, latest.4, survivor) AS story, latest.5 AS born_at, first_bucket, last_bucket
FROM (
    SELECT id, argMax((label, keywords, state, story, born_at), commit) AS latest
    FROM topic_rows WHERE commit <= (SELECT max(commit) FROM commits) GROUP BY id
) AS described JOIN (
    SELECT topic, sum(b.posts) AS posts, uniqExactMerge(b.authors) AS authors, sum(b.reposts) AS reposts,
        sum(b.comments) AS comments, sum(b.likes) AS likes, min(start) AS first_bucket, max(start) AS last_bucket
    FROM buckets AS b GROUP BY topic
) AS counted ON counted.topic = described.id LEFT JOIN merges ON merges.topic = described.latest.4;

-- The largest sample stands, so that one late post, or a small merged topic, does not replace a window's keywords.
CREATE VIEW IF NOT EXISTS keywords AS
SELECT resolved AS topic, start, latest.1 AS keywords, latest.2 AS weights
FROM (
    SELECT if(survivor = 0, k.topic, survivor) AS resolved, start,
        argMax((k.keywords, k.weights), (sampled_posts, commit, k.topic)) AS latest
    FROM keyword_rows AS k LEFT JOIN merges ON merges.topic = k.topic
    WHERE commit <= (SELECT max(commit) FROM commits) GROUP BY resolved, start
);

CREATE VIEW IF NOT EXISTS lineage AS
SELECT at, event, topic, nullIf(l.other, 0) AS other, commit, position
FROM lineage_rows AS l WHERE commit <= (SELECT max(commit) FROM commits);

CREATE VIEW IF NOT EXISTS alerts AS
SELECT * EXCEPT commit FROM alert_rows WHERE commit <= (SELECT max(commit) FROM commits);

CREATE VIEW IF NOT EXISTS rejects AS
SELECT source, line, reason, raw, commit FROM reject_rows WHERE commit <= (SELECT max(commit) FROM commits);
