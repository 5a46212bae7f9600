-- Format 1. Each row of the tracker's tables carries its commit's number: the writer's epoch in the upper 32 bits, and
-- a count in the lower. Read through the views: they hide what is not committed ($committed) and pick the latest
-- version of each thing. Topic 0 means no topic. A projection is written inside its table's part, so no kill parts them.

CREATE TABLE IF NOT EXISTS commits (
    epoch UInt32, commit UInt64, at DateTime64(3, 'UTC'), posts UInt64, clock DateTime64(3, 'UTC'),
    advanced_at DateTime64(3, 'UTC'), positions String, encoder String, dimensions UInt32,
    stored UInt64, unplaced UInt64, rejects UInt64, highest_id String
) ENGINE = ReplacingMergeTree(commit) ORDER BY epoch;

-- The first commit of each minute.
CREATE TABLE IF NOT EXISTS health_rows (
    at DateTime64(3, 'UTC'), posts UInt64, clock DateTime64(3, 'UTC'), rejects UInt64, unplaced UInt64, commit UInt64
) ENGINE = MergeTree ORDER BY at;

CREATE TABLE IF NOT EXISTS checkpoints (state String CODEC(ZSTD), commit UInt64)
ENGINE = MergeTree PARTITION BY commit ORDER BY commit;

-- A new segment starts with each writer and each checkpoint, so that older ones can be dropped whole.
-- See checkpoints.py for the rows whose commit is their segment.
CREATE TABLE IF NOT EXISTS tracker_log (segment UInt64, position UInt32, entry String CODEC(LZ4), commit UInt64)
ENGINE = MergeTree PARTITION BY segment ORDER BY (commit, position) SETTINGS max_bytes_to_merge_at_max_space_in_pool = 1000000;

-- An unknown author is '', since a value that is set to NULL stays on disk under its mask. Each merge compresses the
-- texts again, so merges are few and wide.
CREATE TABLE IF NOT EXISTS post_rows (
    id String, created_at DateTime64(3, 'UTC'), text String CODEC(ZSTD), raw_text String CODEC(ZSTD),
    author String, region String, repost_of Nullable(String), block UInt32, commit UInt64,
    INDEX authors author TYPE bloom_filter(0.01) GRANULARITY 4,
    INDEX blocks block TYPE minmax GRANULARITY 4,
    PROJECTION by_id (SELECT id, created_at, _part_offset ORDER BY id),
    PROJECTION by_bucket (SELECT toStartOfFiveMinutes(created_at) AS start, commit, count() GROUP BY start, commit)
) ENGINE = MergeTree ORDER BY (created_at, id) SETTINGS index_granularity = 256, min_parts_to_merge_at_once = 10;

-- See word_index.py. `until` is the time of the block's newest post.
CREATE TABLE IF NOT EXISTS word_rows (
    slice UInt16, block UInt32, until DateTime64(3, 'UTC'), bits FixedString(256) CODEC(NONE)
) ENGINE = MergeTree ORDER BY (slice, block) SETTINGS index_granularity = 256;

-- Where each post stands, and its counts. When either changes, its row is repeated with sign -1 and a new one follows.
-- So every figure is a sum, and a commit never reads or rewrites the other posts of a bucket.
CREATE TABLE IF NOT EXISTS placement_rows (
    created_at DateTime64(3, 'UTC'), id String, topic UInt64, is_listed Bool, first_topic UInt64, author_key UInt64,
    reposts Nullable(UInt32), comments Nullable(UInt32), likes Nullable(UInt32), sign Int8, commit UInt64,
    PROJECTION by_topic (SELECT * ORDER BY is_listed, topic, created_at)
) ENGINE = MergeTree ORDER BY (is_listed, created_at) SETTINGS index_granularity = 1024;

-- The survivor is always the final one: a later merge adds rows for the ids that led to it.
CREATE TABLE IF NOT EXISTS merge_rows (topic UInt64, survivor UInt64, commit UInt64)
ENGINE = MergeTree ORDER BY topic;

