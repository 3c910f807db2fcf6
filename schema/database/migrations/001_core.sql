-- Times are Unix milliseconds. An account is a principal in its text form.
-- BLOB columns hold DAG-CBOR unless a comment says otherwise.

CREATE TABLE meta (
    key   TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- Tells this database's replica from an unrelated one.
INSERT INTO meta VALUES ('database_id', lower(hex(randomblob(16))));

CREATE TABLE secrets (
    account    TEXT NOT NULL,
    name       TEXT NOT NULL,
    id         TEXT NOT NULL,
    key_id     TEXT NOT NULL, -- which master key sealed it
    sealed     BLOB NOT NULL, -- AES-GCM: nonce, ciphertext, tag
    metadata   BLOB,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    PRIMARY KEY (account, name)
) STRICT;

CREATE TABLE providers (
    account    TEXT NOT NULL,
    name       TEXT NOT NULL,
    id         TEXT NOT NULL,
    config     BLOB NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    PRIMARY KEY (account, name)
) STRICT;

-- Each account's latest subscription sign-in. The verifier is of no use without
-- the code, which is never stored.
CREATE TABLE provider_logins (
    account    TEXT PRIMARY KEY,
    id         TEXT NOT NULL,
    state      TEXT NOT NULL,
    verifier   TEXT NOT NULL,
    expires_at INTEGER NOT NULL,
    status     TEXT NOT NULL,
    error      TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE tool_policies (
    account TEXT PRIMARY KEY,
    policy  BLOB NOT NULL
) STRICT;

CREATE TABLE agents (
    id          TEXT PRIMARY KEY,
    account     TEXT NOT NULL,
    public_read INTEGER NOT NULL DEFAULT 0,
    public_chat INTEGER NOT NULL DEFAULT 0,
    created_at  INTEGER NOT NULL,
    updated_at  INTEGER NOT NULL,
    definition  BLOB NOT NULL,
    prompt_text TEXT NOT NULL -- the definition's prompt as the model reads it
) STRICT;
CREATE INDEX agents_by_account ON agents (account);

-- Apart from agents, so that an event does not rewrite a definition.
CREATE TABLE agent_activity (
    agent_id     TEXT PRIMARY KEY REFERENCES agents ON DELETE CASCADE,
    at           INTEGER NOT NULL,
    kind         TEXT NOT NULL,
    message_at   INTEGER NOT NULL,
    message_from TEXT NOT NULL,
    session_id   TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE collaborators (
    agent_id   TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    account    TEXT NOT NULL,
    role       TEXT NOT NULL CHECK (role IN ('reader', 'writer')),
    accepted   INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    PRIMARY KEY (agent_id, account)
) STRICT, WITHOUT ROWID;
CREATE INDEX collaborators_by_account ON collaborators (account);

CREATE TABLE sessions (
    id             TEXT PRIMARY KEY,
    account        TEXT NOT NULL, -- the agent's owner
    agent_id       TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    parent_id      TEXT REFERENCES sessions ON DELETE SET NULL,
    run_id         TEXT, -- the delegated run that it was made for
    status         TEXT NOT NULL DEFAULT 'idle',
    title          TEXT NOT NULL,
    title_source   TEXT NOT NULL DEFAULT 'system',
    title_requests INTEGER NOT NULL DEFAULT 0, -- how often a model was asked for one
    description    TEXT NOT NULL DEFAULT '',
    model_override BLOB,
    thoroughness   TEXT NOT NULL,
    last_seq       INTEGER NOT NULL DEFAULT 0,
    message_at     INTEGER NOT NULL DEFAULT 0,
    message_from   TEXT NOT NULL DEFAULT '',
    created_at     INTEGER NOT NULL,
    updated_at     INTEGER NOT NULL,
    plan           BLOB
) STRICT;
CREATE INDEX sessions_by_agent ON sessions (agent_id, updated_at, id);
CREATE INDEX sessions_by_account ON sessions (account, updated_at, id);
CREATE INDEX sessions_by_parent ON sessions (parent_id, updated_at, id) WHERE parent_id IS NOT NULL;

-- The log that clients see.
CREATE TABLE events (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    seq        INTEGER NOT NULL,
    id         TEXT NOT NULL,
    run_id     TEXT, -- the run that wrote it
    is_input   INTEGER NOT NULL, -- it reaches the model through the next round
    created_at INTEGER NOT NULL,
    is_preview INTEGER NOT NULL, -- its tool call holds the whole input or result
    payload    BLOB NOT NULL,
    PRIMARY KEY (session_id, seq)
) STRICT;

-- The conversation that the model sees: one row per answered request, holding
-- what that request added and the reply. Rows never change.
CREATE TABLE rounds (
    session_id  TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    number      INTEGER NOT NULL,
    run_id      TEXT NOT NULL,
    through_seq INTEGER NOT NULL, -- input events up to here have been sent
    created_at  INTEGER NOT NULL,
    preamble    BLOB, -- the hash of its system prompt and tools, unless the round before had the same
    meta        BLOB, -- the model, its timing and its cost
    body        BLOB NOT NULL, -- JSON
    PRIMARY KEY (session_id, number)
) STRICT;

CREATE TABLE runs (
    number          INTEGER PRIMARY KEY, -- order of arrival
    id              TEXT NOT NULL UNIQUE,
    account         TEXT NOT NULL, -- the agent's owner
    agent_id        TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    session_id      TEXT REFERENCES sessions ON DELETE SET NULL,
    root_id         TEXT, -- null for a root
    parent_id       TEXT,
    origin          TEXT NOT NULL,
    title           TEXT NOT NULL,
    timezone        TEXT NOT NULL,
    input_seq       INTEGER NOT NULL, -- it answers the input events up to here
    status          TEXT NOT NULL,
    gate            TEXT, -- place in admission; null once finished
    progress        BLOB NOT NULL,
    created_at      INTEGER NOT NULL,
    updated_at      INTEGER NOT NULL,
    started_at      INTEGER NOT NULL DEFAULT 0,
    finished_at     INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX runs_by_agent ON runs (agent_id);
CREATE INDEX runs_by_session ON runs (session_id);
CREATE INDEX runs_by_root ON runs (root_id) WHERE root_id IS NOT NULL;
CREATE INDEX runs_by_parent ON runs (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX runs_by_gate ON runs (gate, account) WHERE gate IS NOT NULL;
CREATE INDEX runs_live ON runs (agent_id, session_id) WHERE gate IS NOT NULL;

-- (run_id, number) is a call's identity, whatever id the provider gave it.
CREATE TABLE tool_calls (
    run_id      TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    number      INTEGER NOT NULL,
    session_id  TEXT REFERENCES sessions ON DELETE CASCADE, -- null for a script's call
    round       INTEGER NOT NULL, -- 0 for a call that a person or a script made
    provider_id TEXT NOT NULL,
    name        TEXT NOT NULL,
    class       TEXT, -- set, with intent, before an outside effect may start
    callable    TEXT NOT NULL DEFAULT '', -- what it reaches through the call verb
    ran_as      TEXT NOT NULL DEFAULT '', -- its class, once its work is done
    attempts    INTEGER NOT NULL DEFAULT 0,
    artifacts   TEXT NOT NULL DEFAULT '', -- the URLs that it published, a line each
    failed      INTEGER NOT NULL DEFAULT 0,
    approved    INTEGER NOT NULL DEFAULT 0,
    created_at  INTEGER NOT NULL,
    finished_at INTEGER NOT NULL DEFAULT 0,
    result      TEXT, -- what the model reads; null while the call is open
    content_id  INTEGER, -- the whole result, if the model reads only its start
    images      BLOB, -- what the model sees with the result
    arguments   TEXT NOT NULL, -- JSON, exactly as the model wrote it
    intent      BLOB, -- the bytes that a keyed effect sends
    PRIMARY KEY (run_id, number)
) STRICT;
CREATE INDEX tool_calls_by_round ON tool_calls (session_id, round, number);

-- First results of writes that came with an idempotency id.
CREATE TABLE idempotency (
    account     TEXT NOT NULL,
    action      TEXT NOT NULL,
    id          TEXT NOT NULL,
    fingerprint BLOB NOT NULL, -- SHA-256 of the compared fields
    run_id      TEXT NOT NULL,
    created_at  INTEGER NOT NULL,
    response    BLOB NOT NULL,
    PRIMARY KEY (account, action, id)
) STRICT;
CREATE INDEX idempotency_by_age ON idempotency (created_at);

-- First results of signed writes, kept while their timestamp is acceptable.
CREATE TABLE replays (
    signed_at INTEGER NOT NULL,
    signature BLOB NOT NULL,
    run_id    TEXT NOT NULL,
    response  BLOB NOT NULL,
    PRIMARY KEY (signed_at, signature)
) STRICT;

-- A file's bytes: inline when small, else a list of shared chunks. Exactly one
-- row elsewhere owns a content; one without an owner has an expiry.
CREATE TABLE contents (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    size       INTEGER NOT NULL,
    expires_at INTEGER,
    inline     BLOB -- raw bytes
) STRICT;
CREATE INDEX contents_by_expiry ON contents (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE chunks (
    id   INTEGER PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE, -- SHA-256 of data
    data BLOB NOT NULL -- raw bytes
) STRICT;

CREATE TABLE content_chunks (
    content_id INTEGER NOT NULL REFERENCES contents,
    start      INTEGER NOT NULL,
    chunk_id   INTEGER NOT NULL REFERENCES chunks,
    PRIMARY KEY (content_id, start)
) STRICT, WITHOUT ROWID;
CREATE INDEX content_chunks_by_chunk ON content_chunks (chunk_id);

-- An owner lets go of a content by inserting its id here. Inline content is
-- read with its owner's row, so it goes at once. Chunks stay for ten minutes,
-- for readers that are part-way through them.
CREATE VIEW released_contents (id) AS SELECT NULL WHERE 0;
CREATE TRIGGER release_content INSTEAD OF INSERT ON released_contents BEGIN
    DELETE FROM contents WHERE id = new.id AND inline IS NOT NULL;
    UPDATE contents SET expires_at = (unixepoch() + 600) * 1000 WHERE id = new.id;
END;

CREATE TABLE memory (
    agent_id   TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    path       TEXT NOT NULL,
    parent     TEXT NOT NULL, -- '' at the top
    content_id INTEGER, -- null for a directory
    size       INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    PRIMARY KEY (agent_id, path)
) STRICT, WITHOUT ROWID;
CREATE INDEX memory_by_parent ON memory (agent_id, parent, path);

CREATE TRIGGER memory_replaced AFTER UPDATE OF content_id ON memory BEGIN
    INSERT INTO released_contents VALUES (old.content_id);
END;
CREATE TRIGGER memory_deleted AFTER DELETE ON memory WHEN old.content_id IS NOT NULL BEGIN
    INSERT INTO released_contents VALUES (old.content_id);
END;
