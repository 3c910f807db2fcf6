// Package triggers fires triggers, and starts what they do.
//
//	event ──Fire──▶ waiting ──trigger_firing job──▶ active ──its run ends──▶ over
//	                   ▲                              │
//	                   └── to start a thread on a failure
//
// Fire spends the event's key, stores the firing and sees to its job, all in the
// transaction that accepts the event, so a firing is neither lost nor doubled. A trigger
// has one such job at a time, which starts its firings in order.
//
// Not for import outside this module.
package triggers

import (
	"context"
	"sync/atomic"

	"github.com/seed-agents/seed-agents/jobs/alarm"
	"github.com/seed-agents/seed-agents/jobs/queue"
	"github.com/seed-agents/seed-agents/jobs/runs"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

// Queue is the name of the queue on which firings start, and Workers how many it needs.
const (
	Queue   = "trigger"
	Workers = 32
)

// Service fires triggers.
type Service struct {
	// LookUp, if set, finds what a firing's message takes from a site. It runs outside any
	// transaction, and must limit its own time.
	LookUp func(ctx context.Context, rule store.TriggerDocument, f store.Firing) Additions

	db     *database.DB
	engine *runs.Engine
	alarm  *alarm.Alarm
	// hearsRuns is false while no trigger has listened for runs, which spares their ends a query.
	hearsRuns atomic.Bool
}

// New registers the jobs of triggers, and has the engine report the ends of its runs.
func New(engine *runs.Engine) *Service {
	s := &Service{db: engine.DB, engine: engine, alarm: alarm.New()}
	engine.Ended = s.runEnded
	queue.Register(engine.Queue, queue.Kind[starting]{Work: s.workStarting, Abandon: s.abandonStarting})
	queue.Register(engine.Queue, queue.Kind[due]{Work: s.workDue, Abandon: s.abandonDue})
	return s
}

// Resume must come before any request or job is served. Held schedules do not come due.
func (s *Service) Resume(ctx context.Context, held bool) error {
	err := s.db.Read(ctx, func(q database.Reader) error {
		listening, err := store.AnyListening(q, api.SourceRunCompleted)
		s.hearsRuns.Store(listening)
		return err
	})
	if err == nil && !held {
		s.alarm.Start(ctx, s.engine.Log, s.ring)
	}
	return err
}

// Saved begins to listen for a trigger that tx has stored.
func (s *Service) Saved(tx *database.Tx, t *store.Trigger) error {
	if t.Source.Type == api.SourceRunCompleted {
		s.hearsRuns.Store(true) // before the commit, which a run's end may share
	}
	if t.NextFireAt != 0 {
		tx.AfterCommit(s.alarm.Reset)
	}
	if t.Waiting == 0 {
		return nil
	}
	return s.save(tx, t) // its queue may have been turned off
}

// Close ends what the service runs beside its jobs.
func (s *Service) Close() { s.alarm.Close() }
