package runs

import (
	"errors"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

// Codes of a failed run.
const (
	CodeConfig   = "config-error"
	CodeProvider = "provider-error"
	CodeBudget   = "budget-exhausted"
	CodeExecutor = "executor-error"
)

// step is a live run and its session, inside the transaction that moves them.
type step struct {
	*Engine
	tx      *database.Tx
	run     *store.Run
	session *store.Session
}

// liveRun reads a run. It returns nil if the run has finished or is gone.
func liveRun(q database.Reader, id string) (*store.Run, error) {
	run, err := store.GetRun(q, id)
	if errors.Is(err, store.ErrNoRun) || err == nil && !run.Live() {
		return nil, nil
	}
	return &run, err
}

// ifLive returns a write that calls fn, unless the run has finished meanwhile.
func (e *Engine) ifLive(runID string, fn func(step) error) func(*database.Tx) error {
	return func(tx *database.Tx) error {
		run, err := liveRun(tx, runID)
		if err != nil || run == nil {
			return err
		}
		session, err := store.GetSession(tx, run.SessionID)
		if err != nil {
			return err
		}
		return fn(step{e, tx, run, &session})
	}
}

func nothing(*database.Tx) error { return nil }

// log appends one of the run's events. A person's call belongs to no round, so
// it and its result reach the model as input.
func (s step) log(payload api.Payload) (api.SessionEvent, error) {
	event := store.NewEvent{Payload: payload, RunID: s.run.ID}
	if s.run.UserCall != nil && payload.Type != api.PayloadError {
		event.Payload.Actor, event.Input = api.ActorUser, true
	}
	return store.AppendEvent(s.tx, s.session, event)
}

// show tells subscribers, after the commit, what the run is doing.
func (s step) show(patch api.Patch) { s.tx.Announce(progress(s.run, patch)) }

// fail ends the run with an error that its session's log shows too.
func (s step) fail(code, message string) error {
	s.run.Error = &api.RunError{Code: code, Message: message}
	s.show(api.Patch{Done: true})
	if err := s.finish(api.RunFailed); err != nil {
		return err
	}
	_, err := s.log(api.Payload{Type: api.PayloadError, Message: message})
	return err
}

// finish ends the run, and passes its session and its slot on.
func (s step) finish(status string) error {
	if err := s.end(status); err != nil {
		return err
	}
	return s.release()
}

func (s step) end(status string) error {
	if err := store.MoveRun(s.tx, s.run, status, ""); err != nil {
		return err
	}
	run := *s.run
	s.tx.AfterCommit(func() { s.finished(run) })
	return nil
}

func (s step) release() error {
	next, err := store.LiveRuns(s.tx, s.session, 1)
	if err != nil {
		return err
	}
	if len(next) > 0 {
		err = store.MoveRun(s.tx, &next[0], api.RunQueued, store.GateReady)
	} else {
		s.session.Status = api.SessionIdle
		if s.run.Status == api.RunFailed {
			s.session.Status = api.SessionError
		}
		err = store.SaveSession(s.tx, s.session)
	}
	if err != nil {
		return err
	}
	return s.admit(s.tx)
}

// finished runs once the end of a run is on disk.
func (e *Engine) finished(run store.Run) {
	e.watchers.tell(run)
	e.streams.forget(run.ID)
	e.Count("run." + run.Status)
	// Only the code is logged: a provider's message can quote the conversation.
	if run.Error != nil {
		e.Log.Warn("run failed", "run", run.ID, "session", run.SessionID, "code", run.Error.Code)
	} else {
		e.Log.Debug("run finished", "run", run.ID, "session", run.SessionID, "status", run.Status, "rounds", run.Rounds, "tokens", run.Usage.Total)
	}
}