-- A topic's versions take turns in a few slots. Old ones go, yet an unfinished commit never replaces the last good one.
-- A new label or state also gets a row of history, which stays. Kinds share a table, here and in alert_rows, since an
-- insert costs as much as some 200 posts.
CREATE TABLE IF NOT EXISTS topic_rows (
    is_history Bool, id UInt64, slot UInt64, at DateTime64(3, 'UTC'), label String, state LowCardinality(String),
    keywords Array(String), story UInt64, born_at DateTime64(3, 'UTC'), marks Array(String), commit UInt64
) ENGINE = ReplacingMergeTree(commit) ORDER BY (is_history, id, slot) SETTINGS index_granularity = 512;

-- A merge copies the rows to the survivor. `described` and `described_in` are the topic and commit that they came from.
CREATE TABLE IF NOT EXISTS keyword_rows (
    topic UInt64, start DateTime('UTC'), sampled_posts UInt32, keywords Array(String), weights Array(Float64),
    described UInt64, described_in UInt64, commit UInt64
) ENGINE = MergeTree ORDER BY (topic, start) SETTINGS index_granularity = 256;

CREATE TABLE IF NOT EXISTS lineage_rows (
    at DateTime64(3, 'UTC'), event LowCardinality(String), topic UInt64, other UInt64, position UInt32, commit UInt64
) ENGINE = MergeTree ORDER BY (commit, position);

-- Alerts, and the outbox's messages. They hold no post's text: that is looked up when a message is sent.
CREATE TABLE IF NOT EXISTS alert_rows (
    is_message Bool, id String, kind LowCardinality(String), at DateTime64(3, 'UTC'), severity LowCardinality(String),
    reason String, reason_zh String, topic Nullable(UInt64), post_ids Array(String), first_post Nullable(String),
    posts UInt64, authors UInt64, marks Array(String), watch Nullable(String),
    dated DateTime64(3, 'UTC'), is_replay Bool, commit UInt64,
    INDEX ids id TYPE bloom_filter(0.001), INDEX dates dated TYPE minmax
) ENGINE = MergeTree ORDER BY (is_message, at, id) SETTINGS index_granularity = 512;

CREATE TABLE IF NOT EXISTS watch_rows (name String, definition String, commit UInt64) ENGINE = MergeTree ORDER BY name;

CREATE TABLE IF NOT EXISTS edit_rows (topic UInt64, name Nullable(String), muted Nullable(Bool), at DateTime64(3, 'UTC'), commit UInt64)
ENGINE = MergeTree ORDER BY topic;

CREATE TABLE IF NOT EXISTS reject_rows (
    key String, source String, line UInt64, reason String, raw String CODEC(ZSTD), at DateTime64(3, 'UTC'), commit UInt64
) ENGINE = MergeTree ORDER BY key;

-- These three stand outside commits: nothing in the tracker depends on them, and each row is whole in itself.
-- A row for each call to the LLM. `basis` and `posts` are the topic's keywords and size at the time.
CREATE TABLE IF NOT EXISTS label_rows (
    topic UInt64, at DateTime64(3, 'UTC'), outcome LowCardinality(String), why String, model String, name String,
    description String, keywords Array(String), basis Array(String), posts UInt64
) ENGINE = MergeTree ORDER BY (topic, at);

-- A row for each message in each attempt to send. The messages of one digest share `at`.
CREATE TABLE IF NOT EXISTS deliveries (
    message String, channel String, at DateTime64(3, 'UTC'), is_sent Bool, error String
) ENGINE = MergeTree ORDER BY (channel, at);

-- A row each time an analyst acknowledges an alert, or takes that back.
CREATE TABLE IF NOT EXISTS acknowledgements (alert String, at DateTime64(3, 'UTC'), is_acknowledged Bool)
ENGINE = MergeTree ORDER BY (alert, at);

-- The last commit of each epoch. Whatever a replaced writer stores after it stays hidden.
CREATE VIEW IF NOT EXISTS frontier AS
SELECT groupArrayInsertAt(last, toUInt32(epoch - 1)) AS lasts FROM (SELECT epoch, max(commit) AS last FROM commits GROUP BY epoch);

CREATE VIEW IF NOT EXISTS merges AS
SELECT topic, argMax(m.survivor, commit) AS survivor FROM merge_rows AS m WHERE $committed GROUP BY topic;

