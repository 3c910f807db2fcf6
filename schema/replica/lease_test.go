package replica

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/seed-agents/seed-agents/integration/fakes3"
	"github.com/seed-agents/seed-agents/schema/replica/internal/lease"
	"github.com/seed-agents/seed-agents/schema/replica/internal/local"
)

// longLease makes a test fail, by running out of patience, if anything waits for it to lapse.
const longLease = time.Hour

func (h *host) expectRows(tags []string) {
	h.t.Helper()
	contents(h.t, h.db)
	for _, tag := range tags {
		var n int
		must(h.t, h.db.QueryRow(`SELECT count(*) FROM notes WHERE tag = ?`, tag).Scan(&n))
		if n != 1 {
			h.t.Fatalf("the confirmed row %s is there %d times", tag, n)
		}
	}
}

func TestStandbyWaitsForRelease(t *testing.T) {
	eachStore(t, func(t *testing.T, url string) {
		first, second := newHost(t, url), newHost(t, url)
		first.cfg.LeaseTTL, second.cfg.LeaseTTL = longLease, time.Second
		first.start().ack("first")
		acquired := second.standby()
		// The lease, and a folder's lock, belong to the server and outlast its child.
		first.signalChild(syscall.SIGKILL)
		first.ack("first")
		if second.AwaitLease(briefly(t)) == nil {
			t.Fatal("a standby was told that it holds the lease")
		}
		if status := second.Status(); status.State != Standby || status.Holder != first.Status().Holder {
			t.Fatalf("the standby's status: %+v", status)
		}
		first.write("unsynced", 1, 10)
		first.shutDown()
		must(t, <-acquired)
		second.begin()
		second.ack("second")
		expectReplica(t, url, "first:2 second:1 unsynced:1")
	})
}

func TestRenewedLeaseIsNotTakenOver(t *testing.T) {
	eachS3(t, func(t *testing.T, s3 *fakes3.Server, prefix string) {
		first, second := newHost(t, s3.URL(prefix)), newHost(t, s3.URL(prefix))
		first.cfg.LeaseTTL = 3 * time.Second
		first.start()
		until := time.Now().Add(2*first.cfg.LeaseTTL + time.Second)
		second.standby()
		eventually(t, "the first lease has been outlived", func() bool {
			if status := second.Status(); status.State != Standby {
				t.Fatalf("the standby took a live lease: %+v", status)
			}
			return second.Status().LeaseExpiry.After(until)
		})
		// A new standby trusts the store's dates, so they must follow each renewal.
		if age := peek(t, first.cfg.URL).age; age >= first.cfg.LeaseTTL {
			t.Fatalf("the store calls a live lease %s old", age)
		}
	})
}

func TestKilledServerRestartsWithoutWaiting(t *testing.T) {
	eachStore(t, func(t *testing.T, url string) {
		h := newHost(t, url)
		h.cfg.LeaseTTL = longLease
		var acked []string
		for _, fate := range []string{"server", "both", "frozen child", "wipe"} {
			s := startServer(t, h.cfg)
			s.awaitAcks(5)
			if fate == "frozen child" {
				must(t, syscall.Kill(s.childPID, syscall.SIGSTOP))
			}
			s.signal(syscall.SIGKILL)
			if fate == "both" || fate == "wipe" {
				_ = syscall.Kill(s.childPID, syscall.SIGKILL)
			}
			s.wait()
			acked = append(acked, s.acked...)
			if asides := h.asides(); len(asides) > 0 {
				t.Fatalf("a restart moved the database aside: %v", asides)
			}
			if _, err := os.Stat("/proc/self/ns/pid"); fate == "wipe" && err == nil {
				eventually(t, "the disk is wiped", func() bool { return os.RemoveAll(h.dir()) == nil })
			}
		}
		h.start().expectRows(acked)
		h.ack("last")
		expectReplica(t, url, contents(t, h.db))
	})
}

