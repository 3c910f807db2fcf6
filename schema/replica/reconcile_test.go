package replica

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/benbjohnson/litestream"
	"github.com/superfly/ltx"

	"github.com/seed-agents/seed-agents/integration/fakes3"
	"github.com/seed-agents/seed-agents/schema/replica/internal/history"
	"github.com/seed-agents/seed-agents/schema/replica/internal/lease"
	"github.com/seed-agents/seed-agents/schema/replica/internal/local"
	"github.com/seed-agents/seed-agents/schema/replica/internal/store"
)

func (h *host) expectAside(want string) {
	h.t.Helper()
	asides := h.asides()
	if len(asides) != 1 {
		h.t.Fatalf("databases moved aside: %v, want one", asides)
	}
	expect(h.t, "the database moved aside", fileContents(h.t, asides[0]), want)
}

// expectRefusal also checks that the refusal changed no database and freed the lease.
func (h *host) expectRefusal(want error) {
	h.t.Helper()
	before, _ := os.ReadFile(h.cfg.DBPath)
	files := peek(h.t, h.cfg.URL).files
	if err := h.acquire(); !errors.Is(err, want) {
		h.t.Fatalf("Acquire: %v, want %v", err, want)
	}
	after, _ := os.ReadFile(h.cfg.DBPath)
	if v := peek(h.t, h.cfg.URL); string(before) != string(after) || len(h.asides()) > 0 || len(v.files) != len(files) || !v.record.Released {
		h.t.Fatal("a refusal changed the database or the replica, or kept the lease")
	}
}

func TestOldHostIsMovedAside(t *testing.T) {
	eachStore(t, func(t *testing.T, url string) {
		old, next := newHost(t, url).start(), newHost(t, url)
		old.ack("old")
		old.shutDown()
		next.start().ack("next")
		next.shutDown()
		old.start().ack("back")
		expectReplica(t, url, "back:1 next:1 old:1")
		old.expectAside("old:1")
	})
}

func TestForkedHostWithAHigherTransactionIsMovedAside(t *testing.T) {
	t.Parallel()
	s3 := fakes3.Start(t)
	old, next := newHost(t, s3.URL("db")), newHost(t, front(t, s3).URL("db"))
	old.cfg.LeaseTTL = time.Second
	old.start().ack("shared")
	s3.SetDown(true)
	next.start().ack("next")
	next.shutDown()
	const longWAL = litestream.DefaultMinCheckpointPageN + 100
	end, forked := history.End(peek(t, next.cfg.URL).files), 0
	// Cut off, a host stages only when its WAL is long. Each write waits for that, so as not to outrun it.
	for counted := ltx.TXID(0); counted <= end; {
		old.write("forked", longWAL, 4000)
		forked += longWAL
		eventually(t, "the cut-off host has counted further", func() bool {
			staged, err := local.DB(old.cfg.DBPath).Staged()
			if err != nil || history.End(staged) <= counted {
				return false
			}
			counted = history.End(staged)
			return true
		})
	}
	must(t, old.db.Close())
	_ = old.Close(briefly(t))
	s3.SetDown(false)
	old.start().ack("back")
	expectReplica(t, old.cfg.URL, "back:1 next:1 shared:1")
	old.expectAside(fmt.Sprintf("forked:%d shared:1", forked))
}

func TestRefusedSuccessorDoesNotCostTheOldHostItsCommits(t *testing.T) {
	t.Parallel()
	url := fileURL(t)
	old, next := newHost(t, url).start(), newHost(t, url)
	old.shutDown()
	old.open()
	old.write("unreplicated", 1, 10)
	must(t, old.db.Close())
	must(t, next.acquire())
	must(t, next.Close(patiently(t))) // As after a wrong master key.
	old.start().ack("back")
	expectReplica(t, url, "back:1 unreplicated:1")
}

