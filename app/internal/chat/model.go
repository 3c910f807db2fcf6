package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/cliptext"
)

const (
	openAIHost         = "api.openai.com"
	openAIProvider     = providerPrefix + "OpenAI"
	defaultOpenAIModel = "gpt-5.4-mini"

	// providerPrefix keeps chat's providers and secrets apart from those of other apps.
	providerPrefix = "chat: "
	maxNameBytes   = 256
)

const howToGiveAModel = `Give a model in one of these ways:

  OpenAI          export OPENAI_API_KEY=sk-...
                  seed-agents chat [--model NAME]
  Ollama          ollama pull qwen3    (set OLLAMA_HOST if it is not on this machine)
                  seed-agents chat [--model NAME]
  Any endpoint    export SEED_AGENTS_MODEL_API_KEY=...    (if it needs a key)
  like OpenAI's   seed-agents chat --base-url http://localhost:8080/v1 --model NAME

To see the server at work without a model, run: seed-agents demo`

// ModelOptions are the flags and variables that can name a model.
type ModelOptions struct {
	BaseURL, Name string
	// EndpointKey is sent only to BaseURL, and OpenAIKey only to OpenAI.
	EndpointKey, OpenAIKey string
	OllamaHost             string
}

// model is a model with the provider to save for it.
type model struct {
	name string
	// provider names both the provider and its secret. It holds the URL, so that a
	// key saved for one endpoint is never sent to another.
	provider string
	config   api.ModelProviderConfig
	apiKey   string
}

// named returns the model at BaseURL, or nil without one.
func (o ModelOptions) named() (*model, error) {
	if o.BaseURL == "" {
		return nil, nil
	}
	base, err := url.Parse(o.BaseURL)
	switch {
	case err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "":
		return nil, errors.New("--base-url must be an http:// or https:// URL, such as http://localhost:8080/v1")
	case base.Scheme == "https" && base.Host == openAIHost:
		return o.openAI(cmp.Or(o.EndpointKey, o.OpenAIKey)), nil
	case o.Name == "":
		return nil, errors.New("--base-url needs --model, the name of a model at that endpoint")
	}
	return modelAt("custom", o.BaseURL, o.Name, o.EndpointKey), nil
}

// discover finds a model in the environment. An Ollama on this machine is of use
// only to a server on this machine.
func (o ModelOptions) discover(ctx context.Context, serverIsLocal bool) (*model, error) {
	if o.OpenAIKey != "" {
		return o.openAI(o.OpenAIKey), nil
	}
	found, err := findOllama(ctx, o.OllamaHost, o.Name, serverIsLocal)
	if err != nil {
		return nil, fmt.Errorf("there is no model to talk to: OPENAI_API_KEY is not set, and %w.\n\n%s", err, howToGiveAModel)
	}
	return found, nil
}

func (o ModelOptions) openAI(apiKey string) *model {
	return &model{name: cmp.Or(o.Name, defaultOpenAIModel), provider: openAIProvider, config: api.ModelProviderConfig{Type: "openai"}, apiKey: apiKey}
}

func modelAt(providerType, baseURL, name, apiKey string) *model {
	return &model{
		name: name, provider: cliptext.Bytes(providerPrefix+withoutSecrets(baseURL), maxNameBytes),
		config: api.ModelProviderConfig{Type: providerType, BaseURL: baseURL}, apiKey: apiKey,
	}
}

// withoutSecrets drops the parts of a URL that can hold a password or a token.
func withoutSecrets(address string) string {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		return "an invalid URL"
	}
	return u.Scheme + "://" + u.Host + strings.TrimRight(u.EscapedPath(), "/")
}
