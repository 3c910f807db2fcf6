package triggers

import (
	"context"
	"errors"
	"time"

	"github.com/seed-agents/seed-agents/jobs/queue"
	"github.com/seed-agents/seed-agents/jobs/runs"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/cliptext"
)

const (
	// startBatch bounds the firings that one transaction starts, and lookUpTime how long the
	// first of them waits for the others' look-ups.
	startBatch = 16
	lookUpTime = 200 * time.Millisecond
	// busyDelay is the pause before an appendTo tries a full session again.
	busyDelay     = 2 * time.Second
	maxErrorBytes = 2 << 10
)

// starting is the job that starts a trigger's waiting firings.
type starting struct {
	TriggerID string `json:"trigger"`
}

func (starting) Kind() string  { return "trigger_firing" }
func (starting) Queue() string { return Queue }

// ready is a waiting firing with all that can be found out off the writer.
type ready struct {
	store.Firing
	rule store.TriggerDocument // the version that fired
	Additions
}

func (s *Service) workStarting(ctx context.Context, job *queue.Job[starting]) error {
	batch, err := database.Get(ctx, s.db, func(q database.Reader) ([]ready, error) { return readBatch(q, job.Args.TriggerID) })
	if err != nil {
		return err
	}
	for i, began := 0, time.Now(); i < len(batch); i++ {
		if s.lookUp(ctx, &batch[i]); time.Since(began) > lookUpTime {
			batch = batch[:i+1]
		}
	}
	if err := ctx.Err(); err != nil {
		return err // an interrupted look-up must not pass for a failed one
	}
	return job.Finish(ctx, ifPresent(job.Args.TriggerID, func(tx *database.Tx, t *store.Trigger) error {
		for _, r := range batch {
			if !canStart(t) {
				break
			}
			if err := s.start(tx, t, &r); errors.Is(err, runs.ErrBusy) {
				return errors.Join(s.engine.Queue.AddAfter(tx, job.Args, busyDelay), store.SaveTriggerState(tx, t))
			} else if err != nil {
				return err
			}
		}
		t.Starting = false
		return s.save(tx, t)
	}))
}

func readBatch(q database.Reader, triggerID string) ([]ready, error) {
	t, err := store.GetTrigger(q, triggerID)
	if errors.Is(err, store.ErrNoTrigger) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	size := startBatch
	if t.Overlap == api.OverlapQueue {
		size = 1
	}
	firings, err := store.WaitingFirings(q, triggerID, size)
	batch := make([]ready, len(firings))
	for i := 0; i < len(firings) && err == nil; i++ {
		if batch[i] = (ready{Firing: firings[i], rule: t.TriggerDocument}); firings[i].Version != t.Version {
			batch[i].rule, err = store.FiredDocument(q, &firings[i])
		}
	}
	return batch, err
}

func (s *Service) lookUp(ctx context.Context, r *ready) {
	if kind := r.rule.Does().Kind; s.LookUp != nil && (r.Failure != nil || kind == api.ContinueNewThread || kind == api.ContinueAppendTo) {
		r.Additions = s.LookUp(ctx, r.rule, r.Firing)
	}
}

// abandonStarting gives up on the first waiting firing, so that the others can start.
func (s *Service) abandonStarting(tx *database.Tx, args starting, cause error) error {
	return ifPresent(args.TriggerID, func(tx *database.Tx, t *store.Trigger) error {
		first, err := store.WaitingFirings(tx, t.ID, 1)
		if t.Starting = false; len(first) == 0 {
			t.Waiting = 0
		} else if err == nil {
			t.Waiting--
			fail(tx, t, &first[0], "The firing failed inside the server: "+cause.Error())
			err = store.SaveFiring(tx, &first[0])
		}
		return errors.Join(err, s.save(tx, t))
	})(tx)
}

// ifPresent returns a write that calls fn, unless the trigger has been deleted meanwhile.
func ifPresent(triggerID string, fn func(*database.Tx, *store.Trigger) error) func(*database.Tx) error {
	return func(tx *database.Tx) error {
		t, err := store.GetTrigger(tx, triggerID)
		if errors.Is(err, store.ErrNoTrigger) {
			return nil
		}
		if err != nil {
			return err
		}
		return fn(tx, &t)
	}
}

// start takes a firing out of waiting. After runs.ErrBusy nothing has changed.
func (s *Service) start(tx *database.Tx, t *store.Trigger, r *ready) error {
	r.Phase = ""
	var err error
	if r.Number <= t.WithdrawnThrough && r.Failure == nil {
		r.Status, r.Error = api.FiringError, "The trigger was disabled before this firing started."
	} else {
		err = s.continuation(r)(tx, t, r)
	}
	if refusal, ok := errors.AsType[*api.Error](err); ok && !errors.Is(err, runs.ErrBusy) {
		fail(tx, t, &r.Firing, refusal.Message)
	} else if err != nil {
		return err
	}
	if t.Waiting--; r.Phase == store.PhaseActive {
		t.Active++
	}
	return store.SaveFiring(tx, &r.Firing)
}

// fail ends a firing with an error, which its trigger shows too. The caller stores both.
func fail(tx *database.Tx, t *store.Trigger, f *store.Firing, message string) {
	f.Phase, f.Status, f.Error = "", api.FiringError, cliptext.Bytes(message, maxErrorBytes)
	if t.LastError != f.Error {
		hint(tx, t)
	}
	t.LastError = f.Error
}
