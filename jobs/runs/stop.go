package runs

import (
	"cmp"
	"errors"
	"slices"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

var errStopped = errors.New("the turn was stopped")

// Stop cancels a session's live runs and their descendants, and reports whether
// there were any.
func (e *Engine) Stop(tx *database.Tx, session *store.Session) (bool, error) {
	live, err := store.LiveUnderSession(tx, session.ID)
	if err != nil {
		return false, err
	}
	return len(live) > 0, e.within(tx, func(c *change) error { return c.cancelAll(live) }, session)
}

// StopAgent readies an agent for deletion in the same transaction. It cancels only
// the trees that are at work: a parked one is nothing but rows, and ending each of
// its runs would hold up the writer for a millisecond.
func (e *Engine) StopAgent(tx *database.Tx, agentID string) error {
	live, err := store.LiveInWorkingTrees(tx, agentID)
	if err != nil {
		return err
	}
	return e.within(tx, func(c *change) error { return c.cancelAll(live) })
}

// Cancel cancels a run and its descendants, and reports whether any was live.
func (e *Engine) Cancel(tx *database.Tx, runID string) (canceled bool, err error) {
	err = e.within(tx, func(c *change) (err error) {
		canceled, err = c.cancelLatest(runID)
		return err
	})
	return canceled, err
}

// cancelLatest is cancelSubtree for a script's successor if it has one, since a
// caller knows only the id that it began with.
func (c *change) cancelLatest(runID string) (bool, error) {
	s, err := c.load(runID)
	if err != nil {
		return false, err
	}
	if s.run.Script.Continued && s.run.Spec.ParentCall == 0 {
		return c.cancelSubtree(s.run.RootID) // a trigger's script, whose successors are below the first
	}
	if s.run.IsScript() && !s.run.Live() {
		wait, err := store.FindWait(c.tx, s.run.ParentID, s.run.Spec.ParentCall)
		if err != nil {
			return false, err
		}
		runID = cmp.Or(wait.ChildID, runID)
	}
	return c.cancelSubtree(runID)
}

func (c *change) cancelSubtree(runID string) (bool, error) {
	live, err := store.LiveSubtree(c.tx, runID)
	if err != nil {
		return false, err
	}
	return len(live) > 0, c.cancelAll(live)
}

// cancelAll takes runs oldest first, so that no parent wakes for a canceled child
// only to be canceled itself.
func (c *change) cancelAll(runIDs []string) error {
	roots := map[string]bool{}
	err := c.each(runIDs, func(s step) error {
		roots[s.run.RootID] = true
		return s.cancel()
	})
	for rootID := range roots {
		err = cmp.Or(err, c.liftNeedlessPause(rootID))
	}
	return err
}

// cancel leaves the log as a provider would accept it: every call has a result,
// and the text that people saw is kept.
func (s step) cancel() error {
	if err := s.closeOpenCalls(errStopped); err != nil {
		return err
	}
	if s.answersWhenStopped() {
		s.show(api.Patch{Done: true})
		text := cmp.Or(s.streams.freeze(s.run), "Stopped.")
		event, err := s.post(api.Payload{Type: api.PayloadMessage, Role: api.RoleAssistant, Content: text})
		if err != nil {
			return err
		}
		s.run.AnswerID = event.ID
	}
	return s.end(api.RunCanceled, errStopped)
}

// answersWhenStopped is true of at most one of a session's runs: the one that has
// it, or else the first that was parked.
func (s step) answersWhenStopped() bool {
	switch {
	case s.session == nil || s.run.UserCall != nil || s.run.Gate == store.GateBehind:
		return false
	case s.run.Gate == store.GateParked || s.run.Gate == store.GateHalted:
		return s.session.Status != api.SessionStreaming &&
			!slices.ContainsFunc(s.vacated, func(other step) bool { return other.session == s.session })
	}
	return true
}
