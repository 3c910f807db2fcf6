-- A part of a session's system prompt, with its embeds as they were when the session first sent it.
CREATE TABLE pinned_prompts (
    session_id  TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    part        TEXT NOT NULL,
    source_hash BLOB NOT NULL, -- of the text as it was written
    text        TEXT NOT NULL,
    PRIMARY KEY (session_id, part)
) STRICT;
