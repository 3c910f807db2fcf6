-- How far the site's activity feed has been read. It has at most one row.
CREATE TABLE feed (
    id    INTEGER PRIMARY KEY CHECK (id = 1),
    state BLOB NOT NULL
) STRICT;

-- Events that someone listens for. The feed is read newest first and delivered oldest first, so they wait here.
CREATE TABLE feed_backlog (
    position  INTEGER PRIMARY KEY,
    listeners BLOB NOT NULL,
    event     BLOB NOT NULL -- JSON, as the site sent it
) STRICT;

ALTER TABLE waits ADD COLUMN hears_feed INTEGER NOT NULL DEFAULT 0;
CREATE INDEX waits_on_feed ON waits (run_id, number) WHERE hears_feed;

-- To tell whether the author of an event is an agent of this server.
CREATE INDEX secrets_by_name ON secrets (name);
