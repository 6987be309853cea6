CREATE TABLE settings (
    key TEXT PRIMARY KEY,
    json TEXT NOT NULL
) STRICT;

-- Every version of every flow, as its author wrote it.
CREATE TABLE flows (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    source TEXT NOT NULL,
    saved_at TEXT NOT NULL,
    UNIQUE (name, version)
) STRICT;

CREATE TABLE lines (
    spec TEXT PRIMARY KEY
) STRICT;

-- The line '*' stands for each line with no route of its own.
CREATE TABLE routes (
    line TEXT PRIMARY KEY,
    flow TEXT,
    staged_flow TEXT
) STRICT;
