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
    record TEXT NOT NULL
) STRICT;

CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    call TEXT NOT NULL,
    number_in_call INTEGER NOT NULL,
    left_at TEXT NOT NULL,
    caller TEXT,
    caller_name TEXT,
    recipient TEXT,
    UNIQUE (call, number_in_call)
) STRICT;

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
    PRIMARY KEY (number, name)
) STRICT;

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
CREATE INDEX recordings_by_call ON recordings (call);
