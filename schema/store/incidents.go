package store

import (
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/cliptext"
)

const maxIncidentText = 4 << 10

// Incident is something that happened to a run and that no other row would tell:
// a retry, a recovery, or a budget pause and its end.
type Incident struct {
	Number int64
	api.TimelineEntry
}

// AddIncident stores one, unless the run is gone.
func AddIncident(tx *database.Tx, runID string, entry api.TimelineEntry) error {
	entry.At, entry.Error = tx.Now, cliptext.Bytes(entry.Error, maxIncidentText)
	return tx.Exec(`INSERT INTO incidents SELECT id, (SELECT coalesce(max(number), 0) + 1 FROM incidents WHERE run_id = ?1), ?2 FROM runs WHERE id = ?1`,
		runID, encoded{entry})
}

// Incidents lists a run's, oldest first.
func Incidents(q database.Reader, runID string) ([]Incident, error) {
	return database.All(q, func(row database.Row) (i Incident, err error) {
		err = row.Scan(&i.Number, encoded{&i.TimelineEntry})
		return i, err
	}, `SELECT number, entry FROM incidents WHERE run_id = ? ORDER BY number`, runID)
}
