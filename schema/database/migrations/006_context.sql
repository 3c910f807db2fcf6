-- What each agent asked of each model on each UTC day. It outlasts sessions.
CREATE TABLE usage (
    agent_id    TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    day         TEXT NOT NULL,
    provider    TEXT NOT NULL, -- the type
    model       TEXT NOT NULL,
    account     TEXT NOT NULL, -- the agent's owner
    requests    INTEGER NOT NULL,
    unpriced    INTEGER NOT NULL, -- requests whose cost is not fully known
    money       INTEGER NOT NULL, -- billionths of a US dollar
    input       INTEGER NOT NULL,
    output      INTEGER NOT NULL,
    cache_read  INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    reasoning   INTEGER NOT NULL,
    PRIMARY KEY (agent_id, day, provider, model)
) STRICT, WITHOUT ROWID;
CREATE INDEX usage_by_account ON usage (account, day, agent_id);

CREATE TRIGGER tool_call_deleted AFTER DELETE ON tool_calls WHEN old.content_id IS NOT NULL BEGIN
    INSERT INTO released_contents VALUES (old.content_id);
END;
CREATE TRIGGER run_spec_deleted AFTER DELETE ON run_specs WHEN old.content_id IS NOT NULL BEGIN
    INSERT INTO released_contents VALUES (old.content_id);
END;

-- A session that carries on from another.
CREATE TABLE continuations (
    to_id      TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    from_id    TEXT REFERENCES sessions ON DELETE SET NULL,
    origin_id  TEXT NOT NULL, -- the first session of the chain
    id         TEXT NOT NULL,
    reason     TEXT NOT NULL,
    created_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX continuations_by_predecessor ON continuations (from_id, id);
