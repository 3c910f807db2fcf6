-- The account that pays for a content; null once it has been released.
ALTER TABLE contents ADD COLUMN account TEXT;
-- The account that pays for a directory; null for a file, whose content says.
ALTER TABLE memory ADD COLUMN account TEXT;

-- What counts against each account's quota, in bytes. Triggers alone write it,
-- so no cascade can leave it behind. The 4096 in them is files.EntryCost.
CREATE TABLE storage (
    account TEXT PRIMARY KEY,
    kept    INTEGER NOT NULL, -- files, directories and attachments
    staged  INTEGER NOT NULL -- uploads and writes under way
) STRICT, WITHOUT ROWID;

-- A row inserted here adds an entry to storage (sign 1) or takes it off (-1).
CREATE VIEW charges (sign, account, size, expires_at) AS SELECT NULL, NULL, NULL, NULL WHERE 0;
CREATE TRIGGER charge INSTEAD OF INSERT ON charges WHEN new.account IS NOT NULL BEGIN
    INSERT INTO storage VALUES (new.account,
        new.sign * iif(new.expires_at IS NULL, new.size + 4096, 0),
        new.sign * iif(new.expires_at IS NULL, 0, new.size))
    ON CONFLICT DO UPDATE SET kept = kept + excluded.kept, staged = staged + excluded.staged;
END;

CREATE TRIGGER content_added AFTER INSERT ON contents BEGIN
    INSERT INTO charges VALUES (1, new.account, new.size, new.expires_at);
END;
CREATE TRIGGER content_changed AFTER UPDATE ON contents BEGIN
    INSERT INTO charges VALUES (-1, old.account, old.size, old.expires_at), (1, new.account, new.size, new.expires_at);
END;
CREATE TRIGGER content_deleted AFTER DELETE ON contents BEGIN
    INSERT INTO charges VALUES (-1, old.account, old.size, old.expires_at);
END;
CREATE TRIGGER directory_added AFTER INSERT ON memory WHEN new.content_id IS NULL BEGIN
    INSERT INTO charges VALUES (1, new.account, 0, NULL);
END;
CREATE TRIGGER directory_deleted AFTER DELETE ON memory WHEN old.content_id IS NULL BEGIN
    INSERT INTO charges VALUES (-1, old.account, 0, NULL);
END;

-- Released chunks stay for their readers, but no longer count.
DROP TRIGGER release_content;
CREATE TRIGGER release_content INSTEAD OF INSERT ON released_contents BEGIN
    DELETE FROM contents WHERE id = new.id AND inline IS NOT NULL;
    UPDATE contents SET account = NULL, expires_at = (unixepoch() + 600) * 1000 WHERE id = new.id;
END;

-- Charge for the memory that is already there.
UPDATE contents SET account = agents.account
FROM memory JOIN agents ON agents.id = memory.agent_id WHERE memory.content_id = contents.id;
UPDATE memory SET account = (SELECT account FROM agents WHERE id = agent_id) WHERE content_id IS NULL;
INSERT INTO charges SELECT 1, account, 0, NULL FROM memory WHERE content_id IS NULL;

CREATE TABLE attachments (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    id         TEXT NOT NULL, -- SHA-256 of the bytes, in hex
    name       TEXT NOT NULL,
    mime_type  TEXT NOT NULL,
    content_id INTEGER NOT NULL,
    size       INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (session_id, id)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER attachment_deleted AFTER DELETE ON attachments BEGIN
    INSERT INTO released_contents VALUES (old.content_id);
END;

-- An upload's offset and expiry are those of its staged content.
CREATE TABLE uploads (
    id         TEXT PRIMARY KEY,
    sender     TEXT NOT NULL, -- the account that began it
    account    TEXT NOT NULL, -- the agent's owner
    agent_id   TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    session_id TEXT REFERENCES sessions ON DELETE CASCADE, -- null for memory
    name       TEXT NOT NULL, -- the memory path, or the attachment's name
    mime_type  TEXT NOT NULL,
    size       INTEGER NOT NULL, -- as declared
    content_id INTEGER NOT NULL UNIQUE REFERENCES contents ON DELETE CASCADE
) STRICT, WITHOUT ROWID;
CREATE INDEX uploads_by_account ON uploads (account);
CREATE INDEX uploads_by_agent ON uploads (agent_id);
CREATE INDEX uploads_by_session ON uploads (session_id) WHERE session_id IS NOT NULL;

CREATE TRIGGER upload_deleted AFTER DELETE ON uploads BEGIN
    UPDATE contents SET account = NULL, expires_at = 0 WHERE id = old.content_id AND expires_at IS NOT NULL;
END;
