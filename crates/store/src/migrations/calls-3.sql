-- The parts of messages whose speech is still to be recognised. Storing a part again drops its row.
CREATE TABLE pending_parts (
    message INTEGER NOT NULL,
    part INTEGER NOT NULL,
    -- Null for that of the call's flow.
    language TEXT,
    -- What is to be masked in the words, sealed. Null if the call had no secrets.
    secrets BLOB,
    heeds_urgency INTEGER NOT NULL DEFAULT 1,
    -- If no words are found, it stays marked as a gap.
    has_voice INTEGER NOT NULL DEFAULT 0,
    -- Since when its message's announcement has waited for it. Null once a try has failed.
    awaited_ms INTEGER,
    PRIMARY KEY (message, part),
    FOREIGN KEY (message, part) REFERENCES message_parts ON DELETE CASCADE
) STRICT;

-- What version 2 would have transcribed at its next start.
INSERT INTO pending_parts (message, part, awaited_ms)
    SELECT message, part, unixepoch() * 1000 FROM messages JOIN message_parts ON id = message
    WHERE state = 'new' AND announced = 0 AND transcript = '' AND length(audio) > 0;
