// Package alarm inserts jobs when their times come. River's own scheduler looks only
// every five seconds, and reads every scheduled job when it does. The times are rows,
// so an alarm holds nothing that a crash could lose.
//
// Not for import outside this module.
package alarm

import (
	"context"
	"log/slog"
	"time"
)

const (
	// LongestSleep bounds how late an alarm is after the clock has been stepped.
	LongestSleep = time.Minute
	retryDelay   = time.Second
)

// Alarm is one timer over a table's earliest time.
type Alarm struct {
	changed chan struct{}
	stop    context.CancelFunc
	stopped chan struct{}
}

// New returns an alarm that has not started.
func New() *Alarm { return &Alarm{changed: make(chan struct{}, 1)} }

// Reset has the alarm look for the earliest time again.
func (a *Alarm) Reset() {
	select {
	case a.changed <- struct{}{}:
	default:
	}
}

// Start calls ring until Close. ring serves one batch of times that have come, and says how long to sleep.
func (a *Alarm) Start(ctx context.Context, log *slog.Logger, ring func(context.Context) (time.Duration, error)) {
	ctx, a.stop = context.WithCancel(context.WithoutCancel(ctx))
	a.stopped = make(chan struct{})
	go func() {
		defer close(a.stopped)
		for ctx.Err() == nil {
			sleep, err := ring(ctx)
			if err != nil && ctx.Err() == nil {
				log.Warn("timers cannot fire, and will be tried again", "error", err)
				sleep = retryDelay
			}
			select {
			case <-time.After(min(sleep, LongestSleep)):
			case <-a.changed:
			case <-ctx.Done():
			}
		}
	}()
}

// Close stops the alarm, if it has started, and waits for it.
func (a *Alarm) Close() {
	if a.stop != nil {
		a.stop()
		<-a.stopped
	}
}
