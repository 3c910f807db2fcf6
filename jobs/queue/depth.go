package queue

import "github.com/seed-agents/seed-agents/schema/database"

// Depth is the number of unfinished jobs of one queue in one state.
type Depth struct {
	Queue, State string
	Jobs         int
}

const unfinished = `state IN ('available', 'running', 'scheduled', 'retryable', 'pending')`

// Depths counts unfinished jobs.
func Depths(q database.Reader) ([]Depth, error) {
	return database.All(q, func(row database.Row) (d Depth, err error) {
		err = row.Scan(&d.Queue, &d.State, &d.Jobs)
		return d, err
	}, `SELECT queue, state, count(*) FROM river_job WHERE `+unfinished+` GROUP BY state, queue`)
}

// Has reports whether an unfinished job of args' kind exists.
func Has(q database.Reader, args Args) (bool, error) {
	return database.Value[bool](q, `SELECT EXISTS (SELECT 1 FROM river_job WHERE `+unfinished+` AND queue = ? AND +kind = ?)`,
		args.Queue(), args.Kind())
}
