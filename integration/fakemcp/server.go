// Package fakemcp is a strict MCP server on loopback, over Streamable HTTP and SSE.
// It is written from the protocol's text, without the library that the product uses,
// and notes each rule that a client breaks.
//
// Not for import outside this module.
package fakemcp

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
)

// Tool is a tool that the server lists.
type Tool struct {
	Name, Description string
	// Schema is JSON text. Empty means any object.
	Schema               string
	ReadOnly, Idempotent bool
	// Run returns the result as JSON text. Nil answers with the tool's name and arguments.
	Run func(*Call) string
}

// Call is one arrival of tools/call.
type Call struct {
	Name      string
	Arguments json.RawMessage
	Meta      map[string]any `json:"_meta"`
	// Params is all of it, as it was sent.
	Params json.RawMessage `json:"-"`
	// Context ends when the client goes away.
	Context context.Context `json:"-"`

	send func(message string)
}

// Effect is the identity that the call carries.
func (c *Call) Effect() string {
	id, _ := c.Meta["seed-agents/effectId"].(string)
	return id
}

// Progress reports on the call.
func (c *Call) Progress(done, total int, message string) {
	c.send(notification("notifications/progress", object{"progressToken": c.Meta["progressToken"], "progress": done, "total": total, "message": message}))
}

// Text is a result of one text.
func Text(text string) string {
	return encode(object{"content": []object{{"type": "text", "text": text}}})
}

// Request is a message that arrived, accepted or not.
type Request struct {
	Method  string
	Session string
	Header  http.Header
	ID      json.RawMessage
	Params  json.RawMessage
}

// Behaviour is what a test can change at any time.
type Behaviour struct {
	Tools []Tool
	// PageSize is zero for one page. StuckCursor makes every page name the same next one.
	PageSize    int
	StuckCursor bool
	// Endpoint, if set, replaces the one that an SSE stream announces.
	Endpoint string
	// Intercept sees each message first, and reports whether it has answered.
	Intercept func(http.ResponseWriter, Request) bool
}

// Server is a running fake.
type Server struct {
	// URL speaks Streamable HTTP, and SSEURL the older transport.
	URL, SSEURL string

	http *httptest.Server

	mu         sync.Mutex
	behaviour  Behaviour
	sessions   map[string]*session
	opened     int
	requests   []Request
	violations []string
	changed    chan struct{}
}

// Start starts a server with tools.
func Start(tools ...Tool) *Server {
	s := &Server{behaviour: Behaviour{Tools: tools}, sessions: map[string]*session{}, changed: make(chan struct{})}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /mcp", s.post)
	routes.HandleFunc("GET /mcp", s.listen)
	routes.HandleFunc("DELETE /mcp", s.end)
	routes.HandleFunc("GET /sse", s.openStream)
	routes.HandleFunc("POST /messages", s.post)
	s.http = httptest.NewServer(routes)
	s.URL, s.SSEURL = s.http.URL+"/mcp", s.http.URL+"/sse"
	return s
}

// Close stops it.
func (s *Server) Close() {
	_ = s.http.Listener.Close()
	s.Forget()
	s.http.CloseClientConnections()
	s.http.Close()
}

func (s *Server) locked(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

// Change edits the behaviour, and tells no client.
func (s *Server) Change(edit func(*Behaviour)) { s.locked(func() { edit(&s.behaviour) }) }

func (s *Server) now() Behaviour {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.behaviour
}

// Announce tells each session that the tools have changed, as soon as it listens.
func (s *Server) Announce() {
	s.locked(func() {
		for _, session := range s.sessions {
			session.push(notification("notifications/tools/list_changed", object{}))
		}
	})
}

// Forget drops every session, as a restart would. It leaves their streams open, so
// that a client finds out only by asking.
func (s *Server) Forget() { s.locked(func() { clear(s.sessions) }) }

// Requests returns those of the methods, or all, oldest first.
func (s *Server) Requests(methods ...string) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r Request) bool { return len(methods) > 0 && !slices.Contains(methods, r.Method) })
}

// Sessions counts those that are open.
func (s *Server) Sessions() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.sessions)
}

// Await waits until holds does, looking again after each change.
func (s *Server) Await(ctx context.Context, holds func() bool) error {
	for {
		s.mu.Lock()
		changed := s.changed
		s.mu.Unlock()
		if holds() {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Violations lists the rules that clients broke.
func (s *Server) Violations() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.violations)
}

func (s *Server) newSession() (id string, opened *session) {
	opened = &session{outbox: make(chan string, 64), ids: map[string]bool{}}
	s.locked(func() {
		s.opened++
		id = "session-" + strconv.Itoa(s.opened)
		s.sessions[id] = opened
	})
	return id, opened
}

type object = map[string]any

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("a test gave the fake MCP server bad JSON: %v", err))
	}
	return string(text)
}

func notification(method string, params object) string {
	return encode(object{"jsonrpc": "2.0", "method": method, "params": params})
}
