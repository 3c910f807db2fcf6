package api

// ListProviderModels asks a provider for its models. With AgentID, the provider is that agent's owner's.
type ListProviderModels struct {
	Provider string `json:"provider" check:"name"`
	AgentID  string `json:"agentId,omitempty" check:"name"`
}

// Reply returns an empty response.
func (ListProviderModels) Reply() *ListProviderModelsResponse { return new(ListProviderModelsResponse) }

// ListProviderModelsResponse answers ListProviderModels.
type ListProviderModelsResponse struct {
	Models []ProviderModel `json:"models"`
}

// ProviderModel is a model that a provider offers, with what this server takes it to be.
type ProviderModel struct {
	ID              string   `json:"id"`
	Name            string   `json:"name"`
	ContextWindow   int64    `json:"contextWindow,omitempty"`
	Vision          bool     `json:"vision,omitempty"`
	ReasoningLevels []string `json:"reasoningLevels,omitempty"`
}

// TestModelProvider pays for one small answer from a model, to find out what works.
type TestModelProvider struct {
	Provider       string `json:"provider" check:"name"`
	Model          string `json:"model" check:"name"`
	ReasoningLevel string `json:"reasoningLevel,omitempty" check:"name"`
}

// Reply returns an empty response.
func (TestModelProvider) Reply() *TestModelProviderResponse { return new(TestModelProviderResponse) }

// TestModelProviderResponse answers TestModelProvider.
type TestModelProviderResponse struct {
	// OK means that no check failed.
	OK     bool            `json:"ok"`
	Checks []ProviderCheck `json:"checks"`
	Usage  Usage           `json:"usage"`
}

// ProviderCheck is one finding of a test.
type ProviderCheck struct {
	Name   string `json:"name"`   // key, streaming, tools or vision
	Status string `json:"status"` // ok, failed or skipped
	Detail string `json:"detail"`
}
