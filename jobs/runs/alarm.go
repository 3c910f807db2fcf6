package runs

import (
	"context"
	"time"

	"github.com/seed-agents/seed-agents/jobs/alarm"
	"github.com/seed-agents/seed-agents/jobs/queue"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
)

const (
	ringBatch = 256
	// headStart is how long before a deadline a process is started for its script,
	// which would otherwise be late by that start.
	headStart = 3 * time.Second
)

// ring inserts wake jobs for one batch of deadlines that have come, and says how long to sleep.
func (e *Engine) ring(ctx context.Context) (time.Duration, error) {
	next, err := database.Get(ctx, e.DB, store.NextTimeout)
	if err != nil || next == 0 {
		return alarm.LongestSleep, err
	}
	if sleep := time.Until(time.UnixMilli(next)); sleep > headStart {
		return sleep - headStart, nil
	} else if sleep > 0 {
		e.Scripts.Prepare()
		return sleep, nil
	}
	return 0, e.DB.Write(ctx, func(tx *database.Tx) error {
		runIDs, err := store.TakeTimeouts(tx, ringBatch)
		if err != nil || len(runIDs) == 0 {
			return err
		}
		jobs := make([]queue.Args, len(runIDs))
		for i, id := range runIDs {
			jobs[i] = wake{RunID: id, Deadline: true}
		}
		return e.Queue.Add(tx, jobs...)
	})
}