func TestStaleFilesNeverSupersedeTheReplica(t *testing.T) {
	t.Parallel()
	remove := func(h *host, suffixes ...string) {
		for _, suffix := range suffixes {
			must(h.t, os.RemoveAll(h.cfg.DBPath+suffix))
		}
	}
	for name, tamper := range map[string]func(h *host, copyOfDir string){
		"an earlier copy of the directory": func(h *host, copyOfDir string) {
			h.wipe()
			must(h.t, os.Rename(copyOfDir, h.dir()))
		},
		"an earlier copy of the file": func(h *host, copyOfDir string) {
			remove(h, "-wal", "-shm")
			must(h.t, os.Rename(filepath.Join(copyOfDir, "backup.sqlite"), h.cfg.DBPath))
		},
		"a deleted WAL":        func(h *host, _ string) { remove(h, "-wal", "-shm") },
		"a shortened WAL":      func(h *host, _ string) { must(h.t, os.Truncate(h.cfg.DBPath+"-wal", 9000)) },
		"a WAL without a file": func(h *host, _ string) { remove(h, "") },
		"an empty file":        func(h *host, _ string) { remove(h, "-wal", "-shm"); must(h.t, os.Truncate(h.cfg.DBPath, 0)) },
		"no replicator state":  func(h *host, _ string) { must(h.t, os.RemoveAll(local.DB(h.cfg.DBPath).MetaDir())) },
		"half a restore": func(h *host, _ string) {
			remove(h, "", "-wal")
			must(h.t, os.WriteFile(h.cfg.DBPath+".restoring", []byte("half"), 0o600))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHost(t, fileURL(t)).start()
			h.ack("early")
			_, err := h.db.Exec(`VACUUM INTO ?`, filepath.Join(h.dir(), "backup.sqlite"))
			must(t, err)
			must(t, h.db.Close()) // Copying in this process would drop SQLite's locks.
			copyOfDir := filepath.Join(t.TempDir(), "copy")
			must(t, os.CopyFS(copyOfDir, os.DirFS(h.dir())))
			h.open()
			h.ack("late")
			h.shutDown()
			tamper(h, copyOfDir)
			h.start().ack("again")
			expectReplica(t, h.cfg.URL, "again:1 early:1 late:1")
			expect(t, "the database", contents(t, h.db), "again:1 early:1 late:1")
		})
	}
}

func TestDamagedStagedFileIsNotUploaded(t *testing.T) {
	t.Parallel()
	h := newHost(t, fileURL(t)).start()
	h.ack("before")
	h.shutDown()
	next := history.End(peek(t, h.cfg.URL).files) + 1
	must(t, os.WriteFile(local.DB(h.cfg.DBPath).StagedPath(next), []byte("torn"), 0o600))
	h.start().ack("after")
	expectReplica(t, h.cfg.URL, "after:1 before:1")
}

func TestUnrelatedDatabaseIsRefused(t *testing.T) {
	eachStore(t, func(t *testing.T, url string) {
		owner, stranger := newHost(t, url).start(), newHost(t, url)
		owner.ack("owner")
		owner.shutDown()
		must(t, os.MkdirAll(stranger.dir(), 0o700))
		stranger.open()
		must(t, stranger.db.Close())
		stranger.expectRefusal(ErrUnrelated)
		// Without its lease object the replica is still not empty, and still not the stranger's.
		must(t, peek(t, url).store.Remove(patiently(t), lease.Object))
		stranger.expectRefusal(ErrUnrelated)
		expectReplica(t, url, "owner:1")
	})
}

func TestMovingToANewPrefixIsOneWay(t *testing.T) {
	t.Parallel()
	first, second := fileURL(t), fileURL(t)
	h := newHost(t, first).start()
	h.ack("first")
	h.shutDown()
	h.cfg.URL = second
	h.start().ack("second")
	h.shutDown()
	expectReplica(t, second, "first:1 second:1")
	h.cfg.URL = first
	h.expectRefusal(ErrUnrelated)
}

