package store

import (
	"time"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
)

// A log keeps its newest auditKept entries for good. Older ones stay for
// auditGrace, so that a burst of changes does not bury what came before it, but
// never more than auditCeiling.
const (
	auditKept    = 10_000
	auditGrace   = 30 * 24 * time.Hour
	auditCeiling = 250_000
	auditTrim    = 16 // entries that one append may drop
)

// Audit appends an entry to owner's log, and gives it its number and time.
func Audit(tx *database.Tx, owner string, e api.AuditEntry) error {
	seq, err := database.Value[int64](tx, `
		INSERT INTO audit VALUES (?1, (SELECT coalesce(max(seq), 0) + 1 FROM audit WHERE owner = ?1), ?2, ?3, ?4, ?5, ?6, ?7)
		RETURNING seq`, owner, tx.Now, e.AccountID, e.SignerID, e.Action, e.Subject, encoded{e.Details})
	if err != nil || seq <= auditKept {
		return err
	}
	return tx.Exec(`
		DELETE FROM audit WHERE owner = ?1
			AND seq IN (SELECT seq FROM audit WHERE owner = ?1 AND seq <= ?2 ORDER BY seq LIMIT ?3)
			AND (created_at < ?4 OR seq <= ?5)`,
		owner, seq-auditKept, auditTrim, tx.Now-auditGrace.Milliseconds(), seq-auditCeiling)
}

// ListAudit reads up to limit entries of owner's log below beforeSeq, the newest first.
func ListAudit(q database.Reader, owner string, beforeSeq int64, limit int) ([]api.AuditEntry, error) {
	return database.All(q, func(row database.Row) (e api.AuditEntry, err error) {
		err = row.Scan(&e.Seq, &e.CreatedAt, &e.AccountID, &e.SignerID, &e.Action, &e.Subject, encoded{&e.Details})
		return e, err
	}, `SELECT seq, created_at, account, signer, action, subject, details FROM audit
		WHERE owner = ? AND seq < ? ORDER BY seq DESC LIMIT ?`, owner, beforeSeq, limit)
}
