package chat

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/app/internal/config"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
)

const systemPrompt = "You are a helpful assistant, talking with one person in a terminal. Answer briefly, in plain text. " +
	"Your memory lasts between conversations: save there what the person would want you to remember, " +
	"and look there before you say that you do not know something about them."

type agent struct {
	id    string
	model api.ModelRef
}

func (a agent) describeModel() string {
	return a.model.Model + " at " + strings.TrimPrefix(a.model.Provider, providerPrefix)
}

// prepareAgent finds or makes the agent, on the chosen model if there is one. An
// agent otherwise keeps its provider, so that a variable which happens to be set
// never sends its memory somewhere new.
func (o Options) prepareAgent(ctx context.Context, c *client.Client, choice *model) (agent, error) {
	saved, err := findAgent(ctx, c, o.Agent)
	if err != nil {
		return agent{}, err
	}
	listed, err := call(ctx, c, &api.ListModelProviders{})
	if err != nil {
		return agent{}, err
	}
	providers := map[string]api.RedactedModelProvider{}
	for _, provider := range listed.Providers {
		providers[provider.Name] = provider
	}

	was := api.ModelRef{Provider: saved.Definition.ModelProvider, Model: saved.Definition.Model}
	ref := api.ModelRef{Provider: was.Provider, Model: cmp.Or(o.Model.Name, was.Model)}
	switch _, usable := providers[was.Provider]; {
	case choice != nil:
	case !usable:
		if choice, err = o.Model.discover(ctx, o.serverIsLocal()); err != nil {
			return agent{}, err
		}
	case was.Provider == openAIProvider && o.Model.OpenAIKey != "":
		choice = o.Model.openAI(o.Model.OpenAIKey) // the key may be a new one
		choice.name = ref.Model
	}
	if choice != nil {
		ref = api.ModelRef{Provider: choice.provider, Model: choice.name}
		if err := saveProvider(ctx, c, choice, providers[choice.provider].HasSecrets); err != nil {
			return agent{}, fmt.Errorf("save the model's provider: %w", err)
		}
	}
	if ref == was {
		return agent{saved.ID, ref}, nil
	}
	return saveAgent(ctx, c, saved, ref)
}

func (o Options) serverIsLocal() bool {
	u, err := url.Parse(o.ServerURL)
	return o.Local != nil || err == nil && config.IsLoopback(u.Hostname())
}

// findAgent returns the account's oldest agent of that name, or else a new one
// without an id.
func findAgent(ctx context.Context, c *client.Client, name string) (api.AgentInfo, error) {
	listed, err := call(ctx, c, &api.ListAgents{})
	if err != nil {
		return api.AgentInfo{}, err
	}
	named := slices.DeleteFunc(listed.Agents, func(a api.AgentInfo) bool {
		return a.AccessRole != api.RoleOwner || a.Definition.Name != name
	})
	if len(named) == 0 {
		return api.AgentInfo{Definition: api.AgentDefinition{Name: name, SystemPrompt: api.Prompt{Markdown: systemPrompt}}}, nil
	}
	return slices.MinFunc(named, func(a, b api.AgentInfo) int { return cmp.Compare(a.CreatedAt, b.CreatedAt) }), nil
}

// saveProvider keeps the key that the provider has, unless m brings another.
func saveProvider(ctx context.Context, c *client.Client, m *model, hasKey bool) error {
	if m.apiKey != "" {
		if _, err := call(ctx, c, &api.SetSecret{Name: m.provider, Value: []byte(m.apiKey)}); err != nil {
			return err
		}
	}
	provider := m.config
	if m.apiKey != "" || hasKey {
		provider.SecretRefs.APIKey = m.provider
	}
	_, err := call(ctx, c, &api.SetModelProvider{Name: m.provider, Provider: provider})
	return err
}

func saveAgent(ctx context.Context, c *client.Client, saved api.AgentInfo, ref api.ModelRef) (agent, error) {
	definition := saved.Definition
	definition.ModelProvider, definition.Model, definition.ReasoningLevel = ref.Provider, ref.Model, ""
	if saved.ID != "" {
		_, err := call(ctx, c, &api.UpdateAgent{AgentID: saved.ID, Definition: definition})
		return agent{saved.ID, ref}, err
	}
	created, err := call(ctx, c, &api.CreateAgent{Definition: definition, ClientRequestID: rand.Text()})
	if err != nil {
		return agent{}, fmt.Errorf("create the agent: %w", err)
	}
	return agent{created.AgentID, ref}, nil
}
