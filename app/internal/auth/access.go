package auth

import (
	"net/http"
	"slices"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

// Level is what an action demands of its caller's role on an agent.
type Level struct {
	roles   []string
	refusal string
}

// The access levels.
var (
	Read  = Level{roles: []string{api.RoleOwner, api.RoleWriter, api.RoleChatter, api.RoleReader}}
	Chat  = Level{[]string{api.RoleOwner, api.RoleWriter, api.RoleChatter}, "Chat access is required"}
	Write = Level{[]string{api.RoleOwner, api.RoleWriter}, "Write access is required"}
	Own   = Level{[]string{api.RoleOwner}, "Only the agent owner can do this"}
)

// Subject is a kind of thing that inherits its access from an agent.
type Subject struct {
	// AgentOf returns the agent that the thing with an id belongs to.
	AgentOf func(q database.Reader, id string) (string, error)
	// Missing is also the answer to a stranger, who must not learn that it exists.
	Missing error
}

// The subjects.
var (
	Agent    = Subject{func(_ database.Reader, id string) (string, error) { return id, nil }, store.ErrNoAgent}
	Session  = Subject{store.AgentOfSession, store.ErrNoSession}
	Run      = Subject{store.AgentOfRun, store.ErrNoRun}
	Trigger  = Subject{store.AgentOfTrigger, store.ErrNoTrigger}
	Question = Subject{store.AgentOfQuestion, store.ErrNoQuestion}
)

// Require fails unless account has level on the subject with an id.
func (s Subject) Require(q database.Reader, id, account string, level Level) (store.Access, error) {
	agentID, err := s.AgentOf(q, id)
	if err != nil {
		return store.Access{}, err
	}
	access, err := store.AccessTo(q, agentID, account)
	switch {
	case err != nil:
		return store.Access{}, err
	case access.Role == "":
		return store.Access{}, s.Missing
	case !slices.Contains(level.roles, access.Role):
		return store.Access{}, api.Errorf(http.StatusForbidden, "%s", level.refusal)
	}
	return access, nil
}
