package hub

import (
	"errors"
	"time"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

// eventHintInterval spaces a session's event hints, since old clients refetch
// on each one.
const eventHintInterval = 1500 * time.Millisecond

// hintWindow follows an event hint. Events within it share one hint at its end.
type hintWindow struct{ missed bool }

func (h *Hub) hintEvent(s store.Session) error {
	if window := h.hinting[s.ID]; window != nil {
		window.missed = true
		return nil
	}
	if len(h.followers(s.Account, s.AgentID)) == 0 {
		return nil
	}
	h.hinting[s.ID] = &hintWindow{}
	time.AfterFunc(eventHintInterval, func() { h.Notify(windowEnded{s.ID}) })
	return h.hintAgent(s.Account, api.Hint{Reason: api.HintSessionEvent, AgentID: s.AgentID, SessionID: s.ID, Session: &s.SessionInfo})
}

// windowEnded is the notice that closes a session's hintWindow.
type windowEnded struct{ sessionID string }

func (h *Hub) endWindow(n windowEnded) error {
	missed := h.hinting[n.sessionID].missed
	delete(h.hinting, n.sessionID)
	if !missed {
		return nil
	}
	// Clients copy the hint's session into their lists, so it must not be stale.
	session, err := load(h, func(q database.Reader) (store.Session, error) { return store.GetSession(q, n.sessionID) })
	if errors.Is(err, store.ErrNoSession) {
		return nil
	}
	if err != nil {
		return err
	}
	return h.hintEvent(session)
}

// hintAgent sends a hint to an agent's followers. Members get it under their own
// account's key, and public readers under the owner's.
func (h *Hub) hintAgent(owner string, hint api.Hint) (err error) {
	followers := h.followers(owner, hint.AgentID)
	if len(followers) > 0 && hint.Session != nil {
		hint.Activity, err = load(h, func(q database.Reader) (*api.AgentActivity, error) { return store.AgentActivity(q, hint.AgentID) })
	}
	byAccount := map[string]*frame{}
	for s, sub := range followers {
		account := owner
		if sub.member {
			account = sub.account
		}
		if byAccount[account] == nil {
			byAccount[account] = &frame{value: api.ChangeFrame{Key: topic{kindAccount, account}.key(), Value: hint}}
		}
		s.send(byAccount[account])
	}
	return err
}
