// Package fakes3 runs S3 servers on loopback for tests and benchmarks: gofakes3
// in this process, or a real SeaweedFS. Both sit behind a front that counts
// requests and can stage outages.
//
// Not for import outside this module.
package fakes3

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"sync"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// The one bucket of every Server, and the keys that open it.
const (
	Bucket          = "replicas"
	AccessKeyID     = "test-access-key"
	SecretAccessKey = "test-secret-key"
)

// Interceptor handles a request in place of the store, to which it may pass it on.
type Interceptor func(w http.ResponseWriter, r *http.Request, store http.Handler)

// Server is a running S3 server.
type Server struct {
	// Endpoint is the front's address, http://127.0.0.1:PORT.
	Endpoint string

	store     http.Handler
	front     *http.Server
	stopStore func()

	mu        sync.Mutex
	down      bool
	intercept Interceptor
	requests  map[string]int
}

// New starts gofakes3, which keeps objects in memory and checks no signatures.
func New() (*Server, error) {
	backend := s3mem.New()
	if err := backend.CreateBucket(Bucket); err != nil {
		return nil, err
	}
	return serve(gofakes3.New(backend, gofakes3.WithoutVersioning()).Server(), func() {})
}

// Start is New for a test, which closes the server when it ends.
func Start(t testing.TB) *Server {
	t.Helper()
	s, err := New()
	if err != nil {
		t.Fatalf("start gofakes3: %v", err)
	}
	t.Cleanup(s.Close)
	return s
}

// Front returns another way in to the same store, with its own counts and
// outages, so that one client can be cut off while others are not. Closing it
// leaves the store running.
func (s *Server) Front() (*Server, error) { return serve(s.store, func() {}) }

func serve(store http.Handler, stopStore func()) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		stopStore()
		return nil, err
	}
	s := &Server{Endpoint: "http://" + listener.Addr().String(), store: store, stopStore: stopStore, requests: map[string]int{}}
	s.front = &http.Server{Handler: http.HandlerFunc(s.handle)}
	go func() { _ = s.front.Serve(listener) }()
	return s, nil
}

func (s *Server) handle(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests[kind(r)]++
	down, intercept := s.down, s.intercept
	s.mu.Unlock()
	// Like S3, act only on whole requests, and on those even if the client has since died.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	switch {
	case down:
		w.WriteHeader(http.StatusServiceUnavailable)
		_, _ = io.WriteString(w, `<Error><Code>ServiceUnavailable</Code><Message>staged outage</Message></Error>`)
	case intercept != nil:
		intercept(w, r, s.store)
	default:
		s.store.ServeHTTP(w, r)
	}
}

func kind(r *http.Request) string {
	switch query := r.URL.Query(); {
	case query.Has("list-type"):
		return "LIST"
	case query.Has("delete"):
		return "DELETE"
	}
	return r.Method
}

// URL returns the replica URL of a prefix in the bucket.
func (s *Server) URL(prefix string) string {
	return "s3://" + Bucket + "/" + prefix + "?endpoint=" + s.Endpoint + "&region=us-east-1"
}

// Env returns the variables that a client needs, as NAME=value. They also keep
// the AWS SDK away from the instance metadata service.
func (s *Server) Env() []string {
	return []string{
		"AWS_ACCESS_KEY_ID=" + AccessKeyID, "AWS_SECRET_ACCESS_KEY=" + SecretAccessKey,
		"AWS_SESSION_TOKEN=", "AWS_CA_BUNDLE=", "AWS_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true",
	}
}

// SetDown starts or ends an outage, during which every request gets a 503.
func (s *Server) SetDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = down
}

// Intercept sends every later request to fn; nil ends that.
func (s *Server) Intercept(fn Interceptor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = fn
}

// Requests returns the requests so far by kind: GET, HEAD, PUT, POST, LIST and DELETE.
func (s *Server) Requests() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.requests)
}

// Close stops the server.
func (s *Server) Close() {
	_ = s.front.Close()
	s.stopStore()
}

// freePorts returns distinct loopback ports that were free a moment ago.
func freePorts(n int) (ports []int, err error) {
	for range n {
		listener, listenErr := net.Listen("tcp", "127.0.0.1:0")
		if listenErr != nil {
			return nil, listenErr
		}
		defer func() { err = errors.Join(err, listener.Close()) }()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}
