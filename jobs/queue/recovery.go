package queue

import (
	"context"
	"errors"
	"fmt"

	"github.com/seed-agents/seed-agents/schema/database"
)

// A crash interrupts every running job, not only the one that caused it. So a
// job that has been interrupted freeAttempts times is only a suspect. Suspects
// run one at a time, and only the one that is running takes a strike.
const (
	freeAttempts = 3
	maxStrikes   = 3
)

// ErrKeepsCrashing is the cause given to Abandon by the crash guard.
var ErrKeepsCrashing = fmt.Errorf("the server died %d times during this step, so it is not tried again", freeAttempts+maxStrikes)

// recoverJobs relies on the database's lock: no other process can be running
// these jobs or leading. River alone would wait an hour for the first, and
// hold up scheduled jobs until the dead leader's term ends.
func (q *Queue) recoverJobs(ctx context.Context) error {
	return q.DB.Write(ctx, func(tx *database.Tx) error {
		if err := q.reportInterrupted(tx); err != nil {
			return err
		}
		interrupted, err := tx.Change(`UPDATE river_job SET state = 'available' WHERE state = 'running'`)
		if interrupted > 0 {
			tx.AfterCommit(func() { q.Log.Info("resuming interrupted jobs", "jobs", interrupted) })
		}
		// Only that process knew whose turn it was among the jobs that it had set aside.
		return errors.Join(err, tx.Exec(`UPDATE river_job SET state = 'available' WHERE state = 'pending'`), tx.Exec(`DELETE FROM river_leader`))
	})
}

// Interrupted is a job that the last process left running.
type Interrupted struct {
	Kind     string
	Args     []byte // JSON
	Attempts int
}

func (q *Queue) reportInterrupted(tx *database.Tx) error {
	if q.OnInterrupted == nil {
		return nil
	}
	jobs, err := database.All(tx, func(row database.Row) (j Interrupted, err error) {
		err = row.Scan(&j.Kind, &j.Args, &j.Attempts)
		return j, err
	}, `SELECT kind, json(args), attempt FROM river_job WHERE state = 'running' ORDER BY id`)
	for i := 0; i < len(jobs) && err == nil; i++ {
		err = q.OnInterrupted(tx, jobs[i])
	}
	return err
}

// guarded runs work under the crash guard.
func (j *Job[A]) guarded(ctx context.Context, work func() error) error {
	if j.row.Attempt <= freeAttempts {
		return work()
	}
	select {
	case j.queue.quarantine <- struct{}{}:
		defer func() { <-j.queue.quarantine }()
	case <-ctx.Done():
		return ctx.Err()
	}
	strikes, err := j.addStrikes(ctx, 1)
	if err != nil {
		return err
	}
	if strikes > maxStrikes {
		return ErrKeepsCrashing
	}
	if err = work(); !j.finished {
		_, undoErr := j.addStrikes(ctx, -1) // the process outlived it
		err = errors.Join(err, undoErr)
	}
	return err
}

func (j *Job[A]) addStrikes(ctx context.Context, count int) (strikes int, err error) {
	err = j.Write(ctx, func(tx *database.Tx) error {
		strikes, err = database.Value[int](tx, `
			UPDATE river_job SET metadata = jsonb_set(metadata, '$.strikes', coalesce(metadata ->> 'strikes', 0) + ?)
			WHERE id = ? RETURNING metadata ->> 'strikes'`, count, j.row.ID)
		return err
	})
	return strikes, err
}
