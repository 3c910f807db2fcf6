package publishing

import "github.com/seed-agents/seed-agents/schema/database"

// Viewer is a session or, without one, a script's run.
type Viewer struct{ SessionID, RunID string }

func (v Viewer) key() (column, id string) {
	if v.SessionID != "" {
		return "session_id", v.SessionID
	}
	return "run_id", v.RunID
}

// Seen returns the version of a document that v last saw, or "".
func (v Viewer) Seen(q database.Reader, address string) (string, error) {
	column, id := v.key()
	return database.Value[string](q, `SELECT version FROM seen_versions WHERE `+column+` = ? AND address = ?`, id, address)
}

// See records that v has seen a version of a document.
func (v Viewer) See(tx *database.Tx, address, version string) error {
	column, id := v.key()
	return tx.Exec(`INSERT INTO seen_versions (`+column+`, address, version) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET version = ?3`, id, address, version)
}
