-- Read through the views: they hide what is not committed ($committed) and pick the latest version of each thing.
-- docs/sql.md describes those that users may rely on. Every upgrade makes them all anew, so a change here needs only
-- a migration, which may be empty.
-- A join with an alias has only subqueries on its sides. ClickHouse stores `traffic` as `database.traffic`, and some
-- versions then take the database's name for an alias of that name.

-- The last commit of each epoch. Whatever a replaced writer stores after it stays hidden.
CREATE VIEW frontier AS
SELECT groupArrayInsertAt(last, toUInt32(epoch - 1)) AS lasts FROM (SELECT epoch, max(commit) AS last FROM commits GROUP BY epoch);

CREATE VIEW merges AS
SELECT topic, argMax(m.survivor, commit) AS survivor FROM merge_rows AS m WHERE $committed
GROUP BY topic HAVING survivor != topic;

-- Those that can be undone. The survivor is the one that the analyst chose, even if that has merged since.
CREATE VIEW analyst_merges AS
SELECT topic, argMax(m.survivor, commit) AS survivor, max(commit) AS merged_in FROM analyst_merge_rows AS m
WHERE $committed GROUP BY topic HAVING survivor != 0;

CREATE VIEW stream_health AS
SELECT at, posts, clock, rejects, unplaced FROM health_rows WHERE $committed
UNION DISTINCT SELECT at, posts, clock, rejects, unplaced FROM commits FINAL;

-- Counts only rise and a tone is only ever filled in, so the highest are the latest.
CREATE VIEW placements AS
SELECT created_at, id, topic, is_listed, any(p.first_topic) AS first_topic, any(p.author_key) AS author_key,
    max(p.reposts) AS reposts, max(p.comments) AS comments, max(p.likes) AS likes,
    nullIf(toString(max(p.emotion)), '') AS emotion, nullIf(toString(max(p.tone)), '') AS tone,
    nullIf(toString(max(p.mark)), '') AS mark
FROM placement_rows AS p WHERE $committed GROUP BY created_at, id, topic, is_listed HAVING sum(sign) > 0;

CREATE VIEW engagement AS SELECT created_at, id, reposts, comments, likes FROM placements;

CREATE VIEW post_texts AS
SELECT id, created_at, text, raw_text, nullIf(p.author, '') AS author, nullIf(p.region, '') AS region, repost_of,
    parent, $chain AS chain, nullIf(p.followers, -1) AS followers, CAST(nullIf(p.verified, -1), 'Nullable(Bool)') AS verified
FROM post_rows AS p WHERE $committed;

CREATE VIEW posts AS $posts;

CREATE VIEW assignments AS
SELECT id, created_at, nullIf(p.topic, 0) AS topic, nullIf(p.first_topic, 0) AS first_topic FROM placements AS p;

CREATE VIEW traffic AS
SELECT toStartOfFiveMinutes(created_at) AS start, count() AS posts FROM post_rows WHERE $committed GROUP BY start;

-- Candidates and topic 0 included, so that a bucket's rows add up to all its posts. Authors are a set, so that
-- several buckets count a shared author once.
CREATE VIEW buckets AS
SELECT start, topic, is_listed, toUInt64(sum(own.1)) AS posts, uniqExactState(author_key) AS authors,
    toUInt64(sum(own.2)) AS reposts, toUInt64(sum(own.3)) AS comments, toUInt64(sum(own.4)) AS likes,
    toUInt64(sum(own.5)) AS negative, toUInt64(sum(own.6)) AS positive, toUInt64(sum(own.7)) AS with_tone
FROM (
    SELECT start, topic, is_listed, author_key,
        (sum(posts), sum(reposts), sum(comments), sum(likes), sum(negative), sum(positive), sum(with_tone)) AS own
    FROM $tallies GROUP BY start, topic, is_listed, author_key HAVING own.1 > 0
) GROUP BY start, topic, is_listed;

CREATE VIEW prevalence AS
SELECT topic, start, b.posts AS posts, b.posts / t.posts AS share, finalizeAggregation(b.authors) AS authors,
    reposts, comments, likes, t.posts AS all_posts, negative, positive, with_tone
FROM (SELECT * FROM buckets) AS b JOIN (SELECT * FROM traffic) AS t USING (start) WHERE is_listed;

CREATE VIEW topic_sizes AS
SELECT topic, toUInt64(sum(b.posts)) AS posts, toUInt64(sum(b.reposts)) AS reposts,
    toUInt64(sum(b.comments)) AS comments, toUInt64(sum(b.likes)) AS likes,
    min(start) AS first_bucket, max(start) AS last_bucket
