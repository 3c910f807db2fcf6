package httpapi

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/seed-agents/seed-agents/app/internal/config"
	"github.com/seed-agents/seed-agents/wire/api"
)

// proxyHeaders give away a request that was relayed to the loopback port.
var proxyHeaders = []string{
	"Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto",
	"X-Real-Ip", "Fly-Client-Ip", "Cf-Connecting-Ip", "True-Client-Ip",
}

// admit decides whether an action or a socket is served, before its body is read.
func (a *API) admit(r *http.Request) (*Backend, *api.Error) {
	if !a.Public {
		if sign := fromElsewhere(r); sign != "" {
			return nil, api.Errorf(http.StatusForbidden,
				"This server is local, and this request %s. To serve it, start the server with --allow-accounts.", sign)
		}
	}
	return a.ready()
}

// ready returns the backend, or says why there is none.
func (a *API) ready() (*Backend, *api.Error) {
	if backend := a.Backend.Load(); backend != nil {
		return backend, nil
	}
	health := a.Health()
	refusal := api.Errorf(http.StatusServiceUnavailable, "The server is not ready (%s): %s", health.Status, strings.Join(health.Problems, "; "))
	refusal.RetryAfter = time.Second
	return nil, refusal
}

// fromElsewhere says what shows that a request did not start on this machine, or
// started in a web page from another. Anyone can make an account, so a signature
// does not protect a local server from them.
func fromElsewhere(r *http.Request) string {
	for _, name := range proxyHeaders {
		if _, present := r.Header[name]; present {
			return "came through a proxy (it has a " + name + " header)"
		}
	}
	if !config.IsLoopback((&url.URL{Host: r.Host}).Hostname()) {
		return "names a Host that is not loopback"
	}
	if origin := r.Header.Get("Origin"); origin != "" && isForeignPage(origin) {
		return "comes from a web page that is not on loopback"
	}
	return ""
}

// isForeignPage lets through the schemes of desktop apps. "null" is foreign,
// because any site can get it with a sandboxed frame.
func isForeignPage(origin string) bool {
	parsed, err := url.Parse(origin)
	if err != nil || parsed.Scheme == "" {
		return true
	}
	return (parsed.Scheme == "http" || parsed.Scheme == "https") && !config.IsLoopback(parsed.Hostname())
}
