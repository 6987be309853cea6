-- The names that flows have given up. A name's version numbers go on from here, so that a change made to
-- one flow is never taken for a change to another that has its name now.
CREATE TABLE former_flows (
    name TEXT NOT NULL,
    last_version INTEGER NOT NULL,
    -- That version's id in `flows`. It is still there if the flow was renamed, and gone if it was deleted.
    flow INTEGER NOT NULL,
    PRIMARY KEY (name, last_version)
) STRICT, WITHOUT ROWID;
