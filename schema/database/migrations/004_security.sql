-- Keys that may act for an account, and those that no longer may. A revoked
-- signer's row stays, because it is what refuses the old capability.
CREATE TABLE signers (
    account    TEXT NOT NULL,
    signer     TEXT NOT NULL,
    capability TEXT NOT NULL, -- CID; '' for a key that was revoked before it was seen
    role       TEXT NOT NULL,
    label      TEXT NOT NULL,
    issued_at  INTEGER NOT NULL, -- the capability's own timestamp
    created_at INTEGER NOT NULL,
    revoked_at INTEGER NOT NULL, -- 0 while it may act
    PRIMARY KEY (account, signer)
) STRICT, WITHOUT ROWID;

CREATE TABLE audit (
    owner      TEXT NOT NULL, -- whose log this is
    seq        INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    account    TEXT NOT NULL,
    signer     TEXT NOT NULL,
    action     TEXT NOT NULL,
    subject    TEXT NOT NULL,
    details    BLOB NOT NULL,
    PRIMARY KEY (owner, seq)
) STRICT, WITHOUT ROWID;
