-- What a delegated run was given. It is apart from runs, whose rows every step rewrites.
CREATE TABLE run_specs (
    run_id TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    spec   BLOB NOT NULL,
    input  TEXT NOT NULL, -- JSON: a script's input
    output TEXT, -- JSON: the result, once there is one
    content_id INTEGER -- in place of a long output
) STRICT;

-- The open calls that no job works on. A parked run is nothing but these rows.
CREATE TABLE waits (
    run_id     TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    number     INTEGER NOT NULL, -- of the call
    kind       TEXT NOT NULL,
    timeout_at INTEGER NOT NULL, -- 0 for none
    ring_at    INTEGER, -- timeout_at, until its wake job has been inserted
    detail     BLOB NOT NULL,
    PRIMARY KEY (run_id, number)
) STRICT, WITHOUT ROWID;
CREATE INDEX waits_by_time ON waits (ring_at) WHERE ring_at IS NOT NULL;

CREATE TABLE journal (
    run_id     TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    seq        INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    entry      TEXT NOT NULL, -- JSON, so that a replay gets the same digits and order
    PRIMARY KEY (run_id, seq)
) STRICT;

CREATE TABLE questions (
    number   INTEGER PRIMARY KEY, -- order of arrival
    id       TEXT NOT NULL UNIQUE,
    run_id   TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    call     INTEGER NOT NULL,
    root_id  TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    open     INTEGER NOT NULL,
    body     BLOB NOT NULL
) STRICT;
CREATE INDEX questions_by_run ON questions (run_id);
CREATE INDEX questions_by_root ON questions (root_id);
CREATE INDEX questions_by_agent ON questions (agent_id, open);

-- What has been spent under a scope: a run tree, a subtree's share, or an agent's
-- UTC day. Money is in billionths of a US dollar. The totals include what requests
-- in flight have reserved, and the held_ columns say how much that is.
CREATE TABLE spending (
    agent_id    TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    scope       TEXT NOT NULL, -- a run's id, or "day/" and a date
    tokens      INTEGER NOT NULL,
    money       INTEGER NOT NULL,
    rounds      INTEGER NOT NULL,
    children    INTEGER NOT NULL,
    deepest     INTEGER NOT NULL,
    unpriced    INTEGER NOT NULL, -- tokens that money leaves out
    held_tokens INTEGER NOT NULL,
    held_money  INTEGER NOT NULL,
    held_rounds INTEGER NOT NULL,
    granted     BLOB, -- what people have added to its limits
    PRIMARY KEY (agent_id, scope)
) STRICT, WITHOUT ROWID;
