package actions

import (
	"net/http"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/secrets"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

// These are listed without paging, so they are capped on every server.
const (
	maxSecrets       = 1000
	maxProviders     = 200
	maxCollaborators = 500
)

// quota fails a write that has left its account holding too much.
type quota func(c *call, q database.Reader) error

func agentQuota(c *call, q database.Reader) error {
	if c.Limits.Agents == 0 {
		return nil
	}
	count, err := store.CountAgents(q, c.AccountID)
	return within(count, c.Limits.Agents, err, "An account can own at most %d agents on this server (--quota-agents); delete one first")
}

const tooManySecrets = "An account can hold at most %d secrets, signing identities included; delete one first"

func secretQuota(c *call, q database.Reader) error {
	count, err := secrets.Count(q, c.AccountID)
	return within(count, maxSecrets, err, tooManySecrets)
}

func providerQuota(c *call, q database.Reader) error {
	count, err := store.CountProviders(q, c.AccountID)
	return within(count, maxProviders, err, "An account can hold at most %d model providers; delete one first")
}

func collaboratorQuota(c *call, q database.Reader) error {
	count, err := store.CountCollaborators(q, c.access.AgentID)
	return within(count, maxCollaborators, err, "An agent can have at most %d collaborators and invitations; remove one first")
}

func within(count, limit int, err error, refusal string) error {
	if err == nil && count > limit {
		return api.Errorf(http.StatusForbidden, refusal, limit)
	}
	return err
}
