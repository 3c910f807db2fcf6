package housekeeping

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/seed-agents/seed-agents/jobs/queue"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/files"
	"github.com/seed-agents/seed-agents/schema/memory"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/schema/uploads"
	"github.com/seed-agents/seed-agents/wire/envelope"
)

type house struct {
	*testing.T
	db *database.DB
}

func newHouse(t *testing.T) house {
	t.Parallel()
	db, err := database.Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	h := house{t, db}
	h.check(err)
	t.Cleanup(func() { h.check(db.Close()) })
	return h
}

func (h house) check(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

// writeAgo writes as if some time ago.
func (h house) writeAgo(ago time.Duration, fn func(*database.Tx) error) {
	h.Helper()
	h.check(h.db.Write(h.Context(), func(tx *database.Tx) error {
		tx.Now -= ago.Milliseconds()
		return fn(tx)
	}))
}

func (h house) want(query string, want int) {
	h.Helper()
	got, err := database.Get(h.Context(), h.db, func(q database.Reader) (int, error) { return database.Value[int](q, query) })
	if h.check(err); got != want {
		h.Errorf("%s gives %d, want %d", query, got, want)
	}
}

func (h house) stage(size int) files.Staged {
	staged, err := files.Stage(h.Context(), h.db, files.Quota{Account: "owner"}, bytes.NewReader(make([]byte, size)))
	h.check(err)
	return staged
}

// upload leaves an upload whose last chunk came some time ago.
func (h house) upload(idle time.Duration, size int) *uploads.Upload {
	chunk, agent := h.stage(size), store.Agent{Account: "owner"}
	u := &uploads.Upload{Sender: "owner", Owner: "owner", Name: "file", Size: 1 << 20}
	h.writeAgo(idle, func(tx *database.Tx) error {
		err := store.CreateAgent(tx, &agent)
		u.AgentID = agent.ID
		return errors.Join(err, u.Begin(tx), u.Append(tx, 0, chunk))
	})
	return u
}

func TestSweepDropsOnlyOldReceipts(t *testing.T) {
	h := newHouse(t)
	keep := func(ago time.Duration, count int) {
		h.writeAgo(ago, func(tx *database.Tx) (err error) {
			for i := range count {
				key, receipt := fmt.Sprint(ago, i), store.Receipt{Response: []byte{0}, Fingerprint: []byte{0}}
				err = errors.Join(err,
					store.KeepReceiptBySignature(tx, tx.Now, []byte(key), receipt), store.KeepReceiptByID(tx, store.RequestID{ID: key}, receipt))
			}
			return err
		})
	}
	keep(requestIDLife+time.Hour, batchRows+1)
	keep(requestIDLife-time.Hour, 2)
	keep(envelope.MaxClockSkew, 1)

	h.check(Sweep(t.Context(), h.db))
	h.want(`SELECT count(*) FROM replays`, 1)
	h.want(`SELECT count(*) FROM idempotency`, 3)
}

func TestAnUploadExpiresAfterAnIdleHour(t *testing.T) {
	h := newHouse(t)
	idle := h.upload(61*time.Minute, 50_000)
	h.upload(59*time.Minute, 70_000)
	_, err := database.Get(t.Context(), h.db, func(q database.Reader) (*uploads.Upload, error) { return uploads.Find(q, idle.ID, "owner", 0) })
	if !errors.Is(err, uploads.ErrNotFound) {
		t.Errorf("before the sweep, finding the idle upload returned %v", err)
	}

	h.check(Sweep(t.Context(), h.db))
	h.want(`SELECT count(*) FROM uploads`, 1)
	h.want(`SELECT sum(length(data)) FROM chunks`, 70_000)
	h.want(`SELECT staged FROM storage`, 70_000)
}

func TestEachStartFreesInterruptedWritesAndKeepsOneJob(t *testing.T) {
	h := newHouse(t)
	h.upload(0, 70_000)
	for range 2 {
		h.stage(50_000)
		q, err := queue.New(queue.Config{DB: h.db, Log: slog.New(slog.DiscardHandler)}, map[string]int{Queue: 1})
		h.check(err)
		h.check(Install(t.Context(), q))
		h.want(`SELECT staged FROM storage`, 70_000)
		h.want(`SELECT count(*) FROM river_job`, 1)
	}
}

func TestAStartSweepsAnInterruptedBatchOutOfTurn(t *testing.T) {
	h := newHouse(t)
	install := func() {
		q, err := queue.New(queue.Config{DB: h.db, Log: slog.New(slog.DiscardHandler)}, map[string]int{Queue: 1})
		h.check(err)
		h.check(Install(t.Context(), q))
	}
	install()
	batch := memory.Of{Owner: "owner", AgentID: h.upload(0, 1).AgentID}.NewBatch(h.db, 0, false)
	h.check(batch.Add(t.Context(), &memory.Change{Entry: memory.Entry{Path: "large", Size: 2 << 20}}, bytes.NewReader(make([]byte, 2<<20))))
	h.want(`SELECT kept FROM storage`, 2<<20+files.EntryCost)

	install()
	h.want(`SELECT count(*) FROM river_job WHERE args ->> 'extra'`, 1)
	h.check(Sweep(t.Context(), h.db))
	h.want(`SELECT kept FROM storage`, 0)
}
