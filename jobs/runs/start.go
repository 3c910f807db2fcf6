package runs

import (
	"net/http"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/cliptext"
)

const (
	// maxLiveRuns bounds the turns that can pile up in one session.
	maxLiveRuns    = 100
	runTitleLength = 80
)

// ErrBusy means that a session has a live run.
var ErrBusy = api.Errorf(http.StatusConflict, "Session is already streaming")

// Post logs a person's messages and starts one run to answer them. It returns
// nil if that run has to wait for earlier ones in its session.
func (e *Engine) Post(tx *database.Tx, session *store.Session, messages []api.Payload, timezone string) (*store.Run, error) {
	if session.Status == api.SessionStreaming {
		if err := checkCanQueue(tx, session); err != nil {
			return nil, err
		}
	}
	for _, message := range messages {
		if _, err := store.AppendEvent(tx, session, store.NewEvent{Payload: message, Input: true}); err != nil {
			return nil, err
		}
	}
	if err := e.requestTitle(tx, session); err != nil {
		return nil, err
	}
	run := &store.Run{Origin: api.OriginUser, Title: cliptext.Headline(messages[0].Content, runTitleLength), Timezone: timezone}
	if err := e.start(tx, session, run); err != nil || run.Gate == store.GateBehind {
		return nil, err
	}
	return run, nil
}

// Retry starts a run that carries on from where the session's failed one ended.
func (e *Engine) Retry(tx *database.Tx, session *store.Session) (*store.Run, error) {
	if session.Status == api.SessionStreaming {
		return nil, ErrBusy
	}
	latest, err := store.SessionRuns(tx, session.ID, 1)
	if err != nil {
		return nil, err
	}
	if len(latest) == 0 || latest[0].Status != api.RunFailed {
		return nil, api.Errorf(http.StatusBadRequest, "There is nothing to retry, because the session's latest run did not fail")
	}
	run := &store.Run{Origin: api.OriginUser, Title: latest[0].Title, Timezone: latest[0].Timezone}
	return run, e.start(tx, session, run)
}

func (e *Engine) start(tx *database.Tx, session *store.Session, run *store.Run) error {
	if err := e.create(tx, session, run); err != nil || run.Gate == store.GateBehind {
		return err
	}
	return e.admit(tx)
}

// create queues run to answer everything in the session's log so far.
func (e *Engine) create(tx *database.Tx, session *store.Session, run *store.Run) error {
	run.Account, run.AgentID, run.SessionID = session.Account, session.AgentID, session.ID
	run.InputSeq, run.Status, run.Gate = session.LastSeq, api.RunQueued, store.GateBehind
	if session.Status != api.SessionStreaming {
		run.Gate, session.Status = store.GateReady, api.SessionStreaming
		if err := store.SaveSession(tx, session); err != nil {
			return err
		}
	}
	return store.CreateRun(tx, run)
}

// checkCanQueue fails if a busy session cannot take another message.
func checkCanQueue(q database.Reader, session *store.Session) error {
	live, err := store.LiveRuns(q, session, maxLiveRuns)
	switch {
	case len(live) > 0 && live[0].UserCall != nil:
		return errUserCallRunning
	case len(live) == maxLiveRuns:
		return api.Errorf(http.StatusTooManyRequests, "This session already has %d turns waiting; let them finish, or stop it", len(live))
	}
	return err
}