FROM (
    SELECT topic, start, sum(t.posts) AS posts, sum(t.reposts) AS reposts, sum(t.comments) AS comments,
        sum(t.likes) AS likes
    FROM $tallies AS t WHERE is_listed GROUP BY topic, start HAVING posts > 0
) AS b GROUP BY topic;

CREATE VIEW story_lineage AS
SELECT at, event, story, nullIf(l.topic, 0) AS topic, nullIf(l.other, 0) AS other, cause, commit, position
FROM story_lineage_rows AS l WHERE $committed;

CREATE VIEW memberships AS
SELECT topic, argMax(l.story, (commit, position)) AS story FROM story_lineage_rows AS l
WHERE topic != 0 AND $committed GROUP BY topic;

CREATE VIEW topic_edits AS
SELECT topic AS id, ifNull(argMax(name, commit), '') AS given, ifNull(argMax(e.muted, commit), false) AS muted
FROM edit_rows AS e WHERE $committed GROUP BY id;

-- A label is the analyst's, else the LLM's, else the one taken from the posts.
CREATE VIEW descriptions AS
SELECT id,
    multiIf(given != '', given, written.1 != '', written.1, taken != '', taken, concat('#', toString(id))) AS label,
    multiIf(given != '', 'analyst', written.1 != '', 'llm', 'posts') AS labelled_by, written.2 AS description,
    if(empty(written.3), weighted_keywords, written.3) AS keywords, weighted_keywords, state,
    marks, muted, if(joined = 0, id, joined) AS story, born_at,
    if(written.2 != '', written.2, quoted) AS summary, if(judged = '', 'other', toString(judged)) AS field,
    taken AS label_from_posts
FROM (
    SELECT id, argMax(r.label, commit) AS taken, argMax(r.keywords, commit) AS weighted_keywords,
        argMax(r.state, commit) AS state, argMax(r.born_at, commit) AS born_at,
        argMax(r.marks, commit) AS marks, argMax(r.summary, commit) AS quoted, argMax(r.field, commit) AS judged
    FROM topic_rows AS r WHERE NOT is_history AND $committed GROUP BY id
) AS t LEFT JOIN (
    SELECT topic AS id, argMax((name, description, keywords), at) AS written FROM label_rows WHERE outcome = 'labelled' GROUP BY id
) AS l USING (id) LEFT JOIN (SELECT * FROM topic_edits) AS edited USING (id) LEFT JOIN (
    -- A merged topic is in its survivor's story.
    SELECT arrayJoin(arrayPushBack(parts, topic)) AS id, story AS joined FROM (SELECT * FROM memberships) AS own
    LEFT JOIN (SELECT survivor AS topic, groupArray(m.topic) AS parts FROM merges AS m GROUP BY survivor) AS merged USING (topic)
    WHERE topic NOT IN (SELECT topic FROM merges)
) AS grouped USING (id);

CREATE VIEW story_names AS
SELECT story, argMax(n.name, commit) AS name FROM story_name_rows AS n WHERE $committed GROUP BY story HAVING name != '';

-- A story of one topic is described as that topic is. Its state is that of its liveliest unmuted topic, but an
-- emerging topic beside older live ones makes it rising: the story is not new.
-- The main topic is the one whose label from the posts the story has too, perhaps after its subject. So a name that was
-- given to it stands for the story as well, unless the story has one of its own from as high a source.
-- A muted topic names no story. `own`, `written` and `main` are the descriptions from the posts, the LLM and that topic.
CREATE VIEW story_descriptions AS
SELECT id,
    multiIf(given != '', given, is_written, written.1, is_own AND NOT is_lent, own.1, main.1) AS label,
    multiIf(given != '', 'analyst', is_written, 'llm', is_own AND NOT is_lent, 'posts', main.2) AS labelled_by,
    multiIf(is_several AND notEmpty(written.3), written.3, is_own, own.2, main.3) AS keywords,
    if(is_own, own.2, main.4) AS weighted_keywords,
    multiIf(is_several AND written.2 != '', written.2, is_own AND own.3 != '', own.3, main.5) AS summary,
    if(is_several AND own.4 != '', own.4, main.6) AS field, state, topics, muted, born_at
