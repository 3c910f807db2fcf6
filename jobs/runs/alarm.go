package runs

import (
	"context"
	"time"

	"github.com/seed-agents/seed-agents/jobs/queue"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
)

const (
	ringBatch = 256
	// longestSleep bounds how late a deadline is after the clock has been stepped.
	longestSleep = time.Minute
	ringRetry    = time.Second
	// headStart is how long before a deadline a process is started for its script,
	// which would otherwise be late by that start.
	headStart = 3 * time.Second
)

// alarm inserts a wake job when a wait's deadline comes. River's own scheduler
// looks only every five seconds, and reads every scheduled job when it does.
// The deadlines are rows, so the alarm holds nothing that a crash could lose.
type alarm struct {
	changed chan struct{}
	stop    context.CancelFunc
	stopped chan struct{}
}

// reset has the alarm look for the earliest deadline again.
func (a *alarm) reset() {
	select {
	case a.changed <- struct{}{}:
	default:
	}
}

func (e *Engine) startAlarm(ctx context.Context) {
	ctx, e.alarm.stop = context.WithCancel(context.WithoutCancel(ctx))
	e.alarm.stopped = make(chan struct{})
	go func() {
		defer close(e.alarm.stopped)
		for ctx.Err() == nil {
			sleep, err := e.ring(ctx)
			if err != nil && ctx.Err() == nil {
				e.Log.Warn("timers cannot fire, and will be tried again", "error", err)
				sleep = ringRetry
			}
			select {
			case <-time.After(sleep):
			case <-e.alarm.changed:
			case <-ctx.Done():
			}
		}
	}()
}

// ring serves one batch of deadlines that have come, and says how long to sleep.
func (e *Engine) ring(ctx context.Context) (time.Duration, error) {
	next, err := database.Get(ctx, e.DB, store.NextTimeout)
	if err != nil || next == 0 {
		return longestSleep, err
	}
	if sleep := time.Until(time.UnixMilli(next)); sleep > headStart {
		return min(sleep-headStart, longestSleep), nil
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

func (a *alarm) close() {
	if a.stop != nil {
		a.stop()
		<-a.stopped
	}
}
