package replica

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/seed-agents/seed-agents/integration/fakes3"
)

func TestWriteWipeRestore(t *testing.T) {
	eachStore(t, func(t *testing.T, url string) {
		h, want := newHost(t, url), ""
		for round := range 3 {
			h.start()
			expect(t, "the restored database", contents(t, h.db), want)
			for range 3 { // More than a checkpoint's worth in each round.
				h.write(fmt.Sprint("bulk", round), 400, 4000)
				h.ack("one")
			}
			if round == 1 {
				_, err := h.db.Exec(`DELETE FROM notes WHERE tag = 'bulk0'; VACUUM`)
				must(t, err)
				h.ack("shrunk")
			}
			want = contents(t, h.db)
			expectReplica(t, url, want)
			h.shutDown()
			h.wipe()
		}
		expect(t, "the last restore", contents(t, h.start().db), "bulk1:1200 bulk2:1200 one:9 shrunk:1")
	})
}

func TestRestartsAndRestoresUploadOnlyChanges(t *testing.T) {
	t.Parallel()
	url := fileURL(t)
	h := newHost(t, url).start()
	h.write("bulk", 500, 4000)
	h.shutDown()
	before := totalSize(peek(t, url).files)
	for round := range 4 {
		if round%2 == 1 {
			h.wipe()
		}
		must(t, h.acquire())
		h.open() // A look at the file, as a version gate takes, must not cost the WAL.
		must(t, h.db.Close())
		h.begin()
		h.ack("one")
		h.shutDown()
	}
	if grown := totalSize(peek(t, url).files) - before; grown > before/4 {
		t.Fatalf("four restarts added %d bytes to a replica of %d", grown, before)
	}
	expectReplica(t, url, "bulk:500 one:4")
	if asides := h.asides(); len(asides) > 0 {
		t.Fatalf("an up-to-date database was moved aside: %v", asides)
	}
}

// Litestream alone would take the new WAL for the continuation of the old and miss the "unseen" rows.
func TestCheckpointWhileNoChildRuns(t *testing.T) {
	t.Parallel()
	s3 := fakes3.Start(t)
	h := newHost(t, s3.URL("db")).start()
	h.write("seen", 50, 4000)
	h.ack("seen")
	s3.SetDown(true)
	h.signalChild(syscall.SIGKILL)
	eventually(t, "the child has been replaced", func() bool { return h.Status().Restarts > 0 })
	h.write("unseen", 50, 4000)
	_, err := h.db.Exec(`PRAGMA wal_checkpoint(RESTART)`)
	must(t, err)
	h.write("later", 1, 10)
	s3.SetDown(false)
	must(t, h.Sync(patiently(t)))
	expectReplica(t, h.cfg.URL, "later:1 seen:51 unseen:50")
}

func TestCheckpointBetweenRestoreAndBegin(t *testing.T) {
	t.Parallel()
	h := newHost(t, fileURL(t)).start()
	h.ack("old")
	h.shutDown()
	h.wipe()
	must(t, h.acquire())
	h.open()
	h.write("migrated", 50, 4000)
	_, err := h.db.Exec(`PRAGMA wal_checkpoint(TRUNCATE)`)
	must(t, err)
	must(t, h.Begin(patiently(t)))
	h.ack("new")
	expectReplica(t, h.cfg.URL, "migrated:50 new:1 old:1")
}

func TestOfflineChangesAreKept(t *testing.T) {
	t.Parallel()
	h := newHost(t, fileURL(t)).start()
	h.ack("online")
	h.shutDown()
	h.open()
	h.write("offline", 1, 10)
	must(t, h.db.Close())
	h.start().ack("online")
	expectReplica(t, h.cfg.URL, "offline:1 online:2")
}

func TestChildKilledUnderLoad(t *testing.T) {
	eachStore(t, func(t *testing.T, url string) {
		h := newHost(t, url)
		h.cfg.Levels, h.cfg.L0Retention = []time.Duration{50 * time.Millisecond, 100 * time.Millisecond}, time.Millisecond
		h.start()
		ctx, stop := patiently(t), make(chan struct{})
		var writers sync.WaitGroup
		for range 4 {
			writers.Go(func() {
				for {
					_, err := h.db.Exec(`INSERT INTO notes (tag, body) VALUES ('load', randomblob(30000))`)
					if err == nil {
						err = h.Sync(ctx)
					}
					if err != nil {
						t.Error(err)
						return
					}
					select {
					case <-stop:
						return
					default:
					}
				}
			})
		}
		for kills := 1; kills <= 5; kills++ {
			for range 3 {
				h.ack("paced")
			}
			h.signalChild(syscall.SIGKILL)
			eventually(t, "the child has been replaced", func() bool { return h.Status().Restarts >= kills })
		}
		close(stop)
		writers.Wait()
		h.ack("last")
		expectReplica(t, url, contents(t, h.db))
	})
}

