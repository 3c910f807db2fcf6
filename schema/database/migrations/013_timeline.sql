-- What happened to a run that no other row tells: retries, recoveries and budget pauses.
CREATE TABLE incidents (
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    number INTEGER NOT NULL,
    entry  BLOB NOT NULL,
    PRIMARY KEY (run_id, number)
) STRICT, WITHOUT ROWID;

-- The system prompts and tools that rounds were sent with.
CREATE TABLE preambles (
    hash BLOB PRIMARY KEY, -- SHA-256
    body BLOB NOT NULL -- JSON
) STRICT;
CREATE INDEX rounds_by_preamble ON rounds (preamble) WHERE preamble IS NOT NULL;
CREATE TRIGGER round_deleted AFTER DELETE ON rounds WHEN old.preamble IS NOT NULL BEGIN
    DELETE FROM preambles WHERE hash = old.preamble AND NOT EXISTS (SELECT 1 FROM rounds WHERE preamble = old.preamble);
END;

-- The trigger whose firing led to a run. It outlasts that trigger.
ALTER TABLE runs ADD COLUMN trigger_id TEXT;
CREATE INDEX runs_by_trigger ON runs (trigger_id) WHERE trigger_id IS NOT NULL;
CREATE INDEX runs_by_trigger_end ON runs (trigger_id, finished_at, created_at) WHERE trigger_id IS NOT NULL AND finished_at > 0;
CREATE INDEX runs_by_end ON runs (agent_id, finished_at, created_at) WHERE finished_at > 0;