func TestUnreadableDatabaseIsLeftAlone(t *testing.T) {
	t.Parallel()
	h := newHost(t, fileURL(t)).start()
	h.shutDown()
	h.wipe()
	junk := strings.Repeat("not a database ", 500)
	must(t, os.Mkdir(h.dir(), 0o700))
	must(t, os.WriteFile(h.cfg.DBPath, []byte(junk), 0o600))
	if err := h.acquire(); err == nil || !strings.Contains(err.Error(), "Move it away") {
		t.Fatalf("Acquire: %v", err)
	}
	if after, _ := os.ReadFile(h.cfg.DBPath); string(after) != junk {
		t.Fatal("the file was changed")
	}
}

func TestDamagedReplicaIsNeverEmpty(t *testing.T) {
	t.Parallel()
	rewrite := func(change func([]byte) []byte) func(*testing.T, *host, *view) {
		return func(t *testing.T, h *host, v *view) {
			path := filepath.Join(h.loc.Dir, "ltx", "0", v.files[1].Name())
			data, err := os.ReadFile(path)
			must(t, err)
			must(t, os.WriteFile(path, change(data), 0o600))
		}
	}
	remove := func(pick func([]store.File) []store.File) func(*testing.T, *host, *view) {
		return func(t *testing.T, _ *host, v *view) { must(t, v.store.Delete(patiently(t), pick(v.files))) }
	}
	for name, damage := range map[string]func(*testing.T, *host, *view){
		"all files gone":  remove(func(f []store.File) []store.File { return f }),
		"first file gone": remove(func(f []store.File) []store.File { return f[:1] }),
		"a gap":           remove(func(f []store.File) []store.File { return f[1:2] }),
		"last file gone":  remove(func(f []store.File) []store.File { return f[len(f)-1:] }),
		"a flipped bit":   rewrite(func(b []byte) []byte { b[len(b)/2] ^= 1; return b }),
		"a cut page":      rewrite(func(b []byte) []byte { return b[:len(b)/2] }),
		"a cut trailer":   rewrite(func(b []byte) []byte { return b[:len(b)-30] }),
		"an empty file":   rewrite(func([]byte) []byte { return nil }),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHost(t, fileURL(t)).start()
			for range 3 {
				h.write("rows", 5, 4000)
				h.ack("rows")
			}
			h.shutDown()
			h.wipe()
			damage(t, h, peek(t, h.cfg.URL))
			h.expectRefusal(ErrDamaged)
			if _, err := Restore(patiently(t), RestoreOptions{Config: h.cfg}); !errors.Is(err, ErrDamaged) {
				t.Fatalf("Restore: %v", err)
			}
			if left, _ := filepath.Glob(h.cfg.DBPath + "*"); len(left) != 1 || !strings.HasSuffix(left[0], ".lock") {
				t.Fatalf("a failed restore left %v", left)
			}
			if unused, err := Unused(patiently(t), h.cfg); unused || err != nil {
				t.Fatalf("Unused = %v, %v", unused, err)
			}
		})
	}
}

func TestUnreachableReplicaIsNeverEmpty(t *testing.T) {
	eachS3(t, func(t *testing.T, s3 *fakes3.Server, prefix string) {
		check := func(url, want string) {
			h := newHost(t, url)
			_, unusedErr := Unused(patiently(t), h.cfg)
			for _, err := range []error{h.acquire(), unusedErr} {
				if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), fakes3.SecretAccessKey) {
					t.Fatalf("got %v, want an error with %q", err, want)
				}
			}
		}
		check(strings.Replace(s3.URL(prefix), fakes3.Bucket, "missing", 1), "does not exist")
		s3.SetDown(true)
		check(s3.URL(prefix), "cannot reach the replica")
	})
}

func TestWrongKeyIsNamed(t *testing.T) {
	t.Parallel()
	h := newHost(t, startSeaweed(t).URL("wrong-key"))
	h.cfg.SecretAccessKey = "wrong-secret"
	if err := h.acquire(); err == nil || !strings.Contains(err.Error(), "refused the credentials") || strings.Contains(err.Error(), "wrong-secret") {
		t.Fatalf("Acquire: %v", err)
	}
}
