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
