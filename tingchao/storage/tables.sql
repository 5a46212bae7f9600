-- The tables of a new database. Any change here needs a migration that makes the same change to an older one.
-- Each row of the tracker's tables carries its commit's number: the writer's epoch in the upper 32 bits, and a count in
-- the lower. Topic 0 means no topic. A projection is written inside its table's part, so no kill parts them.

CREATE TABLE IF NOT EXISTS commits (
    epoch UInt32, commit UInt64, at DateTime64(3, 'UTC'), posts UInt64, clock DateTime64(3, 'UTC'),
    advanced_at DateTime64(3, 'UTC'), positions String, is_live Bool, encoder String, dimensions UInt32,
    stored UInt64, unplaced UInt64, rejects UInt64, highest_id String
) ENGINE = ReplacingMergeTree(commit) ORDER BY epoch;

-- For a source with many positions, such as a folder's files. Versions take turns in slots, as a topic's do.
CREATE TABLE IF NOT EXISTS position_rows (source LowCardinality(String), key String, slot UInt8, position String, commit UInt64)
ENGINE = ReplacingMergeTree(commit) ORDER BY (source, key, slot);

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

-- An unknown author is '' and an unknown number -1, since a value that is set to NULL stays on disk under its mask.
-- Each merge compresses the texts again, so merges are few and wide.
CREATE TABLE IF NOT EXISTS post_rows (
    id String, created_at DateTime64(3, 'UTC'), text String CODEC(ZSTD), raw_text String CODEC(ZSTD),
    author String, region String, repost_of Nullable(String), parent Nullable(String), original_author String,
    followers Int64 DEFAULT -1, verified Int8 DEFAULT -1, block UInt32, commit UInt64,
    INDEX authors author TYPE bloom_filter(0.01) GRANULARITY 4,
    INDEX blocks block TYPE minmax GRANULARITY 4,
    PROJECTION by_id (SELECT id, created_at, _part_offset ORDER BY id),
    PROJECTION by_bucket (SELECT toStartOfFiveMinutes(created_at) AS start, commit, count() GROUP BY start, commit)
) ENGINE = MergeTree ORDER BY (created_at, id) SETTINGS index_granularity = 256, min_parts_to_merge_at_once = 10;

-- See word_index.py. `until` is the time of the block's newest post.
CREATE TABLE IF NOT EXISTS word_rows (
    slice UInt16, block UInt32, until DateTime64(3, 'UTC'), bits FixedString(256) CODEC(NONE)
) ENGINE = MergeTree ORDER BY (slice, block) SETTINGS index_granularity = 256;

-- Where each post stands, its counts and its tone. When any changes, its row is repeated with sign -1 and a new one
-- follows. So every figure is a sum, and a commit never reads or rewrites the other posts of a bucket.
CREATE TABLE IF NOT EXISTS placement_rows (
    created_at DateTime64(3, 'UTC'), id String, topic UInt64, is_listed Bool, first_topic UInt64, author_key UInt64,
    reposts Nullable(UInt32), comments Nullable(UInt32), likes Nullable(UInt32), emotion LowCardinality(String),
    tone LowCardinality(String), mark LowCardinality(String), sign Int8, commit UInt64,
    PROJECTION by_topic (SELECT * ORDER BY is_listed, topic, created_at)
) ENGINE = MergeTree ORDER BY (is_listed, created_at) SETTINGS index_granularity = 1024;

-- The posts that go with another one's topic, which need not be stored yet. See write/replies.py.
CREATE TABLE IF NOT EXISTS reply_rows (anchor String, id String, created_at DateTime64(3, 'UTC'), commit UInt64)
ENGINE = MergeTree ORDER BY anchor SETTINGS index_granularity = 512;

-- The survivor is always the final one: a later merge adds rows for the ids that led to it. An undoing adds a row
-- in which the topic is its own survivor.
CREATE TABLE IF NOT EXISTS merge_rows (topic UInt64, survivor UInt64, commit UInt64)
ENGINE = MergeTree ORDER BY topic;

-- The merges that an analyst made, and with the survivor 0 their undoing.
CREATE TABLE IF NOT EXISTS analyst_merge_rows (topic UInt64, survivor UInt64, commit UInt64)
ENGINE = MergeTree ORDER BY topic;

