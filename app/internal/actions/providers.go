package actions

import (
	"slices"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/secrets"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

func setSecret(c *call, tx *database.Tx, r *api.SetSecret) (*api.SetSecretResponse, error) {
	secret, err := c.Vault.Set(tx, c.AccountID, r.Name, r.Value, r.Metadata)
	return &api.SetSecretResponse{Secret: secret}, err
}

func listModelProviders(c *call, q database.Reader, _ *api.ListModelProviders) (*api.ListModelProvidersResponse, error) {
	providers, err := store.ListProviders(q, c.access.Owner)
	response := &api.ListModelProvidersResponse{}
	for _, provider := range providers {
		response.Providers = append(response.Providers, provider.Redacted())
	}
	return response, err
}

// setModelProvider checks neither the type nor the secrets: clients save them in
// any order, and a run reports what is missing.
func setModelProvider(c *call, tx *database.Tx, r *api.SetModelProvider) (*api.SetModelProviderResponse, error) {
	if r.Provider.AuthMode == api.AuthSubscription {
		return nil, invalid("provider.authMode cannot be subscription, because this server offers no subscription sign-in")
	}
	provider, err := store.SetProvider(tx, c.AccountID, r.Name, r.Provider)
	return &api.SetModelProviderResponse{Provider: provider.Redacted()}, err
}

func deleteModelProvider(c *call, tx *database.Tx, r *api.DeleteModelProvider) (*api.DeleteModelProviderResponse, error) {
	deleted, err := store.DeleteProvider(tx, c.AccountID, r.Name)
	if err != nil {
		return nil, err
	}
	for _, tidy := range []func(*database.Tx, string, store.Provider) error{deleteUnusedSecrets, clearOverrides, moveAgentsOff} {
		if err := tidy(tx, c.AccountID, deleted); err != nil {
			return nil, err
		}
	}
	return &api.DeleteModelProviderResponse{Name: r.Name}, nil
}

func deleteUnusedSecrets(tx *database.Tx, account string, deleted store.Provider) error {
	remaining, err := store.ListProviders(tx, account)
	for _, name := range deleted.SecretNames() {
		used := slices.ContainsFunc(remaining, func(p store.Provider) bool { return slices.Contains(p.SecretNames(), name) })
		if err == nil && !used {
			_, err = secrets.Delete(tx, account, name)
		}
	}
	return err
}

func clearOverrides(tx *database.Tx, account string, deleted store.Provider) error {
	sessions, err := store.SessionsWithOverride(tx, account)
	for _, session := range sessions {
		if err == nil && session.ModelOverride.Provider == deleted.Name {
			session.ModelOverride = nil
			err = store.SaveSession(tx, &session)
		}
	}
	return err
}

// moveAgentsOff drops the provider's models from every agent. An agent that was
// using it takes its first remaining model, if it has one.
func moveAgentsOff(tx *database.Tx, account string, deleted store.Provider) error {
	agents, err := store.OwnedAgents(tx, account)
	for _, agent := range agents {
		d := &agent.Definition
		before := len(d.EnabledModels)
		d.EnabledModels = slices.DeleteFunc(d.EnabledModels, func(m api.ModelRef) bool { return m.Provider == deleted.Name })
		moves := d.ModelProvider == deleted.Name && len(d.EnabledModels) > 0
		if moves {
			d.ModelProvider, d.Model, d.ReasoningLevel = d.EnabledModels[0].Provider, d.EnabledModels[0].Model, ""
		}
		if err == nil && (moves || len(d.EnabledModels) < before) {
			err = store.SaveDefinition(tx, agent)
		}
	}
	return err
}
