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
