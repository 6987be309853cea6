-- What each call in progress would leave for staff if it ended now. It becomes a part of the call's voicemail,
-- or else a message whose `number_in_call` is 0.
CREATE TABLE requests (
    call TEXT PRIMARY KEY,
    -- JSON, or null while there is nothing to leave.
    request TEXT,
    -- As a message's.
    echo INTEGER NOT NULL DEFAULT 0
) STRICT;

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

-- The notice that this is the mail of. It is no foreign key, so that mail outlives damage to the notices.
ALTER TABLE outbox ADD COLUMN notice INTEGER;
-- Why the last try failed, with nothing of a caller's, since an alarm repeats it.
ALTER TABLE outbox ADD COLUMN cause TEXT;
-- A digest of the mail connections as they were when one refused it.
ALTER TABLE outbox ADD COLUMN refused_by TEXT;
-- It has failed in a way that does not pass, so its alarm stands through any later try.
ALTER TABLE outbox ADD COLUMN stuck INTEGER NOT NULL DEFAULT 0;
UPDATE outbox SET stuck = 1 WHERE state IN ('refused', 'unknown', 'expired');
-- Staff have cleared the alarm that it raised.
ALTER TABLE outbox ADD COLUMN dismissed INTEGER NOT NULL DEFAULT 0;
CREATE INDEX outbox_by_notice ON outbox (notice) WHERE notice IS NOT NULL;

-- The state of its outbox item, which it outlives, or 'erased' if that went while it waited.
-- Mail that was tried without the outbox is 'sent' or 'failed'.
ALTER TABLE notices ADD COLUMN mail TEXT;
-- The key of the alarm that it tells of.
ALTER TABLE notices ADD COLUMN alarm TEXT;
-- How many times running there was no line to ring on.
ALTER TABLE notices ADD COLUMN put_off INTEGER NOT NULL DEFAULT 0;
-- Set while its ring is the cause of an alarm.
ALTER TABLE notices ADD COLUMN ring_fault TEXT CHECK (ring_fault IN ('unconfirmed', 'no line', 'busy'));
CREATE INDEX notices_with_ring_fault ON notices (extension) WHERE ring_fault IS NOT NULL;

-- Version 1 posted a notice's mail just before it stored the notice.
CREATE INDEX notices_by_time ON notices (at_ms);
UPDATE outbox SET notice = (
    SELECT id FROM notices
    WHERE at_ms BETWEEN posted_ms AND posted_ms + 60000 AND email = shown ->> 'to' AND ifnull(notices.call, '') = outbox.call
        AND instr(shown ->> '$.content.text', summary || char(10, 10)) = 1
    ORDER BY at_ms, id LIMIT 1
) WHERE lane LIKE 'email %';
DROP INDEX notices_by_time;
UPDATE outbox SET lane = 'staff mail', due_ms = iif(state = 'refused', posted_ms, due_ms) WHERE notice IS NOT NULL;
UPDATE notices SET mail = (SELECT state FROM outbox WHERE notice = notices.id) WHERE email IS NOT NULL;

CREATE TRIGGER notice_going AFTER DELETE ON notices BEGIN
    DELETE FROM outbox WHERE notice = old.id;
END;
CREATE TRIGGER notice_mail_changed AFTER UPDATE OF state ON outbox WHEN new.notice IS NOT NULL BEGIN
    UPDATE notices SET mail = new.state WHERE id = new.notice;
END;
CREATE TRIGGER notice_mail_going AFTER DELETE ON outbox WHEN old.notice IS NOT NULL AND old.state IN ('waiting', 'sending') BEGIN
    UPDATE notices SET mail = iif(old.state = 'sending', 'unknown', 'erased') WHERE id = old.notice;
END;

-- A decision goes straight to the call that waits for it.
ALTER TABLE approvals DROP COLUMN approved;

CREATE INDEX outbox_by_call ON outbox (call);
CREATE INDEX notices_by_call ON notices (call);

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
