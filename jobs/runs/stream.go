package runs

import (
	"strconv"
	"strings"
	"sync"

	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

func progress(run *store.Run, patch api.Patch) store.Progress {
	return store.Progress{RunPlace: run.Place(), SessionID: run.SessionID, PartialID: run.ID + "-" + strconv.Itoa(run.Rounds), Patch: patch}
}

func phase(name string) *api.Activity { return &api.Activity{Phase: name} }

// stream is the text of one round as subscribers have seen it.
//
// Clients only ever append deltas, so a retried request must not send its text
// again. It stays silent while it repeats what was shown, and for good if it
// differs; the assistant event then replaces what was shown.
type stream struct {
	run     *store.Run
	publish func(notice any)

	mu       sync.Mutex
	shown    strings.Builder
	position int // how far the current request has got
	silent   bool
}

func (s *stream) write(delta string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ahead := s.shown.String()[s.position:]
	repeated := min(len(delta), len(ahead))
	if s.silent = s.silent || delta[:repeated] != ahead[:repeated]; s.silent {
		return
	}
	s.position += len(delta)
	if delta = delta[repeated:]; delta == "" {
		return
	}
	if s.shown.Len() == 0 {
		s.publish(progress(s.run, api.Patch{Activity: phase(api.PhaseResponding)}))
	}
	s.shown.WriteString(delta)
	s.publish(progress(s.run, api.Patch{TextDelta: delta}))
}

// streams holds each executing run's latest stream, until the run finishes.
type streams struct {
	mu    sync.Mutex
	byRun map[string]*stream
}

// open returns the stream for the run's next request. live says whether the run
// is still going; it is asked under the lock so that forget cannot be missed.
func (all *streams) open(run *store.Run, publish func(any), live func() bool) *stream {
	all.mu.Lock()
	defer all.mu.Unlock()
	if s := all.byRun[run.ID]; s != nil && s.run.Rounds == run.Rounds {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.position, s.silent = 0, false
		return s
	}
	s := &stream{run: run, publish: publish, silent: !live()}
	if all.byRun == nil {
		all.byRun = map[string]*stream{}
	}
	if !s.silent {
		all.byRun[run.ID] = s
	}
	return s
}

// freeze silences the run's unanswered round, and returns the text it showed.
func (all *streams) freeze(run *store.Run) string {
	all.mu.Lock()
	defer all.mu.Unlock()
	s := all.byRun[run.ID]
	if s == nil || s.run.Rounds != run.Rounds {
		return ""
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.silent = true
	return strings.TrimSpace(s.shown.String())
}

func (all *streams) forget(runID string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.byRun, runID)
}