// The orphan's lock went with the old directory, so nothing stops it before it thaws.
func TestThawedOrphanLeavesANewDirectoryAlone(t *testing.T) {
	t.Parallel()
	h := newHost(t, fakes3.Start(t).URL("db"))
	h.cfg.LeaseTTL = time.Second
	s := startServer(t, h.cfg)
	s.awaitAcks(5)
	must(t, syscall.Kill(s.childPID, syscall.SIGSTOP))
	s.signal(syscall.SIGKILL)
	s.wait()
	eventually(t, "the disk is wiped", func() bool { return os.RemoveAll(h.dir()) == nil })
	h.cfg.LeaseTTL = longLease
	h.start().ack("next")
	h.write("next", 1, 10)
	names := func() string {
		found, err := filepath.Glob(filepath.Join(h.dir(), ".*-litestream", "ltx", "0", "*"))
		state, stateErr := local.DB(h.cfg.DBPath).LoadState()
		must(t, errors.Join(err, stateErr))
		return fmt.Sprint(found, state)
	}
	before := names()
	must(t, syscall.Kill(s.childPID, syscall.SIGCONT))
	eventually(t, "the orphan has left", func() bool {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.childPID))
		return syscall.Kill(s.childPID, 0) != nil || strings.Contains(string(status), "zombie")
	})
	expect(t, "the new directory", names(), before)
	h.ack("next")
	h.expectRows(s.acked)
	expectReplica(t, h.cfg.URL, contents(t, h.db))
}

func TestCopiedDataDirectoryIsAnotherMachine(t *testing.T) {
	t.Parallel()
	url := fakes3.Start(t).URL("db")
	original, clone := newHost(t, url), newHost(t, url)
	original.start().shutDown()
	must(t, os.CopyFS(clone.dir(), os.DirFS(original.dir())))
	original.start().ack("original")
	clone.standby()
	if clone.AwaitLease(briefly(t)) == nil {
		t.Fatal("a copy of the data directory took a live lease")
	}
	original.ack("original")
}

func TestFrozenServerIsDisplaced(t *testing.T) {
	for _, frozen := range []string{"server", "both"} {
		t.Run(frozen, func(t *testing.T) {
			eachS3(t, func(t *testing.T, s3 *fakes3.Server, prefix string) {
				old, next := newHost(t, s3.URL(prefix)), newHost(t, s3.URL(prefix))
				old.cfg.LeaseTTL = 1500 * time.Millisecond
				s := startServer(t, old.cfg)
				s.awaitAcks(5)
				s.signal(syscall.SIGSTOP)
				if frozen == "both" {
					must(t, syscall.Kill(s.childPID, syscall.SIGSTOP))
				}
				next.start().ack("next")
				must(t, syscall.Kill(s.childPID, syscall.SIGCONT))
				s.signal(syscall.SIGCONT)
				if code := s.wait(); code != exitLost {
					t.Fatalf("the displaced server ended with %d", code)
				}
				next.ack("next")
				next.expectRows(s.acked)
				expectReplica(t, next.cfg.URL, contents(t, next.db))
			})
		})
	}
}

func TestFrozenChildCannotVouchForTheLease(t *testing.T) {
	t.Parallel()
	s3 := fakes3.Start(t)
	old, next := newHost(t, s3.URL("db")), newHost(t, front(t, s3).URL("db"))
	old.cfg.LeaseTTL = time.Second
	old.start().ack("old")
	old.signalChild(syscall.SIGSTOP)
	s3.SetDown(true) // Keeps a replacement child from renewing first on a slow machine.
	next.start().ack("next")
	old.write("late", 1, 10)
	if old.AwaitLease(briefly(t)) == nil {
		t.Fatal("AwaitLease passed after a takeover")
	}
	s3.SetDown(false)
	if err := old.Sync(patiently(t)); !errors.Is(err, ErrLost) {
		t.Fatalf("Sync after a takeover: %v", err)
	}
	if err := <-old.Lost(); !strings.Contains(err.Error(), next.Status().Holder) {
		t.Fatalf("the loss does not name the new holder: %v", err)
	}
	expectReplica(t, next.cfg.URL, "next:1 old:1")
}

// holdUpload cuts a host off, keeping its next upload in the network. The
// result delivers that upload and returns the store's answer.
func holdUpload(t *testing.T, s3 *fakes3.Server, h *host) func() int {
	held := make(chan func() int, 1)
	var once sync.Once
	s3.Intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Method != http.MethodPut || !strings.HasSuffix(r.URL.Path, ".ltx") {
			store.ServeHTTP(w, r)
			return
		}
		once.Do(func() {
			s3.SetDown(true)
			body, _ := io.ReadAll(r.Body)
			late := r.Clone(t.Context())
			late.Body = io.NopCloser(bytes.NewReader(body))
			held <- func() int {
				answer := httptest.NewRecorder()
				store.ServeHTTP(answer, late)
				return answer.Code
			}
		})
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	h.write("late", 20, 4000)
	h.Touch()
	return <-held
}

