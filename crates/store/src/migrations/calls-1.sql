CREATE TABLE calls (
    serial INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    began TEXT NOT NULL,
    line TEXT NOT NULL,
    flow TEXT NOT NULL,
    flow_version INTEGER NOT NULL,
    caller TEXT,
    caller_name TEXT,
    -- JSON: the outcome, path, variables and turns.
    record TEXT NOT NULL,
    outcome TEXT AS (coalesce(record ->> 'outcome', 'unfinished')) STORED
) STRICT;
CREATE INDEX calls_by_outcome ON calls (outcome);

-- What a call is found by. A number is found by its last four to nine digits.
CREATE VIEW call_text (serial, words, outcome) AS SELECT
    serial,
    concat_ws(' ', caller_name, record ->> 'to', caller,
        substr(caller, -4), substr(caller, -5), substr(caller, -6), substr(caller, -7), substr(caller, -8), substr(caller, -9),
        (SELECT group_concat(value ->> 'heard', ' ') FROM json_each(record, '$.turns'))),
    replace(outcome, '_', '')
FROM calls;

CREATE VIRTUAL TABLE call_words USING fts5 (
    words, outcome, content = '', columnsize = 0, tokenize = 'unicode61 remove_diacritics 2'
);
-- An erased call's words leave the index at once.
INSERT INTO call_words (call_words, rank) VALUES ('secure-delete', 1);

-- Calls by the site's day and hour, so that charts and dates need not read the log.
CREATE TABLE call_counts (
    day TEXT NOT NULL,
    hour INTEGER NOT NULL,
    outcome TEXT NOT NULL,
    calls INTEGER NOT NULL,
    -- The calls' serials lie between these.
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    PRIMARY KEY (day, hour, outcome)
) STRICT, WITHOUT ROWID;

-- Inserting a call here counts and indexes it, or with a change of -1 takes it out again.
CREATE VIEW call_tally (serial, began, outcome, change) AS SELECT 0, '', '', 0 WHERE false;
CREATE TRIGGER call_tallied INSTEAD OF INSERT ON call_tally BEGIN
    INSERT INTO call_counts
        VALUES (substr(new.began, 1, 10), substr(new.began, 12, 2) + 0, new.outcome, new.change, new.serial, new.serial)
        ON CONFLICT DO UPDATE SET calls = calls + new.change, first = min(first, new.serial), last = max(last, new.serial);
    DELETE FROM call_counts WHERE new.change < 0 AND day = substr(new.began, 1, 10) AND calls = 0;
    INSERT INTO call_words (call_words, rowid, words, outcome)
        SELECT iif(new.change < 0, 'delete', NULL), * FROM call_text WHERE serial = new.serial;
END;
CREATE TRIGGER call_added AFTER INSERT ON calls BEGIN
    INSERT INTO call_tally VALUES (new.serial, new.began, new.outcome, 1);
END;
CREATE TRIGGER call_changing BEFORE UPDATE ON calls BEGIN
    INSERT INTO call_tally VALUES (old.serial, old.began, old.outcome, -1);
END;
CREATE TRIGGER call_changed AFTER UPDATE ON calls BEGIN
    INSERT INTO call_tally VALUES (new.serial, new.began, new.outcome, 1);
END;
CREATE TRIGGER call_going BEFORE DELETE ON calls BEGIN
    INSERT INTO call_tally VALUES (old.serial, old.began, old.outcome, -1);
END;

-- What callers said that no intent or knowledge matched.
CREATE TABLE unmatched (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    call INTEGER NOT NULL REFERENCES calls ON DELETE CASCADE,
    turn INTEGER NOT NULL,
    flow TEXT NOT NULL,
    words TEXT NOT NULL,
    -- The words as they are compared, or NULL once they have been dealt with.
    key TEXT,
    UNIQUE (call, turn)
) STRICT;
CREATE INDEX unmatched_by_key ON unmatched (key) WHERE key IS NOT NULL;

CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    call TEXT NOT NULL,
    number_in_call INTEGER NOT NULL,
    left_ms INTEGER NOT NULL,
    state TEXT NOT NULL DEFAULT 'new' CHECK (state IN ('new', 'heard', 'done')),
    caller TEXT,
    caller_name TEXT,
    name TEXT,
    callback TEXT,
    recipient TEXT,
    -- In the directory, which is in the other file.
    person INTEGER,
    audio_bytes INTEGER NOT NULL DEFAULT 0,
    announced INTEGER NOT NULL DEFAULT 0,
    -- 1 if it may be tipring's own announcement, forwarded back to it; 2 if that was only of other such messages.
    echo INTEGER NOT NULL DEFAULT 0,
    UNIQUE (call, number_in_call)
) STRICT;
CREATE INDEX messages_by_state ON messages (state, announced);

