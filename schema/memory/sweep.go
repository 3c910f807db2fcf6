package memory

import "github.com/seed-agents/seed-agents/schema/database"

// AbandonInterrupted gives up the batches of an earlier process, and reports whether
// that left any to Sweep. Call it before any begins.
func AbandonInterrupted(tx *database.Tx) (unswept bool, err error) {
	left, err := tx.Change(`UPDATE memory_batches SET state = iif(state = 'open', 'abandoned', state)`)
	return left > 0, err
}

// Sweep deletes some of the rows that an ended batch has left unseen, and reports
// whether it found such a batch.
func Sweep(tx *database.Tx) (found bool, err error) {
	var committed bool
	id, err := database.One(tx, func(row database.Row) (id int64, err error) {
		err = row.Scan(&id, &committed)
		return id, err
	}, nil, `SELECT id, state = 'committed' FROM memory_batches WHERE state != 'open' LIMIT 1`)
	if err != nil || id == 0 {
		return false, err
	}
	_, err = sweep(tx, id, committed)
	return true, err
}

// One more than a step's, so that a batch of one step is swept by one.
const sweepRows = stepRows + 1

const (
	someAdded   = `(agent_id, path, added_by) IN (SELECT agent_id, path, added_by FROM memory WHERE added_by = ?1 AND added_by > 0 LIMIT ?2)`
	someRemoved = `(agent_id, path, added_by) IN (SELECT agent_id, path, added_by FROM memory WHERE removed_by = ?1 AND removed_by > 0 LIMIT ?2)`
)

// sweep deletes the batch last, since without it its rows would count as committed.
func sweep(tx *database.Tx, batch int64, committed bool) (more bool, err error) {
	statements := []string{`DELETE FROM memory WHERE ` + someAdded, `UPDATE memory SET removed_by = 0 WHERE ` + someRemoved}
	if committed {
		statements = []string{`DELETE FROM memory WHERE ` + someRemoved}
	}
	for _, statement := range statements {
		if swept, err := tx.Change(statement, batch, sweepRows); err != nil || swept == sweepRows {
			return true, err
		}
	}
	return false, tx.Exec(`DELETE FROM memory_batches WHERE id = ?`, batch)
}