func TestLateUploadCannotHarmTheNewHolder(t *testing.T) {
	for _, arrival := range []string{"before the new upload", "after the new upload"} {
		t.Run(arrival, func(t *testing.T) {
			eachS3(t, func(t *testing.T, s3 *fakes3.Server, prefix string) {
				old, next := newHost(t, s3.URL(prefix)), newHost(t, front(t, s3).URL(prefix))
				old.cfg.LeaseTTL, old.cfg.SyncInterval = time.Second, 20*time.Millisecond
				old.start().ack("old")
				deliver := holdUpload(t, s3, old)
				must(t, next.acquire())
				if arrival == "before the new upload" && deliver() != http.StatusOK {
					t.Fatal("the late upload was expected to land")
				}
				next.begin()
				next.ack("next")
				if arrival == "after the new upload" && deliver() != http.StatusPreconditionFailed {
					t.Fatal("the store took a late upload over the new holder's")
				}
				expectReplica(t, next.cfg.URL, "next:1 old:1")
			})
		})
	}
}

func TestNoUploadOrDeleteAfterTheDeadline(t *testing.T) {
	t.Parallel()
	s3 := fakes3.Start(t)
	h := newHost(t, s3.URL("db"))
	h.cfg.LeaseTTL, h.cfg.Levels, h.cfg.L0Retention = time.Second, []time.Duration{20 * time.Millisecond}, 1500*time.Millisecond
	h.start().ack("before")
	eventually(t, "the upload is merged", func() bool {
		files := peek(t, h.cfg.URL).files
		return files[len(files)-1].Level == 1
	})
	s3.Intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, lease.Object) {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		store.ServeHTTP(w, r)
	})
	eventually(t, "the lease has lapsed", func() bool { return time.Now().After(h.Status().LeaseExpiry) })
	before := peek(t, h.cfg.URL).files
	h.write("after", 1, 10)
	for range 3 { // Past the time at which level 0 would expire.
		if h.Sync(briefly(t)) == nil {
			t.Fatal("Sync succeeded without the lease")
		}
	}
	if after := peek(t, h.cfg.URL).files; len(after) != len(before) || totalSize(after) != totalSize(before) {
		t.Fatalf("the replica changed without the lease: %v, then %v", before, after)
	}
	s3.Intercept(nil)
	must(t, h.Sync(patiently(t)))
	expectReplica(t, h.cfg.URL, "after:1 before:1")
}

func TestWritesThatArriveButSeemToFail(t *testing.T) {
	t.Parallel()
	s3 := fakes3.Start(t)
	var seen sync.Map
	s3.Intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if _, again := seen.LoadOrStore(r.URL.Path+r.Header.Get("X-Amz-Content-Sha256"), true); r.Method == http.MethodPut && !again {
			store.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		store.ServeHTTP(w, r)
	})
	h := newHost(t, s3.URL("db"))
	h.cfg.LeaseTTL = 2 * time.Second
	h.start()
	for range 3 {
		h.ack("once")
	}
	h.shutDown()
	expectReplica(t, h.cfg.URL, "once:3")
}

func TestStoreWithoutConditionalWritesIsRefused(t *testing.T) {
	t.Parallel()
	s3 := fakes3.Start(t)
	s3.Intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		r.Header.Del("If-Match")
		r.Header.Del("If-None-Match")
		store.ServeHTTP(w, r)
	})
	h := newHost(t, s3.URL("db"))
	if err := h.acquire(); err == nil || !strings.Contains(err.Error(), "conditional writes") {
		t.Fatalf("Acquire: %v", err)
	}
	if info, err := Inspect(patiently(t), h.cfg); err != nil || !errors.Is(info.Writes, lease.ErrUnconditional) {
		t.Fatalf("Inspect: %+v, %v", info, err)
	}
}

func TestRemovedLeaseStopsTheServer(t *testing.T) {
	t.Parallel()
	h := newHost(t, fakes3.Start(t).URL("db"))
	h.cfg.LeaseTTL = time.Second
	h.start().ack("one")
	must(t, peek(t, h.cfg.URL).store.Remove(patiently(t), lease.Object))
	if err := <-h.Lost(); !errors.Is(err, ErrLost) {
		t.Fatal(err)
	}
	h.shutDown()
	h.start().ack("two")
	expectReplica(t, h.cfg.URL, "one:1 two:1")
}

func TestCloseKeepsToItsContext(t *testing.T) {
	t.Parallel()
	h := newHost(t, fileURL(t)).start()
	h.write("unsynced", 1, 10)
	pid := h.signalChild(syscall.SIGSTOP)
	if h.Close(briefly(t)) == nil {
		t.Fatal("Close claimed a final upload from a frozen child")
	}
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
		t.Fatalf("the child outlived Close: %v", err)
	}
	if err := h.Sync(patiently(t)); !errors.Is(err, ErrClosed) {
		t.Fatalf("Sync after Close: %v", err)
	}
}
