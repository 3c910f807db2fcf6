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
