-- What each call in progress would leave for staff if it ended now.
CREATE TABLE requests (
    call TEXT PRIMARY KEY,
    -- JSON, or null while there is nothing to leave.
    request TEXT,
    -- As a message's.
    echo INTEGER NOT NULL DEFAULT 0
) STRICT;

-- A message that is only a request has the `number_in_call` 0.
-- Its call is still going on, so there may be more of it.
ALTER TABLE messages ADD COLUMN recording INTEGER NOT NULL DEFAULT 0;
ALTER TABLE messages ADD COLUMN urgent INTEGER NOT NULL DEFAULT 0;
ALTER TABLE messages ADD COLUMN callback_confirmed INTEGER NOT NULL DEFAULT 0;
-- The caller said that the number they rang from is not the one to call.
ALTER TABLE messages ADD COLUMN caller_declined INTEGER NOT NULL DEFAULT 0;
-- It was passed to its person, who has yet to hear it by phone.
ALTER TABLE messages ADD COLUMN passed_on INTEGER NOT NULL DEFAULT 0;
-- When it was last marked heard or done. Null while it is new, or the time is not known.
ALTER TABLE messages ADD COLUMN dealt_ms INTEGER;
UPDATE messages SET callback_confirmed = callback IS NOT NULL, dealt_ms = iif(state = 'new', NULL, left_ms);
CREATE INDEX messages_recording ON messages (call) WHERE recording;
CREATE INDEX messages_passed_on ON messages (announced) WHERE passed_on;