CREATE VIEW IF NOT EXISTS stream_health AS
SELECT at, posts, clock, rejects, unplaced FROM health_rows WHERE $committed
UNION DISTINCT SELECT at, posts, clock, rejects, unplaced FROM commits FINAL;

-- Counts only rise, so the highest are the latest.
CREATE VIEW IF NOT EXISTS placements AS
SELECT created_at, id, topic, is_listed, any(p.first_topic) AS first_topic, any(p.author_key) AS author_key,
    max(p.reposts) AS reposts, max(p.comments) AS comments, max(p.likes) AS likes
FROM placement_rows AS p WHERE $committed GROUP BY created_at, id, topic, is_listed HAVING sum(sign) > 0;

CREATE VIEW IF NOT EXISTS engagement AS SELECT created_at, id, reposts, comments, likes FROM placements;

CREATE VIEW IF NOT EXISTS post_texts AS
SELECT id, created_at, text, raw_text, nullIf(p.author, '') AS author, nullIf(p.region, '') AS region, repost_of
FROM post_rows AS p WHERE $committed;

CREATE VIEW IF NOT EXISTS posts AS
SELECT id, created_at, text, raw_text, author, region, reposts, comments, likes, repost_of
FROM post_texts LEFT JOIN engagement USING (created_at, id);

CREATE VIEW IF NOT EXISTS assignments AS
SELECT id, created_at, nullIf(p.topic, 0) AS topic, nullIf(p.first_topic, 0) AS first_topic FROM placements AS p;

CREATE VIEW IF NOT EXISTS traffic AS
SELECT toStartOfFiveMinutes(created_at) AS start, count() AS posts FROM post_rows WHERE $committed GROUP BY start;

-- Only sums of these rows mean anything.
CREATE VIEW IF NOT EXISTS tallies AS
SELECT toStartOfFiveMinutes(created_at) AS start, topic, is_listed, author_key, sign AS posts,
    sign * ifNull(p.reposts, 0) AS reposts, sign * ifNull(p.comments, 0) AS comments, sign * ifNull(p.likes, 0) AS likes
FROM placement_rows AS p WHERE $committed;

-- Candidates and topic 0 included, so that a bucket's rows add up to all its posts. Authors are a set, so that
-- several buckets count a shared author once.
CREATE VIEW IF NOT EXISTS buckets AS
SELECT start, topic, is_listed, toUInt64(sum(own.1)) AS posts, uniqExactState(author_key) AS authors,
    toUInt64(sum(own.2)) AS reposts, toUInt64(sum(own.3)) AS comments, toUInt64(sum(own.4)) AS likes
FROM (
    SELECT start, topic, is_listed, author_key, (sum(posts), sum(reposts), sum(comments), sum(likes)) AS own
    FROM tallies GROUP BY start, topic, is_listed, author_key HAVING own.1 > 0
) GROUP BY start, topic, is_listed;

CREATE VIEW IF NOT EXISTS prevalence AS
SELECT topic, start, b.posts AS posts, b.posts / t.posts AS share, finalizeAggregation(b.authors) AS authors,
    reposts, comments, likes, t.posts AS all_posts
FROM buckets AS b JOIN traffic AS t USING (start) WHERE is_listed;

CREATE VIEW IF NOT EXISTS topic_sizes AS
SELECT topic, toUInt64(sum(b.posts)) AS posts, toUInt64(sum(b.reposts)) AS reposts,
    toUInt64(sum(b.comments)) AS comments, toUInt64(sum(b.likes)) AS likes,
    min(start) AS first_bucket, max(start) AS last_bucket
FROM (
    SELECT topic, start, sum(t.posts) AS posts, sum(t.reposts) AS reposts, sum(t.comments) AS comments,
        sum(t.likes) AS likes
    FROM tallies AS t WHERE is_listed GROUP BY topic, start HAVING posts > 0
) AS b GROUP BY topic;

