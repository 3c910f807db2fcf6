package replica

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"

	"github.com/seed-agents/seed-agents/schema/replica/internal/local"
)

// failCommit leaves a transaction in the WAL file that SQLite has not committed,
// as a failed fsync does, or a kill during one. The frames come from a twin of the database.
func (h *host) failCommit(rows int) {
	t := h.t
	must(t, h.db.Close()) // The child keeps the WAL and its index alive.
	twin := &host{t: t, cfg: Config{DBPath: filepath.Join(t.TempDir(), "twin", "agents.sqlite")}}
	must(t, os.CopyFS(twin.dir(), os.DirFS(h.dir())))
	twin.open()
	twin.write("uncommitted", rows, 4000)
	frames, err := os.ReadFile(twin.cfg.DBPath + "-wal")
	must(t, err)
	if wal, _ := local.DB(h.cfg.DBPath).ReadWAL(); wal.Salt1 != binary.BigEndian.Uint32(frames[16:]) {
		t.Fatal("the twin started a WAL of its own")
	}
	file, err := os.OpenFile(h.cfg.DBPath+"-wal", os.O_WRONLY, 0)
	must(t, err)
	_, err = file.Write(frames)
	must(t, err)
	must(t, file.Close())
	must(t, h.Sync(patiently(t)))
}

// The transaction is long enough for Litestream to checkpoint at once, which drops it from the database.
func TestUncommittedTransactionAtACheckpoint(t *testing.T) {
	t.Parallel()
	h := newHost(t, fileURL(t)).start()
	h.ack("before")
	h.failCommit(1200)
	h.open()
	h.ack("after")
	expectReplica(t, h.cfg.URL, "after:1 before:1")
}

func TestStagedTransactionThatNeverCommits(t *testing.T) {
	t.Parallel()
	for name, then := range map[string]func(*host) string{
		"a shorter commit overwrites it": func(h *host) string {
			h.open()
			h.ack("after")
			return "after:1 before:1"
		},
		"a longer commit overwrites it and is checkpointed": func(h *host) string {
			h.open()
			h.write("after", 1200, 4000)
			h.ack("after")
			return "after:1201 before:1"
		},
		"a restart recovers it": func(h *host) string {
			must(h.t, h.Close(patiently(h.t)))
			h.start().ack("after")
			return "after:1 before:1 uncommitted:30"
		},
		"a reader keeps a restart from recovering it": func(h *host) string {
			h.open()
			must(h.t, h.Close(patiently(h.t)))
			h.start().ack("after")
			return "after:1 before:1"
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHost(t, fileURL(t)).start()
			h.ack("before")
			h.failCommit(30)
			expectReplica(t, h.cfg.URL, "before:1 uncommitted:30")
			want := then(h)
			expect(t, "the database", contents(t, h.db), want)
			expectReplica(t, h.cfg.URL, want)
		})
	}
}
