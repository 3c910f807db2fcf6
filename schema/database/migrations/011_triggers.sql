-- A trigger's rule is its current version. The columns that repeat a part of it are for queries.
CREATE TABLE triggers (
    id         TEXT PRIMARY KEY,
    account    TEXT NOT NULL, -- the agent's owner
    agent_id   TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    name       TEXT NOT NULL,
    type       TEXT NOT NULL, -- of its source
    enabled    INTEGER NOT NULL,
    version    INTEGER NOT NULL,
    ring_at    INTEGER, -- a schedule's next time, until the job for that has been inserted
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    state      BLOB NOT NULL
) STRICT;
CREATE INDEX triggers_by_agent ON triggers (agent_id);
CREATE INDEX triggers_listening ON triggers (type, account) WHERE enabled;
CREATE INDEX triggers_by_time ON triggers (ring_at) WHERE ring_at IS NOT NULL;

CREATE TABLE trigger_versions (
    trigger_id TEXT NOT NULL REFERENCES triggers ON DELETE CASCADE,
    number     INTEGER NOT NULL,
    cid        TEXT NOT NULL,
    account    TEXT NOT NULL, -- who wrote it, if a person did
    run_id     TEXT NOT NULL, -- or a run
    created_at INTEGER NOT NULL,
    owner      TEXT NOT NULL, -- the account that pays for it
    document   BLOB NOT NULL,
    PRIMARY KEY (trigger_id, number)
) STRICT;

-- What a trigger has already answered. It is apart from firings, which it outlasts.
CREATE TABLE trigger_keys (
    trigger_id TEXT NOT NULL REFERENCES triggers ON DELETE CASCADE,
    key        TEXT NOT NULL,
    digest     BLOB, -- SHA-256 of a webhook's body
    expires_at INTEGER,
    PRIMARY KEY (trigger_id, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX trigger_keys_by_expiry ON trigger_keys (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE firings (
    id         TEXT PRIMARY KEY,
    trigger_id TEXT NOT NULL REFERENCES triggers ON DELETE CASCADE,
    number     INTEGER NOT NULL, -- counts the trigger's firings
    version    INTEGER NOT NULL,
    phase      TEXT, -- null once nothing more will come of it
    session_id TEXT REFERENCES sessions ON DELETE SET NULL, -- the one that it started
    created_at INTEGER NOT NULL,
    owner      TEXT NOT NULL, -- the account that pays for it
    detail     BLOB NOT NULL,
    event      TEXT NOT NULL, -- JSON, with the sender's digits
    UNIQUE (trigger_id, number)
) STRICT;
CREATE INDEX firings_waiting ON firings (trigger_id, number) WHERE phase = 'waiting';
CREATE INDEX firings_by_session ON firings (session_id) WHERE session_id IS NOT NULL;
CREATE INDEX firings_spent ON firings (created_at) WHERE phase IS NULL AND session_id IS NULL;

CREATE TRIGGER trigger_version_added AFTER INSERT ON trigger_versions BEGIN
    INSERT INTO charges VALUES (1, new.owner, length(new.document), NULL);
END;
CREATE TRIGGER trigger_version_deleted AFTER DELETE ON trigger_versions BEGIN
    INSERT INTO charges VALUES (-1, old.owner, length(old.document), NULL);
END;
-- A firing counts only its event, without a file's 4096, since a schedule leaves so many.
CREATE TRIGGER firing_added AFTER INSERT ON firings BEGIN
    INSERT INTO charges VALUES (1, new.owner, octet_length(new.event) - 4096, NULL);
END;
CREATE TRIGGER firing_deleted AFTER DELETE ON firings BEGIN
    INSERT INTO charges VALUES (-1, old.owner, octet_length(old.event) - 4096, NULL);
END;

-- The firing that started a session, as it was then, and the run whose spec binds its later turns.
ALTER TABLE sessions ADD COLUMN started_by BLOB;
ALTER TABLE sessions ADD COLUMN trigger_run_id TEXT;

-- An event wait's account, and the signal that it takes: '' for any, null if it waits for the feed.
ALTER TABLE waits ADD COLUMN account TEXT;
ALTER TABLE waits ADD COLUMN signal TEXT;
ALTER TABLE waits ADD COLUMN since INTEGER NOT NULL DEFAULT 0;
CREATE INDEX waits_listening ON waits (account, signal, since) WHERE account IS NOT NULL;
