package llm

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Services that can have a gateway besides the hosted types. Each has its own,
// since a credential for one must not go to a gateway for another.
const (
	SubscriptionGateway = "openai-subscription"
	SignInGateway       = "openai-auth"
	vertexAuthGateway   = "vertex-auth"
)

// Gateways are the operator's replacements for pinned URLs.
type Gateways struct {
	// HTTP reaches them. It should be netguard's client for the operator.
	HTTP *http.Client
	urls map[string]string
}

// ParseGateways reads entries of the form TYPE=URL.
func ParseGateways(entries []string) (*Gateways, error) {
	names := slices.DeleteFunc(Types(), func(name string) bool { return !providers[name].hosted })
	names = append(names, SubscriptionGateway, SignInGateway, vertexAuthGateway)
	gateways := &Gateways{urls: map[string]string{}}
	for i, entry := range entries {
		name, address, _ := strings.Cut(entry, "=")
		if !slices.Contains(names, name) { // not quoted: a URL without its type may hold a password
			return nil, fmt.Errorf("entry %d must be TYPE=URL, with one of these types: %s", i+1, strings.Join(names, ", "))
		}
		url, err := cleanBaseURL(address)
		if err != nil {
			return nil, fmt.Errorf("the gateway for %s must be an http:// or https:// URL with a host", name)
		}
		gateways.urls[name] = url
	}
	return gateways, nil
}

// Route returns a service's gateway and its client, or else those given.
func (g *Gateways) Route(name, pinnedURL string, client *http.Client) (string, *http.Client) {
	if g == nil || g.urls[name] == "" {
		return pinnedURL, client
	}
	return g.urls[name], g.HTTP
}
