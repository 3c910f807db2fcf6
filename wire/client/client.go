// Package client calls a Seed Agents server: signed actions over HTTP, and
// subscriptions over a WebSocket.
//
// A Client is safe for concurrent use. It never retries and sets no deadline,
// because a turn takes as long as it takes: bound a call with its context. What
// the server refuses comes back as an *api.Error.
package client

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/seed-agents/seed-agents/wire/envelope"
	"github.com/seed-agents/seed-agents/wire/principal"
)

// idleConnections lets that many concurrent callers each reuse a connection.
const idleConnections = 256

// defaultHTTPClient is shared, so that many Clients do not mean many pools.
var defaultHTTPClient = &http.Client{
	Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		ForceAttemptHTTP2:   true,
		TLSHandshakeTimeout: 10 * time.Second,
		MaxIdleConnsPerHost: idleConnections,
		IdleConnTimeout:     time.Minute,
	},
	// Whoever a redirect names could replay the signed envelope.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// A Client signs actions with one key and sends them to one server.
type Client struct {
	routes  routes
	http    *http.Client
	key     principal.Key
	account principal.Principal
	signing []envelope.Option
}

// An Option configures a Client.
type Option func(*Client)

// WithHTTPClient replaces the default HTTP client, which keeps 256 idle
// connections to a server and follows no redirects.
func WithHTTPClient(httpClient *http.Client) Option {
	return func(c *Client) { c.http = httpClient }
}

// WithAccount acts for an account other than the key's own. The capability may
// be nil if the server already knows the key as a signer of that account.
func WithAccount(account principal.Principal, capability *envelope.Capability) Option {
	return func(c *Client) {
		c.account = account
		c.signing = append(c.signing, envelope.WithAccount(account), envelope.WithCapability(capability))
	}
}

// WithProtocol states a protocol version other than api.Protocol.
func WithProtocol(version int) Option {
	return func(c *Client) { c.signing = append(c.signing, envelope.WithProtocol(version)) }
}

// New returns a client of the server at serverURL: an origin such as
// http://127.0.0.1:3050, or a URL that ends in /hm/api/agents or /hm/api/apps.
// Any other path is taken as the place where a proxy mounts the server's root.
// New makes no request.
func New(serverURL string, key principal.Key, opts ...Option) (*Client, error) {
	r, err := routesOf(serverURL)
	if err != nil {
		return nil, err
	}
	if key.Principal() == (principal.Principal{}) {
		return nil, errors.New("the client's key is empty")
	}
	c := &Client{routes: r, http: defaultHTTPClient, key: key, account: key.Principal()}
	for _, opt := range opts {
		opt(c)
	}
	return c, nil
}

// Account returns the account that the client acts for.
func (c *Client) Account() principal.Principal { return c.account }

type routes struct{ message, health, version, socket string }

func routesOf(serverURL string) (routes, error) {
	u, err := url.Parse(strings.TrimSpace(serverURL))
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" {
		return routes{}, fmt.Errorf("server URL %q must start with http:// or https:// and a host", serverURL)
	}
	if u.RawQuery != "" || u.ForceQuery || u.Fragment != "" {
		return routes{}, fmt.Errorf("server URL %q must have no query or fragment", u.Redacted())
	}
	base, path := strings.TrimRight(u.String(), "/"), strings.TrimRight(u.Path, "/")
	if strings.HasSuffix(path, "/hm/api/agents") || strings.HasSuffix(path, "/hm/api/apps") {
		return routes{base + "/message", base + "/health", base + "/version", base + "/ws"}, nil
	}
	return routes{base + "/api/message", base + "/agents/api/health", base + "/agents/api/version", base + "/agents/ws"}, nil
}
