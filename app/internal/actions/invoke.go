package actions

import (
	"net/http"

	"github.com/seed-agents/seed-agents/jobs/runs"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/eventcut"
)

// maxToolInput is what one call may hold. Larger files go in as uploads.
const maxToolInput = 4 << 20

func invokeSessionTool(c *call, r *api.InvokeSessionTool) (mutation, error) {
	if len(r.Input) > maxToolInput {
		return nil, api.Errorf(http.StatusRequestEntityTooLarge, "input has %d bytes, and the limit is %d", len(r.Input), maxToolInput)
	}
	arguments, err := r.Input.MarshalJSON()
	if err != nil {
		return nil, err
	}
	input, preview, err := eventcut.Preview(r.Input)
	userCall := runs.UserCall{
		Verb: r.Verb, Input: input, Preview: preview, Arguments: string(arguments),
		Meta:     &api.EventMeta{AccountID: c.AccountID, SignerID: c.SignerID},
		ThenTurn: r.ContinueAgent == nil || *r.ContinueAgent,
	}
	return func(tx *database.Tx) (any, error) {
		session, err := store.GetSession(tx, r.SessionID)
		if err != nil {
			return nil, err
		}
		c.awaited, err = c.Engine.Invoke(tx, &session, userCall)
		return &api.InvokeSessionToolResponse{SessionID: session.ID}, err
	}, err
}

func invokeAnswer(c *call, run store.Run) (any, error) {
	sessionID := c.field("SessionID").String()
	event, err := database.Get(c.ctx, c.DB, func(q database.Reader) (api.SessionEvent, error) {
		return store.GetEvent(q, sessionID, run.UserCall.ResultSeq)
	})
	if err != nil {
		return nil, err
	}
	result, err := event.Payload()
	return &api.InvokeSessionToolResponse{SessionID: sessionID, ResultEventID: event.ID, Output: result.Output, Error: result.Error}, err
}
