
CREATE INDEX IF NOT EXISTS outbox_by_call ON outbox (call);
CREATE INDEX IF NOT EXISTS notices_by_call ON notices (call);

-- A row for each erasure whose traces may still be in the file or its journal.
CREATE TABLE unfinished_erasures (id INTEGER PRIMARY KEY AUTOINCREMENT) STRICT;

-- What calls have lately written to tables, so that a restore can write it again.
CREATE TABLE table_writes (
    key TEXT PRIMARY KEY,
    call TEXT NOT NULL,
    at_ms INTEGER NOT NULL,
    -- JSON: the table, the filter and the values.
    change TEXT NOT NULL
) STRICT;
CREATE INDEX table_writes_by_call ON table_writes (call);

-- Turns that were listed as unanswered in the middle of a call, and then answered.
DELETE FROM unmatched
WHERE (SELECT record ->> format('$.turns[%d].unmatched', turn) FROM calls WHERE serial = call) IS NOT 1;
