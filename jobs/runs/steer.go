package runs

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/seed-agents/seed-agents/exec/runtools"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

// Steer gives a live model run a person's message.
func (e *Engine) Steer(tx *database.Tx, runID string, message api.Payload) (receipt api.SteerRunResponse, err error) {
	err = e.onRun(tx, runID, func(s step) (err error) {
		if why := s.whyDeaf(); why != "" {
			return api.Errorf(http.StatusConflict, "This run cannot be steered: %s", why)
		}
		receipt, err = s.steer(message)
		return err
	})
	return receipt, err
}

// whyDeaf says why the run would never read a message, if it would not.
func (s step) whyDeaf() string {
	switch {
	case !s.run.Live():
		return "it has ended"
	case s.run.IsScript():
		return "it is a script, which takes only signals"
	case s.run.UserCall != nil:
		return "it is a single tool call"
	}
	return ""
}

func (s step) steer(message api.Payload) (api.SteerRunResponse, error) {
	event, err := s.tell(message)
	return api.SteerRunResponse{RunID: s.run.ID, SessionID: s.session.ID, EventID: event.ID, Seq: event.Seq}, err
}

func (s step) steerChild(r runtools.Steer) (any, error) {
	child, err := s.descendant(r.RunID)
	if err != nil {
		return nil, err
	}
	if why := child.whyDeaf(); why != "" {
		return nil, refuse("that run cannot be steered: %s", why)
	}
	receipt, err := child.steer(api.Payload{Type: api.PayloadMessage, Role: api.RoleUser, Actor: api.ActorAgent, Content: r.Text})
	return struct {
		Summary string `json:"summary"`
		api.SteerRunResponse
	}{"The child reads this in its next request", receipt}, err
}

func (s step) cancelChild(r runtools.Cancel) (any, error) {
	if _, err := s.descendant(r.RunID); err != nil {
		return nil, err
	}
	canceled, err := s.cancelLatest(r.RunID)
	summary := "Canceled the child"
	if !canceled {
		summary = "The child had already ended"
	}
	return map[string]any{"summary": summary, "canceled": canceled}, err
}

func (s step) descendant(runID string) (step, error) {
	if above, err := s.isAbove(runID); err != nil || !above {
		return step{}, cmp.Or(err, refuse("run %s is not a child of this run or its session", runID))
	}
	return s.load(runID)
}

// isAbove reports whether this run, or another of its session, is an ancestor of a run.
func (s step) isAbove(runID string) (bool, error) {
	other, err := s.load(runID)
	for err == nil && other.run.ParentID != "" {
		if other, err = s.load(other.run.ParentID); err == nil && (other.run == s.run || s.session != nil && other.session == s.session) {
			return true, nil
		}
	}
	if errors.Is(err, store.ErrNoRun) {
		err = nil
	}
	return false, err
}
