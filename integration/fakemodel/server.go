// Package fakemodel is a strict fake of every model provider, for tests and
// benchmarks. One script serves them all: Chat Completions at Server.URL, and
// each vendor's own API at Server.Gateways.
//
// It listens on loopback and answers from a script. Like a real provider, it
// answers 400 to a malformed history, so a test fails where production would.
// It shares no code with the client that it checks.
//
// Not for import outside this module.
package fakemodel

import (
	"bytes"
	"cmp"
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
)

const maxRequestBytes = 256 << 20

// Server is a running fake provider.
type Server struct {
	// URL is the base URL to configure for the custom type. It ends in /v1.
	URL string

	script    func(*Request) Response
	apiKey    string
	awsKey    *awsKey
	issuer    *Issuer
	models    []string
	recording bool
	// reasoning is nil unless the server insists on getting it back.
	reasoning *reasoningLedger

	listener    *httptest.Server
	stop        context.CancelFunc
	accepted    atomic.Int64
	connections atomic.Int64

	mu         sync.Mutex
	requests   []*Request
	rejections []string
	// stored holds the conversations that the Responses API was asked to keep, by response id.
	stored sync.Map
}

// Option configures a Server.
type Option func(*Server)

// WithAPIKey makes the server answer 401 unless key comes in the vendor's header.
func WithAPIKey(key string) Option { return func(s *Server) { s.apiKey = key } }

// WithModels sets the models that are listed. The default is "fake". Requests may name any model.
func WithModels(ids ...string) Option { return func(s *Server) { s.models = ids } }

// WithoutRecording keeps Requests empty, so that a benchmark's memory stays flat.
func WithoutRecording() Option { return func(s *Server) { s.recording = false } }

// InsistOnReasoning makes the server refuse a history in which one of its own
// tool calls has lost its Response.Reasoning or Call.Signature.
func InsistOnReasoning() Option { return func(s *Server) { s.reasoning = new(reasoningLedger) } }

// Start serves script, which is called concurrently, once for each valid
// request. A script that blocks must return when the request's Context ends.
func Start(script func(*Request) Response, options ...Option) *Server {
	s := &Server{script: script, models: []string{"fake"}, recording: true}
	for _, option := range options {
		option(s)
	}
	var lifetime context.Context
	lifetime, s.stop = context.WithCancel(context.Background())
	s.listener = httptest.NewUnstartedServer(s.routes())
	s.listener.Config.BaseContext = func(net.Listener) context.Context { return lifetime }
	s.listener.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}
	s.listener.Start()
	s.URL = s.listener.URL + "/v1"
	return s
}

// Close cancels the requests in flight and waits for their scripts to return.
func (s *Server) Close() {
	s.stop()
	s.listener.CloseClientConnections()
	s.listener.Close()
}

// Requests returns the valid requests so far, in order of arrival.
func (s *Server) Requests() []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Rejections returns the reason for each request that was refused as invalid or unauthorized.
func (s *Server) Rejections() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.rejections)
}

// Count returns the number of valid requests so far, recorded or not.
func (s *Server) Count() int { return int(s.accepted.Load()) }

// Connections returns the number of TCP connections accepted so far.
func (s *Server) Connections() int { return int(s.connections.Load()) }

// ForgetResponses drops the stored responses, as a provider does after a while.
func (s *Server) ForgetResponses() { s.stored.Clear() }

func (s *Server) reject(w http.ResponseWriter, api *dialect, status int, reason string) {
	s.mu.Lock()
	s.rejections = append(s.rejections, reason)
	s.mu.Unlock()
	Response{Status: status, Error: &Error{Message: reason, Type: "invalid_request_error"}}.writeStatus(w, api)
}

func (s *Server) complete(w http.ResponseWriter, r *http.Request, to route) {
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), maxRequestBytes)+bytes.MinRead))
	if _, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, maxRequestBytes)); err != nil {
		// Not a rejection: crash tests kill clients in the middle of a request.
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if !s.admits(w, r, body.Bytes(), to) {
		return
	}
	request, err := s.parseRequest(r, body.Bytes(), to)
	if err == nil && s.reasoning != nil {
		err = s.reasoning.check(request)
	}
	if err != nil {
		s.reject(w, to.api, http.StatusBadRequest, err.Error())
		return
	}
	s.admit(request)
	response := s.script(request)
	if r.Context().Err() != nil {
		panic(http.ErrAbortHandler)
	}
	response.Calls, response.Usage = withDefaults(response.Calls, request.Number), cmp.Or(response.Usage, Usage{Input: 10, Output: 5})
	if s.reasoning != nil {
		s.reasoning.record(request.Model, response)
	}
	if response.Status != 0 {
		response.writeStatus(w, to.api)
		return
	}
	stream{w, request, to.api}.write(response, to.api.render(s, request, response))
}

func (s *Server) admit(request *Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	request.Number = int(s.accepted.Add(1))
	if s.recording {
		s.requests = append(s.requests, request)
	}
}
