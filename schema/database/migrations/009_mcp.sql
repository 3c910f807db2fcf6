-- An account's MCP servers, and what is known of the operator's plug-ins.
CREATE TABLE mcp_servers (
    id         TEXT PRIMARY KEY,
    account    TEXT NOT NULL, -- empty for a plug-in that accounts share
    name       TEXT NOT NULL,
    plugin     INTEGER NOT NULL,
    config     BLOB,
    revision   INTEGER NOT NULL DEFAULT 1, -- counts saves, so that a late discovery can be dropped
    status     BLOB,
    digest     TEXT NOT NULL DEFAULT '', -- of its tools
    tool_bytes INTEGER NOT NULL DEFAULT 0,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    UNIQUE (account, name, plugin)
) STRICT;

CREATE TABLE mcp_tools (
    server_id   TEXT NOT NULL REFERENCES mcp_servers ON DELETE CASCADE,
    name        TEXT NOT NULL, -- as agents know it
    remote_name TEXT NOT NULL,
    position    INTEGER NOT NULL,
    class       TEXT NOT NULL,
    created_at  INTEGER NOT NULL,
    updated_at  INTEGER NOT NULL,
    description TEXT NOT NULL,
    input       TEXT NOT NULL, -- JSON Schema
    PRIMARY KEY (server_id, name)
) STRICT;

-- Files that tools return are counted apart from those that people attach.
ALTER TABLE attachments ADD COLUMN by_tool INTEGER NOT NULL DEFAULT 0;
