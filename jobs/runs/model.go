package runs

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/secrets"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/llm"
)

// refusal is a reason why a run cannot make its next request. Trying again
// cannot help until a person acts.
type refusal struct{ code, message string }

func (r *refusal) Error() string { return r.message }

func misconfigured(format string, args ...any) error {
	return &refusal{CodeConfig, fmt.Sprintf(format, args...)}
}

// ModelOf says which model answers in a session.
func ModelOf(agent store.Agent, session store.Session) api.ModelOverride {
	if session.ModelOverride != nil {
		return *session.ModelOverride
	}
	d := agent.Definition
	return api.ModelOverride{Provider: d.ModelProvider, Model: d.Model, ReasoningLevel: d.ReasoningLevel}
}

// openModel returns the client for one of account's models, and how events
// describe it.
func (e *Engine) openModel(q database.Reader, account string, choice api.ModelOverride) (llm.Model, api.EventMeta, error) {
	provider, err := store.GetProvider(q, account, choice.Provider)
	if errors.Is(err, store.ErrNoProvider) {
		err = misconfigured("Model provider not found: %s", choice.Provider)
	}
	if err != nil {
		return nil, api.EventMeta{}, err
	}
	config := llm.Config{
		Type: provider.Config.Type, BaseURL: provider.Config.BaseURL,
		Model: choice.Model, ReasoningLevel: choice.ReasoningLevel, Vision: provider.Config.Vision, Catalog: e.Catalog, HTTP: e.Providers,
	}
	if config.APIKey, err = e.apiKey(q, account, provider); err != nil {
		return nil, api.EventMeta{}, err
	}
	if defaults := provider.Config.ModelDefaults; len(defaults) > 0 {
		if config.Defaults, err = defaults.MarshalJSON(); err != nil {
			return nil, api.EventMeta{}, err
		}
	}
	model, err := llm.Open(config)
	if err != nil {
		return nil, api.EventMeta{}, misconfigured("Model provider %s cannot be used: %v", provider.Name, err)
	}
	return model, api.EventMeta{Model: choice.Model, Provider: config.Type, ReasoningLevel: cmp.Or(choice.ReasoningLevel, "default")}, nil
}

func (e *Engine) apiKey(q database.Reader, account string, provider store.Provider) (string, error) {
	if provider.Config.AuthMode == api.AuthSubscription {
		return "", misconfigured("Model provider %s uses a subscription sign-in, which this server does not offer; give it an API key", provider.Name)
	}
	name := provider.Config.SecretRefs.APIKey
	if name == "" {
		return "", nil
	}
	value, err := e.Vault.Get(q, account, name)
	if errors.Is(err, secrets.ErrNotFound) {
		err = misconfigured("Model provider %s needs the secret %s, which is not set", provider.Name, name)
	}
	return strings.TrimSpace(string(value)), err
}
