package crash

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
)

var (
	afterInterruption = map[string]fate{atomicClass: {1, ""}, repeatable: {2, ""}, keyed: {2, ""}, unsafe: {1, saysUnknown}}
	undisturbed       = map[string]fate{atomicClass: {1, ""}, repeatable: {1, ""}, keyed: {1, ""}, unsafe: {1, ""}}
)

func TestCallsInterruptedInFlight(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		mode   string
		victim victim
	}{
		"kill":                  {"replica", server},
		"power cut":             {"local", both},
		"wipe":                  {"replica", disk},
		"wipe in effects mode":  {"effects", disk},
		"shutdown that cuts it": {"replica", orderly},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, test.mode)
			m, h := s.beginHeld(classes, atomicClass)
			check(t, s.strike(test.victim))
			s.awaitHangUp(h)
			check(t, s.start())
			s.wantFates(m, afterInterruption)
		})
	}
}

func TestAnUnsafeCallMarkedAtLeastOnceRunsAgain(t *testing.T) {
	t.Parallel()
	s := newScene(t, "replica")
	c, err := s.machine().Client(s.key)
	check(t, err)
	agents, err := client.Call(s.ctx, c, &api.ListAgents{})
	check(t, err)
	agent := agents.Agents[0]
	agent.Definition.AtLeastOnce = &[]string{"test_effect_unsafe"}
	_, err = client.Call(s.ctx, c, &api.UpdateAgent{AgentID: agent.ID, Definition: agent.Definition})
	check(t, err)

	m, h := s.beginHeld(classes, atomicClass)
	check(t, s.strike(server))
	s.awaitHangUp(h)
	check(t, s.start())
	s.posts.Wait()
	s.awaitRest()
	log := s.transcript()
	for _, meant := range m.Rounds[0] {
		if meant.Class != unsafe {
			continue
		}
		if sent, results := s.receiver.deliveries(meant.Label), log.calls[meant.Label][0].results; len(sent) != 2 || sent[0].key != sent[1].key ||
			len(results) != 1 || results[0].Error != "" {
			t.Errorf("it arrived as %+v, and ended as %+v", sent, results)
		}
	}
}

func TestStopWithCallsInFlight(t *testing.T) {
	t.Parallel()
	s := newScene(t, "replica")
	m, h := s.beginHeld(classes, atomicClass)
	s.post(s.compose()) // a message between the calls and their results
	s.stop()
	s.awaitHangUp(h)
	// A restart must not bring the calls back.
	check(t, s.strike(both))
	check(t, s.start())
	s.wantFates(m, map[string]fate{atomicClass: {1, ""}, repeatable: {1, saysNoEffect}, keyed: {1, saysUnknown}, unsafe: {1, saysUnknown}})
}

func TestShutdownLetsEffectsFinish(t *testing.T) {
	t.Parallel()
	s := newScene(t, "replica")
	reads := s.receiver.hold(func(d delivery) bool { return d.class == repeatable })
	effects := s.receiver.hold(func(delivery) bool { return true })
	m := s.begin(classes...)
	for _, h := range []*hold{reads, effects, effects} {
		check(t, s.await("a held call", h.arrived))
	}
	process := s.machine().Process()
	s.setServing(nil)
	check(t, process.Signal(syscall.SIGTERM))
	s.awaitHangUp(reads) // so the jobs have been told to stop
	effects.release()
	check(t, process.Wait())

	check(t, s.start())
	s.wantFates(m, map[string]fate{repeatable: {2, ""}, keyed: {1, ""}, unsafe: {1, ""}})
}

// beginInOutage returns once the effects wait for the store and the other calls are done.
func (s *scene) beginInOutage() *message {
	s.t.Helper()
	s.Store.SetDown(true)
	m := s.begin(atomicClass, repeatable, keyed, unsafe)
	s.awaitCalls("class IS NOT NULL", 2)
	s.awaitCalls("result IS NOT NULL", 2)
	return m
}

func TestEffectsWaitOutAnOutage(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"replica", "effects"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, mode)
			m := s.beginInOutage()
			c, err := s.machine().Client(s.key)
			check(t, err)
			check(t, s.poll(20*time.Millisecond, func() bool {
				health, err := c.Health(s.ctx)
				return err == nil && health.Replica.LeaseExpiresAt < time.Now().UnixMilli()
			}))
			s.wantNoEffects(m)
			s.Store.SetDown(false)
			s.wantFates(m, undisturbed)
		})
	}
}

// An unsafe call that is known not to have started is not given up as unknown.
func TestShutdownWhileEffectsWaitForTheStore(t *testing.T) {
	t.Parallel()
	s := newScene(t, "effects")
	m := s.beginInOutage()
	if err := s.strike(orderly); err == nil || !strings.Contains(err.Error(), "did not reach the replica") {
		t.Errorf("a shutdown that could not upload ended with %v", err)
	}
	s.wantNoEffects(m)
	s.Store.SetDown(false)
	check(t, s.start())
	s.wantFates(m, undisturbed)
}

func TestStopWhileEffectsWaitForTheStore(t *testing.T) {
	t.Parallel()
	s := newScene(t, "effects")
	m := s.beginInOutage()
	s.stop()
	s.Store.SetDown(false)
	s.wantFates(m, map[string]fate{atomicClass: {1, ""}, repeatable: {1, ""}, keyed: {0, "stopped"}, unsafe: {0, "stopped"}})
}

func TestNoEffectLeavesAServerThatLostItsLease(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"replica", "effects", "local"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, mode)
			old, cutOff := s.machine(), s.Store
			cutOff.SetDown(true)
			front, err := cutOff.Front()
			check(t, err)
			t.Cleanup(front.Close)
			s.Store = front
			check(t, s.addMachine().Start())

			s.Store = cutOff
			m := s.beginInOutage() // on the old server, which does not know yet
			s.setServing(nil)
			cutOff.SetDown(false)
			if err := old.Process().Wait(); err == nil || !strings.Contains(old.Process().Log(), "only one server may write") {
				t.Errorf("the old server ended with %v", err)
			}
			s.wantNoEffects(m)
			// The calls did not fail: they are for whoever goes on from this file.
			if open := s.countCalls(old, "result IS NULL"); open != 2 {
				t.Errorf("the old server left %d calls open, want 2", open)
			}
		})
	}
}
