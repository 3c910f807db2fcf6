-- The files that an open keyed call sends. A pin shares the chunks of its file,
-- and keeps them whatever becomes of that file.
CREATE TABLE pins (
    run_id     TEXT NOT NULL,
    number     INTEGER NOT NULL,
    position   INTEGER NOT NULL,
    content_id INTEGER NOT NULL,
    PRIMARY KEY (run_id, number, position),
    FOREIGN KEY (run_id, number) REFERENCES tool_calls ON DELETE CASCADE
) STRICT, WITHOUT ROWID;

CREATE TRIGGER pin_deleted AFTER DELETE ON pins BEGIN
    INSERT INTO released_contents VALUES (old.content_id);
END;
CREATE TRIGGER intent_cleared AFTER UPDATE OF intent ON tool_calls WHEN old.intent IS NOT NULL AND new.intent IS NULL BEGIN
    DELETE FROM pins WHERE run_id = old.run_id AND number = old.number;
END;

CREATE TABLE drafts (
    agent_id   TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    id         TEXT NOT NULL,
    content_id INTEGER NOT NULL, -- its markdown and metadata
    head       BLOB NOT NULL, -- the rest, which lists show
    updated_at INTEGER NOT NULL,
    PRIMARY KEY (agent_id, id)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER draft_deleted AFTER DELETE ON drafts BEGIN
    INSERT INTO released_contents VALUES (old.content_id);
END;

-- The version of a document that a session or a script last saw, which its next
-- update is taken to start from.
CREATE TABLE seen_versions (
    session_id TEXT REFERENCES sessions ON DELETE CASCADE,
    run_id     TEXT REFERENCES runs (id) ON DELETE CASCADE, -- a script's, which has no session
    address    TEXT NOT NULL,
    version    TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX seen_by_session ON seen_versions (session_id, address) WHERE session_id IS NOT NULL;
CREATE UNIQUE INDEX seen_by_run ON seen_versions (run_id, address) WHERE run_id IS NOT NULL;