-- A topic's versions take turns in a few slots. Old ones go, yet an unfinished commit never replaces the last good one.
-- A new label or state also gets a row of history, which stays. Kinds share a table, here and in alert_rows, since an
-- insert costs as much as some 200 posts.
CREATE TABLE IF NOT EXISTS topic_rows (
    is_history Bool, id UInt64, slot UInt64, at DateTime64(3, 'UTC'), label String, state LowCardinality(String),
    keywords Array(String), born_at DateTime64(3, 'UTC'), marks Array(String), summary String,
    field LowCardinality(String), commit UInt64
) ENGINE = ReplacingMergeTree(commit) ORDER BY (is_history, id, slot) SETTINGS index_granularity = 512;

-- The descriptions of the stories that have several topics. Versions take turns in slots, as a topic's do.
CREATE TABLE IF NOT EXISTS story_rows (
    id UInt64, slot UInt64, label String, keywords Array(String), summary String, field LowCardinality(String),
    commit UInt64
) ENGINE = ReplacingMergeTree(commit) ORDER BY (id, slot) SETTINGS index_granularity = 512;

-- See StoryEvent in core/changes.py. These rows alone say which story a topic is in.
CREATE TABLE IF NOT EXISTS story_lineage_rows (
    at DateTime64(3, 'UTC'), event LowCardinality(String), story UInt64, topic UInt64, other UInt64,
    cause LowCardinality(String), position UInt32, commit UInt64
) ENGINE = MergeTree ORDER BY (commit, position);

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

CREATE TABLE IF NOT EXISTS story_name_rows (story UInt64, name String, at DateTime64(3, 'UTC'), commit UInt64)
ENGINE = MergeTree ORDER BY story;

CREATE TABLE IF NOT EXISTS reject_rows (
    key String, source String, line UInt64, reason String, raw String CODEC(ZSTD), at DateTime64(3, 'UTC'), commit UInt64
) ENGINE = MergeTree ORDER BY key;

-- The rest stand outside commits: nothing in the tracker depends on them, and each row is whole in itself.
-- A row for each call to the LLM. `basis` and `posts` are the topic's keywords and size at the time.
CREATE TABLE IF NOT EXISTS label_rows (
    topic UInt64, at DateTime64(3, 'UTC'), outcome LowCardinality(String), why String, model String, name String,
    description String, keywords Array(String), basis Array(String), posts UInt64
) ENGINE = MergeTree ORDER BY (topic, at);

-- The same for a story of several topics. `topics` and `sizes` are its topics and their posts at the time.
CREATE TABLE IF NOT EXISTS story_label_rows (
    story UInt64, at DateTime64(3, 'UTC'), outcome LowCardinality(String), why String, model String, name String,
    description String, keywords Array(String), topics Array(UInt64), sizes Array(UInt64)
) ENGINE = MergeTree ORDER BY (story, at);

-- A row for each message in each attempt to send. The messages of one digest share `at`.
CREATE TABLE IF NOT EXISTS deliveries (
    message String, channel String, at DateTime64(3, 'UTC'), is_sent Bool, error String
) ENGINE = MergeTree ORDER BY (channel, at);

-- A row each time an analyst acknowledges an alert, or takes that back.
CREATE TABLE IF NOT EXISTS acknowledgements (alert String, at DateTime64(3, 'UTC'), is_acknowledged Bool)
ENGINE = MergeTree ORDER BY (alert, at);

-- A row for each session of the dashboard that was ended before it expired.
CREATE TABLE IF NOT EXISTS sign_outs (session String, expires_at DateTime('UTC'))
ENGINE = MergeTree ORDER BY session TTL expires_at;

-- Work on old posts that a migration has left to the next writer: a row when it is due, and one when it is done.
CREATE TABLE IF NOT EXISTS backfills (name String, is_done Bool) ENGINE = MergeTree ORDER BY name;

-- See erasure/tombstones.py.
CREATE TABLE IF NOT EXISTS tombstones (salt String, digest UInt64) ENGINE = ReplacingMergeTree ORDER BY (salt, digest);

-- See erasure/operands.py. It is empty except during an erasure.
CREATE TABLE IF NOT EXISTS erasure_operands (job UInt64, value String) ENGINE = MergeTree PARTITION BY job ORDER BY job;
