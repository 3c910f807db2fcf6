package harness

import (
	"context"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
	"github.com/seed-agents/seed-agents/wire/principal"
)

// ProviderName is the name under which CreateAgent saves its provider.
const ProviderName = "fake"

// Client returns a client for key that follows the server across restarts.
func (s *Server) Client(key principal.Key, options ...client.Option) (*client.Client, error) {
	return client.New("http://127.0.0.1", key, append([]client.Option{client.WithHTTPClient(s.HTTP())}, options...)...)
}

// Definition is a plain agent on the provider that CreateAgent saves.
func Definition() api.AgentDefinition {
	return api.AgentDefinition{
		Name: "Helper", SystemPrompt: api.Prompt{Markdown: "You are helpful."}, ModelProvider: ProviderName, Model: "fake",
	}
}

// CreateAgent saves a provider at modelURL, makes an agent on it and returns its id.
func CreateAgent(ctx context.Context, c *client.Client, modelURL string) (string, error) {
	provider := api.ModelProviderConfig{Type: "custom", BaseURL: modelURL}
	if _, err := client.Call(ctx, c, &api.SetModelProvider{Name: ProviderName, Provider: provider}); err != nil {
		return "", err
	}
	created, err := client.Call(ctx, c, &api.CreateAgent{Definition: Definition()})
	if err != nil {
		return "", err
	}
	return created.AgentID, nil
}

// Message is a request that posts one text.
func Message(sessionID, text string) *api.MessageSession {
	return &api.MessageSession{SessionID: sessionID, Content: []api.MessagePart{{Type: api.PartText, Text: text}}}
}
