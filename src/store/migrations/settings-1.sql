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

CREATE TABLE connections (
    name TEXT PRIMARY KEY,
    -- JSON.
    service TEXT NOT NULL,
    -- Sealed.
    secret BLOB
) STRICT;

CREATE TABLE tables (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    -- A JSON list.
    headings TEXT NOT NULL
) STRICT;

CREATE TABLE table_rows (
    table_id INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE,
    row INTEGER NOT NULL,
    -- A JSON list, which is short of any column that was added later.
    cells TEXT NOT NULL,
    PRIMARY KEY (table_id, row)
) STRICT, WITHOUT ROWID;

-- Each cell that is not empty, in the form in which it is compared.
CREATE TABLE table_index (
    table_id INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE,
    position INTEGER NOT NULL,
    key TEXT NOT NULL,
    row INTEGER NOT NULL,
    PRIMARY KEY (table_id, position, key, row)
) STRICT, WITHOUT ROWID;