-- A label is the analyst's, else the LLM's, else the one taken from the posts.
CREATE VIEW IF NOT EXISTS descriptions AS
SELECT id,
    multiIf(given != '', given, written.1 != '', written.1, taken != '', taken, concat('#', toString(id))) AS label,
    multiIf(given != '', 'analyst', written.1 != '', 'llm', 'posts') AS labelled_by, written.2 AS description,
    if(empty(written.3), weighted_keywords, written.3) AS keywords, weighted_keywords, state,
    marks, muted, if(survivor = 0, joined, survivor) AS story, born_at
FROM (
    SELECT id, argMax(r.label, commit) AS taken, argMax(r.keywords, commit) AS weighted_keywords,
        argMax(r.state, commit) AS state, argMax(r.story, commit) AS joined, argMax(r.born_at, commit) AS born_at,
        argMax(r.marks, commit) AS marks
    FROM topic_rows AS r WHERE NOT is_history AND $committed GROUP BY id
) AS t LEFT JOIN (
    SELECT topic AS id, argMax((name, description, keywords), at) AS written FROM label_rows WHERE outcome = 'labelled' GROUP BY id
) AS l USING (id) LEFT JOIN (
    SELECT topic AS id, ifNull(argMax(name, commit), '') AS given, ifNull(argMax(e.muted, commit), false) AS muted
    FROM edit_rows AS e WHERE $committed GROUP BY id
) AS edited USING (id) LEFT JOIN merges ON merges.topic = t.joined;

CREATE VIEW IF NOT EXISTS topics AS
SELECT id, label, description, keywords, posts, authors, reposts, comments, likes, state, marks, muted, story, born_at,
    first_bucket, last_bucket, labelled_by, weighted_keywords
FROM descriptions JOIN (
    SELECT topic AS id, toUInt64(sum(own.1)) AS posts, uniqExact(author_key) AS authors, toUInt64(sum(own.2)) AS reposts,
        toUInt64(sum(own.3)) AS comments, toUInt64(sum(own.4)) AS likes,
        min(start) AS first_bucket, max(start) AS last_bucket
    FROM (
        SELECT topic, start, author_key, (sum(posts), sum(reposts), sum(comments), sum(likes)) AS own
        FROM tallies WHERE is_listed GROUP BY topic, start, author_key HAVING own.1 > 0
    ) GROUP BY id
) AS counted USING (id);

-- The label that was taken from the posts, and the state, whenever either changed.
CREATE VIEW IF NOT EXISTS topic_history AS SELECT id, at, label, state FROM topic_rows WHERE is_history AND $committed;

CREATE VIEW IF NOT EXISTS labels AS
SELECT topic, at, 'llm' AS source, outcome, why, model, name, description, keywords FROM label_rows
UNION ALL
SELECT topic, at, 'analyst', 'labelled', if(e.name = '', 'name withdrawn', 'renamed'), '', assumeNotNull(e.name), '', []
FROM edit_rows AS e WHERE e.name IS NOT NULL AND $committed;

-- The largest sample stands, so that one late post, or a small merged topic, does not replace a window's keywords.
CREATE VIEW IF NOT EXISTS keywords AS
SELECT topic, start, argMax(k.keywords, (sampled_posts, described_in, described)) AS keywords,
    argMax(k.weights, (sampled_posts, described_in, described)) AS weights
FROM keyword_rows AS k WHERE $committed AND topic NOT IN (SELECT topic FROM merges) GROUP BY topic, start;

CREATE VIEW IF NOT EXISTS lineage AS
SELECT at, event, topic, nullIf(l.other, 0) AS other, commit, position FROM lineage_rows AS l WHERE $committed;

CREATE VIEW IF NOT EXISTS alerts AS
SELECT * EXCEPT (is_message, dated, is_replay, commit) FROM alert_rows WHERE NOT is_message AND $committed;

CREATE VIEW IF NOT EXISTS messages AS SELECT * EXCEPT (is_message, commit) FROM alert_rows WHERE is_message AND $committed;

CREATE VIEW IF NOT EXISTS watches AS
SELECT name, argMax(w.definition, commit) AS definition FROM watch_rows AS w WHERE $committed
GROUP BY name HAVING definition != '';

CREATE VIEW IF NOT EXISTS rejects AS SELECT source, line, reason, raw, commit FROM reject_rows WHERE $committed;
