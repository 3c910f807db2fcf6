package child

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync"
	"time"

	"github.com/benbjohnson/litestream"
	"github.com/benbjohnson/litestream/file"
	"github.com/superfly/ltx"

	"github.com/seed-agents/seed-agents/schema/replica/internal/local"
)

const walCheckInterval = 250 * time.Millisecond

// capture has Litestream stage the WAL as LTX files and checkpoint it. It never
// waits for the store, so an outage does not make the WAL grow.
type capture struct {
	p          *process
	litestream *litestream.DB
	sql        *sql.DB

	mu     sync.Mutex
	state  local.State
	wal    local.WAL // The WAL for which state.Checkpoints was read.
	pin    *sql.Tx   // Held until Litestream has a read lock of its own.
	broken error
}

func openCapture(p *process, db *sql.DB, state local.State, pin *sql.Tx) (*capture, error) {
	ls := litestream.NewDB(p.DBPath)
	ls.MonitorInterval = 0
	ls.BusyTimeout = 2 * time.Second
	// Litestream wants a replica, and on finding one ahead of the database it
	// carries on over it. It gets an empty one; uploads are ours to fence.
	ls.Replica = litestream.NewReplicaWithClient(ls, file.NewReplicaClient(filepath.Join(p.db.MetaDir(), "none")))
	ls.Replica.MonitorEnabled = false
	ls.SetLogger(p.log)
	if err := ls.Open(); err != nil {
		return nil, errors.Join(err, pin.Rollback())
	}
	return &capture{p: p, litestream: ls, sql: db, state: state, pin: pin}, nil
}

// errCapture wraps a failure after which Litestream's locks or position cannot be trusted.
var errCapture = errors.New("cannot stage the WAL")

// run stages every commit made before the call, and returns the last staged
// transaction. DB.Sync reads the WAL to its end under its own lock, so it does
// not merely join a pass that began earlier.
func (c *capture) run() (ltx.TXID, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// Not cancellable: an interrupted checkpoint would leave the WAL without its read lock.
	ctx := context.Background()
	if c.broken != nil {
		return 0, c.broken
	}
	if err := c.litestream.Sync(ctx); err != nil {
		// A failed start closes descriptors, which drops this process's locks, and a
		// failed checkpoint may not regain its read lock. A new process checks everything.
		c.broken = fmt.Errorf("%w: %w", errCapture, err)
		c.p.fail(c.broken)
		return 0, c.broken
	}
	if c.pin != nil {
		_ = c.pin.Rollback()
		c.pin = nil
	}
	if wal, _ := c.p.db.ReadWAL(); wal != c.wal {
		if err := c.saveCheckpoints(ctx); err != nil {
			return 0, err
		}
		c.wal = wal
	}
	pos, err := c.litestream.Pos()
	return pos.TXID, err
}

func (c *capture) saveCheckpoints(ctx context.Context) (err error) {
	if c.state.Checkpoints, err = local.Checkpoints(ctx, c.sql); err != nil {
		return err
	}
	return c.p.db.SaveState(c.state)
}

// seal raises the counter at shutdown, so that any copy taken before is known to be older.
func (c *capture) seal(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := local.Bump(ctx, c.sql); err != nil {
		return err
	}
	return c.saveCheckpoints(ctx)
}

// boundWAL stages and checkpoints whenever the WAL is long, whether or not uploads are moving.
func (c *capture) boundWAL(ctx context.Context) {
	for sleep(ctx, walCheckInterval) {
		wal, ok := c.p.db.ReadWAL()
		if ok && c.p.db.Reaches(wal, litestream.WALHeaderSize+litestream.DefaultMinCheckpointPageN*wal.FrameSize) {
			if _, err := c.run(); errors.Is(err, errCapture) {
				return
			}
		}
	}
}

// snapshot returns an image of the database at the last staged transaction, or
// nil if Litestream has not read the WAL yet.
func (c *capture) snapshot(ctx context.Context) (ltx.TXID, io.ReadCloser, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.broken != nil || c.pin != nil {
		return 0, nil, nil
	}
	pos, image, err := c.litestream.SnapshotReader(ctx)
	return pos.TXID, image, err
}
