package llm

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// provider is everything that differs between provider types.
type provider struct {
	// baseURL is the default URL. Without one, the owner must give it.
	baseURL string
	// hosted types keep their URL whatever the owner stored, and need a key.
	hosted bool
	// locate gives the URL of a cloud, which depends on the region.
	locate func(*Config) (string, error)
	// authorize reads the credentials. Without it, the key is a bearer token.
	authorize func(*endpoint) error
	// describe gives a model's vision and reasoning levels by its name. Without it there are none.
	describe func(model string) Traits
	// open picks the API that a model speaks.
	open func(*model) (format, error)
	list lister
}

var providers = map[string]provider{
	"openai":     openAI,
	"anthropic":  anthropic,
	"google":     google,
	"bedrock":    bedrock,
	"vertex":     vertex,
	"openrouter": openRouter,
	"deepseek":   deepSeek,
	"groq":       groq,
	"xai":        xAI,
	"ollama":     ollama,
	"custom":     custom,
}

// Types returns the provider types that Open accepts, sorted.
func Types() []string { return slices.Sorted(maps.Keys(providers)) }

func providerOf(providerType string) (provider, error) {
	kind, known := providers[providerType]
	if !known {
		return kind, fmt.Errorf("provider type %.64q is not supported; use one of: %s", providerType, strings.Join(Types(), ", "))
	}
	return kind, nil
}

// endpoint is a provider with its address and credentials.
type endpoint struct {
	Config
	kind   provider
	client *http.Client
	sign   signer
	// secrets are kept out of errors.
	secrets []string
}

func openEndpoint(config Config) (*endpoint, error) {
	kind, err := providerOf(config.Type)
	if err != nil {
		return nil, err
	}
	name := config.Type
	if config.SignIn != nil {
		if config.Type != "openai" {
			return nil, errors.New("only the openai type has a subscription sign-in")
		}
		kind, name = subscription, SubscriptionGateway
	}
	config.APIKey = strings.TrimSpace(config.APIKey)
	config.IdleTimeout = cmp.Or(config.IdleTimeout, DefaultIdleTimeout)
	switch {
	case config.HTTP == nil:
		return nil, errors.New("no HTTP client was given for the provider")
	case kind.hosted && config.APIKey == "" && config.SignIn == nil:
		return nil, fmt.Errorf("provider type %s needs an API key", config.Type)
	}
	e := &endpoint{Config: config, kind: kind, client: config.HTTP, secrets: []string{config.APIKey}}
	if e.BaseURL, err = kind.address(&e.Config); err != nil {
		return nil, err
	}
	e.BaseURL, e.client = e.Gateways.Route(name, e.BaseURL, e.HTTP)
	if kind.authorize == nil {
		return e, e.sendKeyAs("Authorization", "Bearer ")
	}
	return e, kind.authorize(e)
}

func (p provider) address(config *Config) (string, error) {
	switch {
	case p.locate != nil:
		return p.locate(config)
	case p.hosted:
		return p.baseURL, nil
	}
	baseURL := cmp.Or(strings.TrimSpace(config.BaseURL), p.baseURL)
	if baseURL == "" {
		return "", fmt.Errorf("a %s provider needs a baseUrl, such as http://localhost:8080/v1", config.Type)
	}
	return cleanBaseURL(baseURL)
}

// cleanBaseURL does not quote the URL in its error, since it may hold a password.
func cleanBaseURL(text string) (string, error) {
	base, err := url.Parse(text)
	if err != nil || (base.Scheme != "http" && base.Scheme != "https") || base.Hostname() == "" {
		return "", errors.New("baseUrl must be an http:// or https:// URL with a host, such as http://localhost:8080/v1")
	}
	// People often paste the whole endpoint from a provider's example.
	base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), chatPath)
	base.Fragment = ""
	return base.String(), nil
}

// sendKeyAs sends the key, if there is one, in a header.
func (e *endpoint) sendKeyAs(header, prefix string) error {
	if strings.ContainsFunc(e.APIKey, unicode.IsControl) {
		return errors.New("the API key contains a line break or another control character")
	}
	e.sign = func(request *http.Request, _ []byte, _ string) (string, error) {
		if e.APIKey != "" {
			request.Header.Set(header, prefix+e.APIKey)
		}
		return "", nil
	}
	return nil
}

// Open checks config and returns its model. It does no I/O and is cheap enough
// to call for every request.
func Open(config Config) (Model, error) {
	e, err := openEndpoint(config)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(config.Model) == "" {
		return nil, errors.New("no model is named")
	}
	m := &model{endpoint: e, traits: config.Traits()}
	if level := config.ReasoningLevel; level != "" && !slices.Contains(m.traits.ReasoningLevels, level) {
		return nil, fmt.Errorf("model %.128q has no reasoning level %.32q; it offers: %s",
			config.Model, level, cmp.Or(strings.Join(m.traits.ReasoningLevels, ", "), "none"))
	}
	if err := m.readDefaults(); err != nil {
		return nil, err
	}
	if config.ReasoningLevel != "" {
		m.effort = nearest(config.ReasoningLevel, m.traits.efforts)
	}
	if m.format, err = e.kind.open(m); err != nil {
		return nil, err
	}
	if _, stores := m.format.(*responses); config.StoreResponses && (!stores || config.SignIn != nil) {
		return nil, errors.New("storeResponses needs the openai or xai type, with an API key")
	}
	return m, nil
}

// Traits describes the model as this provider serves it.
func (c Config) Traits() Traits {
	traits := c.Catalog.Describe(c.Type, c.Model)
	traits.Vision = traits.Vision || c.Vision
	if c.SignIn != nil {
		traits = asSubscribed(traits)
	}
	return traits
}