func TestFrozenChildIsReplaced(t *testing.T) {
	t.Parallel()
	h := newHost(t, fileURL(t)).start()
	h.ack("before")
	frozen := h.signalChild(syscall.SIGSTOP)
	h.ack("after")
	if status := h.Status(); status.Restarts == 0 || status.ChildPID == frozen || status.State != Replicating {
		t.Fatalf("status after a frozen child: %+v", status)
	}
	expectReplica(t, h.cfg.URL, "after:1 before:1")
}

func TestOutageAndCatchUp(t *testing.T) {
	eachS3(t, func(t *testing.T, s3 *fakes3.Server, prefix string) {
		h := newHost(t, s3.URL(prefix))
		h.cfg.LeaseTTL = 2 * time.Second
		h.start().ack("before")
		s3.SetDown(true)
		h.write("during", 1, 10)
		if err := h.Sync(briefly(t)); err == nil {
			t.Fatal("Sync succeeded during an outage")
		}
		eventually(t, "outside effects pause", func() bool { return h.AwaitLease(briefly(t)) != nil })
		if status := h.Status(); status.State != Degraded || status.Lag == 0 || !strings.Contains(status.Err, "503") {
			t.Fatalf("status during an outage: %+v", status)
		}
		s3.SetDown(false)
		must(t, h.Sync(patiently(t)))
		must(t, h.AwaitLease(patiently(t)))
		eventually(t, "the status recovers", func() bool { s := h.Status(); return s.State == Replicating && s.Lag == 0 })
		expectReplica(t, h.cfg.URL, "before:1 during:1")
	})
}

func TestOutageDoesNotGrowTheWAL(t *testing.T) {
	t.Parallel()
	s3 := fakes3.Start(t)
	h := newHost(t, s3.URL("db")).start()
	h.ack("before")
	s3.SetDown(true)
	salts := func() string {
		file, err := os.Open(h.cfg.DBPath + "-wal")
		must(t, err)
		defer func() { _ = file.Close() }()
		salts := make([]byte, 8)
		_, err = file.ReadAt(salts, 16)
		must(t, err)
		return string(salts)
	}
	for range 3 {
		before := salts()
		h.write("during", 1100, 4000)
		h.Touch()
		eventually(t, "the WAL starts over", func() bool { return salts() != before })
	}
	s3.SetDown(false)
	must(t, h.Sync(patiently(t)))
	expectReplica(t, h.cfg.URL, "before:1 during:3300")
}

func TestConcurrentSyncsShareUploads(t *testing.T) {
	t.Parallel()
	s3 := fakes3.Start(t)
	h := newHost(t, s3.URL("db")).start()
	h.ack("first")
	before := len(peek(t, h.cfg.URL).files)
	s3.SetDown(true)
	ctx, results := patiently(t), make(chan error)
	for range 50 {
		h.write("shared", 1, 10)
		go func() { results <- h.Sync(ctx) }()
	}
	s3.SetDown(false)
	for range 50 {
		must(t, <-results)
	}
	if added := len(peek(t, h.cfg.URL).files) - before; added > 10 {
		t.Fatalf("50 waiting commits took %d uploads", added)
	}
	expectReplica(t, h.cfg.URL, "first:1 shared:50")
}

func TestOnlyTouchedCommitsAreUploadedPromptly(t *testing.T) {
	t.Parallel()
	s3 := fakes3.Start(t)
	h := newHost(t, s3.URL("db"))
	h.cfg.LeaseTTL, h.cfg.SyncInterval, h.cfg.Levels = 3*time.Second, 20*time.Millisecond, []time.Duration{time.Hour}
	h.start().ack("first")
	direct := front(t, s3).URL("db")
	before := s3.Requests()
	h.write("quiet", 1, 10)
	eventually(t, "the lease is renewed twice", func() bool { return s3.Requests()["PUT"] >= before["PUT"]+2 })
	if after := s3.Requests(); after["LIST"] != before["LIST"] || after["GET"] != before["GET"] {
		t.Fatalf("an idle server polled the store: %v, then %v", before, after)
	}
	expectReplica(t, direct, "first:1")
	touched := time.Now()
	h.Touch()
	eventually(t, "the commit is uploaded", func() bool { return h.Status().LastSync.After(touched) })
	expectReplica(t, direct, "first:1 quiet:1")
	eventually(t, "the counters match the store's", func() bool { return fmt.Sprint(h.Status().Requests) == fmt.Sprint(s3.Requests()) })
}

