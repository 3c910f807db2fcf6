package fakemcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const (
	version       = "2025-06-18"
	sessionHeader = "Mcp-Session-Id"
)

type session struct {
	outbox chan string
	// stream ends with an SSE session's stream.
	stream context.Context
	ready  bool
	ids    map[string]bool
}

func (s *session) push(message string) {
	select {
	case s.outbox <- message:
	default:
	}
}

func (s *Server) find(id string) *session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sessions[id]
}

func writeEvent(w http.ResponseWriter, event, data string) {
	_, _ = fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event, data)
	_ = http.NewResponseController(w).Flush()
}

func relay(w http.ResponseWriter, r *http.Request, from *session) {
	for {
		select {
		case message := <-from.outbox:
			writeEvent(w, "message", message)
		case <-r.Context().Done():
			return
		}
	}
}

func (s *Server) listen(w http.ResponseWriter, r *http.Request) {
	found := s.find(r.Header.Get(sessionHeader))
	if found == nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	_ = http.NewResponseController(w).Flush()
	relay(w, r, found)
}

func (s *Server) end(_ http.ResponseWriter, r *http.Request) {
	s.locked(func() { delete(s.sessions, r.Header.Get(sessionHeader)) })
}

func (s *Server) openStream(w http.ResponseWriter, r *http.Request) {
	id, opened := s.newSession()
	s.locked(func() { opened.stream = r.Context() })
	defer s.locked(func() { delete(s.sessions, id) })
	w.Header().Set("Content-Type", "text/event-stream")
	writeEvent(w, "endpoint", cmp.Or(s.now().Endpoint, "/messages?session="+id))
	relay(w, r, opened)
}

func (s *Server) post(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler) // half a request has no effect
	}
	var message struct {
		Request
		JSONRPC string
	}
	err = json.Unmarshal(body, &message)
	request, overSSE := message.Request, r.URL.Path == "/messages"
	request.Header, request.Session = r.Header, cmp.Or(r.Header.Get(sessionHeader), r.URL.Query().Get("session"))
	s.locked(func() { s.requests = append(s.requests, request) })
	if intercept := s.now().Intercept; intercept != nil && intercept(w, request) {
		return
	}
	in := s.find(request.Session)
	if request.Session != "" && in == nil && (overSSE || request.Method != "initialize") {
		http.NotFound(w, r)
		return
	}
	broken := "the body is not JSON-RPC 2.0"
	if err == nil && message.JSONRPC == "2.0" {
		s.locked(func() { broken = check(request, in, overSSE) })
	}
	if broken != "" {
		s.locked(func() { s.violations = append(s.violations, request.Method+": "+broken) })
		http.Error(w, broken, http.StatusBadRequest)
		return
	}
	switch {
	case request.ID == nil:
		w.WriteHeader(http.StatusAccepted)
	case overSSE:
		w.WriteHeader(http.StatusAccepted)
		go func() { in.push(s.answer(in.stream, request, in.push)) }()
	case request.Method == "tools/call":
		w.Header().Set("Content-Type", "text/event-stream")
		send := func(message string) { writeEvent(w, "message", message) }
		send(s.answer(r.Context(), request, send))
	default:
		if request.Method == "initialize" {
			id, _ := s.newSession()
			w.Header().Set(sessionHeader, id)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, s.answer(r.Context(), request, nil))
	}
}

// check returns the rule that a message breaks, if any, and moves its session on.
func check(r Request, in *session, overSSE bool) string {
	accept := r.Header.Get("Accept")
	switch {
	case r.Header.Get("Content-Type") != "application/json":
		return "the content type is not JSON"
	case !overSSE && (!strings.Contains(accept, "application/json") || !strings.Contains(accept, "text/event-stream")):
		return "it does not accept both JSON and events"
	case r.Method == "initialize" && !overSSE && r.Session != "":
		return "it carries an old session"
	case r.Method == "initialize":
		return ""
	case in == nil:
		return "it has no session"
	case !overSSE && r.Header.Get("Mcp-Protocol-Version") != version:
		return "it does not name the version that was agreed"
	case r.Method == "notifications/initialized":
		in.ready = true
	case !in.ready:
		return "it comes before notifications/initialized"
	case r.ID != nil && in.ids[string(r.ID)]:
		return "its id has been used in this session"
	}
	in.ids[string(r.ID)] = true
	return ""
}

func (s *Server) answer(ctx context.Context, r Request, send func(string)) string {
	b, result := s.now(), ""
	switch r.Method {
	case "initialize":
		result = encode(object{
			"protocolVersion": version, "capabilities": object{"tools": object{"listChanged": true}}, "serverInfo": object{"name": "fake", "version": "1"},
		})
	case "tools/list":
		result = b.page(r.Params)
	case "tools/call":
		call := &Call{Params: r.Params, Context: ctx, send: send}
		_ = json.Unmarshal(r.Params, call) // a call without a name finds no tool
		if at := slices.IndexFunc(b.Tools, func(t Tool) bool { return t.Name == call.Name }); at >= 0 && b.Tools[at].Run != nil {
			result = b.Tools[at].Run(call)
		} else if at >= 0 {
			result = Text(call.Name + " " + string(call.Arguments))
		}
	}
	if result == "" {
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32602,"message":"no such method or tool"}}`, r.ID)
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, r.ID, result)
}

func (b Behaviour) page(params json.RawMessage) string {
	var asked struct{ Cursor string }
	_ = json.Unmarshal(params, &asked) // there may be none
	start, _ := strconv.Atoi(asked.Cursor)
	end := min(start+cmp.Or(b.PageSize, len(b.Tools)), len(b.Tools))
	listed := []object{}
	for _, t := range b.Tools[min(start, end):end] {
		listed = append(listed, object{
			"name": t.Name, "description": t.Description, "inputSchema": json.RawMessage(cmp.Or(t.Schema, `{"type":"object"}`)),
			"annotations": object{"readOnlyHint": t.ReadOnly, "idempotentHint": t.Idempotent},
		})
	}
	page := object{"tools": listed}
	if b.StuckCursor {
		page["nextCursor"] = "0"
	} else if end < len(b.Tools) {
		page["nextCursor"] = strconv.Itoa(end)
	}
	return encode(page)
}
