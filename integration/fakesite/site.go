// Package fakesite is a Seed site on loopback, as strict as a real one. It shares
// no code with wire/hypermedia, so that it can catch that package's faults.
//
// Like a real site it verifies a blob by encoding it again, takes a request of
// at most 4 MiB whole or not at all, stores a Ref without permission to no
// effect, and fills pages of its feed with entries that give no event. An
// [Author] puts content on it, and a [Fault] makes it misbehave.
//
// Not for import outside this module.
package fakesite

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
)

// MaxRequest is the most bytes that a POST may carry.
const MaxRequest = 4 << 20

// Site is a running site.
type Site struct {
	// URL is what --hm-server-url takes.
	URL string

	server *httptest.Server

	mu           sync.Mutex
	requests     map[string]int
	faults       []*installedFault
	blobs        map[string]*stored    // by CID
	arrivals     []*stored             // oldest first
	refs         map[address][]*Ref    // in order of arrival
	firstAddress map[string]address    // where each genesis was first placed
	comments     map[string][]*Comment // the blobs of each record id
	contacts     map[string][]*Contact
	profiles     map[string][]*Profile    // by account
	capabilities map[string][]*Capability // by issuer
	feed         []entry                  // oldest first
	heldMentions *[]entry
	domains      map[string]string // accounts by host name
	space        UID               // served at the site's own paths
}

// New starts an empty site. The caller closes it.
func New() *Site {
	s := &Site{
		requests: map[string]int{}, blobs: map[string]*stored{}, domains: map[string]string{},
		refs: map[address][]*Ref{}, firstAddress: map[string]address{}, comments: map[string][]*Comment{},
		contacts: map[string][]*Contact{}, profiles: map[string][]*Profile{}, capabilities: map[string][]*Capability{},
	}
	s.server = httptest.NewServer(http.HandlerFunc(s.intercept))
	s.URL = s.server.URL
	return s
}

// Start starts an empty site that ends with the test.
func Start(t testing.TB) *Site {
	s := New()
	t.Cleanup(s.Close)
	return s
}

// Flag points a server at the site.
func (s *Site) Flag() string { return "--hm-server-url=" + s.URL }

// Close stops the site, and cuts off the requests that a fault holds.
func (s *Site) Close() {
	s.server.CloseClientConnections()
	s.server.Close()
}

// object is a JSON object of an answer.
type object = map[string]any

// queries are the GET keys. Each runs with the mutex held.
var queries = map[string]func(*Site, url.Values) (any, error){
	"Resource":         (*Site).answerResource,
	"Account":          (*Site).answerAccount,
	"Comment":          (*Site).answerComment,
	"ListComments":     (*Site).answerListComments,
	"AccountContacts":  (*Site).answerAccountContacts,
	"ListChanges":      (*Site).answerListChanges,
	"ListCapabilities": (*Site).answerListCapabilities,
	"Query":            (*Site).answerQuery,
	"ListEvents":       (*Site).answerListEvents,
	"Search":           (*Site).answerSearch,
	"GetDomain":        (*Site).answerGetDomain,
}

// actions are the POST keys. Each runs with the mutex held, and adds its own envelope if it has one.
var actions = map[string]func(*Site, []byte) (any, error){
	"PublishBlobs":                (*Site).answerPublishBlobs,
	"QueryDocuments":              (*Site).answerQueryDocuments,
	"ListDocumentAttributeNames":  (*Site).answerAttributeNames,
	"ListDocumentAttributeValues": (*Site).answerAttributeValues,
}

// refusal is an error whose status is not 500.
type refusal struct {
	status int
	text   string
}

func (r refusal) Error() string { return r.text }

// keyOf names a request: its API key, or "ipfs".
func keyOf(r *http.Request) string {
	if strings.HasPrefix(r.URL.Path, "/ipfs/") {
		return "ipfs"
	}
	return strings.TrimPrefix(r.URL.Path, "/api/")
}

func (s *Site) serve(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodOptions {
		s.serveOptions(w, r)
		return
	}
	if keyOf(r) == "ipfs" {
		s.serveFile(w, strings.TrimPrefix(r.URL.Path, "/ipfs/"))
		return
	}
	status := http.StatusOK
	answer, err := s.answer(r)
	if err != nil {
		status, answer = http.StatusInternalServerError, object{"error": err.Error()}
		if refused, ok := errors.AsType[refusal](err); ok {
			status = refused.status
		}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // fails when the client has gone
}

func (s *Site) answer(r *http.Request) (any, error) {
	key := keyOf(r)
	body, err := io.ReadAll(io.LimitReader(r.Body, MaxRequest+1))
	if err != nil {
		return nil, err
	}
	if len(body) > MaxRequest {
		_, _ = io.Copy(io.Discard, r.Body) // so that the client gets to read the answer
		return nil, fmt.Errorf("[resource_exhausted] grpc: received message larger than max (%d)", MaxRequest)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case r.Method == http.MethodGet && queries[key] != nil:
		result, err := queries[key](s, r.URL.Query())
		return object{"json": result}, err
	case r.Method == http.MethodPost && actions[key] != nil:
		if r.Header.Get("Content-Type") != "application/cbor" {
			return nil, refusal{http.StatusBadRequest, "Expected application/cbor"}
		}
		return actions[key](s, body)
	}
	return nil, refusal{http.StatusNotFound, "Unknown query key: " + key}
}

// text reads a parameter as a real site does: as JSON if it is that.
func text(query url.Values, name string) string {
	var decoded string
	if json.Unmarshal([]byte(query.Get(name)), &decoded) == nil {
		return decoded
	}
	return query.Get(name)
}
