package triggerbook

import (
	"errors"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
)

// Reaches reports whether a trigger may hear of, and wake, the runs of an agent. As with the run:
// address, a shared agent has only its own, since its members may have no access to its owner's others.
func Reaches(q database.Reader, t *store.Trigger, agentID string) (bool, error) {
	if agentID == t.AgentID {
		return true, nil
	}
	other, err := store.GetAgent(q, agentID)
	if errors.Is(err, store.ErrNoAgent) {
		return false, nil
	}
	if err != nil || other.Account != t.Account {
		return false, err
	}
	shared, err := store.IsShared(q, t.AgentID)
	return !shared && err == nil, err
}

// Target returns the session to which an agent's appendTo goes: the one that it names, or the
// latest to carry on from that. An *api.Error says why there is none.
func Target(q database.Reader, agentID, sessionID string) (store.Session, error) {
	session, err := store.GetSession(q, sessionID)
	switch {
	case errors.Is(err, store.ErrNoSession) || err == nil && session.AgentID != agentID:
		return session, invalid("The agent has no session %s; it may have been deleted", sessionID)
	case session.RunID != "":
		return session, invalid("Session %s belongs to a delegated run; name a top-level session", sessionID)
	}
	for err == nil && session.ContinuedTo != nil {
		session, err = store.GetSession(q, session.ContinuedTo.SessionID)
	}
	return session, err
}