FROM (
    SELECT *, length(topics) > 1 AS is_several, is_several AND own.1 != '' AND NOT is_silenced AS is_own,
        is_borrowed AND main.2 != 'posts' AS is_lent,
        is_several AND written.1 != '' AND NOT (is_borrowed AND main.2 = 'analyst') AS is_written
    FROM (
        SELECT story AS id, any(described) AS own,
            argMin((d.label, d.labelled_by, d.keywords, d.weighted_keywords, d.summary, d.field),
                (d.muted, NOT is_namesake, d.born_at, d.id)) AS main,
            max(is_namesake AND NOT d.muted) AS is_borrowed, max(is_namesake) AND NOT is_borrowed AND NOT muted AS is_silenced,
            argMin(toString(d.state), (d.muted, indexOf(['rising', 'emerging', 'steady', 'fading', 'ended'], d.state))) AS liveliest,
            if(liveliest = 'emerging' AND countIf(d.state IN ('steady', 'fading') AND NOT d.muted) > 0, 'rising', liveliest) AS state,
            arraySort(groupArray(d.id)) AS topics, CAST(min(d.muted), 'Bool') AS muted, min(d.born_at) AS born_at
        FROM (
            SELECT *, label_from_posts != '' AND (described.1 = label_from_posts
                OR endsWith(described.1, concat('：', label_from_posts))) AS is_namesake
            FROM (SELECT * FROM descriptions WHERE id NOT IN (SELECT topic FROM merges)) AS listed LEFT JOIN (
                SELECT id AS story, argMax((label, keywords, summary, toString(field)), commit) AS described
                FROM story_rows WHERE $committed GROUP BY story
            ) AS stored USING (story)
        ) AS d GROUP BY story
    ) AS grouped LEFT JOIN (
        SELECT story AS id, argMax((name, description, keywords), at) AS written FROM story_label_rows
        WHERE outcome = 'labelled' GROUP BY id
    ) AS asked USING (id)
) AS taken LEFT JOIN (SELECT story AS id, name AS given FROM story_names) AS named USING (id);

-- An author counts once in a bucket, however many of the story's topics they wrote in.
CREATE VIEW story_prevalence AS
SELECT story, start, s.posts AS posts, s.posts / t.posts AS share, authors, reposts, comments, likes, t.posts AS all_posts,
    negative, positive, with_tone
FROM (
    SELECT story, start, sum(b.posts) AS posts, uniqExactMerge(b.authors) AS authors, sum(b.reposts) AS reposts,
        sum(b.comments) AS comments, sum(b.likes) AS likes, sum(b.negative) AS negative, sum(b.positive) AS positive,
        sum(b.with_tone) AS with_tone
    FROM (SELECT * FROM buckets WHERE is_listed) AS b
    JOIN (SELECT id AS topic, story FROM descriptions) AS grouped USING (topic) GROUP BY story, start
) AS s JOIN (SELECT * FROM traffic) AS t USING (start);

CREATE VIEW story_labels AS
SELECT story, at, 'llm' AS source, outcome, why, model, name, description, keywords FROM story_label_rows
UNION ALL
SELECT story, at, 'analyst', 'labelled', if(name = '', 'name withdrawn', 'renamed'), '', name, '', []
FROM story_name_rows WHERE $committed;

-- `topics` has the largest first. An author counts once, however many of its topics they wrote in.
CREATE VIEW stories AS
SELECT id, label, summary, keywords, ranked AS topics, posts, authors, reposts, comments, likes, first_post, field, state,
    muted, born_at, first_bucket, last_bucket, labelled_by, negative, positive, with_tone
FROM (SELECT * FROM story_descriptions) AS described JOIN (
    SELECT story AS id, arrayMap(pair -> pair.2, arraySort(groupArray((-toInt64(size), topic)))) AS ranked,
        sum(size) AS posts, uniqExactIfMerge(writers) AS authors, toUInt64(sum(own.1)) AS reposts,
        toUInt64(sum(own.2)) AS comments, toUInt64(sum(own.3)) AS likes, min(earliest).2 AS first_post,
        toStartOfFiveMinutes(min(earliest).1) AS first_bucket, toStartOfFiveMinutes(max(latest)) AS last_bucket,
        sum(tones.1) AS negative, sum(tones.2) AS positive, sum(tones.3) AS with_tone
    FROM (SELECT id AS topic, story FROM descriptions) AS grouped JOIN (
        SELECT topic, count() AS size, min((created_at, id)) AS earliest, max(created_at) AS latest,
            (sum(ifNull(reposts, 0)), sum(ifNull(comments, 0)), sum(ifNull(likes, 0))) AS own,
            (countIf(ifNull(tone, '') = 'negative'), countIf(ifNull(tone, '') = 'positive'), count(tone)) AS tones,
            uniqExactIfState(author_key, NOT bitTest(author_key, 57)) AS writers -- see erasure/pseudonyms.py
        FROM placements WHERE is_listed GROUP BY topic
    ) AS counted USING (topic) GROUP BY story
) AS summed USING (id);

