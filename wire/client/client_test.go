package client_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
	"github.com/seed-agents/seed-agents/wire/envelope"
	"github.com/seed-agents/seed-agents/wire/principal"
)

var key = principal.GenerateKey()

func authenticate(ctx context.Context, body []byte) (*envelope.Envelope, error) {
	e, err := envelope.Open(body, time.Now())
	if err == nil && e.Signer != e.Account {
		_, err = e.VerifyDelegation(ctx, nil)
	}
	return e, err
}

// actions serves authenticated actions with answer, which may return an error.
func actions(t *testing.T, answer func(*envelope.Envelope) any) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || r.Method != http.MethodPost || r.URL.Path != "/api/message" || r.Header.Get("Content-Type") != api.MediaType {
			t.Errorf("got %s %s with %v: %v", r.Method, r.URL, r.Header, err)
		}
		e, err := authenticate(r.Context(), body)
		var reply any = err
		if err == nil {
			reply = answer(e)
		}
		if refusal, ok := reply.(*api.Error); ok {
			w.Header().Set("Retry-After", "7")
			w.WriteHeader(refusal.Status)
		}
		data, err := api.Encode(reply)
		if err != nil {
			t.Error(err)
		}
		_, _ = w.Write(data)
	}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func newClient(t *testing.T, url string, opts ...client.Option) *client.Client {
	t.Helper()
	c, err := client.New(url, key, opts...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func wantError(t *testing.T, err error, want api.Error) {
	t.Helper()
	if got, ok := errors.AsType[*api.Error](err); !ok || *got != want {
		t.Errorf("got %#v, want %#v", err, want)
	}
}

func TestCallAndDo(t *testing.T) {
	c := newClient(t, serve(t, actions(t, func(e *envelope.Envelope) any {
		var req api.DeleteAgent
		if err := api.Decode(e.Action, &req); err != nil {
			return err
		}
		return api.DeleteAgentResponse(req)
	})))
	if got, err := client.Call(t.Context(), c, &api.DeleteAgent{AgentID: "é"}); err != nil || got.AgentID != "é" {
		t.Errorf("got %+v, %v", got, err)
	}
	var out map[string]any
	if err := c.Do(t.Context(), "Later", map[string]any{"agentId": "a"}, &out); err != nil || out["agentId"] != "a" {
		t.Errorf("got %v, %v", out, err)
	}
	wantError(t, c.Do(t.Context(), "Later", nil, nil), api.Error{Status: 400, Message: "agentId is required", RetryAfter: 7 * time.Second})

	_, err := client.Call(t.Context(), c, api.GetAgent{AgentID: "a"})
	if err == nil || !strings.Contains(err.Error(), "instead of GetAgentResponse") {
		t.Errorf("a response of the wrong type gave %v", err)
	}
}

func TestActingForAnAccount(t *testing.T) {
	owner := principal.GenerateKey()
	capability, err := envelope.IssueCapability(owner, envelope.Grant{Delegate: key.Principal(), Role: envelope.RoleAgent})
	if err != nil {
		t.Fatal(err)
	}
	url := serve(t, actions(t, func(e *envelope.Envelope) any {
		if e.Account != owner.Principal() || e.Protocol != 2 {
			t.Errorf("got %+v", e)
		}
		return api.ListAgentsResponse{}
	}))
	c := newClient(t, url, client.WithAccount(owner.Principal(), capability), client.WithProtocol(2))
	if _, err := client.Call(t.Context(), c, api.ListAgents{}); err != nil || c.Account() != owner.Principal() {
		t.Errorf("acting for %v: %v", c.Account(), err)
	}
	_, err = client.Call(t.Context(), newClient(t, url, client.WithAccount(owner.Principal(), nil)), api.ListAgents{})
	wantError(t, err, api.Error{Status: 401, Message: "Signer is not authorized for account", RetryAfter: 7 * time.Second})
}

func TestRoutes(t *testing.T) {
	paths := make(chan string, 4)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		paths <- r.URL.Path
		http.Error(w, "No upstream", http.StatusBadGateway)
	})
	for suffix, want := range map[string][]string{
		"":                {"/api/message", "/agents/api/health", "/agents/api/version", "/agents/ws"},
		"/x/":             {"/x/api/message", "/x/agents/api/health", "/x/agents/api/version", "/x/agents/ws"},
		"/hm/api/agents/": {"/hm/api/agents/message", "/hm/api/agents/health", "/hm/api/agents/version", "/hm/api/agents/ws"},
		"/hm/api/apps":    {"/hm/api/apps/message", "/hm/api/apps/health", "/hm/api/apps/version", "/hm/api/apps/ws"},
	} {
		c := newClient(t, url+suffix, client.WithHTTPClient(http.DefaultClient))
		_, callErr := client.Call(t.Context(), c, api.ListAgents{})
		_, healthErr := c.Health(t.Context())
		_, versionErr := c.Version(t.Context())
		_, socketErr := c.Subscribe(t.Context(), "agents/a", 0)
		for _, err := range []error{callErr, healthErr, versionErr, socketErr} {
			wantError(t, err, api.Error{Status: 502, Message: "HTTP 502 Bad Gateway: No upstream"})
		}
		if got := []string{<-paths, <-paths, <-paths, <-paths}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestNewRefusesBadArguments(t *testing.T) {
	for _, url := range []string{"", "localhost:3050", "ftp://localhost", "http://", "http://localhost/?a=1", "http://localhost/#a"} {
		if _, err := client.New(url, key); err == nil {
			t.Errorf("%q was accepted", url)
		}
	}
	if _, err := client.New("http://localhost", principal.Key{}); err == nil {
		t.Error("the zero key was accepted")
	}
}

func TestHealthAndVersion(t *testing.T) {
	c := newClient(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"status":"ok","uptime":1.5,"commit":"abc","protocol":3,"later":{}}`)
	}))
	if got, err := c.Health(t.Context()); err != nil || got.Status != "ok" || got.Uptime != 1.5 {
		t.Errorf("got %+v, %v", got, err)
	}
	if got, err := c.Version(t.Context()); err != nil || *got != (api.Version{Commit: "abc", Protocol: 3}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAnEnvelopeIsNotRedirected(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	c := newClient(t, serve(t, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect).ServeHTTP))
	wantError(t, c.Do(t.Context(), "ListAgents", nil, nil), api.Error{Status: 307, Message: "HTTP 307 Temporary Redirect"})
}

func TestConcurrentCallersReuseConnections(t *testing.T) {
	const callers, rounds = 64, 3
	var connections, arrivals atomic.Int32
	// Each round's answers wait for all its callers, so each needs a connection.
	var allArrived [rounds]chan struct{}
	for i := range allArrived {
		allArrived[i] = make(chan struct{})
	}
	server := httptest.NewUnstartedServer(actions(t, func(*envelope.Envelope) any {
		n := arrivals.Add(1)
		round := allArrived[(n-1)/callers]
		if n%callers == 0 {
			close(round)
		}
		<-round
		return api.ListAgentsResponse{}
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	defer server.Close()

	c := newClient(t, server.URL)
	for range rounds {
		var wg sync.WaitGroup
		for range callers {
			wg.Go(func() {
				if _, err := client.Call(t.Context(), c, api.ListAgents{}); err != nil {
					t.Error(err)
				}
			})
		}
		wg.Wait()
	}
	if got := connections.Load(); got != callers {
		t.Errorf("%d callers opened %d connections", callers, got)
	}
}
