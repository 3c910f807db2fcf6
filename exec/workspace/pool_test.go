package workspace

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"
)

func TestFoldersAreBoundedAndDeleted(t *testing.T) {
	d := newDesk(t, Config{})
	for range maxIdle + 2 {
		d.of = d.newAgent()
		d.begin().end()
	}
	d.awaitFolders(maxIdle)

	s := d.begin()
	d.pool.Forget(d.of.AgentID)
	s.end()
	d.awaitFolders(maxIdle - 1)

	s = d.begin()
	s.put(strings.Repeat("d/", 1000)+"half-done", "x")
	s.stop()
	s.Close()
	d.awaitFolders(maxIdle - 1)
	d.wantEqual("memory after a call that was stopped", d.inMemory(), "")

	d.pool.Close()
	d.check(os.Mkdir(d.pool.config.Dir+"/someone else's", 0o700))
	d.pool = NewPool(d.pool.config)
	d.awaitFolders(1)
}

func TestClearingTheCacheByHandDeletesNoMemory(t *testing.T) {
	d := newDesk(t, Config{})
	d.write("note", "kept")
	for _, clear := range []func(*session) string{
		func(s *session) string { return s.at("note") }, func(s *session) string { return d.pool.config.Dir },
	} {
		s := d.begin()
		s.end()
		time.Sleep(20 * time.Millisecond) // a tick of the file system's clock
		d.check(os.RemoveAll(clear(s)))
		d.wantNextCallSeesMemory()
	}
	s := d.begin()
	d.check(os.RemoveAll(d.pool.config.Dir))
	if s.end().Unsaved == nil {
		t.Error("a folder that vanished mid-call was committed")
	}
	d.wantEqual("memory", d.inMemory(), "-rw-r--r-- note kept")
}

func TestAFullDiskEvictsAndThenRefuses(t *testing.T) {
	d := newDesk(t, Config{})
	d.begin().end()
	d.pool.config.MinFreeMiB = 1 << 30
	_, err := d.pool.Checkout(t.Context(), d.of.Owner, d.newAgent().AgentID, nil)
	if err == nil || !strings.Contains(err.Error(), "--min-free-disk-mib") {
		t.Fatalf("the checkout gave %v", err)
	}
	d.awaitFolders(0)
}

func TestTurns(t *testing.T) {
	d := newDesk(t, Config{})
	var ends []func()
	gets := func(agentID, sessionID string, want bool) {
		t.Helper()
		ctx := t.Context()
		if !want {
			var cancel func()
			ctx, cancel = context.WithTimeout(ctx, watchInterval)
			defer cancel()
		}
		end, err := d.pool.Turn(ctx, agentID, sessionID)
		if errors.Is(err, context.DeadlineExceeded) == want {
			t.Fatalf("the turn of %s in %q gave %v", agentID, sessionID, err)
		}
		if want {
			ends = append(ends, end)
		}
	}
	gets("a", "1", true)
	gets("a", "1", false)
	gets("a", "2", true)
	gets("a", "", true)
	gets("a", "", true)
	gets("a", "3", false)
	gets("b", "4", true)
	for _, end := range ends {
		end()
	}
	d.wantEqual("the keys left", len(d.pool.sessions.lines)+len(d.pool.agents.lines), 0)
}
