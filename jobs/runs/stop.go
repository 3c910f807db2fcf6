package runs

import (
	"errors"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

// Stop cancels a session's live runs, and reports whether it had any. The log is
// left as a provider would accept it: every call has a result, and the text that
// people saw is kept.
func (e *Engine) Stop(tx *database.Tx, session *store.Session) (bool, error) {
	live, err := store.LiveRuns(tx, session, maxLiveRuns)
	if err != nil || len(live) == 0 {
		return false, err
	}
	current := step{e, tx, &live[0], session}
	if err := current.interrupt(); err != nil {
		return false, err
	}
	for i := range live {
		if err := (step{e, tx, &live[i], session}).end(api.RunCanceled); err != nil {
			return false, err
		}
	}
	return true, current.release()
}

// StopAgent cancels every live run of an agent.
func (e *Engine) StopAgent(tx *database.Tx, agentID string) error {
	busy, err := store.BusySessions(tx, agentID)
	if err != nil {
		return err
	}
	for _, id := range busy {
		session, err := store.GetSession(tx, id)
		if err != nil {
			return err
		}
		if _, err := e.Stop(tx, &session); err != nil {
			return err
		}
	}
	return nil
}

func (s step) interrupt() error {
	if err := s.closeOpenCalls(errors.New("the turn was stopped")); err != nil || s.run.UserCall != nil {
		return err
	}
	text := s.streams.freeze(s.run)
	if text == "" {
		text = "Stopped."
	}
	s.show(api.Patch{Done: true})
	event, err := store.AppendEvent(s.tx, s.session, store.NewEvent{
		Payload: api.Payload{Type: api.PayloadMessage, Role: api.RoleAssistant, Content: text},
		RunID:   s.run.ID,
		Input:   true, // it belongs to no round
	})
	s.run.AnswerID = event.ID
	return err
}
