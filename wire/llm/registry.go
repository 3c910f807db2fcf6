package llm

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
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
	// describe gives a model's vision and reasoning levels. Without it there are none.
	describe func(model string) Traits
	// open receives a Config that is checked and has its defaults filled in.
	open func(Config, Traits) (Model, error)
}

var providers = map[string]provider{
	"openai": {baseURL: "https://api.openai.com/v1", hosted: true, describe: describeOpenAI, open: openOpenAI},
	"ollama": {baseURL: "http://localhost:11434/v1", open: openCompatible},
	"custom": {open: openCompatible},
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

// Endpoint returns the base URL that requests go to. ownerChosen is false only
// for a pinned URL: a default on localhost is an address that the owner picked
// by picking the type, and must be guarded as such.
func Endpoint(providerType, baseURL string) (url string, ownerChosen bool, err error) {
	kind, err := providerOf(providerType)
	if err != nil {
		return "", false, err
	}
	if kind.hosted {
		return kind.baseURL, false, nil
	}
	baseURL = cmp.Or(strings.TrimSpace(baseURL), kind.baseURL)
	if baseURL == "" {
		return "", false, fmt.Errorf("a %s provider needs a baseUrl, such as http://localhost:8080/v1", providerType)
	}
	url, err = cleanBaseURL(baseURL)
	return url, true, err
}

// cleanBaseURL does not quote the URL in its error, since it may hold a password.
func cleanBaseURL(text string) (string, error) {
	base, err := url.Parse(text)
	if err != nil || (base.Scheme != "http" && base.Scheme != "https") || base.Hostname() == "" {
		return "", errors.New("baseUrl must be an http:// or https:// URL with a host, such as http://localhost:8080/v1")
	}
	// People often paste the whole endpoint from a provider's example.
	base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/"+chatPath)
	base.Fragment = ""
	return base.String(), nil
}

// Open checks config and returns its model. It does no I/O and is cheap enough
// to call for every request.
func Open(config Config) (Model, error) {
	var err error
	if config.BaseURL, _, err = Endpoint(config.Type, config.BaseURL); err != nil {
		return nil, err
	}
	kind := providers[config.Type]
	config.APIKey = strings.TrimSpace(config.APIKey)
	config.IdleTimeout = cmp.Or(config.IdleTimeout, DefaultIdleTimeout)
	switch {
	case config.HTTP == nil:
		return nil, errors.New("no HTTP client was given for the provider")
	case strings.TrimSpace(config.Model) == "":
		return nil, errors.New("no model is named")
	case kind.hosted && config.APIKey == "":
		return nil, fmt.Errorf("provider type %s needs an API key", config.Type)
	case strings.ContainsFunc(config.APIKey, unicode.IsControl):
		return nil, errors.New("the API key contains a line break or another control character")
	}
	traits := config.Catalog.Describe(config.Type, config.Model)
	traits.Vision = traits.Vision || config.Vision
	if level := config.ReasoningLevel; level != "" && !slices.Contains(traits.ReasoningLevels, level) {
		return nil, fmt.Errorf("model %.128q has no reasoning level %.32q; it offers: %s",
			config.Model, level, cmp.Or(strings.Join(traits.ReasoningLevels, ", "), "none"))
	}
	return kind.open(config, traits)
}
