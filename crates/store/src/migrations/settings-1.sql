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

-- The directory.
CREATE TABLE people (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    -- A JSON list, as `roles` is.
    nicknames TEXT NOT NULL DEFAULT '[]',
    department TEXT,
    roles TEXT NOT NULL DEFAULT '[]',
    extension TEXT,
    number TEXT,
    email TEXT
) STRICT;

-- Each content is kept once, however many versions use it.
CREATE TABLE files (
    sha256 TEXT PRIMARY KEY,
    bytes BLOB NOT NULL
) STRICT;

-- The knowledge files of each version, by the path that it names them with.
CREATE TABLE flow_files (
    flow INTEGER NOT NULL REFERENCES flows ON DELETE CASCADE,
    path TEXT NOT NULL,
    sha256 TEXT NOT NULL REFERENCES files,
    PRIMARY KEY (flow, path)
) STRICT, WITHOUT ROWID;

CREATE TABLE pins (
    person INTEGER PRIMARY KEY REFERENCES people ON DELETE CASCADE,
    -- Argon2id, as a PHC string, sealed.
    hash BLOB NOT NULL
) STRICT;

CREATE TABLE holidays (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    json TEXT NOT NULL
) STRICT;

-- "Closed now" or "open now": one row or none.
CREATE TABLE hours_override (
    json TEXT NOT NULL
) STRICT;

CREATE TABLE greetings (
    name TEXT PRIMARY KEY,
    text TEXT,
    -- G.711 mu-law at 8 kHz.
    audio BLOB
) STRICT;

-- The block list and the allow list.
CREATE TABLE callers (
    number TEXT PRIMARY KEY,
    blocked INTEGER NOT NULL,
    note TEXT
) STRICT;

-- Sealed, since it holds the hashes of secrets.
CREATE TABLE applied_bundle (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    sealed BLOB NOT NULL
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

-- A flow's knowledge, as it was when the flow was last saved. Any change gives it a new id.
CREATE TABLE knowledge (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    flow TEXT NOT NULL UNIQUE
) STRICT;

CREATE TABLE passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    knowledge INTEGER NOT NULL REFERENCES knowledge ON DELETE CASCADE,
    json TEXT NOT NULL,
    language TEXT NOT NULL,
    -- The model that made `vectors`, or '' until one has.
    embedder TEXT NOT NULL,
    vectors BLOB NOT NULL
) STRICT;
CREATE INDEX passages_by_knowledge ON passages (knowledge);
CREATE INDEX passages_by_embedder ON passages (language, embedder);

CREATE VIRTUAL TABLE passage_words USING fts5 (
    words, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2'
);

CREATE TRIGGER passage_deleted AFTER DELETE ON passages BEGIN
    DELETE FROM passage_words WHERE rowid = old.id;
END;

CREATE TRIGGER knowledge_follows_rename AFTER UPDATE OF name ON flows BEGIN
    UPDATE knowledge SET flow = new.name WHERE flow = old.name;
END;

CREATE TRIGGER knowledge_follows_delete AFTER DELETE ON flows
WHEN NOT EXISTS (SELECT 1 FROM flows WHERE name = old.name) BEGIN
    DELETE FROM knowledge WHERE flow = old.name;
END;

CREATE TABLE accounts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    role TEXT NOT NULL CHECK (role IN ('desk', 'admin')),
    -- Argon2id, as a PHC string.
    password_hash TEXT NOT NULL,
    person INTEGER REFERENCES people ON DELETE CASCADE
) STRICT;

CREATE TABLE tokens (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    account INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    role TEXT NOT NULL CHECK (role IN ('desk', 'admin')),
    sha256 BLOB NOT NULL UNIQUE,
    made_at TEXT NOT NULL
) STRICT;
