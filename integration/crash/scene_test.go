package crash

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/seed-agents/seed-agents/integration/fakes3"
)

// scene is a world with one session and no faults but those that a test stages.
type scene struct {
	*conversation
	t     *testing.T
	posts sync.WaitGroup
}

func newScene(t *testing.T, mode string) *scene {
	t.Helper()
	w, err := newWorld(t.Context(), Config{Binary: binary, Dir: t.ArtifactDir(), Store: fakes3.Start(t), Durability: mode, Promise: mode})
	check(t, err)
	s := &scene{t: t}
	t.Cleanup(func() {
		w.close()
		s.posts.Wait()
		if t.Failed() {
			for _, process := range w.processes {
				t.Log(process.Log())
			}
		}
	})
	check(t, w.start())
	a, err := w.newActor("owner")
	check(t, err)
	if s.conversation = a.newConversation(); s.conversation == nil {
		t.Fatal("no session was made")
	}
	return s
}

// begin posts a message with one round of parallel calls, and does not wait for its answer.
func (s *scene) begin(classes ...string) *message {
	m := s.compose(classes)
	s.posts.Go(func() { s.post(m) })
	return m
}

// beginHeld is begin, and returns once the receiver holds each call of the held
// classes and every other call has its result.
func (s *scene) beginHeld(held []string, others ...string) (*message, *hold) {
	s.t.Helper()
	h := s.receiver.hold(func(d delivery) bool { return slices.Contains(held, d.class) })
	m := s.begin(slices.Concat(held, others)...)
	for range held {
		check(s.t, s.await("a held call", h.arrived))
	}
	s.awaitCalls("result IS NOT NULL", len(others))
	return m, h
}

// countCalls reads the file, since no action shows that an intent is stored.
func (s *scene) countCalls(m *machine, condition string) (n int) {
	s.t.Helper()
	db, err := m.open()
	check(s.t, err)
	check(s.t, errors.Join(db.QueryRow("SELECT count(*) FROM tool_calls WHERE "+condition).Scan(&n), db.Close()))
	return n
}

func (s *scene) awaitCalls(condition string, want int) {
	s.t.Helper()
	check(s.t, s.poll(10*time.Millisecond, func() bool { return s.countCalls(s.ready(), condition) == want }))
}

func (s *scene) awaitHangUp(h *hold) {
	s.t.Helper()
	check(s.t, s.poll(time.Millisecond, func() bool { return h.held.Load() == 0 }))
	h.release()
}

// fate is how often a call happened, and what its error says. No error is "".
type fate struct {
	times int
	says  string
}

// wantFates lets the turn end, checks each of its calls by class, and audits the session.
func (s *scene) wantFates(m *message, want map[string]fate) {
	s.t.Helper()
	s.posts.Wait()
	s.awaitRest()
	s.post(s.compose()) // the provider must accept the history
	log := s.transcript()
	if log == nil {
		s.t.Fatal("the session is gone")
	}
	for _, meant := range m.Rounds[0] {
		logged := log.calls[meant.Label]
		if len(logged) != 1 || len(logged[0].results) != 1 {
			s.t.Fatalf("the %s call is not in the log once with one result: %+v", meant.Class, logged)
		}
		got, expected := fate{len(s.traces(meant)), logged[0].results[0].Error}, want[meant.Class]
		if got.times != expected.times || !strings.Contains(got.says, expected.says) || expected.says == "" && got.says != "" {
			s.t.Errorf("the %s call ended as %+v, want %+v", meant.Class, got, expected)
		}
	}
	s.audit()
	s.receiver.audit(s.Report)
	s.auditLogs()
	wantClean(s.t, s.Report)
	if refused := s.model.Rejections(); len(refused) > 0 {
		s.t.Errorf("the provider refused requests: %q", refused)
	}
}

func (s *scene) wantNoEffects(m *message) {
	s.t.Helper()
	for _, meant := range m.Rounds[0] {
		if sent := s.receiver.deliveries(meant.Label); meant.Class != repeatable && len(sent) > 0 {
			s.t.Errorf("an effect left the server: %+v", sent)
		}
	}
}
