package runs

import (
	"net/http"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

var errUserCallRunning = api.Errorf(http.StatusConflict, "A tool call that a person started is still running in this session")

// UserCall is a tool call that a person makes in a session.
type UserCall struct {
	Verb      string
	Input     dagcbor.Raw
	Arguments string // the whole input as JSON
	// Preview says that Input, which is for the log, is only part of it.
	Preview bool
	Meta    *api.EventMeta
	// ThenTurn gives the agent a turn once the call has its result.
	ThenTurn bool
}

// Invoke logs a person's call and returns the id of the run that makes it. Being
// a run of its own gives the call the same admission, stop and crash rules as a
// model's.
func (e *Engine) Invoke(tx *database.Tx, session *store.Session, c UserCall) (string, error) {
	if session.Status == api.SessionStreaming {
		return "", ErrBusy
	}
	run := &store.Run{Origin: api.OriginUser, Title: "User " + c.Verb, RunProgress: store.RunProgress{
		Calls: 1, OpenCalls: 1, Working: 1, UserCall: &store.UserCall{ThenTurn: c.ThenTurn},
	}}
	err := e.within(tx, func(change *change) error {
		if err := change.create(session, run); err != nil {
			return err
		}
		call := store.ToolCall{RunID: run.ID, Number: 1, SessionID: session.ID, Name: c.Verb, Arguments: c.Arguments}
		if err := store.AddToolCall(tx, &call); err != nil {
			return err
		}
		payload := api.Payload{Type: api.PayloadToolCall, ID: call.ID(), Name: c.Verb, Input: c.Input, Meta: c.Meta}
		_, err := step{change, run, session}.logEvent(store.NewEvent{Payload: payload, Preview: c.Preview})
		return err
	}, session)
	return run.ID, err
}

// finishUserCall ends the run of a person's call, whose result is logged.
func (s step) finishUserCall() error {
	if s.run.UserCall.ThenTurn {
		turn := &store.Run{Origin: api.OriginUser, Title: "Respond to a user tool call"}
		if err := s.create(s.session, turn); err != nil {
			return err
		}
	}
	return s.succeed()
}
