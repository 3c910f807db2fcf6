-- The tools that agents and their writers have authored.
CREATE TABLE tools (
    agent_id   TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    name       TEXT NOT NULL,
    summary    TEXT NOT NULL,
    size       INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    document   BLOB NOT NULL, -- the DAG-CBOR that its CID names
    PRIMARY KEY (agent_id, name)
) STRICT;

ALTER TABLE sessions ADD COLUMN promoted BLOB;
