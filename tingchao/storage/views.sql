-- Views that only Grafana and users' own queries read. docs/sql.md describes them.

-- `stream_health` holds running totals; this is what each of its rows added.
CREATE VIEW IF NOT EXISTS stream_intake AS
SELECT at, h.posts - lagInFrame(h.posts) OVER earlier AS posts, h.rejects - lagInFrame(h.rejects) OVER earlier AS rejects,
    h.unplaced - lagInFrame(h.unplaced) OVER earlier AS unplaced
FROM stream_health AS h WINDOW earlier AS (ORDER BY at, h.posts, h.rejects ROWS BETWEEN 1 PRECEDING AND CURRENT ROW);

CREATE VIEW IF NOT EXISTS delivery_attempts AS SELECT at, channel, message, is_sent, error FROM deliveries;