CREATE VIEW topics AS
SELECT id, label, description, keywords, posts, authors, reposts, comments, likes, state, marks, muted, story, born_at,
    first_bucket, last_bucket, labelled_by, weighted_keywords, summary, field, negative, positive, with_tone
FROM (SELECT * FROM descriptions) AS described JOIN (
    SELECT topic AS id, toUInt64(sum(own.1)) AS posts, toUInt64(sum(own.2)) AS reposts,
        uniqExactIf(author_key, NOT bitTest(author_key, 57)) AS authors, -- see erasure/pseudonyms.py
        toUInt64(sum(own.3)) AS comments, toUInt64(sum(own.4)) AS likes,
        min(start) AS first_bucket, max(start) AS last_bucket,
        toUInt64(sum(own.5)) AS negative, toUInt64(sum(own.6)) AS positive, toUInt64(sum(own.7)) AS with_tone
    FROM (
        SELECT topic, start, author_key,
            (sum(posts), sum(reposts), sum(comments), sum(likes), sum(negative), sum(positive), sum(with_tone)) AS own
        FROM $tallies WHERE is_listed GROUP BY topic, start, author_key HAVING own.1 > 0
    ) GROUP BY id
) AS counted USING (id);

-- The label that was taken from the posts, and the state, whenever either changed.
CREATE VIEW topic_history AS SELECT id, at, label, state FROM topic_rows WHERE is_history AND $committed;

CREATE VIEW labels AS
SELECT topic, at, 'llm' AS source, outcome, why, model, name, description, keywords FROM label_rows
UNION ALL
SELECT topic, at, 'analyst', 'labelled', if(e.name = '', 'name withdrawn', 'renamed'), '', assumeNotNull(e.name), '', []
FROM edit_rows AS e WHERE e.name IS NOT NULL AND $committed;

-- The largest sample stands, so that one late post, or a small merged topic, does not replace a window's keywords.
CREATE VIEW keywords AS
SELECT topic, start, argMax(k.keywords, (sampled_posts, described_in, described)) AS keywords,
    argMax(k.weights, (sampled_posts, described_in, described)) AS weights
FROM keyword_rows AS k WHERE $committed AND topic NOT IN (SELECT topic FROM merges)
    AND (described = topic OR (described, topic) IN (SELECT topic, survivor FROM merges)) -- or the merge was undone
GROUP BY topic, start;

CREATE VIEW lineage AS
SELECT at, event, topic, nullIf(l.other, 0) AS other, commit, position FROM lineage_rows AS l WHERE $committed;

CREATE VIEW alerts AS
SELECT * EXCEPT (is_message, dated, is_replay, commit) FROM alert_rows WHERE NOT is_message AND $committed;

CREATE VIEW messages AS SELECT * EXCEPT (is_message, commit) FROM alert_rows WHERE is_message AND $committed;

CREATE VIEW watches AS
SELECT name, argMax(w.definition, commit) AS definition FROM watch_rows AS w WHERE $committed
GROUP BY name HAVING definition != '';

CREATE VIEW rejects AS SELECT source, line, reason, raw, commit FROM reject_rows WHERE $committed;

-- Only Grafana and users' own queries read the rest.

-- `stream_health` holds running totals; this is what each of its rows added.
CREATE VIEW stream_intake AS
SELECT at, h.posts - lagInFrame(h.posts) OVER earlier AS posts, h.rejects - lagInFrame(h.rejects) OVER earlier AS rejects,
    h.unplaced - lagInFrame(h.unplaced) OVER earlier AS unplaced
FROM stream_health AS h WINDOW earlier AS (ORDER BY at, h.posts, h.rejects ROWS BETWEEN 1 PRECEDING AND CURRENT ROW);

CREATE VIEW delivery_attempts AS SELECT at, channel, message, is_sent, error FROM deliveries;

-- For looking into a database by hand. See TALLIES in store.py for why no query goes through it.
CREATE VIEW tallies AS SELECT * FROM $tallies;
