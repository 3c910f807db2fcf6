package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/principal"
)

// Requests are plain maps, so that they can be wrong and owe nothing to wire/api.
type (
	obj  = map[string]any
	list = []any
)

// absent, as a value given to with, removes the key.
type absent struct{}

func with(base, changes obj) obj {
	changed := maps.Clone(base)
	maps.Copy(changed, changes)
	maps.DeleteFunc(changed, func(_ string, value any) bool { return value == absent{} })
	return changed
}

// at follows a path such as "events.0.id". It gives nil where the path ends early.
func at(value any, path string) any {
	for key := range strings.SplitSeq(path, ".") {
		if items, ok := value.(list); ok {
			i, err := strconv.Atoi(key)
			if err != nil || i >= len(items) {
				return nil
			}
			value = items[i]
		} else {
			fields, _ := value.(obj)
			value = fields[key]
		}
	}
	return value
}

// A step is one thing that a server did.
type step struct {
	label string
	value any
}

// A side is one sequence being played against one server.
type side struct {
	ctx   context.Context
	url   string
	steps []step
	// names holds what to call each id and address that differs between servers.
	names map[string]string
	// served holds the actions that succeeded.
	served   map[string]bool
	failure  error
	cleanups []func()

	mu       sync.Mutex
	lastSent int64
}

type abort struct{ error }

func play(ctx context.Context, url string, sequence func(*side)) (s *side) {
	ctx, cancel := context.WithTimeout(ctx, harness.Patience)
	s = &side{ctx: ctx, url: url, names: map[string]string{}, served: map[string]bool{}}
	defer func() {
		cancel()
		for _, cleanup := range slices.Backward(s.cleanups) {
			cleanup()
		}
		switch cause := recover().(type) {
		case nil:
		case abort:
			s.failure = cause.error
		default:
			panic(cause)
		}
	}()
	sequence(s)
	return s
}

// must ends the sequence on an error.
func must(err error) {
	if err != nil {
		panic(abort{err})
	}
}

func await[T any](s *side, what string, from <-chan T) (value T) {
	select {
	case value = <-from:
	case <-s.ctx.Done():
		must(fmt.Errorf("waiting for %s: %w", what, s.ctx.Err()))
	}
	return value
}

func (s *side) record(label string, value any) {
	if slices.ContainsFunc(s.steps, func(other step) bool { return other.label == label }) {
		panic("two steps are labelled " + label)
	}
	s.steps = append(s.steps, step{label, value})
}

// name returns the id at a path of an answer, and has it shown under a name.
func (s *side) name(name string, answer any, path string) string {
	id, _ := at(answer, path).(string)
	if id == "" {
		must(fmt.Errorf("no %s for %s in %v", path, name, answer))
	}
	s.names[id] = name
	return id
}

// now waits for a new millisecond, so that no two things tie on their times.
func (s *side) now() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	time.Sleep(time.Millisecond)
	s.lastSent = max(s.lastSent+1, time.Now().UnixMilli())
	return s.lastSent
}

// exchange returns the status, the decoded body and the headers of a response.
func (s *side) exchange(method, path string, header http.Header, body []byte) (obj, http.Header, error) {
	request, err := http.NewRequestWithContext(s.ctx, method, s.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, nil, err
	}
	maps.Copy(request.Header, header)
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(response.Body)
	var decoded any
	switch mediaType := mediaTypeOf(response.Header); {
	case err != nil || len(data) == 0:
	case mediaType == "application/cbor":
		err = dagcbor.Unmarshal(data, &decoded)
	case mediaType == "application/json":
		err = json.Unmarshal(data, &decoded)
	default:
		decoded = obj{"message": string(data)}
	}
	return obj{"status": response.StatusCode, "body": decoded}, response.Header, err
}

func mediaTypeOf(header http.Header) string {
	mediaType, _, _ := strings.Cut(header.Get("Content-Type"), ";")
	return mediaType
}

var cborHeader = http.Header{"Content-Type": {"application/cbor"}}

// post records the answer to a body on the action route, and returns its body.
func (s *side) post(label string, body []byte) any {
	answer, _, err := s.exchange(http.MethodPost, "/api/message", cborHeader, body)
	must(err)
	s.record(label, answer)
	return answer["body"]
}

// An account signs actions. Its extra keys go into every envelope.
type account struct {
	*side
	key   principal.Key
	id    string
	extra obj
}

func (s *side) account(name string) *account {
	key := principal.GenerateKey()
	s.names[key.String()] = name
	return &account{side: s, key: key, id: key.String(), extra: obj{}}
}

// adding returns the same signer with more keys in its envelopes.
func (a *account) adding(extra obj) *account {
	return &account{a.side, a.key, a.id, with(a.extra, extra)}
}

func (a *account) principal() []byte {
	p := a.key.Principal()
	return p[:]
}

func encode(value any) []byte {
	data, err := dagcbor.Marshal(value)
	must(err)
	return data
}

// sign adds a signature to an envelope or a capability.
func (a *account) sign(fields obj) obj {
	fields = with(obj{"signer": a.principal(), "sig": make([]byte, 64)}, fields)
	return with(fields, obj{"sig": a.key.Sign(encode(fields))})
}

func (a *account) envelope(action string, fields obj) obj {
	return a.sign(with(obj{
		"type": "AgentsAction", "account": a.principal(), "action": with(obj{"_": action, "ts": a.now()}, fields),
	}, a.extra))
}

// begin sends an action. The function that it returns waits for the answer and,
// unless label is empty, records it.
func (a *account) begin(label, action string, fields obj) func() any {
	body, done := encode(a.envelope(action, fields)), make(chan error, 1)
	var answer obj
	go func() {
		var err error
		answer, _, err = a.exchange(http.MethodPost, "/api/message", cborHeader, body)
		done <- err
	}()
	return func() any {
		must(<-done)
		if answer["status"] == http.StatusOK {
			a.served[action] = true
		}
		if label != "" {
			a.record(action+" "+label, answer)
		}
		return answer["body"]
	}
}

// do sends an action, records its answer and returns the body.
func (a *account) do(label, action string, fields obj) any { return a.begin(label, action, fields)() }

// setUp sends an action that must succeed, and that another sequence compares.
func (a *account) setUp(action string, fields obj) any {
	body := a.do("", action, fields)
	if at(body, "_") == "Error" {
		must(fmt.Errorf("%s: %v", action, at(body, "message")))
	}
	return body
}

// vary sends an action once for each variation of its fields, in the order of their labels.
func (a *account) vary(action string, base obj, variations map[string]obj) {
	for _, label := range slices.Sorted(maps.Keys(variations)) {
		a.do(label, action, with(base, variations[label]))
	}
}

// pause spaces out polls. The next request fails once the sequence's time is up.
func (s *side) pause() { time.Sleep(10 * time.Millisecond) }