func TestUntouchedCommitsAreUploadedInTheEnd(t *testing.T) {
	t.Parallel()
	h := newHost(t, fileURL(t))
	h.cfg.IdleInterval = 100 * time.Millisecond
	h.start().ack("first")
	h.write("quiet", 1, 10)
	written := time.Now()
	eventually(t, "the commit is uploaded", func() bool { return h.Status().LastSync.After(written) })
	expectReplica(t, h.cfg.URL, "first:1 quiet:1")
}

func TestRetentionBoundsTheReplica(t *testing.T) {
	eachStore(t, func(t *testing.T, url string) {
		h := newHost(t, url)
		h.cfg.Levels = []time.Duration{20 * time.Millisecond, 40 * time.Millisecond}
		h.cfg.L0Retention, h.cfg.SnapshotInterval, h.cfg.Retention = 20*time.Millisecond, 200*time.Millisecond, 200*time.Millisecond
		for range 3 {
			h.start()
			for range 20 {
				h.ack("small")
			}
			expectReplica(t, url, contents(t, h.db))
			h.shutDown()
		}
		h.start().ack("last")
		eventually(t, "one snapshot is all that is left", func() bool { return len(peek(t, url).files) == 1 })
		staged, err := filepath.Glob(filepath.Join(h.dir(), ".*-litestream", "ltx", "0", "*"))
		if err != nil || len(staged) > 2 {
			t.Fatalf("staged files left: %v, %v", staged, err)
		}
		h.ack("last")
		h.shutDown()
		h.wipe()
		h.start().ack("last")
		expectReplica(t, url, "last:3 small:60")
	})
}

func TestLargeUploadsGoInParts(t *testing.T) {
	eachS3(t, func(t *testing.T, s3 *fakes3.Server, prefix string) {
		h := newHost(t, s3.URL(prefix)).start()
		h.write("large", 18, 1<<20)
		must(t, h.Sync(patiently(t)))
		if s3.Requests()["POST"] == 0 {
			t.Fatal("no multipart upload was made")
		}
		expectReplica(t, h.cfg.URL, "large:18")
	})
}

func TestNothingButTheLeaseIsWrittenBeforeBegin(t *testing.T) {
	t.Parallel()
	h := newHost(t, fileURL(t))
	must(t, h.acquire())
	h.open()
	h.write("refused", 1, 10)
	if h.Sync(briefly(t)) == nil || h.Status().State != Restoring {
		t.Fatalf("Sync succeeded before Begin, or the state is wrong: %+v", h.Status())
	}
	h.shutDown()
	if unused, err := Unused(patiently(t), h.cfg); err != nil || !unused {
		t.Fatalf("Unused = %v, %v", unused, err)
	}
}

func TestFilesArePrivate(t *testing.T) {
	t.Parallel()
	h := newHost(t, fileURL(t)).start()
	h.ack("one")
	h.shutDown()
	h.wipe()
	h.start().ack("two")
	h.shutDown()
	for _, root := range []string{h.dir(), h.loc.Dir} {
		must(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
			if err == nil && info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%s has mode %s", path, info.Mode())
			}
			return err
		}))
	}
}

func TestChildGetsNoSecretsAndIgnoresTerminalSignals(t *testing.T) {
	t.Setenv("SEED_AGENTS_MASTER_KEY", "very-secret")
	t.Setenv("AWS_CA_BUNDLE", "/nowhere")
	h := newHost(t, fileURL(t)).start()
	h.signalChild(syscall.SIGINT)
	pid := h.signalChild(syscall.SIGTERM)
	h.ack("one")
	if status := h.Status(); status.ChildPID != pid {
		t.Fatalf("a terminal signal ended the child: %+v", status)
	}
	environ, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	if err != nil {
		t.Skip("no /proc to read the child's environment from")
	}
	if strings.Contains(string(environ), "very-secret") || strings.Contains(string(environ), "AWS_CA_BUNDLE") {
		t.Fatal("the child's environment holds the master key or the CA bundle")
	}
}
