package runs

import (
	"errors"
	"fmt"

	"github.com/seed-agents/seed-agents/jobs/providers"
	"github.com/seed-agents/seed-agents/schema/database"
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
	model, providerType, err := e.Providers.Open(q, account, choice)
	if errors.Is(err, store.ErrNoProvider) {
		err = misconfigured("Model provider not found: %s", choice.Provider)
	} else if _, ok := errors.AsType[*providers.Misconfigured](err); ok {
		err = misconfigured("%v", err)
	}
	if err != nil {
		return nil, api.EventMeta{}, err
	}
	return model, api.EventMeta{Model: choice.Model, Provider: providerType, ReasoningLevel: model.Reasoning()}, nil
}