-- A message is stored stretch by stretch while it is spoken.
CREATE TABLE message_parts (
    message INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    part INTEGER NOT NULL,
    transcript TEXT NOT NULL,
    -- G.711 mu-law at 8 kHz.
    audio BLOB NOT NULL,
    PRIMARY KEY (message, part)
) STRICT;

CREATE TABLE contact_memory (
    number TEXT NOT NULL,
    name TEXT NOT NULL,
    -- JSON.
    taint TEXT NOT NULL,
    -- JSON, sealed if the taint says that it is secret.
    value BLOB NOT NULL,
    used_ms INTEGER NOT NULL,
    PRIMARY KEY (number, name)
) STRICT;
CREATE INDEX contact_memory_by_use ON contact_memory (used_ms);
CREATE INDEX calls_by_age ON calls (unixepoch(began));

CREATE TRIGGER contact_calls_again AFTER INSERT ON calls BEGIN
    UPDATE contact_memory SET used_ms = max(used_ms, ifnull(unixepoch(new.began), 0) * 1000) WHERE number = new.caller;
END;

CREATE TABLE approvals (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    call TEXT NOT NULL,
    question TEXT NOT NULL,
    expires_ms INTEGER NOT NULL,
    approved INTEGER
) STRICT;

-- Times are in milliseconds of Unix time.
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    state TEXT NOT NULL CHECK (state IN ('waiting', 'sending', 'sent', 'refused', 'unknown', 'expired')),
    lane TEXT NOT NULL,
    -- What a waiting item waits for, besides its time. One that waits for a connection has no time.
    held TEXT CHECK (held IN ('connection', 'throttled', 'unreachable')),
    due_ms INTEGER,
    expires_ms INTEGER NOT NULL,
    posted_ms INTEGER NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    -- The run of the daemon that last began to send it.
    run TEXT,
    texts_caller TEXT,
    key TEXT NOT NULL,
    call TEXT NOT NULL,
    note TEXT,
    -- JSON, with secrets masked.
    shown TEXT NOT NULL,
    -- Sealed, and emptied once sent.
    payload BLOB NOT NULL
) STRICT;

CREATE INDEX outbox_by_state ON outbox (state, expires_ms);
CREATE INDEX outbox_caller_texts ON outbox (posted_ms) WHERE texts_caller IS NOT NULL;

CREATE TABLE recordings (
    part INTEGER PRIMARY KEY,
    call TEXT NOT NULL,
    -- G.711 mu-law at 8 kHz.
    audio BLOB NOT NULL
) STRICT;
CREATE INDEX recordings_by_call ON recordings (call, length(audio));

-- What staff have been told. `ring` is null if no extension is to be rung.
CREATE TABLE notices (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at_ms INTEGER NOT NULL,
    summary TEXT NOT NULL,
    details TEXT NOT NULL,
    person INTEGER,
    urgent INTEGER NOT NULL,
    call TEXT,
    message INTEGER REFERENCES messages ON DELETE CASCADE,
    email TEXT,
    extension TEXT,
    ring TEXT CHECK (ring IN ('waiting', 'confirmed', 'unanswered', 'dropped')),
    tries INTEGER NOT NULL,
    most_tries INTEGER NOT NULL,
    due_ms INTEGER NOT NULL
) STRICT;
CREATE INDEX notices_by_message ON notices (message);
CREATE INDEX notices_to_ring ON notices (due_ms) WHERE ring = 'waiting';

-- `person` is null for an extension that nobody signs in with.
CREATE TABLE pin_failures (
    person INTEGER,
    at_ms INTEGER NOT NULL
) STRICT;

-- The clock by which this file's deadlines were set, and the last rows that were stamped before it.
CREATE TABLE reckoning (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    boot TEXT NOT NULL,
    booted_ms INTEGER NOT NULL,
    trusted INTEGER NOT NULL,
    last_call INTEGER NOT NULL,
    last_message INTEGER NOT NULL,
    last_notice INTEGER NOT NULL,
    last_item INTEGER NOT NULL
) STRICT;
