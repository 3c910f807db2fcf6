package store

import (
	"path/filepath"
	"testing"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
)

func TestAuditRetention(t *testing.T) {
	db, err := database.Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	// Each log holds entry 1 and one more, before an append.
	for owner, c := range map[string]struct {
		newest int
		old    bool
		kept   bool
	}{
		"old in a short log":      {auditKept - 1, true, true},
		"old in a long log":       {auditKept, true, false},
		"recent in a long log":    {auditCeiling - 1, false, true},
		"recent past the ceiling": {auditCeiling, false, false},
	} {
		err := db.Write(t.Context(), func(tx *database.Tx) error {
			at := tx.Now - auditGrace.Milliseconds()
			if c.old {
				at--
			}
			if err := tx.Exec("INSERT INTO audit VALUES (?1, 1, ?2, '', '', '', '', x'a0'), (?1, ?3, ?4, '', '', '', '', x'a0')", owner, at, c.newest, tx.Now); err != nil {
				return err
			}
			if err := Audit(tx, owner, api.AuditEntry{}); err != nil {
				return err
			}
			entries, err := ListAudit(tx, owner, 2, 1)
			if len(entries) == 1 != c.kept {
				t.Errorf("%s: the first entry is %v", owner, entries)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
