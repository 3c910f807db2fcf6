-- A batch is one call's changes to an agent's memory. Its rows are written ahead,
-- unseen, and one update of its state shows them all. It is deleted once the rows
-- that its end left unseen have been swept.
CREATE TABLE memory_batches (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    agent_id TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    state    TEXT NOT NULL -- open, committed or abandoned
) STRICT;

CREATE TABLE versioned_memory (
    agent_id   TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    path       TEXT NOT NULL,
    added_by   INTEGER NOT NULL DEFAULT 0, -- a batch, or 0
    removed_by INTEGER NOT NULL DEFAULT 0,
    parent     TEXT NOT NULL, -- '' at the top
    content_id INTEGER, -- null for a directory; a link's content is its target
    size       INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    account    TEXT, -- who pays for a directory; null for a file, whose content says
    is_link    INTEGER NOT NULL DEFAULT 0,
    mode       INTEGER NOT NULL, -- the nine permission bits
    mtime      INTEGER NOT NULL, -- as code sees it, in nanoseconds
    PRIMARY KEY (agent_id, path, added_by)
) STRICT, WITHOUT ROWID;

INSERT INTO versioned_memory (agent_id, path, parent, content_id, size, updated_at, account, mode, mtime)
SELECT agent_id, path, parent, content_id, size, updated_at, account, iif(content_id IS NULL, 493, 420), updated_at * 1000000 FROM memory;
DROP TRIGGER memory_deleted;
DROP TRIGGER directory_deleted;
DROP TABLE memory;
ALTER TABLE versioned_memory RENAME TO memory;

CREATE INDEX memory_by_parent ON memory (agent_id, parent, path, removed_by);
CREATE INDEX memory_by_adder ON memory (added_by) WHERE added_by > 0;
CREATE INDEX memory_by_remover ON memory (removed_by) WHERE removed_by > 0;

CREATE TRIGGER memory_deleted AFTER DELETE ON memory WHEN old.content_id IS NOT NULL BEGIN
    INSERT INTO released_contents VALUES (old.content_id);
END;
CREATE TRIGGER directory_added AFTER INSERT ON memory WHEN new.content_id IS NULL BEGIN
    INSERT INTO charges VALUES (1, new.account, 0, NULL);
END;
CREATE TRIGGER directory_deleted AFTER DELETE ON memory WHEN old.content_id IS NULL BEGIN
    INSERT INTO charges VALUES (-1, old.account, 0, NULL);
END;

-- The latest changes of each memory. Each was at its path or below it.
CREATE TABLE memory_changes (
    agent_id TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    revision INTEGER NOT NULL,
    path     TEXT NOT NULL,
    PRIMARY KEY (agent_id, revision)
) STRICT, WITHOUT ROWID;
